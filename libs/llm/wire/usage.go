package wire

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"github.com/r1/r1/contracts"
)

// usage holds every protocol's names for the counts of tokens. A server that translates may send several.
type usage struct {
	Input        tokens  `json:"input_tokens"`
	Output       tokens  `json:"output_tokens"`
	Prompt       tokens  `json:"prompt_tokens"`
	Completion   tokens  `json:"completion_tokens"`
	Total        tokens  `json:"total_tokens"`
	Reasoning    tokens  `json:"reasoning_tokens"`
	Read         tokens  `json:"cache_read_input_tokens"`
	Written      tokens  `json:"cache_creation_input_tokens"`
	OfInput      details `json:"input_tokens_details"`
	OfPrompt     details `json:"prompt_tokens_details"`
	OfOutput     details `json:"output_tokens_details"`
	OfCompletion details `json:"completion_tokens_details"`
}

// details are the parts of a count.
type details struct {
	Read      tokens `json:"cached_tokens"`
	Written   tokens `json:"cache_write_tokens"`
	Reasoning tokens `json:"reasoning_tokens"`
}

// tokens is a count, which some servers write as 20.0 or "20". One that is no number counts as left out.
type tokens int

func (t *tokens) UnmarshalJSON(data []byte) error {
	if n, err := strconv.ParseFloat(strings.Trim(string(data), `"`), 64); err == nil && n > 0 {
		*t = tokens(min(n, math.MaxInt32))
	}
	return nil
}

// count takes totals, of which those that did not change may be left out.
func (r *Reader) count(u usage) {
	was := r.reply.Usage
	within := cmp.Or(u.OfInput, u.OfPrompt)
	now := contracts.Usage{
		Input:      cmp.Or(int(max(0, max(u.Input, u.Prompt)-within.Read-within.Written)), was.Input),
		Output:     cmp.Or(int(u.replied()), was.Output),
		CacheRead:  cmp.Or(int(max(u.Read, within.Read)), was.CacheRead),
		CacheWrite: cmp.Or(int(max(u.Written, within.Written)), was.CacheWrite),
	}
	// Some servers count reasoning only in the total. It is billed as output.
	now.Output = max(now.Output, int(u.Total)-now.Prompt())
	r.reply.Usage = now
}

// replied counts the tokens of the reply. Reasoning that is more than all of them must have been counted apart.
func (u usage) replied() tokens {
	output := max(u.Output, u.Completion)
	reasoning := max(u.Reasoning, u.OfOutput.Reasoning, u.OfCompletion.Reasoning)
	if reasoning > output {
		return output + reasoning
	}
	return output
}
