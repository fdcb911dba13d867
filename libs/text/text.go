// Package text makes untrusted bytes fit to show to a model or a person.
package text

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/r1/r1/libs/secret"
)

// Head returns valid text of at most limit bytes, ending in an ellipsis if s was longer.
func Head(s string, limit int) string {
	if len(s) > limit {
		s = s[:runeStart(s, max(0, limit-len("…")))] + "…"
	}
	return strings.ToValidUTF8(s, "?")
}

// Ends keeps about limit bytes from the start and the end of s, and says how much it left out.
func Ends(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	head, tail := runeStart(s, limit/2), runeStart(s, len(s)-limit/2)
	return s[:head] + gap(int64(tail-head)) + s[tail:]
}

func gap(n int64) string { return fmt.Sprintf("\n[... %d bytes omitted ...]\n", n) }

func runeStart(s string, i int) int {
	for back := 0; i > 0 && i < len(s) && back < utf8.UTFMax && !utf8.RuneStart(s[i]); back++ {
		i--
	}
	return i
}

var escapes = regexp.MustCompile(`\x1b\[[0-9;?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(\x07|\x1b\\)`)

// Plain returns valid UTF-8 with no terminal escapes, and no control
// characters but tabs and line endings.
func Plain(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' && r != '\r' {
			return utf8.RuneError
		}
		return r
	}, escapes.ReplaceAllString(strings.ToValidUTF8(s, string(utf8.RuneError)), ""))
}

// Visible returns code or a command with nothing taken out, and with escapes for the characters that could hide a part
// of it.
func Visible(s string) string {
	var shown strings.Builder
	for _, r := range strings.ReplaceAll(s, "\r\n", "\n") {
		if unicode.IsControl(r) && r != '\n' && r != '\t' || unicode.Is(unicode.Bidi_Control, r) {
			fmt.Fprintf(&shown, "<U+%04X>", r)
		} else {
			shown.WriteRune(r)
		}
	}
	return shown.String()
}

// AsSeen returns a line as a reader sees it: with no colour codes or invisible marks, and with plain spaces for fancy
// ones.
func AsSeen(line string) string {
	if strings.Contains(line, "\x1b") {
		line = escapes.ReplaceAllString(line, "")
	}
	return strings.Map(func(r rune) rune {
		switch {
		case r < utf8.RuneSelf:
		case unicode.Is(unicode.Zs, r):
			return ' '
		case r == '\u200b' || r == '\u2060' || r == '\ufeff' || unicode.Is(unicode.Bidi_Control, r):
			return -1
		}
		return r
	}, line)
}

// Line returns s as one line of at most limit bytes that cannot steer a terminal, and shows no credential.
func Line(s string, limit int) string {
	if len(s) <= limit && isLine(s) {
		return Head(secret.Mask(s), limit)
	}
	s = strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Bidi_Control, r) {
			return -1
		}
		return r
	}, secret.Mask(Plain(Head(s, 4*limit+256))))
	return Head(strings.Join(strings.Fields(s), " "), limit)
}

// Count returns a number with its noun, such as "1 test" or "2 tests".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Some lists the first few items, and counts the rest.
func Some(items []string, few int) string {
	if len(items) <= few {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:few], ", "), len(items)-few)
}

// Dollars writes a sum in cents, or more finely when cents would hide it.
func Dollars(usd float64) string {
	if usd > 0 && usd < 0.1 {
		return fmt.Sprintf("$%.4f", usd)
	}
	return fmt.Sprintf("$%.2f", usd)
}

// Quote returns s as one word for a POSIX shell.
func Quote(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }

var plainWord = regexp.MustCompile(`^[\w./=:-]+$`)

// Word is Quote, but leaves a word that needs no quotes as it is.
func Word(s string) string {
	if plainWord.MatchString(s) {
		return s
	}
	return Quote(s)
}

// JSONLine escapes the control characters that JSON allows raw but a terminal may obey.
func JSONLine(data []byte) string {
	var line strings.Builder
	for _, r := range string(data) {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) || r == '\u2028' || r == '\u2029' {
			fmt.Fprintf(&line, `\u%04x`, r)
		} else {
			line.WriteRune(r)
		}
	}
	return line.String()
}

// Decode returns a text file as UTF-8 with LF line endings, whether it was saved with a byte-order mark, as UTF-16 or
// with CRLF.
func Decode(file []byte) string {
	if decoded, _, err := transform.Bytes(encoding.BOMOverride(transform.Nop), file); err == nil {
		file = decoded
	}
	return strings.ReplaceAll(string(file), "\r\n", "\n")
}

// UnmarshalJSON reads a JSON file that a person may have saved, in any encoding that Decode takes.
func UnmarshalJSON(file []byte, into any) error { return json.Unmarshal([]byte(Decode(file)), into) }

// DecodeWhole is Decode for a file in which a wrong letter would matter. Its error names the first line in another
// encoding.
func DecodeWhole(path string, file []byte) (string, error) {
	decoded, n := Decode(file), 0
	for line := range strings.Lines(decoded) {
		n++
		if !utf8.ValidString(line) || strings.Contains(line, "\x00") {
			const format = "%s:%d: this is neither UTF-8 nor UTF-16 with a byte-order mark; save the file as UTF-8"
			return "", fmt.Errorf(format, path, n)
		}
	}
	return decoded, nil
}

// isLine reports whether s is printable ASCII, with single spaces between its words.
func isLine(s string) bool {
	for i := range len(s) {
		if s[i] < ' ' || s[i] > '~' || s[i] == ' ' && (i == 0 || i == len(s)-1 || s[i-1] == ' ') {
			return false
		}
	}
	return true
}

// FirstLine returns s up to its first line break.
func FirstLine(s string) string {
	line, _, _ := strings.Cut(s, "\n")
	return line
}

// ReplaceWhole replaces a name wherever it is not part of a longer one. Letters, digits and _.- go on with a name, and
// so does any of leading before it.
func ReplaceWhole(s, from, to, leading string) string {
	joins := func(c byte) bool {
		return unicode.IsLetter(rune(c)) || unicode.IsDigit(rune(c)) || strings.IndexByte("_.-", c) >= 0
	}
	var out strings.Builder
	for done := 0; ; {
		i := strings.Index(s[done:], from)
		if i < 0 || from == "" {
			return out.String() + s[done:]
		}
		start, end, put := done+i, done+i+len(from), to
		continues := start > 0 && (joins(s[start-1]) || strings.IndexByte(leading, s[start-1]) >= 0)
		if continues || end < len(s) && joins(s[end]) {
			put = from
		}
		out.WriteString(s[done:start] + put)
		done = end
	}
}
