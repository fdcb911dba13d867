package source

import (
	"fmt"
	"strings"

	"github.com/r1/r1/libs/text/lazy"
)

// shellMarkHelper takes the first number and the directory. It returns the status that it was called with.
const shellMarkHelper = `r1_mark_%d() { set -- "$?" '%s'"$1"; [ -e "$2" ] || true >"$2"; return "$1"; }; `

func shellMarks(o *outline, m marking) (calls []string, helpers []edit) {
	isTraced := enablesTraces.MatchString(o.src)
	for i, u := range m.units {
		// A status that is not the last of a list does not trigger "set -e". The redirection hides traces.
		call := fmt.Sprintf("{ r1_mark_%d %d && :; } 2>/dev/null", m.first, m.first+i)
		if !isTraced && inLoop(u) && ignoresStatus(shellFinder{o}.header(u)) {
			// This is much faster than a call, but loses the status and shows in traces.
			call = fmt.Sprintf("case ${r1_seen_%[1]d-} in '') r1_seen_%[1]d=1; %[2]s;; esac", m.first+i, call)
		}
		calls = append(calls, call)
	}
	helper := fmt.Sprintf(shellMarkHelper, m.first, strings.ReplaceAll(m.dir, "'", `'\''`))
	return calls, []edit{insert(o.tokens[0].start, helper)}
}

var (
	// enablesTraces matches "set -ex", "set -o xtrace" and "#!/bin/sh -x".
	enablesTraces = lazy.Regexp(`(set|sh) -\w*x|xtrace`)
	// startsWithBuiltin matches "a=1", "echo a" and "if [ a ]", with spaces only between words.
	startsWithBuiltin = lazy.Regexp(`^((el)?if ?|while ?)?(\w+\+?=\S*$|\[|\(\(|(echo|printf|test|let) )`)
	// mayReadStatus matches "$?", and the substitutions "$(a)" and "`a`", but not "$((1))".
	mayReadStatus = lazy.Regexp("\\$\\{?\\?|\\$\\([^(]|`")
)

// ignoresStatus reports whether a statement cannot see the status of the one before it.
func ignoresStatus(text string) bool {
	return startsWithBuiltin.MatchString(text) && !mayReadStatus.MatchString(text)
}

func inLoop(u *unit) bool {
	for u != nil && u.role != roleLoop {
		u = u.parent
	}
	return u != nil
}

// shellNudge adds a digit to a word, so that a number stays one.
func shellNudge(o *outline, u *unit) twins {
	if u.value.empty() {
		return twins{}
	}
	return o.wrappedTwins(u.value, wrapTwins{wrap{`""`, `"1"`}, wrap{`""`, `""`}})
}
