package source

import (
	"strings"

	"github.com/r1/r1/libs/text/lazy"
)

var rustLanguage = &language{
	lexicon: lexicon{
		lineComments:   []string{"//"},
		blockOpen:      "/*",
		blockClose:     "*/",
		nestedComments: true,
		operators:      words(commonOperators + "-> => :: .. ..="),
		literal:        rustLiteral,
	},
	find:       findRust,
	marks:      rustMarks,
	nudge:      rustNudge,
	quiet:      rustQuiet,
	negate:     negateWithBang,
	forceFalse: falseWithAnd,
	forceTrue:  trueWithOr,
	skip:       wrapTwins{wrap{"if false { ", " }"}, wrap{"if true { ", " }"}},
	crash:      "assert!(false)",
	noCrash:    "assert!(true)",
	spacer:     commentSpacer,
	not:        "!",
	compiled:   true,
}

// rustLiteral reads a string, a character, a lifetime or a raw identifier.
func rustLiteral(l *lexer) bool {
	quoteAt := l.wordEnd(l.at)
	prefix := l.src[l.at:quoteAt]
	isRaw := prefix == "r" || prefix == "br" || prefix == "cr"
	hashes := 0
	for isRaw && l.byteAt(quoteAt) == '#' {
		quoteAt++
		hashes++
	}
	switch quote := l.byteAt(quoteAt); {
	case isRaw && quote == '"':
		l.emit(kindString, l.quotedEnd(quoteAt+1, `"`+strings.Repeat("#", hashes), false, true))
	case hashes > 0:
		l.emit(kindWord, l.wordEnd(quoteAt))
	case quote == '"' && prefix == "":
		l.emit(kindString, l.quotedEnd(quoteAt+1, `"`, true, true))
	case quote == '"':
		// The length of a byte string is part of its type.
		l.emit(kindCharacter, l.quotedEnd(quoteAt+1, `"`, true, true))
	case quote != '\'' || prefix != "" && prefix != "b":
		return false
	case isWordByte(l.byteAt(quoteAt+1)) && l.byteAt(l.wordEnd(quoteAt+1)) != '\'':
		l.emit(kindWord, l.wordEnd(quoteAt+1))
	default:
		l.emit(kindCharacter, l.quotedEnd(quoteAt+1, "'", true, false))
	}
	return true
}

var (
	// rustTestAttribute matches "#[test]", "#[tokio::test(flavor)]" and "#[rstest]".
	rustTestAttribute = lazy.Regexp(`#\[(\w+::)*(test|rstest|test_case|bench|quickcheck|\w+_test)[\](]`)
	// rustTestCondition matches "#[cfg(test)]" and "#[cfg(all(unix,test))]", but not "#[cfg(not(test))]".
	rustTestCondition = lazy.Regexp(`#!?\[cfg\((test\)|all\(([^()]*,)?test[,)])`)

	rustItemKeywords = words("fn struct enum trait impl mod use type static const extern")
)

type rustFinder struct{ *outline }

func findRust(o *outline) error {
	o.ignoreTrailingCommas(func(open int) bool {
		isCall := o.isWord(open-1) && !operandKeywords[o.text(open-1)] || o.is(open-1, ")", ">", "!")
		return o.is(open, "(") && !isCall
	})
	rustFinder{o}.module(o.root, span{0, len(o.tokens)})
	return nil
}

// afterAttributes passes the outer attributes of an item or a statement.
func (r rustFinder) afterAttributes(from int) int {
	i := from
	for r.is(i, "#") && r.is(i+1, "[") {
		i = r.after(i + 1)
	}
	r.fix(span{from, i})
	return i
}

// afterInnerAttributes passes the attributes that start a file, a module or a block.
func (r rustFinder) afterInnerAttributes(parent *unit, from int) int {
	i := from
	for r.is(i, "#") && r.is(i+1, "!") {
		i = r.after(i + 2)
	}
	parent.testCode = parent.testCode || i > from && rustTestCondition.MatchString(r.joined(span{from, i}))
	return i
}

// itemKeyword returns the word that says what kind of item starts at a token, and whether one does.
func (r rustFinder) itemKeyword(i int) (int, bool) {
	if r.is(i, "pub") {
		i++
		if r.is(i, "(") {
			i = r.after(i)
		}
	}
	for {
		switch {
		case r.is(i, "extern") && r.isKind(i+1, kindString) && !r.is(i+2, "{"):
			i += 2
		case r.is(i, "const", "async", "unsafe", "safe", "default", "auto", "extern") &&
			(rustItemKeywords[r.text(i+1)] || r.is(i+1, "unsafe", "async")):
			i++
		default:
			isNamedItem := r.is(i, "union") && r.isWord(i+1) || r.is(i, "macro_rules") && r.is(i+1, "!")
			return i, isNamedItem || rustItemKeywords[r.text(i)] && (!r.is(i, "const") || !r.is(i+1, "{"))
		}
	}
}

// module reads a list of items.
func (r rustFinder) module(parent *unit, s span) {
	for s.from = r.afterInnerAttributes(parent, s.from); s.from < s.to; {
		s.from = r.item(parent, s)
	}
}

// item reads the first item of a span, and returns the token after it.
func (r rustFinder) item(parent *unit, s span) int {
	first := r.afterAttributes(s.from)
	keyword, _ := r.itemKeyword(first)
	attributes := r.joined(span{s.from, first})
	u := parent.add(roleDeclaration, s.from)
	u.unmarkable = false
	u.testCode = u.testCode || rustTestCondition.MatchString(attributes)
	open := keyword
	for open < s.to && !r.is(open, "{", ";") {
		open = r.afterTerm(open)
	}
	u.to = r.after(open)
	switch r.text(keyword) {
	case "fn":
		u.name = r.text(keyword + 1)
		if rustTestAttribute.MatchString(attributes) {
			u.test, u.testCode = u.name, true
		}
		u.unmarkable = r.contains(span{first, keyword}, "const")
		r.function(u, keyword, open)
	case "mod", "trait", "impl":
		r.container(u, keyword, open)
	case "struct", "enum", "union":
		u.role = roleContainer
		u.name = r.text(keyword + 1)
		if r.is(open, "{") {
			u.defines = r.memberNames(open)
		}
	case "use":
		u.role = roleImport
		u.to = r.search(span{keyword, s.to}, ";") + 1
		if keyword > first {
			u.defines = r.exportedNames(span{keyword, u.to})
		}
	case "const", "static", "type":
		u.to = r.search(span{keyword, s.to}, ";") + 1
		r.constant(u, keyword)
	case "extern":
		u.role = roleImport
	default:
		r.macro(u, keyword)
	}
	return u.to
}

func (r rustFinder) function(u *unit, keyword, open int) {
	if !r.is(open, "{") {
		u.defines = []string{u.name}
		return
	}
	u.role = roleFunction
	parameters := keyword + 2
	if r.is(parameters, "<") {
		parameters = r.afterAngles(parameters)
	}
	if arrow := r.after(parameters); r.is(arrow, "->") {
		u.valueType = span{arrow + 1, r.search(span{arrow, open}, "where")}
	}
	u.body = span{open, u.to}
	u.site = r.siteAfter(r.afterInnerAttributes(u, open+1)-1, beforeStatement)
	r.block(u, open, rustResult{returned: !u.valueType.empty(), valueType: u.valueType})
}

// container reads a module, a trait or an implementation, which is named after its type.
func (r rustFinder) container(u *unit, keyword, open int) {
	u.role = roleContainer
	u.name = r.text(keyword + 1)
	if r.is(keyword, "impl") {
		for i := keyword + 1; i < open && !r.is(i, "where"); i = r.afterTerm(i) {
			if r.isWord(i) {
				u.name = r.text(i)
			}
		}
	}
	if r.is(open, "{") {
		r.module(u, r.inside(open))
	} else if u.testCode {
		u.role = roleImport
	}
}

func (o *outline) isRustImpl(u *unit) bool {
	header := span{u.from, o.search(u.span, "{")}
	return o.search(header, "impl") < header.to
}

// memberNames lists the fields of a struct or the variants of an enum.
func (r rustFinder) memberNames(open int) []string {
	var names []string
	for _, member := range r.items(r.inside(open)) {
		name, _ := r.itemKeyword(r.afterAttributes(member.from))
		names = append(names, r.text(name))
	}
	return names
}

func (r rustFinder) exportedNames(s span) []string {
	var names []string
	for i := s.from; i < s.to; i++ {
		if r.isWord(i) && r.is(i+1, ",", "}", ";") && !r.is(i, "self") {
			names = append(names, r.text(i))
		}
	}
	return names
}

// constant reads a constant, a static or an alias. Only the closures in its value run like other code.
func (r rustFinder) constant(u *unit, keyword int) {
	name := keyword + 1
	if r.is(name, "mut") {
		name++
	}
	if u.function == nil {
		u.defines = []string{r.text(name)}
	}
	equals := r.search(u.span, "=")
	if equals == u.to || r.is(keyword, "type") {
		return
	}
	u.value = span{equals + 1, u.to - 1}
	r.fixArrayLengths(u.value)
	for i := u.value.from; i < u.value.to; i++ {
		if r.startsClosure(i) {
			i = r.closure(u, i, u.value.to) - 1
		}
	}
}

// macro reads the definition or the use of a macro among items. What it expands to cannot be marked.
func (r rustFinder) macro(u *unit, keyword int) {
	if r.is(keyword, ";") {
		return
	}
	bang := r.search(span{keyword, u.to}, "!")
	if bang == u.to {
		panic("an item is of no known kind")
	}
	open := bang + 1
	if r.isWord(open) {
		u.defines = []string{r.text(open)}
		open++
	}
	u.to = r.after(open)
	if r.is(u.to, ";") {
		u.to++
	}
	if r.is(keyword, "macro_rules") || r.contains(u.span, "fn") {
		u.role = roleStatement
		u.unmarkable = true
		u.testCode = u.testCode || rustTestAttribute.MatchString(r.joined(u.span))
		for i := u.from; i < u.to; i++ {
			// The signs that repeat part of a macro are not arithmetic.
			r.tokens[i].fixed = r.tokens[i].fixed || r.is(i, "*", "+") && r.touchesPrevious(i)
			r.afterAttributes(i)
		}
	}
}
