package wire

import (
	"cmp"

	"github.com/r1/r1/contracts"
)

// usage holds every protocol's names for the counts of tokens. A server that translates may send several.
type usage struct {
	Input        int     `json:"input_tokens"`
	Output       int     `json:"output_tokens"`
	Prompt       int     `json:"prompt_tokens"`
	Completion   int     `json:"completion_tokens"`
	Total        int     `json:"total_tokens"`
	Reasoning    int     `json:"reasoning_tokens"`
	Read         int     `json:"cache_read_input_tokens"`
	Written      int     `json:"cache_creation_input_tokens"`
	OfInput      details `json:"input_tokens_details"`
	OfPrompt     details `json:"prompt_tokens_details"`
	OfOutput     details `json:"output_tokens_details"`
	OfCompletion details `json:"completion_tokens_details"`
}

// details are the parts of a count.
type details struct {
	Read      int `json:"cached_tokens"`
	Written   int `json:"cache_write_tokens"`
	Reasoning int `json:"reasoning_tokens"`
}

// count takes totals, of which those that did not change may be left out.
func (r *Reader) count(u usage) {
	was := r.reply.Usage
	within := cmp.Or(u.OfInput, u.OfPrompt)
	now := contracts.Usage{
		Input:      cmp.Or(max(0, max(u.Input, u.Prompt)-within.Read-within.Written), was.Input),
		Output:     cmp.Or(u.replied(), was.Output),
		CacheRead:  cmp.Or(max(0, u.Read, within.Read), was.CacheRead),
		CacheWrite: cmp.Or(max(0, u.Written, within.Written), was.CacheWrite),
	}
	// Some servers count reasoning only in the total. It is billed as output.
	now.Output = max(now.Output, u.Total-now.Prompt())
	r.reply.Usage = now
}

// replied counts the tokens of the reply. Reasoning that is more than all of them must have been counted apart.
func (u usage) replied() int {
	output := max(0, u.Output, u.Completion)
	reasoning := max(u.Reasoning, u.OfOutput.Reasoning, u.OfCompletion.Reasoning)
	if reasoning > output {
		return output + reasoning
	}
	return output
}
