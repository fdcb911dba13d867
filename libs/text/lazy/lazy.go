// Package lazy compiles a regular expression when it is first used. Every start
// of r1 would otherwise pay for all of them, as a hook or a shim too.
package lazy

import (
	"regexp"
	"sync"
)

// Pattern returns its regular expression.
type Pattern func() *regexp.Regexp

// Regexp returns a pattern, which panics on first use if it is not valid.
func Regexp(pattern string) Pattern {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// MatchString reports whether s holds a match.
func (p Pattern) MatchString(s string) bool { return p().MatchString(s) }
