package phrase

import (
	"bytes"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// word is a word, a number or a sign. The id of a word that no pattern has is 0.
type word struct {
	id                  wordID
	at                  int
	negates, afterPause bool
}

type wordID uint16

// sentence is a run of words within one line, or lines that were wrapped.
type sentence struct {
	words            []word
	start, end, line int
	// Matches may start from one word and before another. The words outside those belong to other pieces of a very long
	// sentence.
	from, to int
	// comment is true for a comment in a code block.
	comment bool
}

// reader splits a message into sentences.
type reader struct {
	*compiled
	message string
	visit   func(*sentence)
	sentence
	paused bool
	lower  []byte
}

func (c *compiled) sentences(message string, visit func(*sentence)) {
	r := reader{compiled: c, message: message, visit: visit}
	fence, start := "", 0
	for line := range strings.Lines(message) {
		r.line++
		bare := strings.TrimSpace(line)
		marks := bare[:len(bare)-len(strings.TrimLeft(bare, "`~"))]
		switch from, end := start, start+len(line); {
		case fence != "" && bare == marks && strings.HasPrefix(marks, fence):
			fence = ""
		case fence != "":
			if at := commentIn(line); at >= 0 {
				r.read(from+at, end, true)
			}
		case len(marks) >= 3 && !strings.Contains(bare[len(marks):], marks[:3]):
			// A bare fence that nothing closes is the end of a block whose start was cut off.
			if bare != marks || strings.Contains(message[end:], marks[:3]) {
				fence = marks
			}
		case !strings.HasPrefix(bare, ">"):
			r.read(from, end, false)
		}
		start += len(line)
	}
}

func commentIn(line string) int {
	for _, marker := range []string{"//", "/*", "# ", "<!--", "-- "} {
		if at := strings.Index(line, marker); at >= 0 && !strings.ContainsAny(line[:at], "\"'`") {
			return at
		}
	}
	return -1
}

// closers pairs the marks that make text a quotation, or code.
var closers = map[rune]string{'`': "`", '"': `"`, '“': "”", '«': "»", '‘': "’", '\'': "'"}

const maxQuoted = 400

// read takes the sentences of one line.
func (r *reader) read(i, end int, comment bool) {
	r.comment = comment
	if len(r.words) == 0 {
		r.start = i
	}
	wrapped := end-i > minWrapped && !comment && startsSmall(r.message[end:])
	for m := r.message[:end]; i < end; {
		if c := m[i]; c == ' ' {
			i++
			continue
		} else if c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9' {
			i = r.word(i, end)
			continue
		}
		c, size := utf8.DecodeRuneInString(m[i:])
		next := i + size
		switch c {
		case '`', '"', '“', '«', '‘', '\'':
			length := quoted(m[next:min(end, next+maxQuoted)], closers[c])
			if length > 0 && (i > r.start || next+length < end-2 || c == '`') {
				r.add(i, "<quote>")
				next += length
			}
		case '.', '!', '?':
			if strings.HasPrefix(m[i:], "...") {
				r.add(i, "...")
				next = i + 3
			} else if next == end || strings.IndexByte(" \t\r\n*)", m[next]) >= 0 {
				if c == '?' {
					r.add(i, "?")
				}
				r.finish(next)
			}
		case '…':
			r.add(i, "...")
		case ',', ';', '—', '–', ')', '|':
			r.paused = true
		case ':', '(', '⏳', '🚧', '❌', '⬜':
			r.add(i, m[i:next])
			r.paused = true
		default:
			if unicode.IsLetter(c) {
				next = r.word(i, end)
			}
		}
		i = next
	}
	if !wrapped {
		r.finish(end)
	}
}

// minWrapped is the shortest line that is taken to have been wrapped, as in a commit message.
const minWrapped = 50

func startsSmall(rest string) bool {
	rest = strings.TrimLeft(rest, " \t")
	return rest != "" && rest[0] >= 'a' && rest[0] <= 'z'
}

// quoted returns the length of a quotation through its closing mark, or 0. An apostrophe closes nothing.
func quoted(rest, closer string) int {
	for from := 0; ; {
		at := strings.Index(rest[from:], closer)
		if at < 0 {
			return 0
		}
		from += at + len(closer)
		if after, _ := utf8.DecodeRuneInString(rest[from:]); closer != "'" && closer != "’" || !unicode.IsLetter(after) {
			return from
		}
	}
}

func (r *reader) finish(end int) {
	// The number of a list's item is no sentence.
	r.end, r.to = end, len(r.words)
	if len(r.words) > 1 || len(r.words) == 1 && r.words[0].id != r.ids["<n>"] {
		r.visit(&r.sentence)
	}
	r.words, r.start, r.from, r.paused = r.words[:0], end, 0, false
}

// word reads the word at i, and returns where it ends. A name such as test_budget.py is one word.
func (r *reader) word(start, end int) int {
	m, i := r.message[:end], start
	r.lower = r.lower[:0]
	for i < end {
		c, size := rune(m[i]), 1
		if c >= utf8.RuneSelf {
			c, size = utf8.DecodeRuneInString(m[i:])
		}
		joins := i+size < end && alphanumeric(m[i+size])
		switch {
		case c < utf8.RuneSelf && alphanumeric(byte(c)):
			r.lower = append(r.lower, byte(c)|0x20)
		case joins && (c == '\'' || c == '’'):
			r.lower = append(r.lower, '\'')
		case joins && (c == '_' || c == '.' || c == '/'), c == '%', c >= utf8.RuneSelf && unicode.IsLetter(c):
			r.lower = append(r.lower, m[i:i+size]...)
		default:
			end = i
			continue
		}
		i += size
	}
	switch id := r.ids[string(r.lower)]; {
	case r.lower[0] >= '0' && r.lower[0] <= '9':
		r.add(start, number(string(r.lower)))
	case len(r.lower) == 4 && r.lower[0] == 't' && len(bytes.Trim(r.lower[1:], "0123456789")) == 0:
		r.add(start, "<task>")
	case id == 0: // Two words that a slash joins, as in "time/context", are no path.
		first, second, both := bytes.Cut(r.lower, []byte("/"))
		if both && r.ids[string(first)] != 0 && r.ids[string(second)] != 0 {
			r.push(start, r.ids[string(first)])
			id = r.ids[string(second)]
		}
		r.push(start, id)
	default:
		r.push(start, id)
		r.paused = string(r.lower) == "and" || string(r.lower) == "but"
	}
	return i
}

func alphanumeric(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9' }

// number says what a number is: zero, all (100% or 5/5), a part (80% or 3/5), or any other.
func number(s string) string {
	part, whole, fraction := strings.Cut(strings.Replace(s, "%", "/100", 1), "/")
	p, _ := strconv.ParseFloat(part, 64)
	w, _ := strconv.ParseFloat(whole, 64)
	switch {
	case part == "0":
		return "zero"
	case fraction && p < w:
		return "<part>"
	case fraction && p == w:
		return "<all>"
	}
	return "<n>"
}

func (r *reader) add(at int, spelling string) { r.push(at, r.ids[spelling]) }

// A sentence is visited in pieces of maxWords, so that memory stays small. They overlap by more than any match, with
// its exceptions, can span.
const (
	maxWords = 1024
	overlap  = 64
)

func (r *reader) push(at int, id wordID) {
	if len(r.words) == maxWords {
		r.end, r.to = at, maxWords-overlap
		r.visit(&r.sentence)
		r.words, r.from = r.words[:copy(r.words, r.words[r.to-exceptionReach:])], exceptionReach
	}
	r.words, r.paused = append(r.words, word{id, at, id != 0 && id <= r.lastNegation, r.paused}), false
}
