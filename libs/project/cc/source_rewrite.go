package cc

import (
	_ "embed"
	"fmt"
	"strings"

	"github.com/r1/r1/libs/project/source"
	"github.com/r1/r1/libs/text/lazy"
)

// markHelper takes the first number, the count of marks and the directory. It includes no header, since a file's own
// definitions may have to come before any.
//
//go:embed helpers/mark.h.txt
var markHelper string

// warnings are those that a mark or a break may cause. The first two concern a name that a compiler does not know.
const warnings = `pragmas unknown-warning-option pedantic declaration-after-statement redundant-decls comment
	unused-variable unused-function unused-parameter unused-but-set-variable unused-value unused-macros parentheses
	misleading-indentation implicit-fallthrough conversion sign-conversion type-limits unreachable-code return-type
	constant-logical-operand logical-op tautological-compare maybe-uninitialized uninitialized overlength-strings`

// atTop puts code before the first line, which keeps its number. No warning then stops the build.
func atTop(o *source.Outline, code string) []source.Edit {
	var pragmas strings.Builder
	for warning := range strings.FieldsSeq(warnings) {
		fmt.Fprintf(&pragmas, "#pragma GCC diagnostic ignored \"-W%s\"\n", warning)
	}
	return []source.Edit{source.Insert(o.CodeStart(), pragmas.String()+code+"#line 1\n")}
}

func quiet(o *source.Outline) []source.Edit { return atTop(o, "") }

func marks(o *source.Outline, m source.Marking) (calls []string, helpers []source.Edit) {
	for i := range m.Units {
		calls = append(calls, fmt.Sprintf(`R1_MARK_%d(%d, "%d")`, m.First, i, m.First+i))
	}
	return calls, atTop(o, fmt.Sprintf(markHelper, m.First, len(m.Units), source.Escaped([]byte(m.Dir), `\%03o`)))
}

var (
	truthType  = lazy.Regexp(`(?i)bool(ean)?(_t)?$`)
	numberType = lazy.Regexp(`^(int|long|short|unsigned|char|float|double|s?size_t|u?int\d+_t)$`)
)

// nudge goes by the declared type, which may lie in a macro, as in "EXPORT(int)".
func nudge(o *source.Outline, u *source.Unit) source.Twins {
	if u.Value.Empty() || u.ValueType.Empty() || o.Is(u.Value.From, "{") {
		return source.Twins{}
	}
	last := u.ValueType.To - 1
	if o.Is(last, ")") {
		last--
	}
	switch name := o.Text(last); {
	case truthType.MatchString(name):
		return o.WrappedTwins(u.Value, source.NegateWithBang)
	case numberType.MatchString(name):
		return o.WrappedTwins(u.Value, source.Wrapping(" (…) + 1", " (…) + 0"))
	case name == "string" && o.Is(last-2, "std"):
		return o.WrappedTwins(u.Value, source.Wrapping(` std::string(…) + "X"`, ` std::string(…) + ""`))
	}
	return source.Twins{}
}
