package snapshot

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"strings"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/git"
)

// A closed path is one that no snapshot looks into: a submodule, or something that setup made. Its files are recorded
// at the start, so that a change there can be named.

// fewClosed is how many such files are looked at after every step.
const fewClosed = 1000

// recordClosed finds the closed paths that the project does not ignore, and notes what they hold.
func (t *Tracker) recordClosed(root *os.Root, now git.Files) {
	for name, f := range now {
		if f.Mode == git.Gitlink {
			t.closed[name] = contracts.OmittedSubmodule
		}
	}
	for name := range t.supplied {
		info, err := root.Lstat(name)
		if err == nil && !t.inSubmodule(name) && !isIgnored(root, name, info.IsDir()) {
			t.closed[name] = contracts.OmittedSetup
		}
	}
	for top := range t.closed {
		walkClosed(root, top, func(name string, info fs.FileInfo) {
			stamp := StampOf(info, time.Now())
			f, _ := t.hash(root, name) // One that cannot be read counts as unchanged while that is so.
			t.closedFiles[name] = seenFile{stamp, f}
			t.closedDirs[path.Dir(name)] = true
		})
	}
}

// walkClosed visits the files at or under a path, but for those that are ignored there and those of tools.
func walkClosed(root *os.Root, top string, visit func(name string, info fs.FileInfo)) {
	info, err := root.Lstat(top)
	if err != nil {
		return
	}
	if !info.IsDir() {
		visit(top, info)
		return
	}
	var walk func(dir string, ignore rules)
	walk = func(dir string, ignore rules) {
		entries, _ := fs.ReadDir(root.FS(), dir) // One that cannot be read holds nothing.
		if isOutputDir(entries) {
			inner, _ := fs.Sub(root.FS(), dir)
			for _, name := range strays(inner, entries) {
				if info, err := root.Lstat(dir + "/" + name); err == nil {
					visit(dir+"/"+name, info)
				}
			}
			return
		}
		ignore = ignore.with(dir+"/", string(head(root, dir+"/.gitignore", maxIgnoreFile)))
		for _, e := range entries {
			name := dir + "/" + e.Name()
			if e.Name() == ".git" || ignore.ignores(name, e.IsDir()) || len(name) > maxPath {
				continue
			}
			if e.IsDir() {
				walk(name, ignore)
			} else if info, err := root.Lstat(name); err == nil {
				visit(name, info)
			}
		}
	}
	walk(top, litter())
}

// inspectClosed lists what has changed in the closed paths.
func (t *Tracker) inspectClosed(root *os.Root) omissions {
	found := omissions{}
	for top, why := range t.closed {
		switch {
		case why == contracts.OmittedSubmodule && t.index.Get(top).Mode == git.Gitlink:
			maps.Copy(found, t.inspectSubmodule(root, top))
		case why == contracts.OmittedSetup && !isIgnored(root, top, true):
			maps.Copy(found, t.inspectSupplied(root, top))
		}
	}
	return found
}

// differs compares a file with its record, and reports whether it has one.
func (t *Tracker) differs(root *os.Root, name string, info fs.FileInfo) (differs, existed bool) {
	was, existed := t.closedFiles[name]
	stamp := StampOf(info, time.Now())
	if !existed || stamp != (Stamp{}) && stamp == was.stamp {
		return !existed, existed
	}
	if f, _ := t.hash(root, name); f != was.file {
		return true, true
	}
	t.closedFiles[name] = seenFile{stamp, was.file}
	return false, true
}

func (t *Tracker) inspectSubmodule(root *os.Root, top string) omissions {
	found, present := omissions{}, map[string]bool{}
	walkClosed(root, top, func(name string, info fs.FileInfo) {
		present[name] = true
		if differs, existed := t.differs(root, name, info); differs {
			found.add(name, contracts.OmittedSubmodule, existed || looksWritten(root.FS(), name))
		}
	})
	for name := range t.closedFiles {
		if !present[name] && strings.HasPrefix(name, top+"/") {
			found.add(name, contracts.OmittedSubmodule, true)
		}
	}
	return found
}

// inspectSupplied takes new source for the agent's own, unless new folders show that a tool has been installing there.
// A file that setup made and that has changed may only have been generated again.
func (t *Tracker) inspectSupplied(root *os.Root, top string) omissions {
	found, installed := omissions{}, false
	walkClosed(root, top, func(name string, info fs.FileInfo) {
		if differs, existed := t.differs(root, name, info); differs {
			found.add(name, contracts.OmittedSetup, !existed && isSource(name))
			installed = installed || !t.closedDirs[path.Dir(name)] && !LeavesOut(root, top)
		}
	})
	if installed {
		found = omissions{}
		found.add(top+"/", contracts.OmittedSetup, false)
	}
	return found
}
