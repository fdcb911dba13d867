package executor

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// replace swaps the one occurrence of old in content, and changes no other byte.
// Models see neither carriage returns nor invalid UTF-8 faithfully, so LF
// matches CRLF, and U+FFFD matches invalid bytes.
func replace(content, old, replacement string) (string, error) {
	switch {
	case old == "":
		return "", errors.New("old is empty; use write_file to create a file")
	case old == replacement:
		return "", errors.New("old and new are the same")
	case strings.Contains(old+replacement, "\r") && strings.Contains(content, old) && occurrences(content, old) == 1:
		return strings.Replace(content, old, replacement, 1), nil // The line endings themselves are the point.
	}
	seen, offsets := normalise(content)
	old, _ = normalise(old)
	replacement, _ = normalise(replacement)
	if n := occurrences(seen, old); n == 0 {
		return "", errors.New("old does not occur in it; read the file and copy the text exactly")
	} else if n > 1 {
		return "", fmt.Errorf("old occurs %d times; add surrounding lines to make it unique", n)
	}
	// What old and new share at either end is context, and keeps its own bytes.
	at := strings.Index(seen, old)
	prefix, suffix := shared(old, replacement)
	start, end := offsets(at+prefix), offsets(at+len(old)-suffix)
	middle := replacement[prefix : len(replacement)-suffix]
	if usesCRLF(content, start) {
		middle = strings.ReplaceAll(middle, "\n", "\r\n")
	}
	return content[:start] + middle + content[end:], nil
}

// occurrences counts overlapping matches too.
func occurrences(s, part string) (n int) {
	for i := strings.Index(s, part); i >= 0; i = strings.Index(s, part) {
		n, s = n+1, s[i+1:]
	}
	return n
}

// normalise returns text as a model sees it, and a map from its offsets back to the original's.
func normalise(original string) (string, func(int) int) {
	// step returns what stands for the start of s, and how many bytes that covers.
	step := func(s string) (string, int) {
		if strings.HasPrefix(s, "\r\n") {
			return "\n", 2
		}
		n := 0
		for startsInvalid(s[n:]) {
			n++
		}
		if n > 0 {
			return string(utf8.RuneError), n
		}
		_, n = utf8.DecodeRuneInString(s)
		return s[:n], n
	}
	seen := strings.ToValidUTF8(strings.ReplaceAll(original, "\r\n", "\n"), string(utf8.RuneError))
	return seen, func(offset int) (at int) {
		for offset > 0 {
			shown, n := step(original[at:])
			offset, at = offset-len(shown), at+n
		}
		return at
	}
}

// shared returns the lengths of the common start and end of two texts, in whole characters.
func shared(a, b string) (prefix, suffix int) {
	limit := min(len(a), len(b))
	for prefix < limit && a[prefix] == b[prefix] {
		prefix++
	}
	for prefix > 0 && prefix < len(a) && !utf8.RuneStart(a[prefix]) {
		prefix--
	}
	for suffix < limit-prefix && a[len(a)-1-suffix] == b[len(b)-1-suffix] {
		suffix++
	}
	for suffix > 0 && !utf8.RuneStart(a[len(a)-suffix]) {
		suffix--
	}
	return prefix, suffix
}

// usesCRLF reports how the line at an offset ends, or the one before it if it is the last.
func usesCRLF(content string, at int) bool {
	end := strings.IndexByte(content[at:], '\n')
	if end < 0 {
		end, at = strings.LastIndexByte(content, '\n'), 0
	}
	return at+end > 0 && content[at+end-1] == '\r'
}

func startsInvalid(s string) bool {
	r, size := utf8.DecodeRuneInString(s)
	return r == utf8.RuneError && size == 1
}
