package workspace

import (
	"cmp"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/ecosystems"
	"github.com/r1/r1/libs/project/harness"
	"github.com/r1/r1/libs/sandbox"
)

// longAgo is an access time so old that even a relatime mount records the next read.
var longAgo = time.Unix(1, 0)

// inputs are what setup may have made its files from. What it made, such as a bundle, is out of date in a tree that
// changes them.
type inputs struct {
	Read git.Files
	// Listed are the folders that it looked through, as for a pattern, and Alike sums up the names there that are like
	// those it read.
	Listed []string
	Alike  string
	// Tree is set where none of that is known, so that no other tree fits.
	Tree string
}

func (in inputs) fits(tree *git.Tree) bool {
	for name, f := range in.Read {
		if tree.Files[name] != f {
			return false
		}
	}
	return cmp.Or(in.Tree, tree.ID) == tree.ID && (in.Listed == nil || in.Alike == in.alike(tree.Files))
}

// without leaves out the files that were read to no effect.
func (in inputs) without(idle func(name string) bool, files git.Files) inputs {
	maps.DeleteFunc(in.Read, func(name string, _ git.Entry) bool { return idle(name) })
	in.Alike = in.alike(files)
	return in
}

// usedInPlace returns a function which reports whether what setup made stays good, however a file of its checkout
// changes. A build tool reads a whole project, even to install only a link to it.
func (prep *preparation) usedInPlace(checkout *os.Root) func(name string) bool {
	made := prep.Made.Paths()
	for _, dir := range made {
		kind := ecosystems.Installed(dir)
		if kind.InPlace == nil || kind.Stale(sandbox.LayoutAt(prep.dir).Work, dir) {
			continue
		}
		if isUsed := kind.InPlace(made); isUsed != nil {
			return func(name string) bool { return isUsed(name, string(project.TextOf(checkout, name))) }
		}
	}
	return func(string) bool { return false }
}

func (in inputs) alike(files git.Files) string {
	kinds, listed := map[string]bool{}, map[string]bool{}
	for name := range in.Read {
		kinds[path.Ext(name)] = kinds[path.Ext(name)] || !harness.AffectsSetup(name)
	}
	for _, dir := range in.Listed {
		listed[dir] = true
	}
	return nameOf(slices.DeleteFunc(files.Paths(), func(name string) bool {
		dir := path.Dir(name)
		for !listed[dir] && strings.Contains(dir, "/") { // It may be in a new folder under one.
			dir = path.Dir(dir)
		}
		return !listed[dir] || !kinds[path.Ext(name)]
	}))
}

// watchReads returns a function that says what has been read since. On a noatime mount that cannot be known.
func watchReads(dir string, files git.Files) func() (in inputs, known bool) {
	look := func(name string) (stat unix.Stat_t) {
		_ = unix.Lstat(dir+"/"+name, &stat) // A file that has gone counts as read.
		return stat
	}
	forget := func(name string) bool { return os.Chtimes(dir+"/"+name, longAgo, time.Time{}) == nil }
	const witness = ".git/HEAD"
	forget(witness)
	_, _ = os.ReadFile(dir + "/" + witness)
	known := look(witness).Atim.Sec != longAgo.Unix()
	changed, folders := map[string]unix.Timespec{}, map[string]bool{}
	for name, f := range files {
		if f.IsRegular() && forget(name) {
			changed[name] = look(name).Ctim
		}
		for folder := path.Dir(name); !folders[folder] && forget(folder); folder = path.Dir(folder) {
			folders[folder] = true
		}
	}
	return func() (inputs, bool) {
		in := inputs{Read: git.Files{}}
		for name, at := range changed {
			if now := look(name); now.Atim.Sec != longAgo.Unix() || now.Ctim != at { // Setting the time back shows too.
				in.Read[name] = files[name]
			}
		}
		for folder := range folders {
			if look(folder).Atim.Sec != longAgo.Unix() {
				in.Listed = append(in.Listed, folder)
			}
		}
		in.Alike = in.alike(files)
		return in, known
	}
}
