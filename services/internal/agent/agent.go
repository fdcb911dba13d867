// Package agent is the conversation loop that the planner, the executor and
// the critic share. It keeps nothing that the log does not: each pass reads
// the job's thread and does the one thing that comes next.
package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/clock"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/services/internal/worker"
)

// Agent is a model at work on a job.
type Agent struct {
	*worker.Job
	Model contracts.Model
	// Brief starts the system prompt, and the role's skills follow it. Opening is the first message.
	Brief, Opening string
	Tools          []Tool
	// Said handles a reply that is text alone. It returns ErrEnded, or advice for the model.
	Said func(ctx context.Context, text string) (advice string, err error)
	// Reminder, if set, answers such a reply first. Said is then called only if the next is one too, with both texts.
	Reminder string
	// Notes, if set, returns what the model must hear before its next reply, if anything.
	Notes func(context.Context) (string, error)
	// Ready, if set, returns once Tools and Said can be used.
	Ready func() error
	// Restarted is what to tell a model whose conversation a crash or a pause interrupted.
	Restarted string
	// Inherited is a conversation to start with, from SaveConversation.
	Inherited contracts.Digest
	// Private keeps every preview of the conversation out of the events, and its texts in the hidden store.
	Private bool
	// MaxTurns and MaxTries, if set, limit the replies, and the attempts at each.
	MaxTurns, MaxTries int
	// Share, if set, is the part of the mission's remaining time after which Run gives up, and leaves the rest for a
	// verdict.
	Share float64
	// Uncut is the size in bytes of a final tool's result, which must reach the model whole and stay before it.
	Uncut int

	thread thread
	fitter fitter
	recent blob.Recent
	// skills is the part of the system prompt that comes from pins.
	skills string
	pins   []contracts.Skill
	// models are Model as it was given, and its fallbacks.
	models []contracts.Model
	// overflow is what the provider last said of a prompt that was too long.
	overflow string
}

// ErrEnded is how a tool ends the conversation.
var ErrEnded = errors.New("the conversation has ended")

// Run returns nil once a tool ends the conversation. It returns a
// *worker.Stop if the model is stuck or out of reach, or the budget is spent.
func (a *Agent) Run(ctx context.Context) error {
	if a.Share == 0 {
		return a.converse(ctx)
	}
	limit := time.Duration(a.Share * float64(a.Journal.TimeLeft()))
	late := worker.Stopf(contracts.Failed, "%s reached no answer in %v", a.Model.Name, limit.Round(time.Second))
	ctx, cancel := clock.WithTimeout(ctx, limit, late)
	defer cancel()
	if err := a.converse(ctx); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	return nil
}

// GaveUp returns why Run ended with no answer, if the job itself can go on without one.
func GaveUp(ctx context.Context, err error) (reason string, ok bool) {
	if stop, ok := errors.AsType[*worker.Stop](err); ok && ctx.Err() == nil {
		return stop.Reason, true
	}
	return "", false
}

func (a *Agent) converse(ctx context.Context) error {
	if err := a.thread.inherit(ctx, a.Blobs, a.Inherited); err != nil {
		return err
	}
	for resumed := true; ; resumed = false {
		if err := a.thread.read(ctx, a.store(), a.State().Job(a.Work).Thread); err != nil {
			return err
		}
		var err error
		last := a.thread.last()
		if last != nil && a.Ready != nil {
			if err := a.Ready(); err != nil {
				return err
			}
		}
		switch call, open := a.nextCall(last); {
		case open && a.tool(call.Name).Final && a.State().Unheard(a.Work) != nil:
			err = a.holdUp(ctx, call)
		case open:
			err = a.step(ctx, last, call, resumed)
		case last != nil && last.unanswered():
			err = a.answer(ctx, last)
		case a.Draining():
			return worker.ErrDrained // No call is open, so the next worker repeats nothing.
		case last != nil && resumed && a.Restarted != "":
			err = a.advise(ctx, a.Restarted)
		default:
			err = a.next(ctx, last != nil)
		}
		if errors.Is(err, ErrEnded) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// next passes on any notes, or else asks for a reply.
func (a *Agent) next(ctx context.Context, begun bool) error {
	left := a.MaxTurns - len(a.thread.turns)
	if begun && left > 0 && left <= max(lastTurns, a.MaxTurns/5) && a.thread.last().advice == nil {
		const warning = "You have %s left, and whatever you have not submitted by then is lost. Submit now."
		return a.advise(ctx, fmt.Sprintf(warning, text.Count(left, "turn")))
	}
	if !begun {
		return a.ask(ctx)
	}
	if told, err := a.tell(ctx); told || err != nil {
		return err
	}
	if a.Notes == nil {
		return a.ask(ctx)
	}
	notes, err := a.Notes(ctx)
	if err != nil {
		return err
	}
	if notes == "" {
		return a.ask(ctx)
	}
	said, err := a.putText(ctx, notes)
	if err != nil {
		return err
	}
	return a.Emit(ctx, contracts.AgentAdvised{Text: said, Notes: true})
}

const (
	maxEmpty = 4
	// lastTurns is how many before MaxTurns a model is warned of it, at the least.
	lastTurns = 3
)

// answer deals with a reply that called no tool.
func (a *Agent) answer(ctx context.Context, t *turn) (err error) {
	said := strings.TrimSpace(t.reply.Join(llm.Text))
	advice := "Your reply was empty. Go on, by calling a tool."
	switch {
	case t.stop == llm.StopRefusal:
		why := cmp.Or(said, "it, or its provider's content filter, gave no reason")
		return worker.Stopf(contracts.Blocked, "%s declined the work: %s", a.Model.Name, why)
	case t.stop == llm.StopLength && a.thread.empties() >= maxEmpty:
		return worker.Stopf(contracts.Failed, "%s used up %d replies in a row on thinking; "+
			"start again with a higher --max-output or a lower --effort", a.Model.Name, maxEmpty)
	case t.stop == llm.StopLength:
		advice = "Your reply reached the length limit. Go on in smaller steps, and think less before each."
	case said != "":
		if advice, err = a.answerText(ctx, said); err != nil {
			return err
		}
	case a.thread.empties() >= maxEmpty:
		return worker.Stopf(contracts.Failed, "%s gave %d empty replies in a row; check that it supports tools",
			a.Model.Name, maxEmpty)
	}
	return a.advise(ctx, advice)
}

// answerText deals with a reply that is text alone, which may only announce what the model meant to do.
func (a *Agent) answerText(ctx context.Context, said string) (advice string, err error) {
	if a.Reminder == "" {
		return a.Said(ctx, said)
	}
	turns := a.thread.turns
	if len(turns) < 2 || !turns[len(turns)-2].wasTold(a.Reminder) {
		return a.Reminder, nil
	}
	if before := strings.TrimSpace(turns[len(turns)-2].reply.Join(llm.Text)); before != said {
		said = before + "\n\n" + said
	}
	return a.Said(ctx, said)
}

func (a *Agent) advise(ctx context.Context, advice string) error {
	text, err := a.putText(ctx, advice)
	if err != nil {
		return err
	}
	return a.Emit(ctx, contracts.AgentAdvised{Text: text})
}

// Accepted returns the arguments of the earlier calls to a tool that did not fail.
func (a *Agent) Accepted(tool string) (arguments []string) {
	for _, t := range a.thread.turns {
		for _, call := range t.reply.Of(llm.Call) {
			if result := t.result(call.ID); call.Name == tool && result != nil && !result.IsError {
				arguments = append(arguments, call.Text)
			}
		}
	}
	return arguments
}

// store is where the conversation's texts are. Each is read back as soon as its event is in the log.
func (a *Agent) store() blob.Store {
	store := a.Blobs
	if a.Private {
		store = a.Hidden.Blobs
	}
	return a.recent.Over(store)
}

func (a *Agent) putText(ctx context.Context, full string) (t contracts.Text, err error) {
	if !a.Private {
		return a.store().PutText(ctx, full)
	}
	t.Digest, err = a.store().Put(ctx, []byte(full))
	return t, err
}
