package source

import (
	"slices"
	"strconv"
	"strings"

	"github.com/r1/r1/libs/text/lazy"
)

// maxFlips bounds the literals, and the operators, that are broken in one unit.
const maxFlips = 3

var (
	// boundarySwaps move a limit by one, which leaves ordinary input alone.
	boundarySwaps = map[string]string{
		"<": "<=", "<=": "<", ">": ">=", ">=": ">", "-lt": "-le", "-le": "-lt", "-gt": "-ge", "-ge": "-gt",
	}
	// OperatorSwaps gives the opposite of each binary operator.
	OperatorSwaps = map[string]string{
		"==": "!=", "!=": "==", "===": "!==", "!==": "===", "<": ">=", "<=": ">", ">": "<=", ">=": "<",
		"&&": "||", "||": "&&", "and": "or", "or": "and", "-eq": "-ne", "-ne": "-eq",
		"+": "-", "-": "+", "*": "+", "/": "*", "//": "*", "%": "/", "+=": "-=", "-=": "+=", "*=": "+=",
	}
	booleanSwaps = map[string]string{"true": "false", "false": "true", "True": "False", "False": "True"}
	// OperandKeywords are followed by an operand, so an operator after one of them is unary.
	OperandKeywords = Words("return in case yield await else if and or not is typeof throw match while move mut const")
)

// tokenBreaks changes the literals and operators of a unit, one at a time.
func (f *Change) tokenBreaks(u *Unit) []Break {
	o := f.after
	var literals, operators []Break
	flip := func(i int, kind breakKind, what, text string) Break {
		b := f.newBreak(u, kind, what, Twins{[]Edit{o.replaced(Span{i, i + 1}, text)}, o.disturbed(u, i)})
		b.Line = o.Line(i)
		return b
	}
	hasText := o.handlesText(u)
	for _, i := range f.flippable(u) {
		if len(literals) == maxFlips && o.Tokens[i].Kind > KindWord {
			continue
		}
		if text := o.otherLiteral(u, i); text != "" && len(literals) < maxFlips {
			kind, what := breakLiteral, "changing the literal"
			if o.IsKind(i, KindString) && (u.Effect == EffectFail || u.Effect == EffectReport) {
				kind, what = breakMessage, "changing the message"
			}
			literals = append(literals, flip(i, kind, what, text))
		}
		if text := o.otherOperator(u, i, hasText); text != "" && len(operators) < maxFlips {
			operators = append(operators, flip(i, breakOperator, "changing "+o.Text(i)+" to "+text, text))
		}
	}
	return append(literals, operators...)
}

// disturbed changes the text at a token, and not its meaning.
func (o *Outline) disturbed(u *Unit, i int) []Edit {
	t := o.Tokens[i]
	if t.Kind == KindText {
		at := t.Start + strings.IndexFunc(o.Src[t.Start:t.End], func(r rune) bool { return r > ' ' })
		if c := o.Src[at]; isLetter(c) {
			return []Edit{{at, at + 1, "&#" + strconv.Itoa(int(c)) + ";"}}
		}
	}
	startsValue := o.Is(i-1, "=") && o.TouchesPrevious(i) && t.Kind == KindString
	if o.JoinsWords && o.Spacer != CommentSpacer && startsValue {
		return []Edit{Insert(t.Start, `""`)}
	}
	return o.Respaced(Span{max(i-1, u.From), min(i+2, u.To)})
}

// flippable lists the tokens that may be broken: the changed ones, and then the rest of a statement.
func (f *Change) flippable(u *Unit) []int {
	changed := f.changedTokens(u)
	candidates := slices.Clone(changed)
	isCode := u.runs() || u.Role == RoleLabel
	if isCode && len(changed) < len(u.tokens) {
		for _, i := range u.tokens {
			if _, isChanged := slices.BinarySearch(changed, i); !isChanged && !f.after.IsKind(i, KindString) {
				candidates = append(candidates, i)
			}
		}
	}
	return slices.DeleteFunc(candidates, func(i int) bool {
		return f.after.Tokens[i].Fixed || !isCode && (i < u.Value.From || i >= u.Value.To)
	})
}

// handlesText reports whether a plus in the unit is likely to join strings.
func (o *Outline) handlesText(u *Unit) bool {
	if u.Function != nil && o.Contains(u.Function.ValueType, "string", "String", "str") {
		return true
	}
	return slices.ContainsFunc(u.tokens, func(i int) bool { return o.IsKind(i, KindString) })
}

func isGuard(u *Unit) bool {
	return u.Role == RoleIf && (u.onlyFails || failsOtherwise(u))
}

// otherOperator returns an operator to put in place of a token, or "".
func (o *Outline) otherOperator(u *Unit, i int, hasText bool) string {
	text := o.Text(i)
	if OperatorSwaps[text] == "" && boundarySwaps[text] == "" || u.Role == RoleLabel || !o.isBinary(i) {
		return ""
	}
	switch {
	case isGuard(u) || u.Role == RoleLoop || u.partner != nil && boundarySwaps[text] != "":
		return boundarySwaps[text]
	case hasText && o.Is(i, "+", "+=", "%", "*", "/"), o.Is(i, "+=", "-=") && mayEndLoop(o, u):
		return ""
	case o.Is(i, "&&", "||") && u.Role == RoleIf && u.Condition.Empty():
		// The condition binds a name, which only holds on one side of the operator.
		return ""
	}
	return OperatorSwaps[text]
}

// isBinary tells an operator between two operands from a sign, a pointer or the bracket of a type argument.
func (o *Outline) isBinary(i int) bool {
	if i == 0 || o.Tokens[i].Kind > KindWord {
		return false
	}
	followsOperand := o.Is(i-1, ")", "]") || !o.IsKind(i-1, KindOperator) && !OperandKeywords.Has(o.Text(i-1))
	left, right := o.TouchesPrevious(i), o.TouchesPrevious(i+1)
	if o.Is(i, "<", ">") && o.Comments.Open != "" {
		return followsOperand && !left && !right
	}
	return followsOperand && left == right
}

// otherLiteral returns a literal of the same type to put in place of a token, or "".
func (o *Outline) otherLiteral(u *Unit, i int) string {
	text := o.Source(Span{i, i + 1})
	kind := o.Tokens[i].Kind
	// Another index, key or case is more likely to crash, or to be a duplicate, than to give another result.
	isIndex := o.Is(i-1, "[") && o.Is(i+1, "]") && o.TouchesPrevious(i-1) && !o.Is(i-2, "(", "[", "=", "!")
	if isIndex || o.Is(i-1, ".") || kind != KindString && u.Role == RoleLabel || kind != KindNumber && isGuard(u) {
		return ""
	}
	switch kind {
	case KindNumber:
		return o.unusedNumber(u, text)
	case KindString:
		return otherString(text)
	case KindText:
		return changedWords(text)
	case KindRegex:
		end := strings.LastIndexByte(text, '/')
		return "/(?!)(?:" + text[1:end] + ")" + text[end:]
	case KindWord:
		if u.Role != RoleLoop {
			return booleanSwaps[text]
		}
	default:
	}
	return ""
}

// unusedNumber keeps a constant apart from those beside it, since a compiler refuses two cases of the same value.
func (o *Outline) unusedNumber(u *Unit, text string) string {
	const reach = 64
	other := otherNumber(text)
	if !o.Compiled || u.Role != RoleDeclaration {
		return other
	}
	used := map[string]bool{}
	for distance := -reach; distance <= reach; distance++ {
		if beside := u.sibling(distance); beside != nil && beside.Value.To == beside.Value.From+1 {
			used[o.Text(beside.Value.From)] = true
		}
	}
	for used[other] {
		delete(used, other)
		other = otherNumber(other)
	}
	if other == text {
		return ""
	}
	return other
}

// numberParts splits "1_000", "0xff", "2.5e-3" and "10u8" into the integer that starts them and the rest.
var numberParts = lazy.Regexp(`^(0[xX][\da-fA-F_]*[\da-fA-F]|0[bo][\d_]*\d|[\d_]*\d|)(.*)$`)

// otherNumber adds one to a number, or takes one from a number that may be the largest of its type.
func otherNumber(text string) string {
	parts := numberParts().FindStringSubmatch(text)
	digits, rest := parts[1], parts[2]
	if digits == "" {
		return "1" + rest
	}
	value, err := strconv.ParseUint(digits, 0, 64)
	if err != nil {
		return ""
	}
	if mayBeLargest := value >= 127 && (value&(value+1) == 0 || value&(value-1) == 0); mayBeLargest {
		value--
	} else {
		value++
	}
	switch {
	case len(digits) < 2 || digits[0] != '0':
		return strconv.FormatUint(value, 10) + rest
	case digits[1]|0x20 == 'x':
		return digits[:2] + strconv.FormatUint(value, 16) + rest
	case digits[1] == 'b':
		return "0b" + strconv.FormatUint(value, 2) + rest
	case digits[1] == 'o':
		return "0o" + strconv.FormatUint(value, 8) + rest
	}
	return "0" + strconv.FormatUint(value, 8) + rest
}

// otherString changes each word of a string, or gives it a suffix if it has no words.
func otherString(text string) string {
	open := strings.IndexAny(text, "\"'`")
	if open < 0 {
		return ""
	}
	quote := text[open : open+1]
	if triple := strings.Repeat(quote, 3); len(text)-open >= 6 && strings.HasPrefix(text[open:], triple) {
		quote = triple
	}
	start, end := open+len(quote), strings.LastIndex(text, quote)
	if end < start {
		return ""
	}
	contents := changedWords(text[start:end])
	if contents == "" {
		contents = text[start:end] + "X"
	}
	return text[:start] + contents + text[end:]
}

// changedWords replaces the first letter of each word outside placeholders. It returns "" if there is no such word.
func changedWords(text string) string {
	changed := []byte(text)
	depth := 0
	runsCommands := strings.Contains(text, "$(")
	for i, c := range changed {
		switch {
		case c == '{' || c == '(' && i > 0 && text[i-1] == '$':
			depth++
		case depth > 0 && (c == '}' || c == ')' && runsCommands):
			depth--
		case depth > 0 || !isLetter(c) || i > 0 && text[i-1] != ' ' && text[i-1] != '\n':
		case c == 'X':
			changed[i] = 'Y'
		default:
			changed[i] = 'X'
		}
	}
	if string(changed) == text {
		return ""
	}
	return string(changed)
}
