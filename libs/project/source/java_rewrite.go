package source

import (
	"fmt"
	"strings"
	"unicode/utf16"
)

// javaMarkHelper takes the first number, the count of marks and the directory.
const javaMarkHelper = `final class R1Marks%[1]d {
	private static final boolean[] SEEN = new boolean[%[2]d];

	private R1Marks%[1]d() {}

	static void mark(int i) {
		if (!SEEN[i]) {
			try {
				new java.io.File("%[3]s" + (%[1]d + i)).mkdir();
			} catch (java.lang.SecurityException ignored) {
				// The mark is lost.
			}
			SEEN[i] = true;
		}
	}
}`

func javaMarks(o *outline, m marking) (calls []string, helpers []edit) {
	for i := range m.units {
		calls = append(calls, fmt.Sprintf("R1Marks%d.mark(%d)", m.first, i))
	}
	// The compiler expands these escapes before it reads the string, so they would still end it.
	dir := strings.NewReplacer(`\u0022`, `\"`, `\u005c`, `\\`, `\u000a`, `\n`, `\u000d`, `\r`).
		Replace(escaped(utf16.Encode([]rune(m.dir)), `\u%04x`))
	return calls, []edit{o.appended(fmt.Sprintf(javaMarkHelper, m.first, len(m.units), dir))}
}

// javaNudgeHelper goes by the type of a value at run time, and leaves alone what it cannot copy.
const javaNudgeHelper = `
final class R1Nudge {
	private R1Nudge() {}

	@java.lang.SuppressWarnings("unchecked")
	static <T> T of(T v) {
		return R1Depth.DEPTH == 0 ? v : (T) other(v);
	}

	private static java.lang.Object other(java.lang.Object v) {
		if (v instanceof java.lang.Boolean) return !(java.lang.Boolean) v;
		if (v instanceof java.lang.Integer) return (java.lang.Integer) v + 1;
		if (v instanceof java.lang.Long) return (java.lang.Long) v + 1;
		if (v instanceof java.lang.Double) return (java.lang.Double) v + 1;
		if (v instanceof java.lang.Float) return (java.lang.Float) v + 1;
		if (v instanceof java.lang.String) return v + "X";
		if (v instanceof java.math.BigDecimal) return ((java.math.BigDecimal) v).add(java.math.BigDecimal.ONE);
		if (v instanceof java.math.BigInteger) return ((java.math.BigInteger) v).add(java.math.BigInteger.ONE);
		if (v instanceof java.time.Duration) return ((java.time.Duration) v).plusSeconds(1);
		if (v instanceof java.time.LocalDate) return ((java.time.LocalDate) v).plusDays(1);
		if (v instanceof java.util.Optional) {
			java.util.Optional<?> optional = (java.util.Optional<?>) v;
			return optional.map(item -> item instanceof java.lang.Comparable ? other(item) : item);
		}
		if (v instanceof java.util.Collection) {
			java.util.List<java.lang.Object> items = new java.util.ArrayList<>((java.util.Collection<?>) v);
			if (items.isEmpty()) return v;
			if (v instanceof java.util.Set) return new java.util.LinkedHashSet<>(items.subList(1, items.size()));
			items.add(items.get(items.size() - 1));
			return items;
		}
		if (v instanceof java.util.Map && !((java.util.Map<?, ?>) v).isEmpty()) {
			java.util.Map<?, ?> copy = new java.util.LinkedHashMap<>((java.util.Map<?, ?>) v);
			copy.remove(copy.keySet().iterator().next());
			return copy;
		}
		if (v != null && v.getClass().isArray() && java.lang.reflect.Array.getLength(v) > 0) {
			int length = java.lang.reflect.Array.getLength(v);
			java.lang.Object copy = java.lang.reflect.Array.newInstance(v.getClass().getComponentType(), length + 1);
			java.lang.System.arraycopy(v, 0, copy, 0, length);
			java.lang.System.arraycopy(v, length - 1, copy, length, 1);
			return copy;
		}
		return v;
	}
}`

// javaNudgedTypes are the declared types that can hold what the helper returns.
var javaNudgedTypes = words(`Boolean Integer Long Double Float String CharSequence Number BigDecimal BigInteger
	Duration LocalDate Optional List Set Map Collection Object`)

func javaNudge(o *outline, u *unit) twins {
	if u.value.empty() || u.valueType.empty() || o.is(u.value.from, "{", "null") {
		return twins{}
	}
	typ := o.joined(u.valueType)
	switch typ {
	case "boolean":
		return o.wrappedTwins(u.value, negateWithBang)
	case "int", "long", "float", "double":
		return o.wrappedTwins(u.value, wrapTwins{wrap{" (", ") + 1"}, wrap{" (", ") * 1"}})
	case "byte", "short", "char":
		cast := " (" + typ + ") (("
		return o.wrappedTwins(u.value, wrapTwins{wrap{cast, ") + 1)"}, wrap{cast, ") + 0)"}})
	}
	if !javaNudgedTypes[o.text(o.search(u.valueType, "<")-1)] && !strings.HasSuffix(typ, "[]") {
		return twins{}
	}
	call := wrap{" R1Nudge.<" + o.source(u.valueType) + ">of(", ")"}
	edits := o.wrappedTwins(u.value, wrapTwins{call, call})
	return o.withNudgeHelper(edits, javaNudgeHelper, "interface R1Depth { int DEPTH = %d; }")
}
