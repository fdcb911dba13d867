package run

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/skill/graph"
)

// World performs effects.
type World interface {
	Perform(context.Context, Effect) (Result, error)
}

// Request is what a node asks of the world. Each kind uses a few of the fields.
type Request struct {
	Kind string `json:"kind"`
	// Name is a model, a question's ID, a type of ledger record or a runtime function.
	Name string   `json:"name,omitempty"`
	URL  string   `json:"url,omitempty"`
	Path string   `json:"path,omitempty"`
	Args []string `json:"args,omitempty"`
	// Text is a prompt, a question, a body, a file's or a record's content, or a function's input.
	Text   string `json:"text,omitempty"`
	System string `json:"system,omitempty"`
	// JSON is true if Text is a value other than a string.
	JSON  bool `json:"json,omitempty"`
	Limit int  `json:"limit,omitempty"`
}

// Effect is a request, and what is needed to perform it.
type Effect struct {
	Request
	Program *Program
	Node    string
	// Key is the node's cache key as JSON, or "" if it has none.
	Key          string
	Gives        *graph.Type
	AllowFailure bool
	// Unread has the fields of the result that the skill does not use.
	Unread map[string]bool
	// MaxUSD is the most that it may cost.
	MaxUSD float64
}

// Result is an effect's value. A failed effect may have a cost too.
type Result struct {
	Value  graph.Value
	Cost   contracts.Cost
	Cached bool
}

// Performed is an effect and its value.
type Performed struct {
	Skill   string          `json:"skill"`
	Node    string          `json:"node"`
	Request Request         `json:"request"`
	Result  json.RawMessage `json:"result"`
}

// Recording holds the effects of a run.
type Recording struct {
	Version int         `json:"version"`
	Effects []Performed `json:"effects"`
}

const recordingVersion = 1

// ParseRecording reads a recording.
func ParseRecording(data []byte) (r Recording, err error) {
	if err := json.Unmarshal(data, &r); err != nil {
		return r, fmt.Errorf("it is not a recording: %w", err)
	}
	if r.Version != recordingVersion {
		return r, fmt.Errorf("it is not a recording of version %d; r1 skills run --record makes one", recordingVersion)
	}
	return r, nil
}

// ErrNotRecorded is the error for an effect that a recording lacks.
var ErrNotRecorded = errors.New("the recording does not have this effect")

// Player returns a world that answers from the recording, each entry once, and performs nothing.
func (r Recording) Player() World {
	p := player{}
	for _, was := range r.Effects {
		key := entry{was.Skill, was.Node, string(graph.Encode(was.Request))}
		p[key] = append(p[key], was.Result)
	}
	return p
}

type entry struct{ skill, node, request string }

type player map[entry][]json.RawMessage

func (p player) Perform(_ context.Context, e Effect) (Result, error) {
	key := entry{e.Program.ID, e.Node, string(graph.Encode(e.Request))}
	if len(p[key]) == 0 {
		return Result{}, fmt.Errorf("%w: %.300s", ErrNotRecorded, key.request)
	}
	value, err := graph.Decode(p[key][0])
	p[key] = p[key][1:]
	return Result{Value: value, Cached: true}, err
}
