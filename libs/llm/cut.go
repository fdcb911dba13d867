package llm

import (
	"math/bits"
	"strings"
)

// Some servers drop what does not fit their context window, and answer as if they had read it all. The only sign is in
// their count of the prompt's tokens, which is then less than any tokenizer could give.

const (
	// smallestWindow is less than any server has. A count below it is a wrong count, and no sign of a cut.
	smallestWindow = 500
	// smallestRoundWindow is the least that people set by hand.
	smallestRoundWindow = 3000
	// longMessage is the size in tokens from which a message is too long for a careless count to explain.
	longMessage = 4500
)

// CutShort reports whether a server that counted so many tokens of a prompt cannot have read it all.
func (r Request) CutShort(counted int) bool {
	if counted < smallestWindow || len(r.Messages) == 0 {
		return false
	}
	whole := fewestTokens(r.System)
	for _, t := range r.Tools {
		whole += fewestTokens(t.Description) + fewestTokens(string(t.Schema))
	}
	newest := 0
	for _, m := range r.Messages {
		newest = fewestTokens(m.Join(Text)) + fewestTokens(m.Join(Call)) + fewestTokens(m.Join(Result))
		whole += newest
	}
	if fillsWindow(counted) {
		return counted < whole
	}
	// Some servers count only what they had not cached, which is at least the newest message.
	if len(r.Messages) == 1 {
		newest = whole
	}
	return newest > longMessage && counted < newest
}

// fillsWindow reports whether a count is the size of a window. That is a power of two, give or take the markers around
// a prompt, or exactly the kind of round number that a person sets.
func fillsWindow(counted int) bool {
	if counted >= smallestRoundWindow && (counted%1000 == 0 || counted%1024 == 0) {
		return true
	}
	const markers = 4
	power := 1 << (bits.Len(uint(counted+markers)) - 1)
	return counted-power <= markers
}

// fewestTokens is the least that a text can come to. No token spans two words, and real text has under six bytes to
// one.
func fewestTokens(text string) int {
	words := strings.FieldsFunc(text, func(r rune) bool { return r < '0' || strings.ContainsRune(`:;<=>?@[\]^_{|}~`, r) })
	byWord := 0
	for _, word := range words {
		byWord += 1 + len(word)/16
	}
	return min(byWord, len(text)/6)
}
