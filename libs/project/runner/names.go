package runner

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/r1/r1/libs/mission"
)

// GroupSeparator joins the name of a test to those of its groups, where the names are prose.
const GroupSeparator = " > "

// Matches reports whether a pattern names a test: by its name, with or without
// its file, module or groups, or by its file. Patterns may be globs.
func Matches(patterns []string, t Test) bool {
	if len(patterns) == 0 {
		return false
	}
	if t.Suite != "" && mission.Covers(patterns, t.Suite) {
		return true
	}
	return slices.ContainsFunc(t.spellings(), func(name string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool {
			return name == pattern || strings.Contains(pattern, "*") && doublestar.MatchUnvalidated(pattern, name)
		})
	})
}

// spellings lists the ways in which a person may write the name of a test.
func (t Test) spellings() (all []string) {
	module := strings.ReplaceAll(strings.TrimSuffix(t.Suite, path.Ext(t.Suite)), "/", ".")
	class := module[strings.LastIndex(module, ".")+1:]
	for _, name := range []string{t.Name, t.Parent, strings.ReplaceAll(t.Name, GroupSeparator, " "), Leaf(t.Name)} {
		for _, prefix := range []string{"", t.Suite + "::", t.Suite + " > ", module + ".", class + ".", class + "#"} {
			if name != "" {
				all = append(all, prefix+name)
			}
		}
	}
	return all
}

// Leaf returns a test's own name, without its groups or parameters.
func Leaf(name string) string {
	if i := strings.LastIndex(name, GroupSeparator); i >= 0 {
		return name[i+len(GroupSeparator):]
	}
	if bare, _, _ := strings.Cut(name, "["); !strings.Contains(bare, " ") {
		bare, _, _ = strings.Cut(bare, "/")
		return bare[strings.LastIndexAny(bare, ":.")+1:]
	}
	return name
}
