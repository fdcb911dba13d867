package console

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/text"
)

// Speech is one entry of a conversation.
type Speech struct {
	Who   string    `json:"who"`
	Time  time.Time `json:"time"`
	Parts []part    `json:"parts"`
}

type part struct {
	// Kind is one of llm's, or r1 for what r1 told the model.
	Kind   llm.Kind `json:"kind"`
	Name   string   `json:"name,omitempty"`
	Text   string   `json:"text"`
	Failed bool     `json:"failed,omitempty"`
}

// Transcript returns up to n entries of one speaker's conversation, from the one with the given number. With no speaker
// it has everyone's.
func (m *Mission) Transcript(ctx context.Context, who string, from, n int) (all []Speech) {
	m.mu.Lock()
	entries := slices.DeleteFunc(slices.Clone(m.speech), func(h heard) bool { return who != "" && h.who != who })
	m.mu.Unlock()
	entries = entries[min(from, len(entries)):]
	for _, entry := range entries[:min(n, len(entries))] {
		all = append(all, Speech{entry.who, entry.time, m.parts(ctx, entry.payload)})
	}
	return all
}

func (m *Mission) parts(ctx context.Context, payload contracts.Payload) (parts []part) {
	const fromR1 = "r1"
	switch p := payload.(type) {
	case contracts.ToolFinished:
		return []part{{Kind: llm.Result, Text: m.whole(ctx, p.Output), Failed: p.IsError}}
	case contracts.AgentAdvised:
		return []part{{Kind: fromR1, Text: m.whole(ctx, p.Text)}}
	case contracts.ClaimRefused:
		return []part{{Kind: fromR1, Text: m.whole(ctx, p.Message), Failed: true}}
	case contracts.TaskRebased:
		return []part{{Kind: fromR1, Text: m.whole(ctx, p.Message)}}
	case contracts.ModelReplied:
		var reply llm.Message
		if m.files.Blobs.GetJSON(ctx, p.Message, &reply) != nil {
			return []part{{Kind: llm.Text, Text: notKept}}
		}
		for _, said := range reply.Parts {
			if said.Kind == llm.Call {
				said.Text = arguments(said.Text)
			}
			if said.Kind != llm.Redacted {
				parts = append(parts, part{Kind: said.Kind, Name: said.Name, Text: text.Plain(text.Ends(said.Text, maxText))})
			}
		}
	}
	return append([]part{}, parts...)
}

// arguments lays out a call's, the shortest first. One that stands alone needs no name.
func arguments(call string) string {
	var args map[string]json.RawMessage
	if json.Unmarshal([]byte(call), &args) != nil {
		return call
	}
	var lines []string
	keys := slices.Sorted(maps.Keys(args))
	slices.SortStableFunc(keys, func(a, b string) int { return len(args[a]) - len(args[b]) })
	for _, key := range keys {
		value := string(args[key])
		_ = json.Unmarshal(args[key], &value) // What is no string stays as it is.
		if len(args) == 1 {
			return value
		}
		if strings.Contains(strings.TrimSpace(value), "\n") {
			value = "\n" + value
		}
		lines = append(lines, key+": "+value)
	}
	return strings.Join(lines, "\n")
}
