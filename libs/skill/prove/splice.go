package prove

import (
	"path"
	"slices"
	"strings"

	"github.com/r1/r1/libs/skill/graph"
	"github.com/r1/r1/libs/text/lazy"
)

// language is how an interpreter is given code on its command line.
type language struct {
	program lazy.Pattern
	// These hold the letters of its options: those that give code, that take another value, that take only the rest of
	// their word, and that end the options.
	code, valued, joined, last string
	// codeWords and valuedWords list the longer options of the first two kinds.
	codeWords, valuedWords string
	// operand is true if the code is the first operand: always when no option gives code, and otherwise after one.
	operand bool
	// shell is true if an option's value is never in its own word, and anywhere if options may follow operands.
	shell, anywhere bool
}

var languages = []language{
	{
		program: lazy.Regexp(`^(ba|da|z|k|fi|a)?sh$`), code: "c", valued: "oO", operand: true, shell: true,
		codeWords: "--command", valuedWords: "--rcfile --init-file --emulate",
	},
	{
		program: lazy.Regexp(`^[gmn]?awk$`), valued: "FvilW", joined: "ef", operand: true,
		valuedWords: "--assign --field-separator --include --load",
	},
	{program: lazy.Regexp(`^[gmn]?awk$`), code: "e", valued: "FvilWf", codeWords: "--source"},
	{program: lazy.Regexp(`^g?sed$`), valued: "l", joined: "efi", valuedWords: "--line-length", operand: true},
	{program: lazy.Regexp(`^g?sed$`), code: "e", valued: "fl", joined: "i", codeWords: "--expression", anywhere: true},
	{program: lazy.Regexp(`^(python[\d.]*|pypy3?)$`), code: "c", valued: "WX", last: "m"},
	{program: lazy.Regexp(`^(node|bun|deno)$`), code: "ep", valued: "rC", codeWords: "-pe --eval --print eval"},
	{program: lazy.Regexp(`^perl$`), code: "eE", valued: "I", joined: "iMmFxCDV"},
	{program: lazy.Regexp(`^ruby$`), code: "e", valued: "IrCE", joined: "iFxKW"},
	{program: lazy.Regexp(`^(lua|Rscript)$`), code: "e", valued: "l"},
	{program: lazy.Regexp(`^php$`), code: "rBRE", valued: "cdz", codeWords: "--run"},
}

// splices refuses a computed script, by which an input would become code. The interpreter may come after a wrapper such
// as env.
func (a *analysis) splices(n placed) {
	words := a.Steps[n.Node].Words
	for i, word := range words {
		name, whole := word.Start()
		spliced := func(l language) bool { return l.program.MatchString(path.Base(name)) && l.computes(words[i+1:]) }
		if whole && slices.ContainsFunc(languages, spliced) {
			const hint = `keep the script fixed, and pass the value after it, as in ["sh", "-c", "wc -l \"$1\"", "sh", VALUE]`
			a.errorf("spliced-input", n.at("command"), hint, "a computed value would be run by %s as a script", name)
			return
		}
	}
}

// reading is how far a command's arguments have been read.
type reading struct {
	language
	// flagged is true once an option has asked for code, and wanted while the next argument is that code.
	flagged, wanted bool
	// values counts the arguments that are owed to options. Perhaps is true after a long option that may take one.
	values  int
	perhaps bool
	// spliced and ended say that the answer is known.
	spliced, ended bool
}

// computes reports whether any code among some arguments is computed.
func (l language) computes(args []*graph.Expr) bool {
	r := reading{language: l, flagged: l.code == ""}
	for i := 0; i < len(args) && !r.spliced && !r.ended; i++ {
		r.take(args[i].Start())
	}
	return r.spliced
}

// take reads an argument, of which only the start may be known.
func (r *reading) take(start string, whole bool) {
	name, _, joined := strings.Cut(start, "=")
	isOption, perhaps := strings.HasPrefix(start, "-") || r.shell && strings.HasPrefix(start, "+"), r.perhaps
	r.perhaps = false
	switch {
	case r.wanted:
		r.spliced, r.wanted = !whole, isOption
	case r.values > 0:
		r.values--
	case slices.Contains(strings.Fields(r.codeWords), name):
		r.flag(joined, whole)
	case slices.Contains(strings.Fields(r.valuedWords), start) && whole:
		r.values++
	case strings.HasPrefix(start, "--"):
		r.perhaps = !r.operand && !joined && start != "--" && !strings.HasPrefix(start, "--no-")
		r.spliced = !whole && !joined
	case isOption:
		r.letters(start[1:], whole)
	case !perhaps && !r.anywhere:
		r.spliced, r.ended = !whole && r.operand && r.flagged, true
	}
}

// flag reads an option that gives code, which may be joined to it.
func (r *reading) flag(joined, whole bool) {
	r.flagged, r.spliced, r.wanted = true, !whole, !r.operand && !joined
}

// letters reads a word of short options. If they run on into what is computed, that could be any option.
func (r *reading) letters(word string, whole bool) {
	for i, letter := range word {
		joined := i+1 < len(word)
		switch {
		case strings.ContainsRune(r.code, letter):
			r.flag(joined, whole)
		case strings.ContainsRune(r.valued, letter):
			if r.shell || whole && !joined {
				r.values++
			}
		case strings.ContainsRune(r.last+r.joined, letter):
			r.ended = strings.ContainsRune(r.last, letter)
		default:
			continue
		}
		if !r.shell {
			return
		}
	}
	r.spliced = !whole
}
