package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// within reports whether path is dir or lies under it.
func within(path, dir string) bool {
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}

func withinAny(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return within(path, dir) })
}

// resolved returns the real location of each path that exists.
func resolved(paths []string) (out []string) {
	for _, p := range paths {
		if target, err := filepath.EvalSymlinks(p); err == nil {
			out = append(out, target)
		}
	}
	return out
}

// outermost drops each path that lies under another.
func outermost(paths []string) (out []string) {
	for _, p := range slices.Sorted(slices.Values(paths)) {
		if !withinAny(p, out) {
			out = append(out, p)
		}
	}
	return out
}

// without covers the paths but none of deny, for a backend that can only
// allow: a directory with something denied under it gives way to its entries.
// A path listed beneath a denied directory is kept.
func without(paths, deny []string) (out []string) {
	for _, p := range paths {
		if slices.Contains(deny, p) {
			continue
		}
		if !slices.ContainsFunc(deny, func(d string) bool { return within(d, p) }) {
			out = append(out, p)
			continue
		}
		entries, _ := os.ReadDir(p)
		for _, e := range entries {
			if e.Type()&os.ModeSymlink == 0 {
				out = append(out, without([]string{filepath.Join(p, e.Name())}, deny)...)
			}
		}
	}
	return out
}
