package snapshot

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/r1/r1/libs/project/ecosystems"
)

// rule is one line of a .gitignore.
type rule struct {
	// dir is where the file lies, empty or ending in a slash.
	dir, glob               string
	keep, dirOnly, anchored bool
	// mayHideData is true for one of r1's own that may match a test's data.
	mayHideData bool
}

type rules []rule

// litter returns the rules for what tools leave behind. A .gitignore can take any of it back with "!".
var litter = sync.OnceValue(func() rules {
	folders := ecosystems.All().Folders
	all := rules(nil).with("", strings.Join(folders.Litter, "\n"))
	for i := range all {
		all[i].mayHideData = true
	}
	return all.with("", strings.Join(folders.Junk, "\n"))
})

var posixClasses = strings.NewReplacer(
	"[:alpha:]", "a-zA-Z", "[:digit:]", "0-9", "[:alnum:]", "a-zA-Z0-9",
	"[:upper:]", "A-Z", "[:lower:]", "a-z", "[:xdigit:]", "0-9a-fA-F",
	`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`) // Braces are plain characters to git.

// with adds the rules of the .gitignore in dir, as gitignore(5) describes them.
func (rs rules) with(dir, content string) rules {
	rs = slices.Clip(rs)
	for line := range strings.Lines(strings.TrimPrefix(content, "\uFEFF")) {
		line = strings.TrimRight(line, "\r\n")
		trimmed := strings.TrimRight(line, " ")
		if strings.HasSuffix(trimmed, `\`) && trimmed != line {
			trimmed += " "
		}
		if trimmed == "" || trimmed[0] == '#' {
			continue
		}
		r := rule{dir: dir}
		r.glob, r.keep = strings.CutPrefix(trimmed, "!")
		r.glob, r.dirOnly = strings.CutSuffix(r.glob, "/")
		r.anchored = strings.Contains(r.glob, "/")
		r.glob = posixClasses.Replace(strings.TrimPrefix(r.glob, "/"))
		if strings.HasSuffix(r.glob, "/**") {
			r.glob += "/*" // It matches what is inside a directory, and not the directory.
		}
		if doublestar.ValidatePattern(r.glob) {
			rs = append(rs, r)
		}
	}
	return rs
}

// ignores reports whether a path is left out.
func (rs rules) ignores(name string, isDir bool) bool {
	r, ok := rs.last(name, isDir)
	return ok && !r.keep
}

// asksFor reports whether a file is taken back by its very name.
func (rs rules) asksFor(name string) bool {
	r, _ := rs.last(name, false)
	return r.keep && !strings.ContainsAny(r.glob, "*?[")
}

// last returns the last rule that matches a path, which decides.
func (rs rules) last(name string, isDir bool) (rule, bool) {
	for _, r := range slices.Backward(rs) {
		subject := path.Base(name)
		if r.anchored {
			subject = name[len(r.dir):]
		}
		if (isDir || !r.dirOnly) && doublestar.MatchUnvalidated(r.glob, subject) {
			return r, true
		}
	}
	return rule{}, false
}
