package provider

import (
	"bufio"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/llm/scripted"
)

func lookup(environ []string) func(string) string {
	return func(name string) (value string) {
		for _, kv := range environ {
			if v, ok := strings.CutPrefix(kv, name+"="); ok {
				value = v
			}
		}
		return value
	}
}

func prompt(history ...llm.Message) llm.Request {
	const schema = `{"type":"object","properties":{"command":{"type":"string"}},"required":["command"]}`
	return llm.Request{
		System: "Work.", MaxTokens: 100,
		Tools:    []llm.Tool{{Name: "bash", Description: "Run.", Schema: json.RawMessage(schema)}},
		Messages: append([]llm.Message{{Parts: []llm.Part{{Kind: llm.Text, Text: "Go."}}}}, history...),
	}
}

// both runs test against each protocol.
func both(t *testing.T, reply scripted.Reply, test func(*testing.T, llm.Client, *scripted.Server), env ...string) {
	for _, provider := range []string{"anthropic", "openai"} {
		t.Run(provider, func(t *testing.T) {
			server := scripted.Start(scripted.Turns(reply))
			defer server.Close()
			c, err := Open(provider+"/scripted", lookup(append(server.Env(), env...)))
			if err != nil {
				t.Fatal(err)
			}
			test(t, c, server)
		})
	}
}

func TestAReplyGoesBackAsItCame(t *testing.T) {
	usage := contracts.Usage{Input: 10, Output: 20, CacheRead: 300, CacheWrite: 40}
	reply := scripted.Reply{Parts: []llm.Part{{Kind: llm.Thinking, Text: "Hmm…", Signature: "sig"}}, Usage: &usage}.
		And(scripted.Say("Looking.")).And(scripted.Call("bash", "command", "ls é"))
	both(t, reply, func(t *testing.T, c llm.Client, server *scripted.Server) {
		got, err := c.Complete(t.Context(), prompt())
		if err != nil || got.Usage != usage || got.Stop != llm.StopEnd || len(got.Message.Parts) != 3 {
			t.Fatalf("got %+v, %v", got, err)
		}
		result := llm.Message{Parts: []llm.Part{{Kind: llm.Result, ID: got.Message.Parts[2].ID}}}
		if _, err := c.Complete(t.Context(), prompt(got.Message, result)); err != nil {
			t.Fatal(err)
		}
		req := server.Requests()[1]
		for i, p := range req.Messages[1].Parts {
			if p != got.Message.Parts[i] {
				t.Errorf("part %d went back as %+v", i, p)
			}
		}
		schema := string(req.Tools[0].Schema)
		if !strings.Contains(schema, `"required":["command"]`) || !strings.Contains(schema, `"object"`) {
			t.Errorf("schema %s", schema)
		}
		marks := strings.Count(req.Body, "cache_control")
		if strings.HasSuffix(t.Name(), "anthropic") && (marks != 3 || !strings.Contains(req.Body, `"sig"`)) {
			t.Errorf("want three cache marks and the signature in %s", req.Body)
		}
	})
}

func TestCallsAreToldApartByID(t *testing.T) {
	for _, quirk := range []scripted.Reply{{SameIndex: true}, {NoIndex: true}} {
		reply := quirk.And(scripted.Call("bash", "command", "one")).And(scripted.Call("bash", "command", "two"))
		both(t, reply, func(t *testing.T, c llm.Client, _ *scripted.Server) {
			got, err := c.Complete(t.Context(), prompt())
			calls := got.Message.Of(llm.Call)
			if err != nil || len(calls) != 2 || calls[0].ID == calls[1].ID ||
				calls[0].Text != `{"command":"one"}` || calls[1].Text != `{"command":"two"}` {
				t.Errorf("got %+v, %v", calls, err)
			}
		})
	}
}

func TestAReusedIDIsReplaced(t *testing.T) {
	call := llm.Part{Kind: llm.Call, ID: "call_0", Name: "bash", Text: `{"command": "unfinished`}
	reply := scripted.Reply{Parts: []llm.Part{call}, Stop: llm.StopLength}
	both(t, reply, func(t *testing.T, c llm.Client, _ *scripted.Server) {
		result := llm.Message{Parts: []llm.Part{{Kind: llm.Result, ID: call.ID}}}
		got, err := c.Complete(t.Context(), prompt(llm.Message{FromModel: true, Parts: []llm.Part{call}}, result))
		if err != nil || got.Message.Parts[0].ID == call.ID || got.Stop != llm.StopLength {
			t.Errorf("got %+v, %v", got, err)
		}
	})
}

func TestFailuresAreClassified(t *testing.T) {
	half := scripted.Call("bash", "command", "rm -r build/tmp")
	for name, c := range map[string]struct {
		reply scripted.Reply
		want  llm.Error
	}{
		"overloaded": {scripted.Reply{Status: 529, Error: "Overloaded"}, llm.Error{Message: "529"}},
		"broken":     {scripted.Reply{Break: true}.And(half), llm.Error{Message: "Overloaded"}},
		"cut":        {scripted.Reply{Cut: true}.And(half), llm.Error{Message: "ended before"}},
		"no model":   {scripted.Reply{Status: 404}, llm.Error{Fault: llm.Fatal, Message: "model's name"}},
		"rate limit": {
			scripted.Reply{Status: 429, RetryAfter: "7", Error: "slow down"},
			llm.Error{RetryAfter: 7 * time.Second, Message: "slow down"},
		},
		"no credit": {
			scripted.Reply{Status: 429, Error: "insufficient_quota"},
			llm.Error{Fault: llm.Fatal, Message: "add credit"},
		},
		"too long": {
			scripted.Reply{Status: 400, Error: "prompt is too long: 9000 tokens > 8192 maximum"},
			llm.Error{Fault: llm.Overflow, Window: 8192},
		},
		"too long too": {
			scripted.Reply{Status: 400, Error: "This model's maximum context length is 4096 tokens."},
			llm.Error{Fault: llm.Overflow, Window: 4096},
		},
	} {
		t.Run(name, func(t *testing.T) {
			both(t, c.reply, func(t *testing.T, client llm.Client, server *scripted.Server) {
				got, err := client.Complete(t.Context(), prompt())
				var e *llm.Error
				if !errors.As(err, &e) || len(got.Message.Parts) > 0 || len(server.Requests()) != 1 {
					t.Fatalf("got %+v, %v", got, err)
				}
				if e.Fault != c.want.Fault || e.RetryAfter != c.want.RetryAfter || e.Window != c.want.Window ||
					!strings.Contains(e.Message, c.want.Message) {
					t.Errorf("got %+v", *e)
				}
				if billed := e.Usage.Prompt() > 0; billed != (c.reply.Status == 0) {
					t.Errorf("usage %+v", e.Usage)
				}
			})
		})
	}
}

func TestAnEndlessReplyIsNotBoughtAgain(t *testing.T) {
	for _, err := range []error{errTooLong, bufio.ErrTooLong} {
		if e := new(client).classify(err); e.Fault != llm.Fatal || !strings.Contains(e.Message, "past 16 MiB") {
			t.Errorf("%v: got %+v", err, *e)
		}
	}
}

func TestAWrongKeyIsNamedButNotShown(t *testing.T) {
	both(t, scripted.Say("hi"), func(t *testing.T, c llm.Client, _ *scripted.Server) {
		_, err := c.Complete(t.Context(), prompt())
		if err == nil || !strings.Contains(err.Error(), "_API_KEY") || strings.Contains(err.Error(), "wrong-key") {
			t.Errorf("got %v", err)
		}
	}, "ANTHROPIC_API_KEY=a-wrong-key", "OPENAI_API_KEY=a-wrong-key")
}

func TestResponsesGoBackAsTheyCame(t *testing.T) {
	server := scripted.Start(scripted.Turns(scripted.Say("Looking.").And(scripted.Call("bash", "command", "ls é"))))
	defer server.Close()
	c, _ := Open("openai-responses/scripted", lookup(server.Env()))
	got, err := c.Complete(t.Context(), prompt())
	if err != nil || len(got.Message.Parts) != 2 || got.Usage.Input == 0 {
		t.Fatalf("got %+v, %v", got, err)
	}
	result := llm.Message{Parts: []llm.Part{{Kind: llm.Result, ID: got.Message.Parts[1].ID, Text: "é"}}}
	if _, err := c.Complete(t.Context(), prompt(got.Message, result)); err != nil {
		t.Fatal(err)
	}
	sent := server.Requests()[1]
	if !reflect.DeepEqual(sent.Messages[1].Parts, got.Message.Parts) ||
		!strings.Contains(sent.Body, `"store":false`) || !strings.Contains(sent.Body, `"stream":true`) {
		t.Errorf("%v: %+v", err, sent)
	}
}

func TestTheKeyFollowsNoRedirectToAnotherHost(t *testing.T) {
	other := scripted.Start(scripted.Turns(scripted.Say("hi")))
	defer other.Close()
	front := httptest.NewServer(http.RedirectHandler(other.URL+"/v1/messages", http.StatusTemporaryRedirect))
	defer front.Close()
	c, _ := Open("anthropic/scripted", lookup(append(other.Env(), "ANTHROPIC_BASE_URL="+front.URL)))
	if _, err := c.Complete(t.Context(), prompt()); err == nil || len(other.Requests()) > 0 {
		t.Errorf("got %v, and the other host got %d requests", err, len(other.Requests()))
	}
}
