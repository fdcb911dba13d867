package snapshot

import (
	"bytes"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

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
func strays(dir fs.FS, entries []fs.DirEntry) []string {
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
	}
	switch {
	case has("pyvenv.cfg"):
		written := func(name string) bool { return !isEnvironmentsOwn(name) && looksWritten(dir, name) }
		return append(ownScripts(dir), filesIn(dir, isEnvironmentsOwn, written)...)
	case has("CMakeCache.txt") && has("CMakeLists.txt"): // Only a build among the sources has any but generated ones.
		generated := func(name string) bool { return path.Base(name) == "CMakeFiles" || path.Base(name) == "_deps" }
		return filesIn(dir, generated, harness.IsCode)
	case has("CMakeCache.txt"):
		return nil
	}
	outsideSource := func(name string) bool { return !strings.HasPrefix(name+"/", "src/") }
	return filesIn(dir, outsideSource, harness.IsCode)
}

// filesIn lists the plain files that are wanted, outside the folders that are skipped.
func filesIn(dir fs.FS, skipped, wanted func(name string) bool) (names []string) {
	_ = fs.WalkDir(dir, ".", func(name string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fs.SkipDir
		case name == "." || !d.IsDir() && slices.Contains(outputMarkers, d.Name()):
		case d.IsDir() && (d.Name() == ".git" || skipped(name) || litter.ignores(name, true)):
			return fs.SkipDir
		case d.Type().IsRegular() && wanted(name):
			names = append(names, name)
		}
		return nil
	})
	return names
}

// environmentsOwn is what a Python virtual environment has at its top, with what pip, tox and nox add.
var environmentsOwn = []string{
	"bin", "Scripts", "Lib", "lib64", "include", "Include", "share", "etc", "man",
	"log", "tmp", "pip.conf", "pip-selfcheck.json",
}

func isEnvironmentsOwn(name string) bool {
	if inner, inLib := strings.CutPrefix(name, "lib/"); inLib {
		return strings.HasPrefix(inner, "python") || strings.HasPrefix(inner, "pypy")
	}
	return slices.Contains(environmentsOwn, name) || strings.HasPrefix(name, ".")
}

// ownScripts lists the code in a virtual environment's bin that no package says it installed.
func ownScripts(env fs.FS) []string {
	names, _ := fs.Glob(env, "bin/*") // The patterns are valid.
	names = slices.DeleteFunc(names, func(name string) bool {
		return !harness.IsCode(name) || strings.Contains(name, "activate")
	})
	if len(names) == 0 {
		return nil
	}
	records, _ := fs.Glob(env, "lib/*/site-packages/*-info/*")
	for _, record := range records {
		if base := path.Base(record); base != "RECORD" && base != "installed-files.txt" {
			continue
		}
		if info, err := fs.Lstat(env, record); err != nil || !info.Mode().IsRegular() {
			continue
		}
		installed, _ := fs.ReadFile(env, record) // One that cannot be read names nothing.
		names = slices.DeleteFunc(names, func(name string) bool { return bytes.Contains(installed, []byte("/"+name)) })
	}
	return names
}
