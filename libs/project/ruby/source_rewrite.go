package ruby

import (
	_ "embed"
	"fmt"
	"strings"

	"github.com/r1/r1/libs/project/source"
)

// markCall takes a number and the directory. Its flag is in the thread, since a Ractor may use no global variable.
const markCall = `::Thread.current[:r1_%[1]d] ||= (::Dir.mkdir("%[2]s%[1]d") rescue 0)`

func marks(_ *source.Outline, m source.Marking) (calls []string, helpers []source.Edit) {
	dir := source.Escaped([]byte(m.Dir), `\x%02x`)
	for i := range m.Units {
		calls = append(calls, fmt.Sprintf(markCall, m.First+i, dir))
	}
	return calls, nil
}

// nudgeHelper is a lambda that copies what it changes, and leaves alone what it cannot. DEPTH is how deep it goes.
//
//go:embed helpers/nudge.rb.txt
var nudgeHelper string

func nudgeWrap(depth string) string {
	oneLine := strings.ReplaceAll(strings.TrimSpace(nudgeHelper), "\n", ";")
	return " " + strings.Replace(oneLine, "DEPTH", depth, 1) + ".call((…))"
}

func nudge(o *source.Outline, u *source.Unit) source.Twins {
	isList := o.Search(u.Value, ",") < u.Value.To && u.Value != u.Span || o.Is(u.Value.From, "*")
	if u.Value.Empty() || isList || o.Joined(u.Value) == "nil" || o.Search(u.Value, "return", "and", "or") < u.Value.To {
		return source.Twins{}
	}
	return o.WrappedTwins(u.Value, source.Wrapping(nudgeWrap("3"), nudgeWrap("0")))
}
