package cli

import (
	"cmp"
	"context"
	"sync"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/sandbox"
	"github.com/r1/r1/services/host"
)

// start submits a mission, and sees it through.
func (a *app) start(ctx context.Context, draft *host.Draft, sandboxName string) error {
	j, err := a.launch(ctx, draft, sandboxName)
	if err != nil {
		return err
	}
	return a.finish(context.WithoutCancel(ctx), j.State())
}

// launch is start without the report.
func (a *app) launch(ctx context.Context, draft *host.Draft, sandboxName string) (*journal.Journal, error) {
	box, err := a.prepare(ctx, draft.Spec, draft.Checkout, sandboxName)
	if err != nil {
		return nil, err
	}
	a.warn(draft.Warnings...)
	draft.Isolation = box.Isolation()
	id := journal.RandomID(6)
	release, err := a.home.Attend(ctx, id)
	if err != nil {
		return nil, err
	}
	defer release()
	view := newProgress(a.stderr, a.env)
	j, err := journal.Open(ctx, a.home.Bus, id, view.saw)
	if err != nil {
		return nil, err
	}
	return j, a.drive(ctx, j, view, box, draft.MissionSubmitted, release)
}

// prepare finds out, before anything is spent, whether a mission can run here.
func (a *app) prepare(ctx context.Context, spec contracts.Spec, checkout, sandboxName string) (*sandbox.Sandbox, error) {
	if err := a.home.Ready(spec, checkout); err != nil {
		return nil, err
	}
	box, err := a.sandbox(ctx, sandboxName)
	if err == nil {
		a.warn(box.Notes()...)
	}
	return box, err
}

// work gives the order that sets a mission going, and works on it until it ends or is paused.
func (a *app) work(ctx context.Context, j *journal.Journal, view *progress, box *sandbox.Sandbox, order contracts.Payload) error {
	defer view.start()()
	if err := a.home.Order(context.WithoutCancel(ctx), j, order); err != nil {
		return err
	}
	return a.home.Run(ctx, j, box)
}

// drive works on a mission that this process attends, or with --detach releases it to another.
func (a *app) drive(ctx context.Context, j *journal.Journal, view *progress, box *sandbox.Sandbox, order contracts.Payload, release func()) error {
	if err := a.notices.keep(a.env, j.ID()); err != nil {
		return err
	}
	if a.detach {
		if err := a.home.Order(ctx, j, order); err != nil {
			return err
		}
		release()
		return a.handOver(ctx, j, box.Isolation().Sandbox)
	}
	if err := a.work(ctx, j, view, box, order); err != nil {
		return err
	}
	if approved, err := a.offerPlan(ctx, j); err != nil || !approved {
		return err
	}
	return a.drive(ctx, j, view, box, contracts.MissionResumed{By: a.env.Operator(), Budget: j.State().Budget, Isolation: box.Isolation()}, release)
}

// finish reports a mission that this command was seeing through, or has left running.
func (a *app) finish(ctx context.Context, s *mission.State) error {
	if a.detach {
		return a.detached(ctx, s.ID)
	}
	err := a.conclude(ctx, s)
	if s.Status() == contracts.Paused {
		a.exit = exitFailed
	}
	return err
}

// sandbox returns the one that a flag or the environment names, having tried it once.
func (a *app) sandbox(ctx context.Context, name string) (*sandbox.Sandbox, error) {
	name = cmp.Or(name, a.env.Get("R1_SANDBOX"), "auto")
	chosen, _ := a.sandboxes.LoadOrStore(name, sync.OnceValues(func() (*sandbox.Sandbox, error) { return sandbox.Choose(ctx, name) }))
	return chosen.(func() (*sandbox.Sandbox, error))()
}
