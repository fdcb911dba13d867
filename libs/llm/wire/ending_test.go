package wire

import (
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
)

func TestAReplyThatBrokeOffIsAnError(t *testing.T) {
	const call = `data: {"choices": [{"delta": {"tool_calls": [{"function": {"name": "done", "arguments": "{}"}}]}}]}` +
		"\n\n"
	finish := func(reason string) string {
		return `data: {"choices": [{"delta": {}, "finish_reason": "` + reason + `"}]}` + "\n\ndata: [DONE]\n\n"
	}
	const routed = `data: {"choices": [{"finish_reason": "stop", "native_finish_reason": "network_error"}]}` + "\n\n"
	const said = `"output": [{"type": "message", "content": [{"text": "hi"}]}]`
	for name, c := range map[string]struct {
		Protocol
		body  string
		whole bool
	}{
		"a network error":           {Chat, chatHi + finish("network_error"), false},
		"a shortage":                {Chat, chatHi + finish("insufficient_system_resource"), false},
		"an error after a call":     {Chat, call + finish("error"), false},
		"a malformed call":          {Chat, call + finish("MALFORMED_FUNCTION_CALL"), false},
		"a new reason after text":   {Chat, chatHi + finish("preempted"), false},
		"a new reason after a call": {Chat, call + finish("handed_over"), true},
		"a usual reason, shouted":   {Chat, chatHi + finish("STOP"), true},
		"an end of sequence":        {Chat, chatHi + finish("eos_token"), true},
		"an error behind a router":  {Chat, chatHi + routed, false},
		"an error in Messages":      {Messages, messageHi + `data: {"delta": {"stop_reason": "error"}}`, false},
		"an incomplete response":    {Responses, `data: {"type": "response.incomplete", "response": {` + said + `}}`, false},
		"a cancelled response":      {Responses, `{"object": "response", "status": "cancelled", ` + said + `}`, false},
		"a completed response":      {Responses, `{"object": "response", "status": "completed", ` + said + `}`, true},
	} {
		if _, err := gather(c.Protocol, strings.NewReader(c.body)); (err == nil) != c.whole {
			t.Errorf("%s: got the error %v", name, err)
		}
	}
}

func TestEveryBilledTokenIsCountedOnce(t *testing.T) {
	const plain = `"prompt_tokens": 100, "completion_tokens": 20`
	const reasoned = `, "completion_tokens_details": {"reasoning_tokens": 5000}`
	const cached = `, "prompt_tokens_details": {"cached_tokens": 60}`
	for usage, want := range map[string]contracts.Usage{
		plain + `, "total_tokens": 120`:                            {Input: 100, Output: 20},
		plain + `, "total_tokens": 5120`:                           {Input: 100, Output: 5020},
		plain + `, "total_tokens": 5120` + reasoned:                {Input: 100, Output: 5020},
		plain + reasoned:                                           {Input: 100, Output: 5020},
		plain + `, "reasoning_tokens": 5000`:                       {Input: 100, Output: 5020},
		`"prompt_tokens": 1, "completion_tokens": 5020` + reasoned: {Input: 1, Output: 5020},
		plain + `, "total_tokens": 120` + cached:                   {Input: 40, CacheRead: 60, Output: 20},
		plain + `, "cache_read_input_tokens": 60` + cached:         {Input: 40, CacheRead: 60, Output: 20},
		plain + `, "input_tokens": 100, "output_tokens": 20`:       {Input: 100, Output: 20},
		`"prompt_tokens": 100.0, "completion_tokens": 5.02e3`:      {Input: 100, Output: 5020},
		`"prompt_tokens": "100", "completion_tokens": "5020"`:      {Input: 100, Output: 5020},
		plain + `, "reasoning_tokens": null, "total_tokens": {}`:   {Input: 100, Output: 20},
		`"total_tokens": 5120`:                                     {Output: 5120},
	} {
		reply, err := gather(Chat, strings.NewReader(chatHi+`data: {"usage": {`+usage+"}}\n\ndata: [DONE]\n\n"))
		if err != nil || reply.Usage != want {
			t.Errorf("%s: got %+v (%v), want %+v", usage, reply.Usage, err, want)
		}
	}
}
