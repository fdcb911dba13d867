package wire

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/r1/r1/libs/llm"
)

// stop reads any protocol's reason for a reply's end. Calls are told by their presence, since some servers end a reply
// that has them with "stop".
func (r *Reader) stop(reason string) {
	switch strings.ToLower(reason) {
	case "":
	case "stop", "end_turn", "stop_sequence", "tool_use", "tool_calls", "tool_call", "function_call",
		"completed", "complete", "finished", "done", "end", "eos", "eos_token":
		r.reply.Stop = llm.StopEnd
	case "length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded", "pause_turn":
		r.reply.Stop = llm.StopLength
	case "refusal", "content_filter", "safety", "sensitive", "recitation", "prohibited_content":
		r.reply.Stop = llm.StopRefusal
	default:
		r.reply.Stop = llm.StopEnd
		r.oddReason = reason
	}
}

// failureWords are found in the reasons that servers give when something went wrong.
var failureWords = []string{
	"error", "fail", "abort", "cancel", "timeout", "interrupt", "incomplete", "insufficient", "malformed", "overload",
}

func namesFailure(reason string) bool {
	reason = strings.ToLower(reason)
	return slices.ContainsFunc(failureWords, func(word string) bool { return strings.Contains(reason, word) })
}

// brokeOff returns an error if the reply ended for a reason that does not show it to be whole. Text can stop anywhere,
// but a finished call shows that the model got to its point.
func (r *Reader) brokeOff() error {
	if r.oddReason == "" {
		return nil
	}
	hasCall := slices.ContainsFunc(r.parts, func(p *part) bool { return p.Kind == llm.Call })
	if hasCall && !r.hasHalfCall() && !namesFailure(r.oddReason) {
		return nil
	}
	return Failure(fmt.Sprintf("the reply broke off, with the reason %.80q", r.oddReason))
}

func (r *Reader) hasHalfCall() bool {
	return slices.ContainsFunc(r.parts, func(p *part) bool { return p.Kind == llm.Call && !json.Valid([]byte(p.text())) })
}

// end notes that nothing more will come. A reply that gave no reason is whole unless it has half a call.
func (r *Reader) end() {
	r.ended = true
	if r.reply.Stop == "" && !r.hasHalfCall() {
		r.reply.Stop = llm.StopEnd
	}
}
