package rust

import (
	"fmt"
	"strings"

	"github.com/r1/r1/libs/project/source"
)

// rustMark takes a path. It needs no helper, so it works in any module of any edition, and in a no_std crate.
const rustMark = `#[allow(unused_extern_crates, unused_qualifications, unreachable_code)] { ` +
	`extern crate std as r1_std; ` +
	`static R1_SEEN: r1_std::sync::atomic::AtomicBool = r1_std::sync::atomic::AtomicBool::new(false); ` +
	`if !R1_SEEN.load(r1_std::sync::atomic::Ordering::Relaxed) { ` +
	`R1_SEEN.store(true, r1_std::sync::atomic::Ordering::Relaxed); ` +
	`let _r1_outcome = r1_std::fs::create_dir("%s%d"); } }`

func marks(_ *source.Outline, m source.Marking) (calls []string, helpers []source.Edit) {
	dir := source.Escaped([]rune(m.Dir), `\u{%x}`)
	for i := range m.Units {
		calls = append(calls, fmt.Sprintf(rustMark, dir, m.First+i))
	}
	return calls, nil
}

// quiet allows what a break leaves unused. It comes after the file's own inner attributes, to override them.
func quiet(o *source.Outline) []source.Edit {
	const allow = " #![allow(warnings, unused, arithmetic_overflow, unconditional_panic, overflowing_literals)] "
	end := 0
	for o.Is(end, "#") && o.Is(end+1, "!") {
		end = o.After(end + 2)
	}
	if end == 0 {
		return []source.Edit{source.Insert(o.CodeStart(), allow)}
	}
	return []source.Edit{source.Insert(o.Tokens[end-1].End, allow)}
}

var integers = source.Words("i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize")

func nudgeValue(o *source.Outline, u *source.Unit) source.Twins {
	if u.Value.Empty() || u.ValueType.Empty() || u.Effect == source.EffectFail || o.Contains(u.ValueType, "impl", "_") {
		return source.Twins{}
	}
	other := otherValue(o, u.ValueType)
	if other == "" || o.Is(u.Value.From, "None") {
		return source.Twins{}
	}
	// The parentheses keep the block an expression at the start of a statement.
	open := " ({ let r1: " + o.Source(u.ValueType) + " = "
	return o.WrappedTwins(u.Value, source.Wrapping(open+"…; "+other+" })", open+"…; r1 })"))
}

// otherValue returns an expression for a value near that of the variable r1, or "" if the type has none.
func otherValue(o *source.Outline, typ source.Span) string {
	arguments := o.Search(typ, "<")
	name := o.Text(arguments - 1)
	switch {
	case typ.Empty() || o.Is(typ.From, "*", "[", "fn"):
		return ""
	case o.Is(typ.From, "&"):
		return otherReference(o, typ)
	case o.Is(typ.From, "("):
		return otherTuple(o, o.Items(o.Inside(typ.From)))
	case integers.Has(name):
		return "r1.wrapping_add(1)"
	}
	switch name {
	case "f32", "f64":
		return "r1 + 1.0"
	case "bool":
		return "!r1"
	case "char":
		return "if r1 == 'X' { 'Y' } else { 'X' }"
	case "String":
		return `r1 + "X"`
	case "Vec":
		return "{ let mut r1 = r1; r1.pop(); r1 }"
	case "Option":
		return otherVariant(o, "Some", source.Between(arguments+1, typ.To))
	case "Result":
		return otherVariant(o, "Ok", source.Between(arguments+1, typ.To))
	}
	return ""
}

func otherReference(o *source.Outline, typ source.Span) string {
	switch {
	case o.Contains(typ, "mut"):
		return ""
	case o.Is(typ.To-1, "str"):
		return `if r1.is_empty() { "X" } else { "" }`
	case o.Is(typ.To-1, "]") && !o.Contains(typ, ";"):
		return "match r1 { [rest @ .., _] => rest, empty => empty }"
	}
	return ""
}

func otherTuple(o *source.Outline, elements []source.Span) string {
	for i, element := range elements {
		if other := otherValue(o, element); other != "" {
			return fmt.Sprintf("{ let mut tuple = r1; tuple.%[1]d = { let r1 = tuple.%[1]d; %[2]s }; tuple }", i, other)
		}
	}
	return ""
}

// otherVariant changes what an Option or a Result holds. rest starts with its first type argument.
func otherVariant(o *source.Outline, variant string, rest source.Span) string {
	if rest.Empty() {
		return ""
	}
	argument := o.Items(rest)[0]
	if strings.HasPrefix(o.Text(argument.To-1), ">") && !o.Contains(argument, "<") {
		argument.To--
	}
	if other := otherValue(o, argument); other != "" {
		return fmt.Sprintf("match r1 { %[1]s(r1) => %[1]s(%[2]s), other => other }", variant, other)
	}
	if variant == "Some" {
		return "None"
	}
	return ""
}
