// Package replay answers a mission's model calls from an earlier mission's log, and compares the two runs.
package replay

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/clock"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/journal/history"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/skill/run"
	"github.com/r1/r1/services/internal/worker"
)

// Recording is a mission's log, ready to be played.
type Recording struct {
	blobs   blob.Store
	replies map[string][]reply
	effects map[mission.Work][]contracts.Digest
	// interruptedAt holds the merged trees that an operator's word sent back to an executor.
	interruptedAt map[string]bool
	// orders holds what operators did after each ending.
	orders []order
	// edits counts the edits to the plan, and the amendments, that have been made again.
	edits atomic.Int32
	steps history.Steps
	// waiting counts the calls that are being held back.
	waiting atomic.Int32

	mu       sync.Mutex
	results  map[result][]contracts.ToolFinished
	players  map[mission.Work]run.World
	replayed history.Steps
	found    Comparison
}

type reply struct {
	contracts.ModelReplied
	// accepted counts the tasks that had been accepted when it came.
	accepted int
	// edits counts those to the plan before it.
	edits int32
	// interrupted is true if it made a claim that an operator's word held up.
	interrupted bool
	// claimed is true if it made a claim with no call.
	claimed bool
}

type order struct {
	after contracts.Status
	do    contracts.Payload
	// edits counts those to the plan so far.
	edits int32
}

// Load reads a log, whose replies are in blobs.
func Load(log []journal.Entry, blobs blob.Store) *Recording {
	r := &Recording{
		blobs: blobs, replies: map[string][]reply{}, effects: map[mission.Work][]contracts.Digest{},
		results: map[result][]contracts.ToolFinished{}, players: map[mission.Work]run.World{},
		interruptedAt: map[string]bool{},
	}
	accepted, edits, ended := 0, int32(0), contracts.Status("")
	for _, e := range log {
		w := mission.ParseWork(e.Event.Work)
		switch r.steps.Add(e); p := e.Payload.(type) {
		case contracts.ModelReplied:
			r.replies[e.Event.Work] = append(r.replies[e.Event.Work], reply{ModelReplied: p, accepted: accepted, edits: edits})
		case contracts.TaskClaimed:
			r.lastReply(e.Event.Work).claimed = p.Call == ""
		case contracts.AgentAdvised:
			r.interrupt(e.Event.Work, p.Text)
		case contracts.ClaimRefused:
			r.interrupt(e.Event.Work, p.Message)
		case contracts.ToolFinished:
			r.interrupt(e.Event.Work, p.Output)
			r.results[result{w, p.Call}] = append(r.results[result{w, p.Call}], p)
		case contracts.SkillInvoked:
			if p.Recording != "" {
				r.effects[w] = append(r.effects[w], p.Recording)
			}
		case contracts.TaskOpened:
			r.interruptedAt[w.Tree] = strings.HasPrefix(p.Task.Goal.Preview, mission.HearingGoal)
		case contracts.TaskAccepted:
			accepted++
		case contracts.MissionSealed:
			ended = p.Status
		case contracts.PlanEdited:
			edits++
			r.orders, ended = append(r.orders, order{ended, p, edits}), contracts.Paused
		case contracts.MissionResumed:
			if p.Amendment != nil {
				edits++
			}
			r.orders, ended = append(r.orders, order{ended, p, edits}), ""
		case contracts.ReviewDecided:
			r.orders, ended = append(r.orders, order{ended, p, edits}), ""
		}
	}
	return r
}

// lastReply returns a job's latest reply. A skill's task has none, and gets one that is thrown away.
func (r *Recording) lastReply(work string) *reply {
	replies := r.replies[work]
	if len(replies) == 0 {
		return &reply{}
	}
	return &replies[len(replies)-1]
}

// interrupt notes a reply whose submission an operator's word held up. An executor's is a step, and is held up
// again. Any other had no effect, and is left out.
func (r *Recording) interrupt(work string, said contracts.Text) {
	replies := r.replies[work]
	switch {
	case len(replies) == 0 || !strings.HasPrefix(said.Preview, mission.Interrupted):
	case mission.ParseWork(work).Kind == mission.Implement:
		r.lastReply(work).interrupted = true
	default:
		r.replies[work] = replies[:len(replies)-1]
	}
}

// Order returns what an operator did next, the first time that the mission ended in this way.
// Pauses and limits are not replayed, so an edit after one of those is due when the replies before it run out.
func (r *Recording) Order(ending contracts.Status) (contracts.Payload, bool) {
	i := slices.IndexFunc(r.orders, func(o order) bool {
		return o.after == ending || ending == contracts.Failed && o.edits > r.edits.Load()
	})
	if i < 0 {
		return nil, false
	}
	do := r.orders[i].do
	r.edits.Store(r.orders[i].edits)
	r.orders = r.orders[i+1:]
	return do, true
}

// Model returns the client for a job.
func (r *Recording) Model(j *worker.Job, _ string) (llm.Client, error) { return player{r, j}, nil }

type player struct {
	*Recording
	job *worker.Job
}

func (p player) Complete(ctx context.Context, _ llm.Request) (llm.Reply, error) {
	given := 0
	for _, entry := range p.job.State().Job(p.job.Work).Thread {
		if _, ok := entry.(contracts.ModelReplied); ok {
			given++
		}
	}
	recorded := p.replies[p.job.String()]
	sinceEdit := slices.IndexFunc(recorded, func(r reply) bool { return r.edits == p.edits.Load() })
	if sinceEdit > 0 && p.job.Kind == mission.Critique {
		recorded = recorded[sinceEdit:] // An edit to the plan starts a review afresh.
	}
	runOut := &llm.Error{Fault: llm.Fatal, Message: fmt.Sprintf("no reply %d was recorded for %s", given+1, p.job.Work)}
	if given >= len(recorded) || recorded[given].edits > p.edits.Load() {
		return llm.Reply{}, runOut
	}
	next := llm.Reply{Stop: llm.Stop(recorded[given].Stop)}
	if err := p.await(ctx, recorded[given].accepted); err != nil {
		return next, err
	}
	if recorded[given].interrupted {
		if err := steer(ctx, p.job); err != nil {
			return next, err
		}
	}
	if err := p.blobs.GetJSON(ctx, recorded[given].Message, &next.Message); err != nil {
		return next, &llm.Error{Fault: llm.Fatal, Message: err.Error()}
	}
	if recorded[given].claimed {
		next.Message.Parts = []llm.Part{callOfDone(next.Message, given)}
	}
	if cut := slices.IndexFunc(next.Message.Parts, p.unfinished); cut >= 0 && given == len(recorded)-1 {
		next.Message.Parts = next.Message.Parts[:cut]
		if len(next.Message.Of(llm.Call)) == 0 {
			return llm.Reply{}, runOut
		}
	}
	return next, nil
}

// callOfDone makes a reply that was taken for a claim be one again, whether or not a reminder came before it.
func callOfDone(m llm.Message, turn int) llm.Part {
	arguments, _ := json.Marshal(struct { // It is plain text.
		Summary string `json:"summary"`
	}{m.Join(llm.Text)})
	return llm.Part{Kind: llm.Call, ID: fmt.Sprint("claim_", turn), Name: "done", Text: string(arguments)}
}

// unfinished reports whether a part calls a command that the mission was stopped before the end of.
func (p player) unfinished(part llm.Part) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	_, finished := p.results[result{p.job.Work, part.ID}]
	return part.Name == "bash" && !finished
}

// await holds a reply back until as many tasks are accepted as had been, so that
// parallel tasks merge in their first order. It gives way when all the work is waiting.
func (p player) await(ctx context.Context, accepted int) error {
	p.waiting.Add(1)
	defer p.waiting.Add(-1)
	for {
		s := p.job.State()
		now := slices.DeleteFunc(slices.Clone(s.Tasks), func(t mission.Task) bool { return !t.Accepted })
		if len(now) >= accepted || int(p.waiting.Load()) >= len(s.Due()) {
			return nil
		}
		if err := clock.Pause(ctx, 20*time.Millisecond); err != nil {
			return err
		}
	}
}
