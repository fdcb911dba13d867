package llm

import (
	"strings"
	"testing"
)

func TestACutIsToldFromAThriftyOrCarelessCount(t *testing.T) {
	code := func(kilobytes int) string {
		const line = "+    total = add(total, price * count)\n"
		return strings.Repeat(line, kilobytes*1000/len(line))
	}
	prompt := func(texts ...string) Request {
		req := Request{System: "Review this."}
		for _, text := range texts {
			req.Messages = append(req.Messages, Message{Parts: []Part{{Kind: Text, Text: text}}})
		}
		return req
	}
	for name, c := range map[string]struct {
		Request
		counted int
		cut     bool
	}{
		"a large diff in a small window":       {prompt(code(80)), 2048, true},
		"a window of an odd size":              {prompt(code(80)), 6000, true},
		"a small diff in a small window":       {prompt(code(20)), 2047, true},
		"a conversation that outgrew it":       {prompt(code(12), code(12), code(12)), 4096, true},
		"a window of a round size":             {prompt(code(35), code(35), code(20)), 10_000, true},
		"a window of twelve kibitokens":        {prompt(code(45), code(45), code(20)), 12_288, true},
		"an uncached count near a round one":   {prompt(code(80), "Yes.", code(12)), 3001, false},
		"a long result":                        {prompt("Go.", "Yes.", code(40)), 3000, true},
		"Chinese":                              {prompt(strings.Repeat("修复解析器中的错误。", 3000)), 2048, true},
		"a true count":                         {prompt(code(80)), 21_000, false},
		"a true count that is a power of two":  {prompt(code(8)), 2048, false},
		"text that a tokenizer packs tightly":  {prompt(strings.Repeat("====    ", 20_000)), 2048, false},
		"a count of only what was not cached":  {prompt(code(80), "Yes.", code(4)), 1100, false},
		"a count that is too small to be true": {prompt(code(80)), 10, false},
	} {
		if got := c.CutShort(c.counted); got != c.cut {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
