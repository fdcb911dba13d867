package snapshot

import (
	"bytes"
	"io"
	"io/fs"
	"strings"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/harness"
	"github.com/r1/r1/libs/text/lazy"
)

// byproduct matches the text files that builds, tests and editors leave.
var byproduct = lazy.Regexp(`(^|/)\.|\.(log|out|d|lo|la|pc|tmp|cache|stamp|status|cmake|map|pid|lock|orig|bak)$`)

// looksWritten reports whether a file is source by its name, or else is text of no kind that tools leave behind.
func looksWritten(dir fs.FS, name string) bool {
	if isSource(name) {
		return true
	}
	if info, err := fs.Lstat(dir, name); err != nil || !info.Mode().IsRegular() || byproduct.MatchString(name) {
		return false
	}
	file, err := dir.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 1024)) // What was read will do.
	return len(start) > 0 && !bytes.Contains(start, []byte{0})
}

// strays lists the files in a tool's own folder that the tool did not put there, so far as its layout tells.
func strays(dir fs.FS, entries []fs.DirEntry) (names []string) {
	var kind project.MarkedFolder
	for _, e := range entries {
		if marked, _ := markedBy(e.Name()); marked.Owns != nil && !kind.AnyText {
			kind = marked
		}
	}
	toolOwns := func(name string, isDir bool) bool {
		if kind.Owns == nil {
			return isDir && !strings.HasPrefix(name+"/", "src/")
		}
		return kind.Owns(dir, name, !isDir && harness.IsCode(name))
	}
	_ = fs.WalkDir(dir, ".", func(name string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fs.SkipDir
		case name == ".":
		case d.IsDir() && (d.Name() == ".git" || toolOwns(name, true) || litter().ignores(name, true)):
			return fs.SkipDir
		case !d.Type().IsRegular() || isMarker(d.Name()) || toolOwns(name, false):
		case harness.IsCode(name) || kind.AnyText && looksWritten(dir, name):
			names = append(names, name)
		}
		return nil
	})
	return names
}
