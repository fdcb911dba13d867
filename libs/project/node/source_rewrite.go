package node

import (
	_ "embed"
	"fmt"
	"strings"
	"unicode/utf16"

	"github.com/r1/r1/libs/project/source"
)

const eslintDisable = "/* eslint-disable */ "

// markHelper takes the first number and the directory. It imports nothing, so it suits every module
// system and no module mock reaches it. Where Node is too old to hand out fs, or a test spies on it, the mark is
// written by a child process. The call at the end binds fs before a test can replace its functions.
//
//go:embed helpers/mark.js.txt
var markHelper string

func marks(o *source.Outline, m source.Marking) (calls []string, helpers []source.Edit) {
	for i := range m.Units {
		// The helper is missing where a function was turned into text and sent to a browser or a worker.
		calls = append(calls, fmt.Sprintf(`typeof __r1_%[1]d === "function" && __r1_%[1]d(%[2]d)`, m.First, i))
	}
	helper := fmt.Sprintf(markHelper, m.First, source.Escaped(utf16.Encode([]rune(m.Dir)), `\u%04x`))
	// One comment keeps TypeScript from checking one line.
	oneLine := strings.NewReplacer("\n", " ", "\t", "").Replace(helper)
	return calls, []source.Edit{source.Insert(o.Tokens[0].Start, eslintDisable), o.Appended("// @ts-ignore\n;" + oneLine)}
}

func quiet(o *source.Outline) []source.Edit {
	return []source.Edit{source.Insert(o.CodeStart(), eslintDisable+"// @ts-nocheck\n")}
}

// nudgeHelper copies what it changes. It cannot reach the private fields of a class's instance.
//
//go:embed helpers/nudge.js.txt
var nudgeHelper string

func nudgeValue(o *source.Outline, u *source.Unit) source.Twins {
	value := u.Value
	if !value.Empty() && o.Is(value.From, "*") {
		// The star belongs to "yield*".
		value.From++
	}
	isOpaque := o.Is(value.From, "null", "undefined", "this") && value.To == value.From+1
	isOpaque = isOpaque || o.Is(value.From, "function", "class") || o.IsKind(value.From, source.KindMarkup)
	if value.Empty() || u.Effect == source.EffectFail || isOpaque || o.Search(value, "=>") < value.To {
		return source.Twins{}
	}
	const call = " __r1_nudge((…))"
	edits := o.WrappedTwins(value, source.Wrapping(call, call))
	return o.WithNudgeHelper(edits, nudgeHelper, "function __r1_depth() { return %d; }")
}
