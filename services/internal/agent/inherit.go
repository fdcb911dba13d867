package agent

import (
	"context"
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/llm"
)

// storedTurn is a turn with all its texts, so that it outlives the mission that it came from.
type storedTurn struct {
	Reply   llm.Message `json:"reply"`
	Results []llm.Part  `json:"results,omitempty"`
	Advice  []string    `json:"advice,omitempty"`
}

// SaveConversation stores a conversation for a fork to go on with. It leaves out the
// calls that had no answer yet, and the thinking, which only its own model accepts.
func SaveConversation(
	ctx context.Context, blobs blob.Store, inherited contracts.Digest, entries []contracts.Payload,
) (contracts.Digest, error) {
	var t thread
	if err := t.inherit(ctx, blobs, inherited); err != nil {
		return "", err
	}
	if err := t.read(ctx, blobs, entries); err != nil {
		return "", err
	}
	var stored []storedTurn
	for _, turn := range t.turns {
		turn.reply.Parts = slices.DeleteFunc(turn.reply.Parts, func(p llm.Part) bool {
			return p.Kind == llm.Thinking || p.Kind == llm.Redacted || p.Kind == llm.Call && turn.result(p.ID) == nil
		})
		if !turn.unanswered() {
			stored = append(stored, storedTurn{turn.reply, turn.results, turn.advice})
		}
	}
	if stored == nil {
		return "", nil
	}
	return blobs.PutJSON(ctx, stored)
}

func (t *thread) inherit(ctx context.Context, blobs blob.Store, d contracts.Digest) error {
	if d == "" {
		return nil
	}
	var stored []storedTurn
	err := blobs.GetJSON(ctx, d, &stored)
	for _, s := range stored {
		t.turns = append(t.turns, turn{reply: s.Reply, results: s.Results, advice: s.Advice, progress: true})
	}
	return err
}
