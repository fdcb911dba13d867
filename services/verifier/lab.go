package verifier

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"sync"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/services/internal/worker"
	"github.com/r1/r1/services/internal/workspace"
	"github.com/r1/r1/services/verifier/rules"
	"github.com/r1/r1/services/verifier/steps"
)

// lab carries out experiments in sandboxed checkouts. It keeps each checkout for the next experiment that wants it.
type lab struct {
	*worker.Job
	gate mission.Gate
	// oldSetup and newSetup are where the dependencies come from, without the change and with it.
	oldSetup, newSetup contracts.Snapshot
	// marks names the folder, in a sandbox's temporary one, where marked statements leave their marks.
	marks string

	mu        sync.Mutex
	checkouts map[checkoutKey]*checkout
}

type checkoutKey struct {
	tree     string
	old      bool
	checkout steps.Checkout
}

func newLab(j *worker.Job, g mission.Gate, oldSetup, newSetup contracts.Snapshot) *lab {
	return &lab{
		Job:       j,
		gate:      g,
		oldSetup:  oldSetup,
		newSetup:  newSetup,
		marks:     rand.Text(),
		checkouts: map[checkoutKey]*checkout{},
	}
}

// Run implements steps.Lab.
func (l *lab) Run(ctx context.Context, e steps.Experiment) (*rules.Run, error) {
	run, err := l.run(ctx, e)
	if failed, ok := errors.AsType[*workspace.SetupError](err); ok && !e.On.Old && l.newSetup != l.State().Spec.Base {
		return nil, &steps.SetupFailed{Err: failed}
	}
	if err != nil {
		return nil, err
	}
	run.Index()
	return run, nil
}

func (l *lab) run(ctx context.Context, e steps.Experiment) (*rules.Run, error) {
	if e.Alter != nil && e.Alter.When == steps.BeforeSetup {
		return l.runAfterSetup(ctx, e)
	}
	if e.Checkout == steps.Fresh {
		co := l.newCheckout(e.On)
		defer co.close()
		return co.carryOut(ctx, e)
	}
	co := l.keptCheckout(e.On, e.Checkout)
	co.inUse.Lock()
	defer co.inUse.Unlock()
	return co.carryOut(ctx, e)
}

func (l *lab) newCheckout(on steps.Version) *checkout {
	request := workspace.Request{Tree: on.ID, SetupOn: l.newSetup}
	request.Head = contracts.Snapshot{Commit: l.gate.To.Commit, Tree: on.ID}
	if on.Old {
		request.SetupOn = l.oldSetup
		request.Head.Commit = l.gate.From.Commit
	}
	return &checkout{Job: l.Job, request: request, marks: l.marks}
}

func (l *lab) keptCheckout(on steps.Version, which steps.Checkout) *checkout {
	l.mu.Lock()
	defer l.mu.Unlock()
	key := checkoutKey{on.ID, on.Old, which}
	if l.checkouts[key] == nil {
		l.checkouts[key] = l.newCheckout(on)
	}
	return l.checkouts[key]
}

// runAfterSetup makes a tree with the altered files, and runs setup on that, for a project whose tests use an
// installed copy of its code. The marks' folder is part of those files, so the checkout's path must be known first.
func (l *lab) runAfterSetup(ctx context.Context, e steps.Experiment) (*rules.Run, error) {
	co := l.newCheckout(e.On)
	co.request.Owner = l.marks
	defer co.close()
	if err := co.open(ctx); err != nil {
		return nil, err
	}
	files, contents := maps.Clone(co.files.Files), map[string]string{}
	for name, content := range e.Alter.Files(co.marksInside()) {
		contents[name] = string(content)
	}
	co.close()

	mirror, err := l.Mirror(ctx)
	if err != nil {
		return nil, err
	}
	if co.request.Tree, err = mirror.Compose(ctx, files, contents); err != nil {
		return nil, err
	}
	co.request.Head.Tree = co.request.Tree
	if co.request.SetupOn, err = l.Workspaces.SetupFor(ctx, co.request.Tree); err != nil {
		return nil, err
	}
	e.Alter = nil
	run, err := co.carryOut(ctx, e)
	if failed, ok := errors.AsType[*workspace.SetupError](err); ok {
		return &rules.Run{Exit: 1, Unbuilt: true, Output: failed.Error()}, nil
	}
	return run, err
}

// setupNotes says what went wrong with a setup that r1 guessed for the change's own dependencies.
func (l *lab) setupNotes(head string) []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	co := l.checkouts[checkoutKey{tree: head, checkout: steps.Main}]
	if co == nil || co.space == nil || l.newSetup == l.State().Spec.Base {
		return nil
	}
	return co.space.Notes
}

// close deletes every checkout. No experiment may be under way.
func (l *lab) close() {
	var closing sync.WaitGroup
	for _, co := range l.checkouts {
		closing.Go(co.close)
	}
	closing.Wait()
}
