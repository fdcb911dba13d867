package php

import (
	_ "embed"
	"fmt"
	"strings"

	"github.com/r1/r1/libs/project/source"
)

// markCall takes a number and the directory. Its flag is a constant, since tests may check the global variables.
const markCall = `\defined('R1_%[1]d') || \define('R1_%[1]d', \is_dir("%[2]s%[1]d") || @\mkdir("%[2]s%[1]d"))`

func marks(_ *source.Outline, m source.Marking) (calls []string, helpers []source.Edit) {
	dir := source.Escaped([]byte(m.Dir), `\x%02x`)
	for i := range m.Units {
		calls = append(calls, fmt.Sprintf(markCall, m.First+i, dir))
	}
	return calls, nil
}

// nudgeHelper is a closure that keeps the type of what it changes. DEPTH is how deep it goes.
//
//go:embed helpers/nudge.php.txt
var nudgeHelper string

func nudgeWrap(depth string) string {
	oneLine := strings.Join(strings.Fields(nudgeHelper), " ")
	return " (" + strings.Replace(oneLine, "DEPTH", depth, 1) + ")(…)"
}

func nudge(o *source.Outline, u *source.Unit) source.Twins {
	if u.Value.Empty() || o.Is(u.Value.From, "&", "from") || o.Joined(u.Value) == "null" {
		return source.Twins{}
	}
	value := u.Value
	if arrow := o.Search(value, "=>"); o.Is(u.From, "yield") && arrow < value.To {
		value.From = arrow + 1
	}
	return o.WrappedTwins(value, source.Wrapping(nudgeWrap("3"), nudgeWrap("0")))
}
