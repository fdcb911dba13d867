package source

import "github.com/r1/r1/libs/text/lazy"

// These patterns match code with spaces only between words.
const (
	// failsTest matches "t.Errorf(", "self.fail(", "assert False" and "errors.append(".
	failsTest = `(\w+\.)*(Error|Errorf|Fatal|Fatalf|Fail|FailNow|fail)\(|` +
		`assert[ !(]+(?i:false)|(errors|failures)\.\w+\(`
	// rejects matches "return false" and "ok = False", as in a helper that compares.
	rejects = `(return |ok=)(?i:false)$`
)

var (
	failingTestStatement = lazy.Regexp(`^(` + failsTest + `|` + rejects + `)`)
	// assertsFalse matches the text before the comparison in "assertFalse(d > tol)" and "assert not d > tol".
	assertsFalse = lazy.Regexp(`(assertFalse\(|\.False\(\w+,|\.isFalse\(|assert not\(?|assert(!|\.ok)?\(!\()$`)
	// expectsFalse matches the text after the comparison in "expect(d > tol).toBe(false)".
	expectsFalse = lazy.Regexp(`^\)\.(toBe\(false|toEqual\(false|toBeFalsy|isFalse)`)

	oppositeComparisons = map[string]string{">": "<=", ">=": "<", "<": ">=", "<=": ">"}
	// operandEnds holds the tokens that bind less tightly than a comparison.
	operandEnds = words("&& || and or not if elif else assert return , ; : ? = := => { } == != === !== < <= > >=")
)

// StrictComparisons rewrites the tolerance comparisons of a test file that mean failure when they are true, so that
// they are also true for a NaN: "abs(a-b) > tol" becomes "!(abs(a-b) <= tol)". Lines keep their numbers. It returns
// nil if there is nothing to rewrite.
func StrictComparisons(path string, src []byte) []byte {
	lang := languageOf(path, nil, src)
	if lang == nil || lang.not == "" {
		return nil
	}
	o, err := parse(lang, path, src)
	if err != nil {
		return nil
	}
	holdsProduct := lang == rustLanguage && !isRustTestFile(path)
	var edits []edit
	for _, u := range o.units {
		if !u.runs() || holdsProduct && !u.testCode {
			continue
		}
		for _, i := range u.tokens {
			opposite := oppositeComparisons[o.text(i)]
			if opposite == "" || o.tokens[i].fixed || !o.isKind(i, kindOperator) {
				continue
			}
			if whole := o.operands(u, i); o.exceedsTolerance(whole, i) && o.meansFailure(u, whole) {
				negation := wrap{lang.not + "(", ")"}
				if o.isWord(whole.from-1) && o.touchesPrevious(whole.from) {
					negation.open = " " + negation.open
				}
				edits = append(edits, o.wrapped(whole, negation)...)
				edits = append(edits, o.replaced(span{i, i + 1}, opposite))
			}
		}
	}
	if len(edits) == 0 {
		return nil
	}
	return o.apply(edits)
}

// operands returns a comparison with both its operands.
func (o *outline) operands(u *unit, operator int) span {
	s := span{operator, operator + 1}
	for s.from > u.from && !operandEnds[o.text(s.from-1)] && o.tokens[s.from-1].partner < s.from {
		s.from = o.tokens[s.from-1].partner
	}
	for s.to < u.to && !operandEnds[o.text(s.to)] && o.tokens[s.to].partner >= s.to {
		s.to = o.after(s.to)
	}
	return s
}

// exceedsTolerance reports whether a comparison asks if a distance is larger than a tolerance.
func (o *outline) exceedsTolerance(whole span, operator int) bool {
	larger, smaller := span{whole.from, operator}, span{operator + 1, whole.to}
	if o.is(operator, "<", "<=") {
		larger, smaller = smaller, larger
	}
	isChained := oppositeComparisons[o.text(whole.from-1)] != "" || oppositeComparisons[o.text(whole.to)] != ""
	if larger.empty() || smaller.empty() || isChained {
		return false
	}
	isDistance := o.contains(larger, "abs", "Abs", "fabs")
	if o.isTolerance(larger) && !isDistance {
		// In "diff < -eps" the tolerance is a lower bound.
		return o.is(larger.from, "-")
	}
	return isDistance || o.isTolerance(smaller)
}

func (o *outline) isTolerance(s span) bool {
	for i := s.from; i < s.to; i++ {
		value, isNumber := o.numberAt(i)
		if isNumber && 0 < value && value < 1 || o.isWord(i) && toleranceName.MatchString(o.text(i)) {
			return true
		}
	}
	return false
}

// meansFailure reports whether the test fails when a comparison is true.
func (o *outline) meansFailure(u *unit, comparison span) bool {
	if u.role != roleIf {
		const context = 8
		before := o.joined(span{max(u.from, comparison.from-context), comparison.from})
		after := o.opening(span{comparison.to, u.to})
		return assertsFalse.MatchString(before) || expectsFalse.MatchString(after)
	}
	if !o.isPositiveTerm(u.condition, comparison) {
		return false
	}
	for _, statement := range u.block() {
		if statement.effect == effectFail || failingTestStatement.MatchString(o.opening(statement.span)) {
			return true
		}
	}
	return false
}

// isPositiveTerm reports whether a comparison is part of a condition, and is neither negated nor an argument.
func (o *outline) isPositiveTerm(condition, comparison span) bool {
	for i := condition.from; i < condition.to && i <= comparison.from; {
		isJoined := i == condition.from || o.is(i-1, "&&", "||", "and", "or")
		switch {
		case i == comparison.from:
			return isJoined
		case o.after(i) <= comparison.from:
			i = o.after(i)
		default:
			return isJoined && o.is(i, "(") && o.isPositiveTerm(o.inside(i), comparison)
		}
	}
	return false
}
