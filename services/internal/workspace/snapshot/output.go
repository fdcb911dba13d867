package snapshot

import (
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/ecosystems"
	"github.com/r1/r1/libs/text/lazy"
)

// maxNewFile is the largest new file that a snapshot takes. Code hosts refuse larger ones.
const maxNewFile = 100 << 20

var (
	gitNames = lazy.Regexp(`(?i)(^|\\)(\.git|git~1)[. ]*($|[:\\])`)
	// ignorable are the characters that macOS leaves out when it compares names.
	ignorable = lazy.Regexp(`[\x{200c}-\x{200f}\x{202a}-\x{202e}\x{206a}-\x{206f}\x{feff}]`)
)

// spellsGit reports whether a name is .git on some system, so that git refuses to check it out.
func spellsGit(name string) bool { return gitNames.MatchString(ignorable().ReplaceAllString(name, "")) }

// markedBy returns the kind of folder that an entry marks as a tool's own, and whether it does.
func markedBy(name string) (project.MarkedFolder, bool) {
	for _, kind := range ecosystems.All().Folders.Marked {
		if kind.Marker == name {
			return kind, true
		}
	}
	return project.MarkedFolder{}, false
}

func isMarker(name string) bool {
	_, marks := markedBy(name)
	return marks
}

func isOutputDir(entries []fs.DirEntry) bool {
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return isMarker(e.Name()) })
}

// LeavesOut reports whether a snapshot would take nothing from a new folder, since it is ignored or is a tool's own.
func LeavesOut(root *os.Root, folder string) bool {
	if isIgnored(root, folder, true) {
		return true
	}
	entries, _ := fs.ReadDir(root.FS(), folder) // One that cannot be read has no marker.
	return isOutputDir(entries)
}

func isIgnored(root *os.Root, path string, isDir bool) bool {
	ignore, prefix := litter(), ""
	for name := range strings.SplitSeq(path, "/") {
		ignore = ignore.with(prefix, string(head(root, prefix+".gitignore", maxIgnoreFile)))
		if ignore.ignores(prefix+name, isDir || prefix+name != path) {
			return true
		}
		prefix += name + "/"
	}
	return false
}

// IgnoredBut returns the files that the work started with and that the ignore rules now match, but for some.
func (t *Tracker) IgnoredBut(root *os.Root, except git.Files) (names []string) {
	for name := range t.origin {
		if _, excepted := except[name]; excepted {
			continue
		}
		if info, err := root.Lstat(name); err == nil && !info.IsDir() && isIgnored(root, name, false) {
			names = append(names, name)
		}
	}
	return names
}
