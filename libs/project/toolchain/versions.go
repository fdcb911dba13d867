package toolchain

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/mod/semver"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/text/lazy"
)

// install is one version of a toolchain on this machine.
type install struct{ root, version string }

// Choose puts first on PATH the installed version of each toolchain that suits the project best.
func (h *Host) Choose(wanted []contracts.Versions) {
	for _, tool := range known().Versioned {
		at := slices.IndexFunc(wanted, func(v contracts.Versions) bool { return v.Tool == tool.Names[0] })
		if at >= 0 && h.machine.Vars[tool.Override] == "" {
			h.choose(tool, wanted[at])
		}
	}
}

// Notes says where Choose could not follow a version file, or has left the user's usual version.
func (h *Host) Notes() []string { return slices.Clone(h.notes) }

func (h *Host) choose(tool project.Versioned, wanted contracts.Versions) {
	installs := h.installsOf(tool)
	if len(installs) == 0 && !wanted.Pinned {
		return
	}
	usual := install{version: h.usualVersion(tool)}
	chosen, suits := pick(tool, wanted, usual, installs)
	if !wanted.Pinned && chosen.root == "" {
		return
	}
	if chosen == usual && h.isShim(tool.Program) {
		// It would read the project's file for itself, and give up on a version that is missing.
		if at := slices.IndexFunc(installs, func(i install) bool { return i.version == usual.version }); at >= 0 {
			chosen = installs[at]
		}
	}
	if chosen.root != "" {
		h.putFirst(chosen.root + "/bin")
	}
	if tool.Announce != "" && chosen.version != "" {
		h.announced[tool.Announce] = series(tool, chosen.version)
	}
	switch name := tool.Names[0]; {
	case !wanted.Pinned:
		const note = "using %s %s, since %s does not name %s, which is the usual one here"
		h.notes = append(h.notes, fmt.Sprintf(note, name, chosen.version, wanted.From, usual.version))
	case !suits && chosen.version != "":
		const note = "%s asks for %s %s, which is not installed; using %s"
		h.notes = append(h.notes, fmt.Sprintf(note, wanted.From, name, wanted.Any[0], chosen.version))
	}
}

func (h *Host) isShim(program string) bool {
	dirs := h.machine.Holding(program)
	return dirs != nil && filepath.Base(dirs[0]) == "shims"
}

func (h *Host) putFirst(dir string) {
	h.allowToolchain(dir)
	h.allowPrograms(dir)
	h.machine.Path = slices.Insert(h.machine.Path, 0, dir)
	h.secrets = sync.OnceValue(h.findSecrets)
}

// pick returns the version to use, and whether it is one of those wanted. Installs are in order, from the newest.
func pick(tool project.Versioned, wanted contracts.Versions, usual install, installs []install) (install, bool) {
	candidates := append([]install{usual}, installs...)
	if !wanted.Pinned {
		for _, c := range candidates {
			if slices.ContainsFunc(wanted.Any, func(version string) bool { return c.is(series(tool, version)) }) {
				return c, true
			}
		}
		return usual, false
	}
	for _, version := range wanted.Any {
		if at := slices.IndexFunc(candidates, func(c install) bool { return c.is(version) }); at >= 0 {
			return candidates[at], true
		}
	}
	if at := slices.IndexFunc(candidates, func(c install) bool { return c.is(series(tool, wanted.Any[0])) }); at >= 0 {
		return candidates[at], false
	}
	return usual, false
}

// is reports whether an install begins with a version's numbers, or has its name, as a virtual environment may.
func (i install) is(version string) bool {
	return strings.HasPrefix(i.version+".", version+".") || i.root != "" && filepath.Base(i.root) == version
}

func series(tool project.Versioned, version string) string {
	numbers := strings.Split(version, ".")
	return strings.Join(numbers[:min(len(numbers), tool.Series)], ".")
}

var (
	folderVersion  = lazy.Regexp(`/(?:v|cpython-)?(\d+\.\d+(?:\.\d+)?)(?:-[a-z]+-[\w-]+)?(?:/installation)?$`)
	printedVersion = lazy.Regexp(`\d+\.\d+\.\d+`)
)

// installsOf lists the versions that version managers have installed, from the newest.
func (h *Host) installsOf(tool project.Versioned) (installs []install) {
	patterns := slices.Clone(tool.Installs)
	for _, name := range tool.Names {
		patterns = append(patterns, "$HOME/.local/share/mise/installs/"+name+"/*", "$HOME/.asdf/installs/"+name+"/*")
	}
	roots := slices.Clone(h.managed)
	for _, pattern := range patterns {
		variable, rest, _ := strings.Cut(strings.TrimPrefix(pattern, "$"), "/")
		if dir := h.machine.Vars[variable]; filepath.IsAbs(dir) {
			roots = append(roots, project.Glob(dir, rest)...)
		}
	}
	for _, root := range slices.Compact(slices.Sorted(slices.Values(roots))) {
		if !executable(filepath.Join(root, "bin", tool.Program)) {
			continue
		}
		found := install{root: root}
		if number := folderVersion().FindStringSubmatch(root); number != nil {
			found.version = number[1]
		}
		installs = append(installs, found)
	}
	slices.SortStableFunc(installs, func(a, b install) int { return semver.Compare("v"+b.version, "v"+a.version) })
	return installs
}

// usualVersion asks the program that the user gets outside any project. It is empty if there is none.
func (h *Host) usualVersion(tool project.Versioned) string {
	dirs := h.machine.Holding(tool.Program)
	if dirs == nil {
		return ""
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	ask := exec.CommandContext(ctx, filepath.Join(dirs[0], tool.Program), "--version")
	ask.Dir = string(os.PathSeparator)
	ask.Env = []string{"HOME=" + h.machine.Home, "PATH=" + strings.Join(h.machine.Path, ":")}
	for name, value := range h.managers {
		ask.Env = append(ask.Env, name+"="+value)
	}
	printed, _ := ask.Output() // One that fails has no version.
	return string(printedVersion().Find(printed))
}
