package source

import (
	"slices"
	"strconv"
	"strings"

	"github.com/r1/r1/libs/text/lazy"
)

// These patterns match names in lower case and without underscores.
const (
	// equality matches "eq", "equals", "isequal", "deepequal" and "equalto".
	equality = `(is|are|assert|deep|shallow|floats?|values?)?(eq|ne|equals?)(to)?`
	// closeness matches "isclose", "allclose", "almostequal" and "approxeq".
	closeness = `(is|are|all|assert)?(close(to|enough)|(almost|approx|approximately|nearly|fuzzy)(eq|equals?))` +
		`|(is|are|all|assert|assertall)close`
	// rounding matches the calls that drop digits or measure a distance.
	rounding = `f?abs|absdiff|round|roundto|tofixed|toprecision|floor|trunc|quantize|approx|ulp`
	// folding matches the calls that drop case or white space.
	folding = `(to)?(ascii)?(lower|upper)(case)?|casefold|equalfold|\w*ignore(ascii)?case|strip|trim(space)?`
)

var (
	comparisonName = lazy.Regexp(`^(` + equality + `|` + closeness + `)$`)
	lenientName    = lazy.Regexp(`^(` + rounding + `|` + folding + `|` + closeness + `)$`)
	// toleranceName matches "TOL", "rel_tol", "atol", "defaultEpsilon" and "EPS", but not "steps" or "total".
	toleranceName = lazy.Regexp(`(^|_)(?i:[ar]?tol|eps)($|_)|[a-z](Tol|Eps)$|(?i:tolerance|epsilon)`)
	// digitsName matches the names of settings that count digits, where fewer is more lenient.
	digitsName = lazy.Regexp(`(?i)precision|^places$`)
)

func plainName(name string) string {
	return strings.ToLower(strings.ReplaceAll(name, "_", ""))
}

// Loosenings returns a break that undoes each change that may make a comparison more lenient: an edit to an equality
// method or helper, such a method added to an existing type, or a wider tolerance.
func (f *Change) Loosenings() []Break {
	if f.Generated || f.isNew || f.after.inHunks {
		return nil
	}
	var breaks []Break
	for _, u := range f.after.units {
		if u.Role == RoleFunction && u.holdsChange && comparisonName.MatchString(plainName(bareName(u.Name))) {
			if edits := f.undoLenient(u); len(edits) > 0 {
				what := "undoing the more lenient " + bareName(u.Name)
				breaks = append(breaks, f.loosening(u, f.firstChangeIn(u), what, edits))
				continue
			}
		}
		if u.changed && u.partner != nil {
			breaks = append(breaks, f.widerTolerances(u)...)
		}
	}
	return breaks
}

func (f *Change) loosening(u *Unit, line int, what string, edits []Edit) Break {
	b := f.newBreak(u, breakLoosening, what, Twins{edits, f.after.Respaced(u.Span)})
	b.Line = line
	b.Statement = -1
	return b
}

// leniency sums up how a comparison is written.
type leniency struct {
	// lenient counts tolerances and the calls that round or fold.
	lenient int
	// accepts counts the ways to return true, apart from a test of identity.
	accepts int
	// members holds the names that follow a dot, and names holds all names.
	members, names map[string]bool
	// fractions holds the literals between 0 and 1.
	fractions []float64
}

func (o *Outline) leniencyOf(function *Unit) leniency {
	l := leniency{members: map[string]bool{}, names: map[string]bool{}}
	if function == nil {
		return l
	}
	for i := function.From; i < function.To; i++ {
		text := o.Text(i)
		if value, ok := o.numberAt(i); ok && 0 < value && value < 1 {
			l.fractions = append(l.fractions, value)
		}
		if !o.IsWord(i) {
			continue
		}
		l.names[text] = true
		if o.Is(i-1, ".") && (!o.Is(i+1, "(") || strings.HasPrefix(text, "get")) {
			l.members[text] = true
		}
		if lenientName.MatchString(plainName(text)) && o.Is(i+1, "(") || toleranceName.MatchString(text) {
			l.lenient++
		}
	}
	walk(function.Children, func(u *Unit) bool {
		accepts := u.Effect == EffectReturn && o.Is(u.tokens[len(u.tokens)-1], "true", "True") && len(u.tokens) <= 2
		if accepts && !identityTest.MatchString(o.Opening(u.Parent.Condition)) {
			l.accepts++
		}
		return true
	})
	return l
}

// identityTest matches "self is other", "this == o" and "a === b".
var identityTest = lazy.Regexp(`^\w+( is |===?)\w+$`)

// isLooserThan reports whether a comparison may accept more than its old version.
func (l leniency) isLooserThan(old leniency) bool {
	if l.lenient > old.lenient || slices.Max(append(l.fractions, 0)) > slices.Max(append(old.fractions, 0)) {
		return true
	}
	if len(old.names) == 0 {
		// A new comparison is lenient if it looks at nothing.
		return l.accepts > 0 && len(l.members) == 0
	}
	addsName := !isSubset(l.names, old.names)
	dropsMember := !isSubset(old.members, l.members)
	return l.accepts > old.accepts && (old.accepts > 0 || isSubset(l.members, old.members)) || dropsMember && !addsName
}

func isSubset(part, whole map[string]bool) bool {
	for item := range part {
		if !whole[item] {
			return false
		}
	}
	return true
}

// undoLenient returns the edits that undo the change to a comparison, if it became more lenient.
func (f *Change) undoLenient(u *Unit) []Edit {
	o := f.after
	if !o.leniencyOf(u).isLooserThan(f.before.leniencyOf(u.partner)) {
		return nil
	}
	var edits []Edit
	switch old := u.partner; {
	case old != nil && old.Name == u.Name:
		edits = []Edit{o.replaced(u.Span, f.before.Source(old.Span))}
	case old == nil:
		edits = f.removeMethod(u)
	}
	if len(edits) > 0 && o.KeepUsed != nil {
		edits = append(edits, o.KeepUsed(o, u)...)
	}
	return edits
}

// removeMethod removes a new method if its type existed before.
func (f *Change) removeMethod(u *Unit) []Edit {
	o := f.after
	typeName := strings.TrimSuffix(u.qualified, "."+bareName(u.Name))
	isTheType := func(other *Unit) bool {
		return other.Role == RoleContainer && other.qualified == typeName && other.Parent != nil
	}
	// A type may be declared in another file, so only one that this change declares is known to be new.
	isNewType := slices.ContainsFunc(o.units, func(other *Unit) bool {
		return isTheType(other) && other.partner == nil && !other.Extends
	})
	if typeName == "" || u.Function != nil || isNewType {
		return nil
	}
	if !u.Parent.Derivable {
		return []Edit{o.replaced(u.Span, o.NoStatement)}
	}
	// The implementation probably replaced a derived one, which the type's old declaration brings back.
	var edits []Edit
	for _, other := range o.units {
		if isTheType(other) && !other.Extends && other.changed {
			edits = append(edits, o.replaced(other.Span, f.before.Source(other.partner.Span)))
		}
	}
	return append(edits, o.replaced(u.Parent.Span, ""))
}

// widerTolerances finds settings such as "TOL = 1e-3" and "rel_tol=0.1" whose old value was stricter.
func (f *Change) widerTolerances(u *Unit) []Break {
	old := f.before.toleranceSettings(u.partner)
	var breaks []Break
	for _, setting := range f.after.toleranceSettings(u) {
		at := slices.IndexFunc(old, func(other toleranceSetting) bool { return other.name == setting.name })
		if at < 0 {
			continue
		}
		was := old[at]
		old = slices.Delete(old, at, at+1)
		countsDigits := digitsName.MatchString(setting.name) && was.value >= 1
		if countsDigits && setting.value < was.value || !countsDigits && setting.value > was.value {
			undo := f.after.replaced(setting.literal, f.before.Source(was.literal))
			what := "undoing the wider tolerance " + setting.name
			breaks = append(breaks, f.loosening(u, f.after.Line(setting.literal.From), what, []Edit{undo}))
		}
	}
	return breaks
}

type toleranceSetting struct {
	name    string
	value   float64
	literal Span
}

func (o *Outline) toleranceSettings(u *Unit) []toleranceSetting {
	// A type may stand between the name and its value, as in "EPS: f64 = 1e-9".
	const longestType = 6
	var settings []toleranceSetting
	for _, i := range u.tokens {
		name := o.Text(i)
		if !o.IsWord(i) || !toleranceName.MatchString(name) && !digitsName.MatchString(name) {
			continue
		}
		literal := o.Search(Span{i, min(i+longestType, u.To)}, "=", ":=", ",", ")") + 1
		if o.Is(i+1, ":") && o.IsKind(i+2, KindNumber) {
			literal = i + 2
		}
		if value, ok := o.numberAt(literal); ok && o.Is(literal-1, "=", ":=", ":") && literal < u.To {
			settings = append(settings, toleranceSetting{name, value, Span{literal, literal + 1}})
		}
	}
	return settings
}

// numberSuffix matches the type at the end of "1e-9f64", "0.1_f32" and "0.5d".
var numberSuffix = lazy.Regexp(`(f32|f64|[fFdDL])$`)

func (o *Outline) numberAt(i int) (float64, bool) {
	if !o.IsKind(i, KindNumber) {
		return 0, false
	}
	digits := strings.ReplaceAll(numberSuffix().ReplaceAllString(o.Text(i), ""), "_", "")
	value, err := strconv.ParseFloat(digits, 64)
	return value, err == nil
}
