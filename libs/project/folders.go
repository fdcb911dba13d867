package project

import (
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path"
	"slices"

	"github.com/r1/r1/libs/disk"
)

// Folders says which folders an ecosystem's tools make, and what becomes of them.
type Folders struct {
	Installed []Installed
	// InstallRecords match the names of the folders which show that packages were installed beside them.
	InstallRecords Globs
	// Foreign are the names of the folders that hold no tests of the project's own.
	Foreign []string
	// Marked are the folders that a snapshot leaves out.
	Marked []MarkedFolder
	// Litter is the rest that it leaves out, as lines of a .gitignore. Junk is litter that cannot be a test's data.
	Litter, Junk []string
	BuildCaches  []BuildCache
	SharedCaches []SharedCache
}

// Installed is a kind of ignored folder of dependencies, which a mission can borrow from the user's checkout.
type Installed struct {
	Names []string
	// Beside names the manifests, one of which must lie next to it. With none, the root or any package will do.
	Beside []string
	// Interpreter, if set, is the program in it that leads to the toolchain which it was made from.
	Interpreter string
	// Packages, if set, matches the folders in it whose time changes when a package is installed.
	Packages string
	// Stale, if set, reports whether one holds a copy of local code, which tests would run whatever a change does.
	Stale func(checkout, dir string) bool
	// InPlace, if set, is told what a detected setup has made, with one of these. It returns nil, or a function which
	// reports whether that stays good however a file changes, although setup has read it.
	InPlace func(made []string) func(name, content string) bool
	// Adopt makes a copy work in its new place. It takes out the user's own settings, variables and caches.
	Adopt func(Copy) error
}

// Copy is an Installed folder that has just been copied. No command has run in it yet.
type Copy struct {
	*os.Root
	// Dir is its path in the repository. From is the user's checkout, and To is the new one as commands see it.
	Dir, From, To string
	Getenv        func(string) string
}

// MarkedFolder is a kind of folder that a tool marks as its own.
type MarkedFolder struct {
	// Marker is the name of an entry in it.
	Marker string
	// Owns, if set, reports whether the tool put a file or a folder there. Otherwise it made all but the code in src.
	Owns func(dir fs.FS, name string, isCode bool) bool
	// AnyText is true if any other text there is a person's work. Otherwise only code is.
	AnyText bool
}

// BuildCache is a folder that checks fill on the base, and that later checkouts get a copy of.
type BuildCache struct {
	// Dir starts with home/ or work/. Marker is a file in it which shows that the tool made it.
	Dir, Marker string
	// Needs, if set, is a file that the project must have.
	Needs string
	// Seed, if set, fills one in the home from the user's own.
	Seed *Seed
}

// Seed is how a build tool in a sandbox draws on the user's own cache. It gets only the entries that it can name.
type Seed struct {
	// Manifest is the name of a file that the project must have.
	Manifest string
	// Locate returns the user's cache, and Serve hands out its entries.
	Locate func(*Machine) string
	Serve  func(dir string) http.Handler
	// Variable gives the tool a command to start. That calls Keep, which talks to the tool, keeps its cache in a folder,
	// and asks a URL for what is not there.
	Variable string
	Keep     func(dir, url string, fromTool io.Reader, toTool io.Writer) error
}

// SharedCache is a folder in the home that setup fills and nothing writes to afterwards. So checkouts need no copy, and
// read it where Variable says.
type SharedCache struct {
	Dir, Variable string
	// Fills is the setup command that does nothing but fill it. If that works offline, the user's own cache will do.
	Fills string
}

// Find lists the names in the copy that match any of some valid patterns, without those behind a link.
func (c Copy) Find(patterns ...string) (names []string) {
	for _, pattern := range patterns {
		found, _ := fs.Glob(c.FS(), pattern)
		names = append(names, slices.DeleteFunc(found, func(name string) bool {
			parent, err := c.Lstat(path.Dir(name))
			return err != nil || !parent.IsDir()
		})...)
	}
	return names
}

// RemoveEach deletes some files and folders.
func (c Copy) RemoveEach(names []string) (err error) {
	for _, name := range names {
		err = errors.Join(err, c.RemoveAll(name))
	}
	return err
}

// RewriteEach is Rewrite for some files.
func (c Copy) RewriteEach(names []string, change func(string) string) (err error) {
	for _, name := range names {
		err = errors.Join(err, Rewrite(c.Root, name, change))
	}
	return err
}

// maxText is far above any file of settings.
const maxText = 16 << 20

// TextOf returns a file's content or a link's target, or nothing if it cannot.
func TextOf(root *os.Root, name string) []byte {
	if target, err := root.Readlink(name); err == nil {
		return []byte(target)
	}
	content, _ := disk.ReadFile(root, name, maxText)
	return content
}

// Rewrite changes a file's content or a link's target, if it is there, and keeps its mode and time.
func Rewrite(root *os.Root, name string, change func(string) string) error {
	info, err := root.Lstat(name)
	old := TextOf(root, name)
	if err != nil || old == nil {
		return nil //nolint:nilerr // There is nothing to change.
	}
	if err := root.Remove(name); err != nil {
		return err
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		return root.Symlink(change(string(old)), name)
	}
	if err := root.WriteFile(name, []byte(change(string(old))), info.Mode().Perm()); err != nil {
		return err
	}
	return root.Chtimes(name, info.ModTime(), info.ModTime())
}
