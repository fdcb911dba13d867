// Package caveat finds where an executor admits that something was not done or not checked. A caveat decides
// nothing: it is passed on to the critic and the reader, so a false match costs only a line.
package caveat

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
)

// Limits on the caveats of one claim.
const (
	maxCaveats = 10
	maxLength  = 400
	// maxSummary is how much of a summary is read, in bytes, from its two ends.
	maxSummary = 256 << 10
)

// The parts of the patterns. They are matched against lower-case text with plain apostrophes.
const (
	not    = `(\bnot|n't|\bcannot|\bnever)`
	unable = `(\b(did|could|can|have|had)( not|n't)|\bcan't|\bcannot|` +
		`\bunable to|(\bnot|n't) (been )?able to|\bno way to)`
	adverbs = `( (\w+ly|yet|be|been|being|even|get to))*`
	// check and checked are the ways of finding out that work is right.
	check   = `(check|test|verify|confirm|validate|reproduce|measure|benchmark|inspect|view|preview|try|run|look at)`
	checked = `(checked|tested|verified|confirmed|validated|reproduced|measured|benchmarked|inspected|viewed|tried|` +
		`looked at|exercised)`
	// done is the ways of doing work.
	done = `(done|implemented|finished|completed|addressed|covered|fixed|migrated|ported|documented)`
)

var (
	// notChecked matches admissions that something was not checked.
	notChecked = []lazy.Pattern{
		lazy.Regexp(not + adverbs + ` ` + checked + `\b`),
		lazy.Regexp(`\b(i|we)('ve| \w+)? ?` + not + adverbs + `( able to)? (` + check + `|ran)\b`),
		lazy.Regexp(`(^|, |but |\b(i|we) (was |were |am |are )?)` + unable + adverbs + ` ` + check + `\b`),
		lazy.Regexp(`\b(tests?|suite|benchmarks?|it|this) (was|were|has|have|could)( not|n't)` + adverbs + ` run\b`),
		lazy.Regexp(`^not run\b|\b(untested|unverified|untestable)\b|\b(is|are|remains?) unchecked\b`),
		lazy.Regexp(`\bno (new |automated |unit )?tests? (\w+ ){0,2}(added|written|covers?|for)\b`),
		lazy.Regexp(`\bonly ` + checked + `\b|\b` + checked + ` only\b|\bwithout (testing|verifying) (it|this)\b`),
		lazy.Regexp(`\b(needs?|requires?) (a )?(manual|visual|human) (check|test|review|verification|inspection)`),
	}
	// notDone matches admissions that something was left undone.
	notDone = []lazy.Pattern{
		lazy.Regexp(not + adverbs + ` ` + done + `\b`),
		lazy.Regexp(`\b(i|we)('ve| \w+)? ?` + not + adverbs + `( able to)? (add|do|implement|finish|fix|handle|update)`),
		lazy.Regexp(`\b(i|we) (skipped|omitted|left out)\b|\bleft (\w+ ){0,6}(for later|undone|unfinished|as a todo)\b`),
		lazy.Regexp(`\bout of scope\b|\bstill (needs?|to do|to be done)\b`),
	}
	// aboutThePast marks a sentence as one on the fault that was fixed, such as "The input was not validated before".
	aboutThePast = lazy.Regexp(`\b(previously|used to|no longer|now|until now)\b|` +
		`\bbefore( this change)?[.,]|^fix(es|ed)? `)

	// label starts a line, or heads a list, of caveats.
	label = lazy.Regexp(`(?i)^[#*_ ]*(caveats?|(known )?limitations?|not (done|checked|tested|verified))[*_]*(:[*_]*|$)`)
	// nothing is what stands in the place of a caveat when there is none.
	nothing     = lazy.Regexp(`(?i)^\W*(none|nothing|no|n/a|no caveats)?\W*$`)
	bullet      = lazy.Regexp(`^([-*+•]|\d+[.)])\s+`)
	sentenceEnd = lazy.Regexp(`[.!?]\s+`)
)

// Collect returns the caveats that were given as such, and then those in a summary, each as one short line.
func Collect(given []string, summary string) (caveats []string) {
	for _, said := range slices.Concat(given, inSummary(summary)) {
		said = text.Line(said, maxLength)
		if !nothing.MatchString(said) && !slices.Contains(caveats, said) && len(caveats) < maxCaveats {
			caveats = append(caveats, said)
		}
	}
	return caveats
}

func matches(patterns []lazy.Pattern, sentence string) bool {
	sentence = strings.NewReplacer("’", "'", "*", "").Replace(strings.ToLower(sentence))
	firstPerson := strings.HasPrefix(sentence, "i ") || strings.Contains(sentence, " i ")
	if aboutThePast.MatchString(sentence) && !firstPerson && !strings.Contains(sentence, " but ") {
		return false
	}
	return slices.ContainsFunc(patterns, func(p lazy.Pattern) bool { return p.MatchString(sentence) })
}

// inSummary returns what stands under a label such as "Caveats:", and each other sentence that admits something.
func inSummary(summary string) (found []string) {
	heading := ""
	for _, p := range paragraphs(text.Ends(summary, maxSummary)) {
		marked := label().FindString(p.text)
		rest := strings.TrimSpace(p.text[len(marked):])
		switch {
		case marked != "" && rest == "":
			heading = marked
		case marked != "":
			found = append(found, labelled(marked, rest))
		case heading != "" && p.item:
			found = append(found, labelled(heading, p.text))
		default:
			if heading != "" && p.followsLabel {
				found = append(found, labelled(heading, p.text))
			} else {
				found = append(found, admissions(p.text)...)
			}
			heading = ""
		}
	}
	return found
}

// labelled keeps a label such as "Not tested", without which the words under it would say nothing.
func labelled(marked, said string) string {
	marked = strings.Trim(marked, "#*_: ")
	if strings.HasPrefix(strings.ToLower(marked), "not ") && !nothing.MatchString(said) {
		return marked + ": " + said
	}
	return said
}

func admissions(paragraph string) (found []string) {
	for paragraph != "" {
		end := len(paragraph)
		if at := sentenceEnd().FindStringIndex(paragraph); at != nil {
			end = at[1]
		}
		if sentence := paragraph[:end]; matches(notChecked, sentence) || matches(notDone, sentence) {
			found = append(found, sentence)
		}
		paragraph = paragraph[end:]
	}
	return found
}

// paragraph is a stretch of prose on one line, or an item of a list.
type paragraph struct {
	text string
	item bool
	// followsLabel is true for the first paragraph under a label.
	followsLabel bool
}

// paragraphs splits Markdown, joins the lines of a wrapped sentence, and leaves out blocks of code.
func paragraphs(summary string) (all []paragraph) {
	inCode, open, underLabel := false, false, false
	for line := range strings.Lines(summary) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "```") {
			inCode = !inCode
			continue
		}
		if inCode || line == "" {
			open = false
			continue
		}
		marker := bullet().FindString(line)
		first, _ := utf8.DecodeRuneInString(line)
		if open && marker == "" && unicode.IsLower(first) && !label.MatchString(line) {
			all[len(all)-1].text += " " + line
			continue
		}
		all = append(all, paragraph{text: line[len(marker):], item: marker != "", followsLabel: underLabel})
		underLabel = label().FindString(line) == line
		open = !underLabel
	}
	return all
}
