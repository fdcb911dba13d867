package checklist

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/r1/r1/libs/text/lazy"
)

// Sentence is the unit in which a prose spec is accounted for. A list item, a table row and a block of code are each
// one or more.
type Sentence struct {
	Text string
	// Heading is true for a title, which asks for nothing by itself. Demands is true if it has a word such as "must".
	Heading, Demands bool
}

var (
	sentenceEnd  = lazy.Regexp(`[.!?]["')*_]*\s+["'(*_` + "`" + `]*[\p{Lu}\d]|[。！？]\S`)
	abbreviation = lazy.Regexp(`(?i)(\b(e\.g|i\.e|etc|vs|cf|no|fig)|^\W*[A-Z]*-?[\d.]+)\.$`)
	demands      = lazy.Regexp(`(?i)\b(must|shall|should|required?|needs? to|has to|have to|never|always)\b`)
	rule         = lazy.Regexp(`^[-=*_|:\s]+$`)
)

// Sentences splits a spec. No text but rules and comments is left out.
func Sentences(content string) (all []Sentence) {
	var block, fence string
	add := func(said string) {
		said = strings.TrimSpace(said)
		if said != "" {
			all = append(all, Sentence{Text: said, Demands: fence == "" && demands.MatchString(said)})
		}
	}
	flush := func() {
		start := 0
		for _, at := range sentenceEnd().FindAllStringIndex(block, -1) {
			end := at[0] + strings.IndexAny(block[at[0]:at[1]]+" ", " \t")
			if block[at[0]] > 127 {
				end = at[0] + len("。")
			}
			if !abbreviation.MatchString(block[start:end]) && strings.Count(block[:end], "`")%2 == 0 {
				add(block[start:end])
				start = end
			}
		}
		add(block[start:])
		block = ""
	}
	rest := comments().ReplaceAllString(content, "")
	for line := range strings.Lines(rest) {
		rest = rest[len(line):]
		switch bare := strings.TrimSpace(line); {
		case fence != "":
			block += line
			if strings.HasPrefix(bare, fence) {
				add(block)
				block, fence = "", ""
			}
		case opensFence(bare) && strings.Contains(rest, bare[:3]): // One that is never closed hides nothing.
			flush()
			block, fence = line, bare[:3]
		case heading.MatchString(bare):
			flush()
			all = append(all, Sentence{Text: bare, Heading: !demands.MatchString(bare), Demands: demands.MatchString(bare)})
		case bare == "" || rule.MatchString(bare):
			flush()
		case listMarker.MatchString(bare) || bare[0] == '|':
			flush()
			block = bare
		default:
			block += " " + bare
		}
	}
	flush()
	return all
}

func opensFence(line string) bool {
	return strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~")
}

// Numbers reads a list such as "3, 7-9", of numbers from 1 to most.
func Numbers(list string, most int) (numbers []int, err error) {
	list = strings.ReplaceAll(strings.ReplaceAll(list, "–", "-"), " - ", "-")
	for _, part := range strings.FieldsFunc(list, func(c rune) bool { return strings.ContainsRune(", []", c) }) {
		from, to, isRange := strings.Cut(part, "-")
		first, _ := strconv.Atoi(from)
		last, _ := strconv.Atoi(to)
		if !isRange {
			last = first
		}
		if first < 1 || last < first || last > most {
			return nil, fmt.Errorf("%.40q is not a number or a range from 1 to %d", part, most)
		}
		for n := first; n <= last; n++ {
			numbers = append(numbers, n)
		}
	}
	return numbers, nil
}
