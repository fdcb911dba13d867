package graph

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// MayOpenSome returns nil if some path that starts with a text is allowed.
func (c Capabilities) MayOpenSome(start string, write bool) error {
	list, key := c.Paths(write)
	folder, _ := path.Split(start)
	if write && inGit(folder) || !slices.ContainsFunc(list, func(entry string) bool { return CanStart(entry, start) }) {
		return denied("a path that starts with `"+start+"`", key, list)
	}
	return nil
}

// CanStart reports whether a file, a folder or a glob can cover a path that starts with a text, and does not climb from
// there.
func CanStart(entry, start string) bool {
	folder, stem := path.Split(start)
	if stem == "." || stem == ".." {
		folder, stem = start, ""
	}
	given, wanted := segments(folder), segments(entry)
	if start != "" && path.IsAbs(start) != path.IsAbs(entry) || slices.Contains(given, "..") {
		return false
	}
	for i, pattern := range wanted {
		switch {
		case pattern == "**" || strings.Contains(pattern, "{"): // These can span folders.
			return true
		case i == len(given):
			fixed := pattern[:strings.IndexAny(pattern+"*", `*?[\`)]
			return strings.HasPrefix(pattern, stem) || fixed != pattern && strings.HasPrefix(stem, fixed)
		case pattern != given[i] && !doublestar.MatchUnvalidated(pattern, given[i]):
			return false
		}
	}
	return true
}

func segments(name string) []string {
	return slices.DeleteFunc(strings.Split(path.Clean(name), "/"), func(s string) bool { return s == "" || s == "." })
}
