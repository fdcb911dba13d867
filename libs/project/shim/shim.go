// Package shim puts the shims of every ecosystem in a sandbox, and collects what they report.
package shim

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/ecosystems"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/libs/sandbox"
	"github.com/r1/r1/libs/text"
)

const (
	// argument tells this program that it was started as a shim.
	argument  = "__shim"
	orderFile = "order.json"
	maxReport = 256 << 20
)

// Main takes over the process if it was started as a shim. Every program that
// installs shims must call it first in main or TestMain.
func Main() {
	var exit int
	var err error
	switch args := os.Args[1:]; {
	case len(args) >= 3 && args[0] == argument:
		exit, err = handle(args[1], callOf(args[2], args[3:]))
	case len(args) == 4 && args[0] == seedArgument:
		err = keepCache(args[1], args[2], args[3])
	default:
		return
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", os.Args[3], err)
		exit = 127
	}
	os.Exit(exit)
}

// callOf takes a program's name, or its path if that is known.
func callOf(program string, args []string) *runner.Call {
	call := &runner.Call{Name: filepath.Base(program), Args: slices.Clone(args)}
	if filepath.IsAbs(program) {
		call.Program = program
	}
	return call
}

func handle(kit string, call *runner.Call) (exit int, err error) {
	order, err := os.ReadFile(filepath.Join(kit, orderFile))
	if err != nil {
		return 0, err
	}
	if err := json.Unmarshal(order, &call.Order); err != nil {
		return 0, err
	}
	for _, shim := range ecosystems.All().Shims {
		if slices.Contains(shim.Programs, call.Name) {
			return call.Handle(shim.Adapt)
		}
	}
	return 0, errors.New("no such shim")
}

// Kit is the shims for one run.
type Kit struct {
	// Env is what the check's environment needs.
	Env []string
	// tmp is the sandbox's temporary folder, and folder is the one in it that takes the reports.
	tmp, folder string
}

// Install puts shims in a sandbox, given its layout from outside and from
// inside, this program's path there, its environment, and a RandomName for the planted test.
func Install(
	host, inside sandbox.Layout, self string, getenv func(string) string, plant string, opts runner.Options,
) (*Kit, error) {
	kit := &Kit{tmp: host.Tmp, folder: RandomName()}
	order := runner.Order{
		Options: opts,
		Plant:   plant,
		Root:    inside.Work,
		Kit:     filepath.Join(inside.Tools, kit.folder),
		Out:     filepath.Join(inside.Tmp, kit.folder),
		Foreign: ecosystems.All().Folders.Foreign,
	}
	dir := filepath.Join(host.Tools, kit.folder)
	if err := os.MkdirAll(filepath.Join(dir, "bin"), 0o755); err != nil {
		return nil, err
	}
	kit.Env = []string{"PATH=" + order.Kit + "/bin:" + getenv("PATH")}
	path := filepath.SplitList(strings.ReplaceAll(getenv("PATH"), inside.Work+"/", host.Work+"/"))
	installed := func(program string) bool {
		return slices.ContainsFunc(path, func(dir string) bool { return host.Has(filepath.Join(dir, program)) })
	}
	launch := fmt.Sprintf("exec %s %s %s", text.Quote(self), argument, text.Quote(order.Kit))
	for _, shim := range ecosystems.All().Shims {
		if shim.Needs != nil && project.Glob(host.Work, shim.Needs...) == nil {
			continue
		}
		if err := write(shim, dir, launch, installed); err != nil {
			return nil, err
		}
		if home := getenv(shim.Home); filepath.IsAbs(home) {
			if err := writeHome(shim, filepath.Join(dir, shim.Home), home, launch); err != nil {
				return nil, err
			}
			kit.Env = append(kit.Env, shim.Home+"="+filepath.Join(order.Kit, shim.Home))
		}
		if shim.SearchPath != "" {
			order.SearchPaths = append(order.SearchPaths, shim.SearchPath)
			kit.Env = append(kit.Env, shim.SearchPath+"="+order.Prepend(shim.SearchFolder, getenv(shim.SearchPath)))
		}
	}
	encoded, err := json.Marshal(order)
	if err != nil {
		return nil, err
	}
	return kit, os.WriteFile(filepath.Join(dir, orderFile), encoded, 0o644)
}

// write puts a shim's scripts and assets in a kit.
func write(shim runner.Shim, kit, launch string, installed func(program string) bool) error {
	for _, name := range shim.Programs {
		if !installed(name) {
			continue // A shim for a missing program would mislead a script that looks for it.
		}
		script := fmt.Sprintf("#!/bin/sh\n%s %s \"$@\"\n", launch, name)
		if err := os.WriteFile(filepath.Join(kit, "bin", name), []byte(script), 0o755); err != nil {
			return err
		}
	}
	if shim.Assets == nil {
		return nil
	}
	assets, _ := fs.Sub(shim.Assets, "assets") // The name is valid.
	return os.CopyFS(kit, assets)
}

// writeHome makes a folder that stands in for an installation. All but the shim's programs are links into that, as far
// as it can be seen from outside the sandbox.
func writeHome(shim runner.Shim, dir, home, launch string) error {
	if err := os.MkdirAll(filepath.Join(dir, "bin"), 0o755); err != nil {
		return err
	}
	for _, name := range shim.Programs {
		program := text.Quote(filepath.Join(home, "bin", name))
		script := fmt.Sprintf("#!/bin/sh\nexport %s=%s\n%s %s \"$@\"\n", shim.Home, text.Quote(home), launch, program)
		if err := os.WriteFile(filepath.Join(dir, "bin", name), []byte(script), 0o755); err != nil {
			return err
		}
	}
	for _, part := range project.Glob(home, "*", "bin/*") {
		name, _ := filepath.Rel(home, part) // It lies there.
		if err := os.Symlink(part, filepath.Join(dir, name)); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

// RandomName returns letters that nobody can foresee, and that are a name in any language.
func RandomName() string {
	letters := []byte(rand.Text()[:12])
	for i, c := range letters {
		letters[i] = 'a' + c%26
	}
	return string(letters)
}

// Collect returns what the shims recorded. Every process of the run must be dead.
// A report that cannot be read is lost, which the gate notices.
func (k *Kit) Collect() (all runner.Report) {
	tmp, err := os.OpenRoot(k.tmp)
	if err != nil {
		return all
	}
	defer tmp.Close()
	names, _ := fs.Glob(tmp.FS(), k.folder+"/*.report")
	for _, name := range names {
		if data, err := disk.ReadFile(tmp, name, maxReport); err == nil {
			all.Merge(data)
		}
	}
	return all
}
