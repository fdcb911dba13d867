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
	operandEnds = Words("&& || and or not if elif else assert return , ; : ? = := => { } == != === !== < <= > >=")
)

// StrictComparisons rewrites the tolerance comparisons of a test file that mean failure when they are true, so that
// they are also true for a NaN: "abs(a-b) > tol" becomes "!(abs(a-b) <= tol)". Lines keep their numbers. It returns
// nil if there is nothing to rewrite.
func (all Languages) StrictComparisons(path string, src []byte) []byte {
	lang := all.of(path, src)
	if lang == nil || lang.Not == "" {
		return nil
	}
	o, err := parse(lang, path, src)
	if err != nil {
		return nil
	}
	holdsProduct := o.holdsProduct()
	var edits []Edit
	for _, u := range o.units {
		if !u.runs() || holdsProduct && !u.TestCode {
			continue
		}
		for _, i := range u.tokens {
			opposite := oppositeComparisons[o.Text(i)]
			if opposite == "" || o.Tokens[i].Fixed || !o.IsKind(i, KindOperator) {
				continue
			}
			if whole := o.operands(u, i); o.exceedsTolerance(whole, i) && o.meansFailure(u, whole) {
				negation := Wrap{lang.Not + "(", ")"}
				if o.IsWord(whole.From-1) && o.TouchesPrevious(whole.From) {
					negation.Open = " " + negation.Open
				}
				edits = append(edits, o.Wrapped(whole, negation)...)
				edits = append(edits, o.replaced(Span{i, i + 1}, opposite))
			}
		}
	}
	if len(edits) == 0 {
		return nil
	}
	return o.apply(edits)
}

// operands returns a comparison with both its operands.
func (o *Outline) operands(u *Unit, operator int) Span {
	s := Span{operator, operator + 1}
	for s.From > u.From && !operandEnds.Has(o.Text(s.From-1)) && o.Tokens[s.From-1].Partner < s.From {
		s.From = o.Tokens[s.From-1].Partner
	}
	for s.To < u.To && !operandEnds.Has(o.Text(s.To)) && o.Tokens[s.To].Partner >= s.To {
		s.To = o.After(s.To)
	}
	return s
}

// exceedsTolerance reports whether a comparison asks if a distance is larger than a tolerance.
func (o *Outline) exceedsTolerance(whole Span, operator int) bool {
	larger, smaller := Span{whole.From, operator}, Span{operator + 1, whole.To}
	if o.Is(operator, "<", "<=") {
		larger, smaller = smaller, larger
	}
	isChained := oppositeComparisons[o.Text(whole.From-1)] != "" || oppositeComparisons[o.Text(whole.To)] != ""
	if larger.Empty() || smaller.Empty() || isChained {
		return false
	}
	isDistance := o.Contains(larger, "abs", "Abs", "fabs")
	if o.isTolerance(larger) && !isDistance {
		// In "diff < -eps" the tolerance is a lower bound.
		return o.Is(larger.From, "-")
	}
	return isDistance || o.isTolerance(smaller)
}

func (o *Outline) isTolerance(s Span) bool {
	for i := s.From; i < s.To; i++ {
		value, isNumber := o.numberAt(i)
		if isNumber && 0 < value && value < 1 || o.IsWord(i) && toleranceName.MatchString(o.Text(i)) {
			return true
		}
	}
	return false
}

// meansFailure reports whether the test fails when a comparison is true.
func (o *Outline) meansFailure(u *Unit, comparison Span) bool {
	if u.Role != RoleIf {
		const context = 8
		before := o.Joined(Span{max(u.From, comparison.From-context), comparison.From})
		after := o.Opening(Span{comparison.To, u.To})
		return assertsFalse.MatchString(before) || expectsFalse.MatchString(after)
	}
	if !o.isPositiveTerm(u.Condition, comparison) {
		return false
	}
	for _, statement := range u.block() {
		if statement.Effect == EffectFail || failingTestStatement.MatchString(o.Opening(statement.Span)) {
			return true
		}
	}
	return false
}

// isPositiveTerm reports whether a comparison is part of a condition, and is neither negated nor an argument.
func (o *Outline) isPositiveTerm(condition, comparison Span) bool {
	for i := condition.From; i < condition.To && i <= comparison.From; {
		isJoined := i == condition.From || o.Is(i-1, "&&", "||", "and", "or")
		switch {
		case i == comparison.From:
			return isJoined
		case o.After(i) <= comparison.From:
			i = o.After(i)
		default:
			return isJoined && o.Is(i, "(") && o.isPositiveTerm(o.Inside(i), comparison)
		}
	}
	return false
}
