package bash

import (
	"fmt"
	"strings"

	"github.com/r1/r1/libs/project/source"
	"github.com/r1/r1/libs/text/lazy"
)

// markHelper takes the first number and the directory. It returns the status that it was called with.
const markHelper = `r1_mark_%d() { set -- "$?" '%s'"$1"; [ -e "$2" ] || true >"$2"; return "$1"; }; `

func marks(o *source.Outline, m source.Marking) (calls []string, helpers []source.Edit) {
	isTraced := enablesTraces.MatchString(o.Src)
	for i, u := range m.Units {
		// A status that is not the last of a list does not trigger "set -e". The redirection hides traces.
		call := fmt.Sprintf("{ r1_mark_%d %d && :; } 2>/dev/null", m.First, m.First+i)
		if !isTraced && inLoop(u) && ignoresStatus(finder{o}.header(u)) {
			// This is much faster than a call, but loses the status and shows in traces.
			call = fmt.Sprintf("case ${r1_seen_%[1]d-} in '') r1_seen_%[1]d=1; %[2]s;; esac", m.First+i, call)
		}
		calls = append(calls, call)
	}
	helper := fmt.Sprintf(markHelper, m.First, strings.ReplaceAll(m.Dir, "'", `'\''`))
	return calls, []source.Edit{source.Insert(o.Tokens[0].Start, helper)}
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

func inLoop(u *source.Unit) bool {
	for u != nil && u.Role != source.RoleLoop {
		u = u.Parent
	}
	return u != nil
}

// nudgeValue adds a digit to a word, so that a number stays one.
func nudgeValue(o *source.Outline, u *source.Unit) source.Twins {
	if u.Value.Empty() {
		return source.Twins{}
	}
	return o.WrappedTwins(u.Value, source.Wrapping(`""…"1"`, `""…""`))
}
