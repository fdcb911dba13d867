package scripted

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/r1/r1/libs/llm"
)

// Request is a prompt as the server received it.
type Request struct {
	llm.Request
	Model string
	Body  string
	// Arrived is when its last byte was read.
	Arrived time.Time
	// Gone closes when the client hangs up.
	Gone <-chan struct{}
	// whole is true if it wants no stream.
	whole bool
}

// Turn counts the model's earlier replies in the prompt.
func (r Request) Turn() int { return len(r.Messages) / 2 }

// Last returns everything said to the model since its last reply.
func (r Request) Last() string { return flatten(r.Messages[len(r.Messages)-1]) }

// Text returns the whole prompt.
func (r Request) Text() string {
	texts := []string{r.System}
	for _, m := range r.Messages {
		texts = append(texts, flatten(m))
	}
	return strings.Join(texts, "\n")
}

// Offers reports whether the named tool is on offer, which tells the roles apart.
func (r Request) Offers(tool string) bool {
	return slices.ContainsFunc(r.Tools, func(t llm.Tool) bool { return t.Name == tool })
}

func flatten(m llm.Message) string {
	var texts []string
	for _, p := range m.Parts {
		texts = append(texts, p.Text)
	}
	return strings.Join(texts, "\n")
}

// add appends parts to the conversation, joining turns by one side.
func (r *Request) add(fromModel bool, parts ...llm.Part) {
	if n := len(r.Messages); n == 0 || r.Messages[n-1].FromModel != fromModel {
		r.Messages = append(r.Messages, llm.Message{FromModel: fromModel})
	}
	last := &r.Messages[len(r.Messages)-1]
	last.Parts = append(last.Parts, parts...)
}

func (r Request) validate() error {
	if len(r.Messages)%2 == 0 || r.Messages[0].FromModel || r.MaxTokens < 1 && !r.whole {
		return errors.New("a conversation starts and ends with the user, and needs a token limit")
	}
	var open []string
	seen := map[string]bool{}
	for i, m := range r.Messages {
		if len(m.Parts) == 0 {
			return fmt.Errorf("message %d is empty", i)
		}
		for _, p := range m.Parts {
			switch {
			case p.Kind == llm.Call && seen[p.ID]:
				return fmt.Errorf("call ID %q is used twice", p.ID)
			case p.Kind == llm.Call:
				open, seen[p.ID] = append(open, p.ID), true
			case p.Kind == llm.Result && !slices.Contains(open, p.ID):
				return fmt.Errorf("result %q answers no call", p.ID)
			case p.Kind == llm.Result:
				open = slices.DeleteFunc(open, func(id string) bool { return id == p.ID })
			case p.Kind == llm.Text && (strings.TrimSpace(p.Text) == "" || !m.FromModel && len(open) > 0):
				return fmt.Errorf("message %d has text that is blank or comes before a result", i)
			}
		}
		if !m.FromModel && len(open) > 0 {
			return fmt.Errorf("calls %q have no result", open)
		}
	}
	return nil
}
