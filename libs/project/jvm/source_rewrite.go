package jvm

import (
	_ "embed"
	"fmt"
	"strings"
	"unicode/utf16"

	"github.com/r1/r1/libs/project/source"
)

// javaMarkHelper takes the first number, the count of marks and the directory.
//
//go:embed helpers/mark.java.txt
var javaMarkHelper string

func javaMarks(o *source.Outline, m source.Marking) (calls []string, helpers []source.Edit) {
	for i := range m.Units {
		calls = append(calls, fmt.Sprintf("R1Marks%d.mark(%d)", m.First, i))
	}
	// The compiler expands these escapes before it reads the string, so they would still end it.
	dir := strings.NewReplacer(`\u0022`, `\"`, `\u005c`, `\\`, `\u000a`, `\n`, `\u000d`, `\r`).
		Replace(source.Escaped(utf16.Encode([]rune(m.Dir)), `\u%04x`))
	return calls, []source.Edit{o.Appended(fmt.Sprintf(javaMarkHelper, m.First, len(m.Units), dir))}
}

// javaNudgeHelper goes by the type of a value at run time, and leaves alone what it cannot copy.
//
//go:embed helpers/nudge.java.txt
var javaNudgeHelper string

// javaNudgedTypes are the declared types that can hold what the helper returns.
var javaNudgedTypes = source.Words(`Boolean Integer Long Double Float String CharSequence Number BigDecimal BigInteger
	Duration LocalDate Optional List Set Map Collection Object`)

func javaNudge(o *source.Outline, u *source.Unit) source.Twins {
	if u.Value.Empty() || u.ValueType.Empty() || o.Is(u.Value.From, "{", "null") {
		return source.Twins{}
	}
	typ := o.Joined(u.ValueType)
	switch typ {
	case "boolean":
		return o.WrappedTwins(u.Value, source.NegateWithBang)
	case "int", "long", "float", "double":
		return o.WrappedTwins(u.Value, source.Wrapping(" (…) + 1", " (…) * 1"))
	case "byte", "short", "char":
		cast := " (" + typ + ") (("
		return o.WrappedTwins(u.Value, source.Wrapping(cast+"…) + 1)", cast+"…) + 0)"))
	}
	if !javaNudgedTypes.Has(o.Text(o.Search(u.ValueType, "<")-1)) && !strings.HasSuffix(typ, "[]") {
		return source.Twins{}
	}
	call := " R1Nudge.<" + o.Source(u.ValueType) + ">of(…)"
	edits := o.WrappedTwins(u.Value, source.Wrapping(call, call))
	return o.WithNudgeHelper(edits, javaNudgeHelper, "interface R1Depth { int DEPTH = %d; }")
}
