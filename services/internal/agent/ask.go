package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/clock"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/skill"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/services/internal/worker"
)

// minRoom is the least history, in tokens, that is worth a call.
const minRoom = 200

// preparer makes a request for the model that is now in force, and returns the client to send it by.
type preparer func() (llm.Client, llm.Request, error)

// ask gets one reply into the log.
func (a *Agent) ask(ctx context.Context) error {
	if a.MaxTurns > 0 && len(a.thread.turns) >= a.MaxTurns {
		return worker.Stopf(contracts.Blocked, "%s reached no answer in %d turns", a.Model.Name, a.MaxTurns)
	}
	if a.models == nil {
		a.models = a.chain(a.Model)
	}
	var view contracts.Digest
	reply, estimate, err := a.obtain(ctx, func() (client llm.Client, req llm.Request, err error) {
		if client, err = a.Env.Model(a.Job, a.Model.Name); err != nil {
			return nil, req, worker.Stopf(contracts.Failed, "%v", err)
		}
		req, view, err = a.prompt(ctx)
		return client, req, err
	})
	if err != nil {
		return err
	}
	return a.record(ctx, reply, view, estimate)
}

// obtain returns a reply that is reserved for and not yet recorded, with its prompt's estimated size. It tries again,
// and turns to other models, as the provider's errors allow.
func (a *Agent) obtain(ctx context.Context, prepare preparer) (_ llm.Reply, estimate int, _ error) {
	for tries := 0; ; {
		next := a.turnTo(a.models)
		client, req, err := prepare()
		if err == nil {
			err = a.reserve(ctx, &req)
		}
		if err != nil {
			return llm.Reply{}, 0, err
		}
		reply, err := a.complete(ctx, client, req)
		if err == nil {
			return reply, req.Tokens(), nil
		}
		fault, ok := errors.AsType[*llm.Error](err)
		if !ok {
			fault = &llm.Error{Message: "interrupted"}
		}
		failed := contracts.ModelFailed{Model: a.Model.Name, Cost: a.cost(reply.Usage)}
		failed.Reason = text.Line(fault.Message, 400)
		if fault.Fault == llm.Overflow {
			failed.Window, a.overflow = a.smallerWindow(fault.Window, req), " ("+failed.Reason+")"
		} else if tries++; ctx.Err() == nil && isDown(fault, tries) {
			failed.Fallback = next
		}
		if err := a.Emit(context.WithoutCancel(ctx), failed); err != nil {
			return reply, 0, err
		}
		if ctx.Err() != nil {
			return reply, 0, context.Cause(ctx)
		}
		switch {
		case fault.Fault == llm.Passed:
			return reply, 0, fault
		case failed.Fallback != "":
			tries = 0
		case fault.Fault != llm.Overflow:
			if err := a.backOff(ctx, fault, tries); err != nil {
				return reply, 0, err
			}
		}
	}
}

func (a *Agent) backOff(ctx context.Context, fault *llm.Error, tries int) error {
	_, answered := a.State().LastCall[a.Model.Name]
	wait, again := fault.Backoff(tries, answered)
	if !again || tries == a.MaxTries {
		return worker.Stopf(contracts.Failed, "%s", fault.Message)
	}
	if wait >= a.Journal.TimeLeft() && fault.RetryAfter > 0 {
		return worker.Stopf(contracts.Failed, "%s; it asks for a wait of %v, which is past the mission's time limit",
			fault.Message, wait.Round(time.Second))
	}
	return clock.Pause(ctx, wait)
}

func (a *Agent) window() int { return cmp.Or(a.State().Windows[a.Model.Name], a.Model.Window) }

// smallerWindow always shrinks, so that overflows cannot go on for ever.
func (a *Agent) smallerWindow(named int, req llm.Request) int {
	if named > 0 && named < a.window() {
		return named
	}
	return min(a.window()*3/4, req.Tokens())
}

// prompt builds the next request from the log and the skills now in force.
func (a *Agent) prompt(ctx context.Context) (req llm.Request, view contracts.Digest, err error) {
	if err := a.BeforeTurn(ctx); err != nil {
		return req, "", err
	}
	if pins := a.State().Skills; !reflect.DeepEqual(pins, a.pins) {
		if a.skills, err = skill.Prompt(ctx, a.Blobs, pins, a.Kind.Role()); err != nil {
			return req, "", err
		}
		a.pins = pins
	}
	window := a.window()
	req = llm.Request{
		System: a.Brief + a.skills, MaxTokens: min(a.Model.MaxOutput, window/4), Effort: a.Model.Effort,
		Messages: []llm.Message{{Parts: []llm.Part{{Kind: llm.Text, Text: a.Opening}}}},
	}
	if a.MaxTurns > 0 {
		req.System += fmt.Sprintf("\n\nYou have %d turns in all, so make several calls in one where you can.", a.MaxTurns)
	}
	for _, t := range a.Tools {
		req.Tools = append(req.Tools, t.Tool)
	}
	secondCopy := a.Uncut / 3
	room := int(float64(window-req.MaxTokens)/a.thread.correction()) - req.Tokens() - secondCopy
	if room < max(minRoom, a.Uncut) {
		return req, "", worker.Stopf(contracts.Failed,
			"the goal, checks, AGENTS.md and skills (%d bytes) leave no room in the context window of %s%s; "+
				"shorten them or use a larger window",
			len(req.System)+len(a.Opening), a.Model.Name, a.overflow)
	}
	fitted := a.fitter.fit(a.thread.turns, room)
	if a.Uncut > 0 {
		if at, result := a.lastAccepted(); result != "" && at < fitted.stubbed {
			current := llm.Part{Kind: llm.Text, Text: "You have since moved on to this:\n\n" + result}
			req.Messages[0].Parts = append(req.Messages[0].Parts, current)
		}
	}
	view = fitted.render(&req, a.Model.Name, a.thread.turns)
	return req, view, nil
}

// lastAccepted returns the answer to the last final call that did not fail, which says what the model is now at work
// on, and its turn.
func (a *Agent) lastAccepted() (at int, answer string) {
	for i, t := range slices.Backward(a.thread.turns) {
		for _, call := range t.reply.Of(llm.Call) {
			if result := t.result(call.ID); a.tool(call.Name).Final && result != nil && !result.IsError {
				return i, result.Text
			}
		}
	}
	return 0, ""
}

func (a *Agent) cost(u contracts.Usage) contracts.Cost {
	return contracts.Cost{USD: a.Model.Price.Cost(u), Usage: u}
}

const (
	// maxListedCalls keeps an event small. The stored message holds them all.
	maxListedCalls = 20
	// storeWait is how long a reply waits for an object store that is away.
	storeWait = 2 * time.Minute
)

// record logs a reply, even if ctx has ended, since it is paid for. If it cannot be stored, at least its true cost is
// logged.
func (a *Agent) record(ctx context.Context, reply llm.Reply, view contracts.Digest, estimate int) (err error) {
	for i, p := range reply.Message.Parts {
		reply.Message.Parts[i].Text = a.Blobs.Held.RedactText(p.Text)
	}
	e := contracts.ModelReplied{Model: a.Model.Name, Cost: a.cost(reply.Usage), Stop: string(reply.Stop)}
	e.Prompt, e.Estimate = view, estimate
	if !a.Private {
		e.Said = text.Line(reply.Message.Join(llm.Text), blob.PreviewBytes)
	}
	calls := reply.Message.Of(llm.Call)
	for _, p := range calls[:min(len(calls), maxListedCalls)] {
		e.Calls = append(e.Calls, contracts.Call{ID: p.ID, Name: text.Line(p.Name, 64), Preview: a.preview(p)})
	}
	regardless := context.WithoutCancel(ctx)
	for start := time.Now(); ; {
		e.Message, err = a.store().PutJSON(regardless, reply.Message)
		if err == nil {
			return a.Emit(regardless, e)
		}
		mayWait := errors.Is(err, blob.ErrUnreachable) && time.Since(start) <= storeWait && !a.Draining()
		if !mayWait || clock.Pause(ctx, time.Second) != nil {
			failed := contracts.ModelFailed{Model: e.Model, Cost: e.Cost, Reason: "its reply could not be stored"}
			return errors.Join(err, a.Emit(regardless, failed))
		}
	}
}

// Aside returns a client for a skill's own calls of a model, which the mission pays for and no conversation holds.
func Aside(j *worker.Job, model contracts.Model, skill string) llm.Client {
	return aside{&Agent{Job: j, Model: model}, skill}
}

type aside struct {
	*Agent
	skill string
}

func (a aside) Complete(ctx context.Context, req llm.Request) (llm.Reply, error) {
	client, err := a.Env.Model(a.Job, a.Model.Name)
	if err == nil {
		err = a.reserve(ctx, &req)
	}
	if err != nil {
		return llm.Reply{}, err
	}
	reply, err := a.complete(ctx, client, req)
	consulted := contracts.ModelConsulted{Skill: a.skill, Model: a.Model.Name, Cost: a.cost(reply.Usage)}
	if unlogged := a.Emit(context.WithoutCancel(ctx), consulted); unlogged != nil { // A call that failed costs too.
		return reply, unlogged
	}
	return reply, err
}
