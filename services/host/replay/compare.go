package replay

import (
	"fmt"

	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/journal/history"
	"github.com/r1/r1/libs/mission"
)

// Divergence is a step that came out differently.
type Divergence struct {
	What     string        `json:"what"`
	Recorded history.Step  `json:"recorded"`
	Replayed *history.Step `json:"replayed,omitempty"`
}

// Comparison is how a replay has differed so far.
type Comparison struct {
	Steps int `json:"steps"`
	// First is the first step whose files, success or answer differ.
	First *Divergence `json:"divergence,omitempty"`
	// OtherOutput lists the steps that only printed something else, as timings do.
	OtherOutput []int `json:"other_output,omitempty"`
}

// Saw compares an event of the replay with the recording.
func (r *Recording) Saw(e journal.Entry) {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := r.replayed.Add(e)
	if now == nil || r.found.First != nil {
		return
	}
	was := r.steps.Counterpart(&r.replayed, *now)
	if was == nil { // The mission was stopped between a reply and its calls.
		return
	}
	what := ""
	switch {
	case was.Tree != now.Tree:
		what = "it left different files"
	case was.Answer == history.Interrupted:
		// The replay gives the operator's word before the claim, where the mission had it at the gate.
	case now.Failed && !was.Failed:
		what = "it failed, and had succeeded"
	case was.Failed && !now.Failed:
		what = "it succeeded, and had failed"
	case now.Answer == mission.HandedBack && was.Answer == history.Accepted:
		// The mission had no budget for the round, or went back from it. The replay goes back when its replies run out.
	case now.Answer != "" && was.Answer != "" && now.Answer != was.Answer:
		what = fmt.Sprintf("the claim was %s, and had been %s", now.Answer, was.Answer)
	case was.Output != now.Output:
		r.found.OtherOutput = append(r.found.OtherOutput, was.Number)
	}
	if what != "" {
		r.found.First = &Divergence{what, *was, new(*now)}
	}
}

// Compare returns how the replay differed, once it has ended.
func (r *Recording) Compare() Comparison {
	r.mu.Lock()
	defer r.mu.Unlock()
	c := r.found
	c.Steps = len(r.replayed.List)
	for _, step := range r.steps.List {
		if c.First == nil && r.replayed.Counterpart(&r.steps, step) == nil {
			c.First = &Divergence{What: "the replay ended before it", Recorded: step}
		}
	}
	return c
}
