package rules

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/r1/r1/libs/text/lazy"
)

var (
	quoted = lazy.Regexp(`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`)
	// comparisons capture the operands of an assertion of equality, in a line whose strings are blanked.
	comparisons = []struct {
		lazy.Pattern
		operands int
	}{
		{lazy.Regexp(`^\s*assert [^#]* == ([^#]*)`), 1},
		{lazy.Regexp(`^\s*(?:self\.assertEqual|assert_eq!|assertEquals|assert\.(?:strictE|deepE|deepStrictE|e)qual)\((.*)\);?\s*$`), 2},
		{lazy.Regexp(`^\s*expect\(.*\)\.to(?:Be|Equal|StrictEqual)\((.*)\);?\s*$`), 1},
		{lazy.Regexp(`^\s*if .*\bgot != (.*) \{\s*$`), 1},
	}
	hedged = lazy.Regexp(`\b(or|not|if|else)\b.*==|&&|\|\||\.not\.`)
	// mayNotRun opens a block whose lines may not run, or may be meant to fail.
	mayNotRun   = lazy.Regexp(`^\s*(\} )?(if|else|elif|try|except|catch|with|match|switch|case|while|def|async|func|function)\b|=>|\|.*\||func\(|function ?\(`)
	leavesEarly = lazy.Regexp(`\b(return|continue|break)\b`)
	// constant is what may remain of a literal value once its strings are blanked.
	constant = lazy.Regexp(`^(?:[\s\[\](){},&"'.:-]|\d\w*|vec!|\w+:|[A-Z]\w*|true|false|null)*$`)
	value    = lazy.Regexp(`["']|\b\d+\b`)
	// fromTable captures what Python compares a call's result with, if that calls nothing.
	fromTable = lazy.Regexp(`^\s*(?:assert [\w.]+\([^()]*\) == |self\.assertEqual\([\w.]+\([^()]*\), )([\w.\[\]"' *+-]+)\)?\s*$`)
	logic     = lazy.Regexp(`\b(or|and|if|is|in)\b|^[^\]]*\[[^\]]*$`)
	subTest   = lazy.Regexp(`^\s*with self\.subTest\(`)
)

// otherValue is Python for a value that differs from another, and is of its kind where that is simple.
const otherValue = `(lambda v: v + 1 if v.__class__ is (0).__class__ else v + "1" if v.__class__ is "".__class__ else [v])(%s)`

// Nudge changes the values that the test declared on a line expects, so that it
// must fail. It touches only assertions that are sure to run, and reports whether there was one.
func Nudge(source string, line int) (string, bool) {
	lines := strings.SplitAfter(source, "\n")
	blocks, nudged := []string{}, false
	for i := line; i < len(lines); i++ {
		skeleton := quoted().ReplaceAllStringFunc(lines[i], func(s string) string { return s[:1] + strings.Repeat(" ", len(s)-2) + s[:1] })
		if strings.TrimSpace(skeleton) == "" {
			continue
		}
		if indent(skeleton) <= indent(lines[line-1]) || leavesEarly.MatchString(skeleton) {
			break
		}
		blocks = slices.DeleteFunc(blocks, func(opener string) bool { return indent(opener) >= indent(skeleton) })
		switch at, m := expected(skeleton), fromTable().FindStringSubmatchIndex(skeleton); {
		case slices.ContainsFunc(blocks, mayNotRun.MatchString):
		case at >= 0:
			lines[i], nudged = lines[i][:at]+bump(lines[i][at:]), true
		case m != nil && !logic.MatchString(skeleton[m[2]:m[3]]):
			lines[i], nudged = lines[i][:m[2]]+fmt.Sprintf(otherValue, lines[i][m[2]:m[3]])+lines[i][m[3]:], true
		}
		if !subTest.MatchString(skeleton) {
			blocks = append(blocks, skeleton)
		}
	}
	return strings.Join(lines, ""), nudged
}

func indent(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// expected returns where the first literal of an assertion's constant operand starts, or -1.
func expected(skeleton string) int {
	for _, comparison := range comparisons {
		m := comparison.Pattern().FindStringSubmatchIndex(skeleton)
		if m == nil || hedged.MatchString(skeleton) || strings.Contains(skeleton, `"""`) {
			continue
		}
		operands := splitOperands(skeleton, m[2], m[3])
		operands = operands[:min(len(operands), comparison.operands)]
		if !strings.Contains(skeleton, "assertEquals") { // JUnit alone puts the expected value first.
			slices.Reverse(operands)
		}
		for i, o := range operands {
			operand := skeleton[o[0]:o[1]]
			// A call in the place of the actual value is the code under test, and its argument an input.
			if at := value().FindStringIndex(operand); at != nil && constant.MatchString(operand) && (i == 0 || !strings.Contains(operand, "(")) {
				return o[0] + at[0]
			}
		}
	}
	return -1
}

// splitOperands returns the spans between the top-level commas of s[start:end].
func splitOperands(s string, start, end int) (spans [][2]int) {
	depth := 0
	for i := start; i < end; i++ {
		depth += strings.Count("([{", s[i:i+1]) - strings.Count(")]}", s[i:i+1])
		if depth == 0 && s[i] == ',' {
			spans, start = append(spans, [2]int{start, i}), i+1
		}
	}
	if depth != 0 {
		return nil
	}
	return append(spans, [2]int{start, end})
}

// bump changes the literal that a text starts with.
func bump(s string) string {
	if s[0] == '"' || s[0] == '\'' {
		return s[:1] + "1" + s[1:]
	}
	digits := value().FindString(s)
	n, _ := new(big.Int).SetString(digits, 10)
	return n.Add(n, big.NewInt(1)).String() + s[len(digits):]
}
