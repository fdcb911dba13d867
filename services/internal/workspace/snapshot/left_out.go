package snapshot

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/project/harness"
	"github.com/r1/r1/libs/text/lazy"
)

// omissions holds what is left out, by its path.
type omissions map[string]contracts.LeftOut

func (o omissions) add(name string, why contracts.Omission, source bool) {
	o[name] = contracts.LeftOut{Path: name, Why: why, Source: source}
}

// omit notes a path that a scan leaves out. The next scan visits it again, so that the note ends with its cause.
func (s *scan) omit(name string, why contracts.Omission, source bool) {
	s.omitted.add(name, why, source)
	s.again[strings.TrimSuffix(name, "/")] = true
}

var (
	otherSource = lazy.Regexp(
		`\.(sql|html?|s?css|vue|svelte|proto|scala|exs?|erl|hs|ml|dart|zig|clj|hpp|cxx|mm?|[rR]|jl|tf|` +
			`pyi|pyx|ipynb|json|ya?ml|toml|ini|cfg|md|rst)$|(^|/)(Makefile|Dockerfile|CMakeLists\.txt)$`,
	)
	fixtureFolder = lazy.Regexp(`(?i)(^|/)(testdata|_*fixtures?_*)/`)
)

// isSource reports whether a file is of a kind that people write.
func isSource(name string) bool { return harness.IsCode(name) || otherSource.MatchString(name) }

// skipped notes an untracked entry that a scan passes over, unless the project itself has said that it is no work.
func (s *scan) skipped(in *folder, base string, isDir bool) {
	name, shown := in.prefix+base, in.prefix+base
	if isDir {
		shown += "/"
	}
	switch r, matched := in.ignore.last(name, isDir); {
	case in.ignored || s.supplied[name] || base == ".git":
	case !matched || r.keep:
		s.omit(shown, contracts.OmittedName, isDir || isSource(name))
	case r.mayHideData && fixtureFolder.MatchString(name):
		s.omit(shown, contracts.OmittedIgnored, false)
	}
}

// omitToolFolder notes a new folder that a tool has marked as its own, and any source that lies in it.
func (s *scan) omitToolFolder(dir *os.Root, f *folder, entries []fs.DirEntry) {
	if len(head(dir, ".gitignore", 1)) == 0 { // Otherwise git would pass over it too.
		s.omit(f.prefix, contracts.OmittedToolFolder, false)
	}
	for _, name := range strays(dir.FS(), entries) {
		if !f.ignore.ignores(f.prefix+name, false) {
			s.omitted.add(f.prefix+name, contracts.OmittedToolFolder, true)
		}
	}
	s.again[strings.TrimSuffix(f.prefix, "/")] = true
}

// Wrote notes a file that the agent wrote by name. That is work, wherever it lies.
func (t *Tracker) Wrote(name string) {
	t.written[path.Clean(name)] = true
	t.inspectAt = time.Time{}
}

// maxForced is more ignored files than anyone stages by name. Beyond it, they were swept up with a folder.
const maxForced = 100

// Staged notes the new files that the agent has put in git's index although they are ignored, as git add -f does.
func (t *Tracker) Staged(root *os.Root, staged git.Files) {
	var forced []string
	for name := range staged {
		if t.origin[name].ID == "" && t.index.Get(name).ID == "" {
			forced = append(forced, name)
		}
	}
	for _, name := range forced {
		if len(forced) <= maxForced && isIgnored(root, name, false) && !isInToolFolder(root, name) {
			t.Wrote(name)
		}
	}
}

// LeftOut lists what has been made or changed in the directory, and is not in the latest snapshot. Source comes first.
// Submodules and what setup made are not watched, so unless thorough is set, news of a large one may come late.
func (t *Tracker) LeftOut(thorough bool) []contracts.LeftOut {
	all := omissions{}
	if root, err := os.OpenRoot(t.dir); err == nil {
		defer root.Close()
		if start := time.Now(); thorough || len(t.closedFiles) <= fewClosed || start.After(t.inspectAt) {
			t.inClosed = t.inspectClosed(root)
			t.inspectAt = time.Now().Add(restFactor * time.Since(start))
		}
		maps.Copy(all, t.inClosed)
		maps.Copy(all, t.omitted)
		t.addWritten(root, all)
	}
	return slices.SortedFunc(maps.Values(all), func(a, b contracts.LeftOut) int {
		if a.Source == b.Source {
			return cmp.Compare(a.Path, b.Path)
		}
		if a.Source {
			return -1
		}
		return 1
	})
}

// addWritten adds the files that the agent wrote by name, and that no snapshot has for any other reason.
func (t *Tracker) addWritten(root *os.Root, all omissions) {
	for name := range t.written {
		known, listed := all[name]
		switch {
		case listed:
			known.Source = known.Source || isSource(name)
			all[name] = known
		case t.index.Get(name).ID != "" || !isPlainFile(root, name) || strings.HasPrefix(name, ".git/"):
		case t.closedFiles[name] != seenFile{}: // It is as it was.
		case t.inSubmodule(name):
			all.add(name, contracts.OmittedSubmodule, isSource(name))
		case isInToolFolder(root, name):
			all.add(name, contracts.OmittedToolFolder, isSource(name))
		case isIgnored(root, name, false):
			all.add(name, contracts.OmittedIgnored, false)
		case slices.ContainsFunc(append(git.Parents(name), name), func(p string) bool { return t.supplied[p] }):
			all.add(name, contracts.OmittedSetup, isSource(name))
		}
	}
}

func (t *Tracker) inSubmodule(name string) bool {
	return slices.ContainsFunc(git.Parents(name), func(dir string) bool { return t.index.Get(dir).Mode == git.Gitlink })
}

// isPlainFile reports whether a path leads to a file through no link.
func isPlainFile(root *os.Root, name string) bool {
	return !slices.ContainsFunc(append(git.Parents(name), name), func(p string) bool {
		info, err := root.Lstat(p)
		return err != nil || info.Mode()&fs.ModeSymlink != 0
	})
}

// isInToolFolder reports whether a path lies in a tool's own folder which the project does not ignore.
func isInToolFolder(root *os.Root, name string) bool {
	return slices.ContainsFunc(
		git.Parents(name),
		func(dir string) bool { return !isIgnored(root, dir, true) && LeavesOut(root, dir) },
	)
}

// Changes reports whether the latest snapshot has a file at a path that the origin does not have there.
func (t *Tracker) Changes(name string) bool {
	f := t.index.Get(name)
	return f.ID != "" && f != t.origin[name]
}
