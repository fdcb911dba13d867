package operator

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/missionfile"
	"github.com/r1/r1/libs/project/toolchain"
	"github.com/r1/r1/libs/text/lazy"
)

func refuseVisibleHiddenChecks(repo *git.Repository, base *git.Tree, req *Request) error {
	file, _ := filepath.EvalSymlinks(req.File) // With no file, it is in no repository.
	if path, err := filepath.Rel(repo.Root, file); err != nil || !base.Has(path) || len(req.HiddenChecks) == 0 {
		return nil //nolint:nilerr // The file lies elsewhere.
	}
	return fmt.Errorf("%s is part of the repository, so its hidden checks are not hidden; move it outside", req.File)
}

// bringOutsideFiles adds to each hidden check the operator's files that its command names.
func (o *Operator) bringOutsideFiles(checkout string, req *Request) error {
	req.HiddenChecks = slices.Clone(req.HiddenChecks)
	for i := range req.HiddenChecks {
		c := &req.HiddenChecks[i]
		for _, path := range o.outsidePaths(c.Check.Command, checkout) {
			if slices.Contains(c.Named, path) { // It comes from an earlier mission, with its files.
				continue
			}
			files, err := missionfile.ReadFiles(path, path)
			if err != nil {
				return fmt.Errorf("hidden check %d: %w", i+1, err)
			}
			c.Outside = append(c.Outside, files...)
			c.Named = append(c.Named, path)
		}
	}
	return nil
}

var absolutePath = lazy.Regexp(`(?:^|[\s"'=(<:])(/[\w.+@/-]*[\w+@-])`)

var systemFolders = []string{"/usr", "/bin", "/sbin", "/lib", "/etc", "/dev", "/proc", "/sys", "/opt"}

// outsidePaths returns the operator's files and folders that a command names, which a sandbox could not otherwise read.
// The longest comes first, since it must be replaced first.
func (o *Operator) outsidePaths(command, checkout string) (paths []string) {
	under := func(path, dir string) bool { return strings.HasPrefix(path+"/", dir+"/") }
	notInside := slices.Concat(toolchain.Discover(o.Env).ReadOnly(), systemFolders, []string{o.stateDir})
	notAround := []string{checkout, o.stateDir, o.Env.Get("HOME")}
	for _, match := range absolutePath().FindAllStringSubmatch(command, -1) {
		path := match[1]
		if _, err := os.Stat(path); err != nil || filepath.Dir(path) == "/" {
			continue
		}
		inside := slices.ContainsFunc(notInside, func(dir string) bool { return under(path, dir) })
		around := slices.ContainsFunc(notAround, func(dir string) bool { return under(dir, path) })
		if !inside && !around {
			paths = append(paths, path)
		}
	}
	slices.SortFunc(paths, func(a, b string) int { return len(b) - len(a) })
	return slices.Compact(paths)
}
