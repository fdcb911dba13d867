package source

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/r1/r1/libs/text/lazy"
)

// Language says how to read and rewrite one programming language.
type Language struct {
	// Extensions are those of its files, and Interpreters the programs that a shebang line may name.
	Extensions, Interpreters Words
	// Vendored matches the paths at which its tools keep other people's code, or their own output.
	Vendored lazy.Pattern
	Tests    TestLayout

	Lexicon
	// Find adds the units to an outline that holds tokens. It is nil if only the fallback applies.
	Find func(*Outline) error
	// Tokenize replaces the lexer, for a language whose tokens come from a parser.
	Tokenize func(*Outline) error
	// Marks returns the call that records each of the units, and the edits that define what those calls need.
	Marks func(o *Outline, m Marking) (calls []string, helpers []Edit)
	// Nudge changes the value that a unit returns or assigns. It returns no edits if it cannot.
	Nudge func(o *Outline, u *Unit) Twins
	// Quiet returns edits that keep linters and type checkers from refusing a broken copy. It may be nil.
	Quiet func(o *Outline) []Edit
	// KeepUsed returns edits that keep the imports of an undone function in use. It may be nil.
	KeepUsed func(o *Outline, function *Unit) []Edit
	// HeaderCode returns the parts of a function's header that alter what it does, such as decorators. It may be nil.
	HeaderCode func(o *Outline, function *Unit) []string
	// IsAnchored reports whether a span depends on text outside it, and so cannot be replaced. It may be nil.
	IsAnchored func(o *Outline, s Span) bool

	// These rewrite a condition.
	Negate, ForceFalse, ForceTrue WrapTwins
	// Skip keeps a statement from running. Without it, the statement is replaced by noStatement.
	Skip        WrapTwins
	NoStatement string
	// Crash is a call that stops the program, and NoCrash is a similar one that does nothing.
	Crash, NoCrash string
	// Spacer may stand between two tokens on a line without changing their meaning.
	Spacer string
	// Not is the operator that negates a condition in parentheses.
	Not string
	// QuotesInBlocks is true if a line comment may not hold just any code, so that a block comment must.
	QuotesInBlocks bool
	// Compiled languages refuse a function that can end without returning its value.
	Compiled bool
	// Indented languages give indentation a meaning.
	Indented bool
	// JoinsWords is true if tokens that touch are parts of one word, as in a shell.
	JoinsWords bool
}

// TestLayout says where a language keeps its tests, and how its runners report them. The zero value stands for tests
// in files of their own, each of which is a suite.
type TestLayout struct {
	// ByFolder is true if a folder is one package, and one suite.
	ByFolder bool
	// Split is set if tests lie among the product's code. It parts them from the rest, whose lines keep their numbers.
	// A suite is then a whole program, and is named by its first file.
	Split func(source string) (code string, tests []string)
	// OnlyTests reports whether a file of such a language holds no product code.
	OnlyTests func(path string) bool
	// Branches returns the lines, inside the product's functions, that switch code on or off under test.
	Branches func(source string) []int
	// DecoratesNames is true if a runner adds parameters or classes after the name that a test has in the source.
	DecoratesNames bool
	// RunsSkipped is true if a test that is reported as skipped may have run, as an expected failure does.
	RunsSkipped bool
}

// Inline reports whether tests lie among the product's code.
func (t TestLayout) Inline() bool { return t.Split != nil }

func (o *Outline) holdsProduct() bool { return o.Tests.Inline() && !o.Tests.OnlyTests(o.Path) }

func (o *Outline) anchored(s Span) bool { return o.IsAnchored != nil && o.IsAnchored(o, s) }

// Languages is a list of them. The first that claims a file reads it.
type Languages []*Language

// Of returns the language that a file's extension names. If there is none, it returns one with no traits.
func (all Languages) Of(name string) *Language {
	return cmp.Or(all.of(name), &Language{})
}

// of returns the language of a file, or nil if it is not code. One with no extension goes by its shebang line.
func (all Languages) of(name string, versions ...[]byte) *Language {
	extension := strings.ToLower(path.Ext(name))
	if i := slices.IndexFunc(all, func(l *Language) bool { return l.Extensions.Has(extension) }); i >= 0 {
		return all[i]
	}
	if extension != "" && extension != strings.ToLower(path.Base(name)) {
		return nil
	}
	for _, src := range slices.Backward(versions) {
		for _, word := range shebang(src) {
			program := strings.TrimRight(path.Base(word), "0123456789.")
			if i := slices.IndexFunc(all, func(l *Language) bool { return l.Interpreters.Has(program) }); i >= 0 {
				return all[i]
			}
		}
	}
	return nil
}

// shebang returns the words of a first line such as "#!/usr/bin/env -S python3.12 -u".
func shebang(src []byte) []string {
	line, _, _ := bytes.Cut(bytes.TrimPrefix(src, []byte(ByteOrderMark)), []byte("\n"))
	if command, ok := bytes.CutPrefix(line, []byte("#!")); ok {
		return strings.Fields(string(command))
	}
	return nil
}

var (
	// commentLine matches "// a", "# a", "/* a", " * a" and "-- a".
	commentLine = lazy.Regexp(`^\s*(//|#|/\*|\*|--|$)`)
	// generatedMarker matches "Code generated by stringer. DO NOT EDIT." and "@generated".
	generatedMarker = lazy.Regexp(`(?i:generated)\b.*\bDO NOT EDIT|@generated\b`)
)

// isGenerated reports whether a tool wrote the file. A marker that the change adds to an existing file does not count.
func (all Languages) isGenerated(name string, before, after []byte) bool {
	isForeign := func(l *Language) bool { return l.Vendored != nil && l.Vendored.MatchString(name) }
	if strings.HasPrefix(name, "vendor/") || slices.ContainsFunc(all, isForeign) {
		return true
	}
	if before == nil {
		return hasGeneratedMarker(after)
	}
	return hasGeneratedMarker(before) && (after == nil || hasGeneratedMarker(after))
}

// hasGeneratedMarker looks in the comments that come before any code.
func hasGeneratedMarker(src []byte) bool {
	inBlock := false
	for line := range bytes.Lines(bytes.TrimPrefix(src, []byte(ByteOrderMark))) {
		if !inBlock && !commentLine().Match(line) {
			return false
		}
		if generatedMarker().Match(line) {
			return true
		}
		opens := bytes.HasPrefix(bytes.TrimSpace(line), []byte("/*"))
		inBlock = (inBlock || opens) && !bytes.Contains(line, []byte("*/"))
	}
	return false
}
