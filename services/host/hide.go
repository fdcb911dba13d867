package host

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob/hidden"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/missionfile"
	"github.com/r1/r1/libs/project/toolchain"
)

// gather reads the operator's files that a request names: its plan, and what its hidden checks bring. The repository
// may be nil.
func (h *Home) gather(d *Draft, repo *git.Repository, base *git.Tree, req *Request) error {
	root := ""
	if repo != nil {
		source, _ := filepath.EvalSymlinks(req.Source)
		if rel, err := filepath.Rel(repo.Root, source); len(req.HiddenChecks) > 0 && err == nil && base.Has(rel) {
			return fmt.Errorf("%s is part of the repository, so its hidden checks are not hidden; move it outside", req.Source)
		}
		root = repo.Root
		d.locate(repo, base, req)
		if err := req.noStrayDefaults(repo); err != nil {
			return err
		}
	}
	req.HiddenChecks = slices.Clone(req.HiddenChecks)
	for i := range req.HiddenChecks {
		c := &req.HiddenChecks[i]
		for _, path := range h.outsidePaths(c.Command, root) {
			if slices.Contains(c.Named, path) { // It comes from an earlier mission, with its files.
				continue
			}
			files, err := missionfile.ReadFiles(path, path)
			if err != nil {
				return fmt.Errorf("hidden check %d: %w", i+1, err)
			}
			c.Outside, c.Named = append(c.Outside, files...), append(c.Named, path)
		}
	}
	if req.TasksFrom == "" {
		return nil
	}
	content, err := disk.ReadInput(req.TasksFrom)
	if err != nil {
		return fmt.Errorf("cannot read the plan: %w", err)
	}
	req.Plan = (&contracts.File{Path: "/" + filepath.Base(req.TasksFrom), Content: content})
	if repo != nil {
		req.Plan.Path = cmp.Or(repo.Relative(req.TasksFrom), req.Plan.Path)
	}
	return nil
}

// hide stores hidden checks, and adds only their salted digests to the contract.
func (h *Home) hide(ctx context.Context, spec *contracts.Spec, checks []hidden.Check) error {
	for i, c := range checks {
		secret, err := hidden.Put(ctx, h.Hidden, c)
		if err != nil {
			return err
		}
		spec.Checks = append(spec.Checks, contracts.Check{
			ID: fmt.Sprint(mission.HiddenPrefix, i+1), Kind: contracts.HiddenCheck, Origin: contracts.FromUser, Secret: secret, Advisory: c.Advisory,
		})
	}
	return nil
}

var absolutePath = regexp.MustCompile(`(?:^|[\s"'=(<:])(/[\w.+@/-]*[\w+@-])`)

// outsidePaths returns the operator's files and folders that a command names, which a sandbox could not otherwise read.
func (h *Home) outsidePaths(command, checkout string) (paths []string) {
	readable := append(toolchain.Discover(h.Env).ReadOnly(), "/usr", "/bin", "/sbin", "/lib", "/etc", "/dev", "/proc", "/sys", "/opt")
	under := func(path, dir string) bool { return strings.HasPrefix(path+"/", dir+"/") }
	for _, m := range absolutePath.FindAllStringSubmatch(command, -1) {
		path := m[1]
		if _, err := os.Stat(path); err == nil && filepath.Dir(path) != "/" && !under(checkout, path) && !under(h.Dir, path) && !under(path, h.Dir) &&
			!under(h.Env.Get("HOME"), path) && !slices.ContainsFunc(readable, func(dir string) bool { return under(path, dir) }) {
			paths = append(paths, path)
		}
	}
	slices.SortFunc(paths, func(a, b string) int { return len(b) - len(a) }) // The longest is replaced first.
	return slices.Compact(paths)
}
