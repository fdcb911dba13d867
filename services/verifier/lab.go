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

	mu      sync.Mutex
	benches map[benchKey]*bench
}

type benchKey struct {
	tree  string
	old   bool
	bench steps.Bench
}

func newLab(j *worker.Job, g mission.Gate, oldSetup, newSetup contracts.Snapshot) *lab {
	return &lab{
		Job:      j,
		gate:     g,
		oldSetup: oldSetup,
		newSetup: newSetup,
		marks:    rand.Text(),
		benches:  map[benchKey]*bench{},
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
	if e.Bench == steps.Fresh {
		b := l.newBench(e.On)
		defer b.close()
		return b.carryOut(ctx, e)
	}
	b := l.keptBench(e.On, e.Bench)
	b.inUse.Lock()
	defer b.inUse.Unlock()
	return b.carryOut(ctx, e)
}

func (l *lab) newBench(on steps.Version) *bench {
	request := workspace.Request{Tree: on.ID, SetupOn: l.newSetup}
	request.Head = contracts.Snapshot{Commit: l.gate.To.Commit, Tree: on.ID}
	if on.Old {
		request.SetupOn = l.oldSetup
		request.Head.Commit = l.gate.From.Commit
	}
	return &bench{Job: l.Job, request: request, marks: l.marks}
}

func (l *lab) keptBench(on steps.Version, which steps.Bench) *bench {
	l.mu.Lock()
	defer l.mu.Unlock()
	key := benchKey{on.ID, on.Old, which}
	if l.benches[key] == nil {
		l.benches[key] = l.newBench(on)
	}
	return l.benches[key]
}

// runAfterSetup makes a tree with the altered files, and runs setup on that, for a project whose tests use an
// installed copy of its code. The marks' folder is part of those files, so the checkout's path must be known first.
func (l *lab) runAfterSetup(ctx context.Context, e steps.Experiment) (*rules.Run, error) {
	b := l.newBench(e.On)
	b.request.Owner = l.marks
	defer b.close()
	if err := b.open(ctx); err != nil {
		return nil, err
	}
	files, contents := maps.Clone(b.files.Files), map[string]string{}
	for name, content := range e.Alter.Files(b.marksInside()) {
		contents[name] = string(content)
	}
	b.close()

	mirror, err := l.Mirror(ctx)
	if err != nil {
		return nil, err
	}
	if b.request.Tree, err = mirror.Compose(ctx, files, contents); err != nil {
		return nil, err
	}
	b.request.Head.Tree = b.request.Tree
	if b.request.SetupOn, err = l.Workspaces.SetupFor(ctx, b.request.Tree); err != nil {
		return nil, err
	}
	e.Alter = nil
	run, err := b.carryOut(ctx, e)
	if failed, ok := errors.AsType[*workspace.SetupError](err); ok {
		return &rules.Run{Exit: 1, Unbuilt: true, Output: failed.Error()}, nil
	}
	return run, err
}

// setupNotes says what went wrong with a setup that r1 guessed for the change's own dependencies.
func (l *lab) setupNotes(head string) []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	b := l.benches[benchKey{tree: head, bench: steps.Main}]
	if b == nil || b.space == nil || l.newSetup == l.State().Spec.Base {
		return nil
	}
	return b.space.Notes
}

// close deletes every checkout. No experiment may be under way.
func (l *lab) close() {
	var closing sync.WaitGroup
	for _, b := range l.benches {
		closing.Go(b.close)
	}
	closing.Wait()
}
