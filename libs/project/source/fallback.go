package source

import (
	"slices"
	"strings"

	"github.com/r1/r1/libs/text/lazy"
)

var (
	slashCommentExtensions = words(`.c .h .cc .cpp .cxx .hh .hpp .hxx .cu .m .mm .cs .kt .kts .swift .scala .sc .dart
		.groovy .zig .sol .d .fs .vue .svelte .astro`)
	hashCommentExtensions = words(".rb .rake .pl .pm .r .jl .ex .exs .cr .nim .tcl .zsh .fish .ps1 .pyx .coffee .awk")

	// definingKeywords come before the name of a definition.
	definingKeywords = words("def defp fn fun func function sub proc class struct enum interface trait module define")
)

// fallbackLanguage describes a language that has no finder. It returns nil for a file that is not code.
func fallbackLanguage(extension string) *language {
	lang := &language{spacer: " "}
	lang.operators = words(commonOperators + "=== !== ++ -- -> => :: ** <=> =~ ~= ..")
	lang.literal = plainLiteral
	switch {
	case slashCommentExtensions[extension]:
		lang.lineComments = []string{"//"}
		lang.blockOpen, lang.blockClose = "/*", "*/"
	case extension == ".php":
		lang.lineComments = []string{"//", "# "}
		lang.blockOpen, lang.blockClose = "/*", "*/"
	case hashCommentExtensions[extension]:
		lang.lineComments = []string{"#"}
	case extension == ".lua":
		lang.lineComments = []string{"--"}
		lang.blockOpen, lang.blockClose = "--[[", "]]"
	case extension == ".hs" || extension == ".elm":
		lang.lineComments = []string{"--"}
		lang.blockOpen, lang.blockClose = "{-", "-}"
	case extension == ".ml":
		lang.blockOpen, lang.blockClose = "(*", "*)"
	case extension == ".erl":
		lang.lineComments = []string{"%"}
	case extension == ".clj" || extension == ".lisp" || extension == ".scm" || extension == ".el":
		lang.lineComments = []string{";"}
	default:
		return nil
	}
	return lang
}

// hunkOutlines makes one unmarkable statement of each run of lines whose tokens differ.
func hunkOutlines(lang *language, path string, before, after []byte) (old, current *outline) {
	plain := &language{lexicon: lang.lexicon, spacer: " ", indented: lang.indented}
	old, current = newOutline(plain, path, before), newOutline(plain, path, after)
	oldLines, oldKeys := old.codeLines()
	newLines, newKeys := current.codeLines()
	pair(old.root, current.root)
	for _, h := range differences(oldKeys, newKeys) {
		if old.joined(tokensOfLines(oldLines, h.before)) == current.joined(tokensOfLines(newLines, h.after)) &&
			!lang.indented {
			continue
		}
		gone := tokensOfLines(oldLines, h.before)
		for _, piece := range current.byFunction(newLines, h.after, h.before.empty()) {
			removed := old.root.addSpan(roleDeclaration, gone)
			added := current.root.addSpan(roleStatement, tokensOfLines(newLines, piece))
			pair(removed, added)
			removed.key = "removed "
			added.changed = true
			added.unmarkable = true
			if current.onlyDeclares(newLines, piece) && old.onlyDeclares(oldLines, h.before) {
				added.role = roleDeclaration
			}
		}
	}
	for _, o := range []*outline{old, current} {
		o.inHunks = true
		o.root.defines = o.guessNames(o.root.span)
		// Hunks are in order and do not overlap, so this cannot fail.
		_ = o.finish()
	}
	return old, current
}

var functionKeywords = []string{"def", "defp", "fn", "fun", "func", "function", "sub", "proc"}

// byFunction splits a hunk that only adds lines before each function but its first, so that each must be run.
func (o *outline) byFunction(lines []span, hunk span, onlyAdds bool) []span {
	pieces := []span{hunk}
	functions := 0
	for i := hunk.from; onlyAdds && i < hunk.to; i++ {
		isSignature := len(o.guessNames(lines[i])) > 0 && o.contains(lines[i], "(")
		if !isSignature && !o.is(lines[i].from, functionKeywords...) {
			continue
		}
		functions++
		if functions > 1 {
			pieces[len(pieces)-1].to = i
			pieces = append(pieces, span{i, hunk.to})
		}
	}
	return pieces
}

var declaringLine = lazy.Regexp(strings.Join([]string{
	`^#\s*(include|ifndef|endif|pragma|define \w+$)`, // #include <a.h>
	`^(import|using|use|require\w*|package) `,        // import a
	`^\w+[\s*]+[\w\s*]+\([^=]*\);$`,                  // int mul(int a);
}, "|"))

// onlyDeclares reports whether some lines stand at the margin, and do nothing that a test could run.
func (o *outline) onlyDeclares(lines []span, hunk span) bool {
	for _, line := range lines[hunk.from:hunk.to] {
		indent, _ := o.indentation(line.from)
		if indent != "" || !declaringLine.MatchString(o.source(line)) {
			return false
		}
	}
	return true
}

// codeLines lexes a file as well as it can, and returns the tokens and the text of each line that has code.
func (o *outline) codeLines() (lines []span, keys []string) {
	_ = lex(o, true)
	o.root.to = len(o.tokens)
	for i, t := range o.tokens {
		if t.startsLine {
			lines = append(lines, span{i, i})
		}
		lines[len(lines)-1].to++
	}
	for _, line := range lines {
		key := o.joined(line)
		if o.indented {
			indent, _ := o.indentation(line.from)
			key = indent + key
		}
		keys = append(keys, key)
		if o.is(line.from, "import", "using", "require") || strings.HasPrefix(key, "#include") {
			o.fix(line)
		}
	}
	return lines, keys
}

func tokensOfLines(lines []span, s span) span {
	if !s.empty() {
		return span{lines[s.from].from, lines[s.to-1].to}
	}
	if s.from == 0 {
		return span{}
	}
	return span{lines[s.from-1].to, lines[s.from-1].to}
}

// guessNames finds the names after a keyword such as "def", and those of functions written as in "int add(...) {".
func (o *outline) guessNames(s span) []string {
	const longestSignature = 64
	var names []string
	for i := s.from + 1; i < s.to; i++ {
		if !o.isWord(i) || o.tokens[i].startsLine {
			continue
		}
		followsType := o.isWord(i-1) && !operandKeywords[o.text(i-1)] && !o.is(i-1, "new") || o.is(i-1, "*")
		isFunction := followsType && o.is(i+1, "(")
		if isFunction {
			isFunction = o.is(o.search(span{i, min(i+longestSignature, s.to)}, ")")+1, "{")
		}
		if isFunction || definingKeywords[o.text(i-1)] {
			names = append(names, o.text(i))
		}
	}
	return names
}

// undoHunk puts back the old lines of a hunk, unless that removes a name.
func (f *File) undoHunk(u *unit) []Break {
	o, old := f.after, u.partner
	known := setOf(f.before.guessNames(old.span)...)
	if f.isNew || slices.ContainsFunc(o.guessNames(u.span), func(name string) bool { return !known[name] }) {
		return nil
	}
	text := ""
	if !old.empty() {
		indent, _ := f.before.indentation(old.from)
		text = indent + f.before.source(old.span)
	}
	var undo edit
	switch {
	case !u.empty():
		indent, _ := o.indentation(u.from)
		undo = edit{o.start(u.span) - len(indent), o.end(u.span), text}
	case u.from < len(o.tokens):
		indent, _ := o.indentation(u.from)
		undo = insert(o.tokens[u.from].start-len(indent), text+"\n")
	default:
		undo = o.appended(text)
	}
	return []Break{f.newBreak(u, breakUndo, undoing, twins{[]edit{undo}, o.respaced(u.span)})}
}
