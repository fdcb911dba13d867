package agent

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/llm"
)

// turn is a reply, and everything said to the model after it.
type turn struct {
	reply llm.Message
	stop  llm.Stop
	// The reply was made by model, under the view that prompt names.
	model   string
	prompt  contracts.Digest
	results []llm.Part
	advice  []string
	// progress is true if the files changed or an operator stepped in.
	progress bool
}

// thread is a job's conversation, with its texts fetched.
type thread struct {
	turns []turn
	// scale is the most by which r1 has underestimated a prompt.
	scale float64
	done  int
}

// read catches up with the log.
func (t *thread) read(ctx context.Context, blobs blob.Store, entries []contracts.Payload) (err error) {
	for ; t.done < len(entries); t.done++ {
		var said string
		last := cmp.Or(t.last(), new(turn)) // What came before the first reply was for a skill that had the task.
		switch p := entries[t.done].(type) {
		case contracts.ModelReplied:
			next := turn{stop: llm.Stop(p.Stop), model: p.Model, prompt: p.Prompt}
			err = blobs.GetJSON(ctx, p.Message, &next.reply)
			t.turns = append(t.turns, next)
			t.scale = max(t.scale, float64(p.Cost.Prompt())/float64(max(1, p.Estimate)))
		case contracts.ToolFinished:
			said, err = blobs.GetText(ctx, p.Output)
			last.results = append(last.results, llm.Part{Kind: llm.Result, ID: p.Call, Text: said, IsError: p.IsError})
			last.progress = last.progress || p.Snapshot != nil
		case contracts.AgentAdvised:
			said, err = blobs.GetText(ctx, p.Text)
			last.advice = append(last.advice, said)
		case contracts.WorkStopped:
			said, last.progress = Resumed(p), true
			if p.Call != "" {
				last.results = append(last.results, llm.Part{Kind: llm.Result, ID: p.Call, Text: said})
			} else if p.Status == contracts.Blocked {
				last.advice = append(last.advice, said)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Resumed is what a model is told when its work goes on after a stop.
func Resumed(stop contracts.WorkStopped) string {
	return "The work stopped (" + stop.Reason + "), and the operator has now resumed it. Try again."
}

// correction scales r1's estimates for a tokenizer that they suit badly. It
// moves in steps, so that the trimming seldom changes.
func (t *thread) correction() float64 { return min(1.5, max(1, math.Ceil(t.scale*4)/4)) }

func (t *thread) last() *turn {
	if len(t.turns) == 0 {
		return nil
	}
	return &t.turns[len(t.turns)-1]
}

// open returns the calls that have no result.
func (t *turn) open() []llm.Part {
	if t == nil {
		return nil
	}
	return slices.DeleteFunc(t.reply.Of(llm.Call), func(call llm.Part) bool { return t.result(call.ID) != nil })
}

func (t *turn) result(call string) *llm.Part {
	if i := slices.IndexFunc(t.results, func(r llm.Part) bool { return r.ID == call }); i >= 0 {
		return &t.results[i]
	}
	return nil
}

// wasTold reports whether some advice followed the reply.
func (t *turn) wasTold(advice string) bool { return slices.Contains(t.advice, advice) }

func (t *turn) unanswered() bool { return len(t.results)+len(t.advice) == 0 }

func (t *turn) empty() bool {
	return len(t.reply.Of(llm.Call)) == 0 && strings.TrimSpace(t.reply.Join(llm.Text)) == ""
}

// empties counts the empty replies at the end of the thread.
func (t *thread) empties() (n int) {
	for _, turn := range slices.Backward(t.turns) {
		if !turn.empty() || turn.progress {
			break
		}
		n++
	}
	return n
}

// Scores of repeats at which a model is warned, and stopped. They leave room to poll for a while.
const (
	stuckWarning = 6
	stuckLimit   = 12
)

// repeats scores how often a call has been made since the last progress: one
// for each time, but a half when it gave an output not seen before.
func (t *thread) repeats(call llm.Part) int {
	halves, seen := 0, map[string]bool{}
	for _, turn := range slices.Backward(t.turns) {
		if turn.progress {
			break
		}
		for _, earlier := range turn.reply.Parts {
			if earlier.Kind != llm.Call || earlier.Text != call.Text || earlier.Name != call.Name {
				continue
			}
			if result := turn.result(earlier.ID); result != nil {
				halves++
				if seen[result.Text] {
					halves++
				}
				seen[result.Text] = true
			}
		}
	}
	return (halves + 1) / 2
}
