package project

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/r1/r1/libs/text/lazy"
)

// Globs match paths as the lines of a .gitignore do, and may hold {a,b}. One that starts with a slash matches only from
// the root, and one that ends with a slash matches all that is under such a folder.
type Globs []string

// Match reports whether any of them matches the path of a file.
func (g Globs) Match(name string) bool {
	return slices.ContainsFunc(g, func(glob string) bool {
		if !strings.Contains(glob, "/") {
			return doublestar.MatchUnvalidated(glob, path.Base(name))
		}
		if strings.HasSuffix(glob, "/") {
			glob += "**/*"
		}
		if rooted, ok := strings.CutPrefix(glob, "/"); ok {
			return doublestar.MatchUnvalidated(rooted, name)
		}
		return doublestar.MatchUnvalidated("**/"+glob, name)
	})
}

// Patterns are regular expressions, any of which may match. In them, ^ and $ match at each line.
type Patterns []string

// Group returns them as one part of a longer expression.
func (p Patterns) Group() string {
	if len(p) == 0 {
		return `[^\s\S]`
	}
	return "(?:(?:" + strings.Join(p, ")|(?:") + "))"
}

// compiled holds a lazy.Pattern for each expression that has been used.
var compiled sync.Map

// Regexp returns them as one expression, which is compiled only once.
func (p Patterns) Regexp() *regexp.Regexp {
	expression := "(?m)" + p.Group()
	pattern, _ := compiled.LoadOrStore(expression, lazy.Regexp(expression))
	return pattern.(lazy.Pattern)()
}

// Match reports whether a text holds a match.
func (p Patterns) Match(text string) bool { return p.Regexp().MatchString(text) }

// Captures returns, for each match in a text, the groups that are not empty. It leaves out a match that has none.
func (p Patterns) Captures(text string) (all [][]string) {
	for _, match := range p.Regexp().FindAllStringSubmatch(text, -1) {
		if groups := slices.DeleteFunc(match[1:], func(group string) bool { return group == "" }); len(groups) > 0 {
			all = append(all, groups)
		}
	}
	return all
}

// With returns a longer list.
func (p Patterns) With(more ...string) Patterns { return slices.Concat(p, more) }

// Glob lists what matches some patterns under a folder on disk. The folder's own name is no pattern.
func Glob(dir string, patterns ...string) (paths []string) {
	for _, pattern := range patterns {
		names, _ := fs.Glob(os.DirFS(dir), pattern) // The patterns are valid.
		for _, name := range names {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

// IsCompiled recognises ELF and Mach-O programs and objects by their first bytes.
func IsCompiled(start []byte) bool {
	return slices.Contains([]string{"\x7fELF", "\xcf\xfa\xed\xfe", "\xce\xfa\xed\xfe", "\xca\xfe\xba\xbe"}, string(start))
}
