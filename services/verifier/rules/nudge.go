package rules

import (
	"math/big"
	"slices"
	"strings"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/ecosystems"
	"github.com/r1/r1/libs/text/lazy"
)

// These are in the words that most languages share. They match a line whose strings are blanked.
var (
	quoted = lazy.Regexp(`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`)
	// hedged matches an assertion that may hold although its values differ.
	hedged = lazy.Regexp(`\b(or|not|if|else)\b.*==|&&|\|\||\.not\.|"""`)
	// mayNotRun opens a branch or a closure, whose lines may not run, or may be meant to fail.
	mayNotRun = lazy.Regexp(`^\s*(\} )?(if|else|elif|try|except|catch|with|match|switch|case|while)\b|` +
		`^\s*(unless|until|when|elsif|elseif|begin|rescue)\b|\bdo\s*$|\]\s*(\(.*\)\s*)?\{|` +
		`^\s*(\} )?(def|async|func|function)\b|=>|\|.*\||func\(|function ?\(`)
	leavesEarly = lazy.Regexp(`\b(return|continue|break|goto|expect\w*Exception\w*)\b`)
	// constant matches a literal value, which may be a list, a record or a constructor of them.
	constant = lazy.Regexp(`^(?:[\s\[\](){},&"'.:-]|\d\w*|vec!|\w+:|[A-Z]\w*|true|false|null)*$`)
	literal  = lazy.Regexp(`["']|\b\d+\b`)
)

// Nudge changes the values that the test declared on a line expects, so that it
// must fail. It touches only assertions that are sure to run, and reports whether there was one.
func Nudge(source string, line int) (string, bool) {
	lines := strings.SplitAfter(source, "\n")
	var blocks []string
	for i := line; i < len(lines); i++ {
		blanked := quoted().ReplaceAllStringFunc(lines[i], func(s string) string {
			return s[:1] + strings.Repeat(" ", len(s)-2) + s[:1]
		})
		if bare := strings.TrimSpace(blanked); bare == "" || bare == "{" { // A brace belongs to the line above.
			continue
		}
		if indent(blanked) <= indent(lines[line-1]) || leavesEarly.MatchString(blanked) {
			break
		}
		blocks = slices.DeleteFunc(blocks, func(opener string) bool { return indent(opener) >= indent(blanked) })
		if !slices.ContainsFunc(blocks, mayNotRun.MatchString) {
			lines[i] = nudgeLine(lines[i], blanked)
		}
		if !ecosystems.All().Code.SureBlocks.Match(blanked) {
			blocks = append(blocks, blanked)
		}
	}
	nudged := strings.Join(lines, "")
	return nudged, nudged != source
}

func indent(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// nudgeLine changes what a line expects, if it is an assertion of equality.
func nudgeLine(line, blanked string) string {
	for _, equality := range ecosystems.All().Code.Equalities {
		m := project.Patterns{"(?-m)" + equality.Pattern}.Regexp().FindStringSubmatchIndex(blanked)
		if m == nil {
			continue
		}
		start, end := m[2], m[3]
		if equality.Differ != nil {
			if other := equality.Differ(blanked[start:end], line[start:end]); other != "" {
				return line[:start] + other + line[end:]
			}
		} else if at := expected(equality, blanked, start, end); at >= 0 && !hedged.MatchString(blanked) {
			return line[:at] + bump(line[at:])
		}
	}
	return line
}

// expected returns where the first literal of an assertion's constant operand starts, or -1.
func expected(equality project.Equality, blanked string, start, end int) int {
	operands := splitOperands(blanked, start, end)
	operands = operands[:min(len(operands), equality.Operands)]
	if !equality.ExpectedFirst {
		slices.Reverse(operands)
	}
	for i, span := range operands {
		operand := blanked[span[0]:span[1]]
		// A call in the place of the actual value is the code under test, and its argument an input.
		isCall := i > 0 && strings.Contains(operand, "(")
		if at := literal().FindStringIndex(operand); at != nil && constant.MatchString(operand) && !isCall {
			return span[0] + at[0]
		}
	}
	return -1
}

// nesting returns by how much a byte changes the depth of brackets.
func nesting(c byte) int { return strings.Count("([{", string(c)) - strings.Count(")]}", string(c)) }

// splitOperands returns the spans between the top-level commas of s[start:end].
func splitOperands(s string, start, end int) (spans [][2]int) {
	depth := 0
	for i := start; i < end; i++ {
		depth += nesting(s[i])
		if depth == 0 && s[i] == ',' {
			spans = append(spans, [2]int{start, i})
			start = i + 1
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
	digits := literal().FindString(s)
	n, _ := new(big.Int).SetString(digits, 10)
	return n.Add(n, big.NewInt(1)).String() + s[len(digits):]
}
