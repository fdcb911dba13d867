package source

import (
	"fmt"
	"strings"
)

// rustMark takes a path. It needs no helper, so it works in any module of any edition, and in a no_std crate.
const rustMark = `#[allow(unused_extern_crates, unused_qualifications, unreachable_code)] { ` +
	`extern crate std as r1_std; ` +
	`static R1_SEEN: r1_std::sync::atomic::AtomicBool = r1_std::sync::atomic::AtomicBool::new(false); ` +
	`if !R1_SEEN.load(r1_std::sync::atomic::Ordering::Relaxed) { ` +
	`R1_SEEN.store(true, r1_std::sync::atomic::Ordering::Relaxed); ` +
	`let _r1_outcome = r1_std::fs::create_dir("%s%d"); } }`

func rustMarks(_ *outline, m marking) (calls []string, helpers []edit) {
	dir := escaped([]rune(m.dir), `\u{%x}`)
	for i := range m.units {
		calls = append(calls, fmt.Sprintf(rustMark, dir, m.first+i))
	}
	return calls, nil
}

// rustQuiet allows what a break leaves unused. It comes after the file's own inner attributes, to override them.
func rustQuiet(o *outline) []edit {
	const allow = " #![allow(warnings, unused, arithmetic_overflow, unconditional_panic, overflowing_literals)] "
	end := 0
	for o.is(end, "#") && o.is(end+1, "!") {
		end = o.after(end + 2)
	}
	if end == 0 {
		return []edit{insert(o.codeStart(), allow)}
	}
	return []edit{insert(o.tokens[end-1].end, allow)}
}

var rustIntegers = words("i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize")

func rustNudge(o *outline, u *unit) twins {
	if u.value.empty() || u.valueType.empty() || u.effect == effectFail || o.contains(u.valueType, "impl", "_") {
		return twins{}
	}
	other := rustOtherValue(o, u.valueType)
	if other == "" || o.is(u.value.from, "None") {
		return twins{}
	}
	// The parentheses keep the block an expression at the start of a statement.
	open := " ({ let r1: " + o.source(u.valueType) + " = "
	return o.wrappedTwins(u.value, wrapTwins{wrap{open, "; " + other + " })"}, wrap{open, "; r1 })"}})
}

// rustOtherValue returns an expression for a value near that of the variable r1, or "" if the type has none.
func rustOtherValue(o *outline, typ span) string {
	arguments := o.search(typ, "<")
	name := o.text(arguments - 1)
	switch {
	case typ.empty() || o.is(typ.from, "*", "[", "fn"):
		return ""
	case o.is(typ.from, "&"):
		return rustOtherReference(o, typ)
	case o.is(typ.from, "("):
		return rustOtherTuple(o, o.items(o.inside(typ.from)))
	case rustIntegers[name]:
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
		return rustOtherVariant(o, "Some", span{arguments + 1, typ.to})
	case "Result":
		return rustOtherVariant(o, "Ok", span{arguments + 1, typ.to})
	}
	return ""
}

func rustOtherReference(o *outline, typ span) string {
	switch {
	case o.contains(typ, "mut"):
		return ""
	case o.is(typ.to-1, "str"):
		return `if r1.is_empty() { "X" } else { "" }`
	case o.is(typ.to-1, "]") && !o.contains(typ, ";"):
		return "match r1 { [rest @ .., _] => rest, empty => empty }"
	}
	return ""
}

func rustOtherTuple(o *outline, elements []span) string {
	for i, element := range elements {
		if other := rustOtherValue(o, element); other != "" {
			return fmt.Sprintf("{ let mut tuple = r1; tuple.%[1]d = { let r1 = tuple.%[1]d; %[2]s }; tuple }", i, other)
		}
	}
	return ""
}

// rustOtherVariant changes what an Option or a Result holds. rest starts with its first type argument.
func rustOtherVariant(o *outline, variant string, rest span) string {
	if rest.empty() {
		return ""
	}
	argument := o.items(rest)[0]
	if strings.HasPrefix(o.text(argument.to-1), ">") && !o.contains(argument, "<") {
		argument.to--
	}
	if other := rustOtherValue(o, argument); other != "" {
		return fmt.Sprintf("match r1 { %[1]s(r1) => %[1]s(%[2]s), other => other }", variant, other)
	}
	if variant == "Some" {
		return "None"
	}
	return ""
}
