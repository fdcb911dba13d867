package source

import (
	"slices"
	"strings"

	"github.com/r1/r1/libs/text/lazy"
)

// definingKeywords come before the name of a definition.
const definingKeywords Words = "def defp fn fun func function sub proc class struct enum interface trait module define"

// Unparsed describes a language that has no finder. Each changed hunk of its code counts as one statement.
func Unparsed(comments Comments, extensions, interpreters Words) *Language {
	operators := CommonOperators + "=== !== ++ -- -> => :: ** <=> =~ ~= .."
	lexicon := Lexicon{comments, operators, PlainLiteral}
	return &Language{Extensions: extensions, Interpreters: interpreters, Lexicon: lexicon}
}

// hunkOutlines makes one unmarkable statement of each run of lines whose tokens differ.
func hunkOutlines(lang *Language, path string, before, after []byte) (old, current *Outline) {
	plain := &Language{Lexicon: lang.Lexicon, Spacer: " ", Indented: lang.Indented}
	old, current = newOutline(plain, path, before), newOutline(plain, path, after)
	oldLines, oldKeys := old.codeLines()
	newLines, newKeys := current.codeLines()
	pair(old.Root, current.Root)
	for _, h := range differences(oldKeys, newKeys) {
		if old.Joined(tokensOfLines(oldLines, h.before)) == current.Joined(tokensOfLines(newLines, h.after)) &&
			!lang.Indented {
			continue
		}
		gone := tokensOfLines(oldLines, h.before)
		for _, piece := range current.byFunction(newLines, h.after, h.before.Empty()) {
			removed := old.Root.AddSpan(RoleDeclaration, gone)
			added := current.Root.AddSpan(RoleStatement, tokensOfLines(newLines, piece))
			pair(removed, added)
			removed.Key = "removed "
			added.changed = true
			added.Unmarkable = true
			if current.onlyDeclares(newLines, piece) && old.onlyDeclares(oldLines, h.before) {
				added.Role = RoleDeclaration
			}
		}
	}
	for _, o := range []*Outline{old, current} {
		o.inHunks = true
		o.Root.Defines = o.guessNames(o.Root.Span)
		// Hunks are in order and do not overlap, so this cannot fail.
		_ = o.finish()
	}
	return old, current
}

var functionKeywords = []string{"def", "defp", "fn", "fun", "func", "function", "sub", "proc"}

// byFunction splits a hunk that only adds lines before each function but its first, so that each must be run.
func (o *Outline) byFunction(lines []Span, hunk Span, onlyAdds bool) []Span {
	pieces := []Span{hunk}
	functions := 0
	for i := hunk.From; onlyAdds && i < hunk.To; i++ {
		isSignature := len(o.guessNames(lines[i])) > 0 && o.Contains(lines[i], "(")
		if !isSignature && !o.Is(lines[i].From, functionKeywords...) {
			continue
		}
		functions++
		if functions > 1 {
			pieces[len(pieces)-1].To = i
			pieces = append(pieces, Span{i, hunk.To})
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
func (o *Outline) onlyDeclares(lines []Span, hunk Span) bool {
	for _, line := range lines[hunk.From:hunk.To] {
		indent, _ := o.Indentation(line.From)
		if indent != "" || !declaringLine.MatchString(o.Source(line)) {
			return false
		}
	}
	return true
}

// codeLines lexes a file as well as it can, and returns the tokens and the text of each line that has code.
func (o *Outline) codeLines() (lines []Span, keys []string) {
	_ = lex(o, true)
	o.Root.To = len(o.Tokens)
	for i, t := range o.Tokens {
		if t.StartsLine {
			lines = append(lines, Span{i, i})
		}
		lines[len(lines)-1].To++
	}
	for _, line := range lines {
		key := o.Joined(line)
		if o.Indented {
			indent, _ := o.Indentation(line.From)
			key = indent + key
		}
		keys = append(keys, key)
		if o.Is(line.From, "import", "using", "require") || strings.HasPrefix(key, "#include") {
			o.Fix(line)
		}
	}
	return lines, keys
}

func tokensOfLines(lines []Span, s Span) Span {
	if !s.Empty() {
		return Span{lines[s.From].From, lines[s.To-1].To}
	}
	if s.From == 0 {
		return Span{}
	}
	return Span{lines[s.From-1].To, lines[s.From-1].To}
}

// guessNames finds the names after a keyword such as "def", and those of functions written as in "int add(...) {".
func (o *Outline) guessNames(s Span) []string {
	const longestSignature = 64
	var names []string
	for i := s.From + 1; i < s.To; i++ {
		if !o.IsWord(i) || o.Tokens[i].StartsLine {
			continue
		}
		followsType := o.IsWord(i-1) && !OperandKeywords.Has(o.Text(i-1)) && !o.Is(i-1, "new") || o.Is(i-1, "*")
		isFunction := followsType && o.Is(i+1, "(")
		if isFunction {
			isFunction = o.Is(o.Search(Span{i, min(i+longestSignature, s.To)}, ")")+1, "{")
		}
		if isFunction || definingKeywords.Has(o.Text(i-1)) {
			names = append(names, o.Text(i))
		}
	}
	return names
}

// undoHunk puts back the old lines of a hunk, unless that removes a name.
func (f *Change) undoHunk(u *Unit) []Break {
	o, old := f.after, u.partner
	known := setOf(f.before.guessNames(old.Span)...)
	if f.isNew || slices.ContainsFunc(o.guessNames(u.Span), func(name string) bool { return !known[name] }) {
		return nil
	}
	text := ""
	if !old.Empty() {
		indent, _ := f.before.Indentation(old.From)
		text = indent + f.before.Source(old.Span)
	}
	var undo Edit
	switch {
	case !u.Empty():
		indent, _ := o.Indentation(u.From)
		undo = Edit{o.Start(u.Span) - len(indent), o.End(u.Span), text}
	case u.From < len(o.Tokens):
		indent, _ := o.Indentation(u.From)
		undo = Insert(o.Tokens[u.From].Start-len(indent), text+"\n")
	default:
		undo = o.Appended(text)
	}
	return []Break{f.newBreak(u, breakUndo, undoing, Twins{[]Edit{undo}, o.Respaced(u.Span)})}
}
