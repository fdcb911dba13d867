package verifier

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/internal/gate"
	"github.com/r1/r1/internal/git"
	"github.com/r1/r1/internal/harness"
	"github.com/r1/r1/internal/mission"
	"github.com/r1/r1/internal/runner"
	"github.com/r1/r1/internal/service"
	"github.com/r1/r1/internal/workspace"
)

// trial is the judging of one tree at one gate.
type trial struct {
	*service.Job
	gate       mission.Gate
	mirror     *git.Mirror
	base, head *git.Tree
	split      *harness.Split
	// guarded is the change's code under the base's harness, and setupOn is where its dependencies come from.
	guarded string
	setupOn contracts.Snapshot

	// commands are all that the contract runs.
	commands []string
	checks   []*exam
	hidden   []contracts.Check
	// findings are about the change as a whole, and results about its hidden checks.
	findings []gate.Finding
	results  []contracts.CheckResult
}

// exam is what a trial learns about one visible check.
type exam struct {
	gate.Case
	// own is the run on the change as it is, and under the run on the guarded tree.
	own, under *gate.Run
	// suites are those that under covered, if it did not cover all.
	suites   []string
	proving  []runner.Test
	findings []gate.Finding
}

func newTrial(ctx context.Context, j *service.Job) (t *trial, err error) {
	s := j.State()
	t = &trial{Job: j, gate: s.Gate(j.Task), setupOn: s.Spec.Base}
	if t.mirror, err = j.Mirror(ctx); err != nil {
		return nil, err
	}
	if t.base, err = t.mirror.Tree(ctx, t.gate.From.Tree); err != nil {
		return nil, err
	}
	if t.head, err = t.mirror.Tree(ctx, t.gate.To.Tree); err != nil {
		return nil, err
	}
	must, keep := s.Checks(t.gate)
	t.commands = slices.Clone(s.Spec.Setup.Commands)
	for _, service := range s.Spec.Services {
		t.commands = append(t.commands, service.Command, service.Init)
	}
	testFiles := sync.OnceValue(func() []string {
		return slices.DeleteFunc(t.head.Files.Paths(), func(name string) bool { return !harness.IsTest(name) || !harness.IsCode(name) })
	})
	for i, c := range slices.Concat(keep, must) {
		if c.Kind == contracts.HiddenCheck {
			t.hidden = append(t.hidden, c)
			continue
		}
		t.checks = append(t.checks, &exam{Case: gate.Case{Check: c, KnownFailures: s.Spec.KnownFailures, MayChange: s.Spec.MayChange, KeepOnly: i < len(keep), TestFiles: testFiles}})
		t.commands = append(t.commands, c.Command)
	}
	if t.split, err = harness.Sort(ctx, t.base, t.head, t.commands, func(p string) bool { return mission.Covers(s.Spec.MayChange, p) }); err != nil {
		return nil, err
	}
	if t.guarded, err = t.compose(ctx, t.split.NewCode(false)); err != nil {
		return nil, err
	}
	t.setupOn, err = t.Workspaces.SetupFor(ctx, t.guarded)
	return t, err
}

func (t *trial) compose(ctx context.Context, m harness.Mix) (string, error) {
	if len(m.Contents) == 0 && len(git.Changed(m.Files, t.head.Files)) == 0 {
		return t.head.ID, nil
	}
	return t.mirror.Compose(ctx, m.Files, m.Contents)
}

// bench returns a checkout of a tree that has the change's code.
func (t *trial) bench(tree string) *bench {
	return &bench{Job: t.Job, head: contracts.Snapshot{Commit: t.gate.To.Commit, Tree: tree}, tree: tree, setupOn: t.setupOn}
}

// oldBench returns a checkout of a tree that has the code from before the change.
func (t *trial) oldBench(ctx context.Context, tree string) (*bench, error) {
	setupOn, err := t.Workspaces.SetupFor(ctx, t.gate.From.Tree)
	return &bench{Job: t.Job, head: contracts.Snapshot{Commit: t.gate.From.Commit, Tree: tree}, tree: tree, setupOn: setupOn}, err
}

func (t *trial) contracts() (checks []contracts.Check) {
	for _, e := range t.checks {
		checks = append(checks, e.Check)
	}
	return checks
}

func (t *trial) refused() bool {
	return gate.Refuses(t.findings) || slices.ContainsFunc(t.checks, func(e *exam) bool { return !e.Check.Advisory && gate.Refuses(e.findings) })
}

// run takes the steps in turn, for as long as none refuses the change.
func (t *trial) run(ctx context.Context) error {
	if err := t.runBefore(ctx); err != nil {
		return err
	}
	if t.gate.Scope == contracts.MissionScope && t.head.ID == t.base.ID {
		t.findings = append(t.findings, gate.Finding{Finding: contracts.Finding{Rule: "empty-change", Severity: contracts.Refuse, Message: "no file was changed"}})
	}
	own, guarded := t.bench(t.head.ID), t.bench(t.guarded)
	defer own.close()
	defer guarded.close()
	if t.guarded == t.head.ID {
		guarded = own
	}
	err := t.runBoth(ctx, own, guarded)
	if setup := (*workspace.SetupError)(nil); errors.As(err, &setup) && t.setupOn != t.State().Spec.Base {
		t.findings = append(t.findings, gate.Finding{Finding: contracts.Finding{Rule: "setup-failed", Severity: contracts.Refuse, Message: "with the change, " + setup.Error()}})
		return nil
	}
	if own.space != nil && t.setupOn != t.State().Spec.Base {
		for _, note := range own.space.Notes {
			t.findings = append(t.findings, gate.Finding{Finding: contracts.Finding{Rule: "setup-failed", Severity: contracts.Pass, Message: note}})
		}
	}
	for _, step := range []func(context.Context) error{
		t.preserve, t.keepEarlier, t.tryOnOldCode, t.proveItem, t.retryEarlier, func(ctx context.Context) error { return t.disturb(ctx, guarded) }, t.runHidden,
	} {
		if err != nil || t.refused() {
			break
		}
		err = step(ctx)
	}
	return err
}

func (t *trial) runBefore(ctx context.Context) error {
	b, err := t.oldBench(ctx, t.base.ID)
	if err != nil {
		return err
	}
	defer b.close()
	runs, err := b.before(ctx, t.contracts())
	for i, run := range runs {
		t.checks[i].Base = run
	}
	return err
}

// runBoth runs the change as it is, and under the base's harness. The two run
// at once if they can share nothing, not even a port.
func (t *trial) runBoth(ctx context.Context, own, guarded *bench) error {
	if guarded == own {
		return t.runOwn(ctx, own)
	}
	if !t.Workspaces.Sandbox.PrivateNetwork() || t.State().Spec.Endpoints != nil {
		if err := t.runOwn(ctx, own); err != nil || t.refused() {
			return err
		}
		return t.runGuarded(ctx, guarded)
	}
	second, stop := context.WithCancel(ctx)
	defer stop()
	for _, e := range t.checks {
		e.Base.Find(runner.ID{}) // Both runs read it, so its index is built first.
	}
	finished := make(chan error, 1)
	go func() { finished <- t.runGuarded(second, guarded) }()
	if err := t.runOwn(ctx, own); err != nil || t.refused() {
		stop()
		<-finished
		return err
	}
	return <-finished
}

func (t *trial) runOwn(ctx context.Context, b *bench) error {
	runs, err := b.logged(ctx, t.contracts())
	if err != nil {
		return err
	}
	// What a failure does to the exit code depends on which failures are excused at this gate.
	reuse := runs != nil && (b.tree == t.base.ID || !slices.ContainsFunc(runs, func(r *gate.Run) bool { return len(r.With(runner.Fail)) > 0 }))
	for i, e := range t.checks {
		if reuse {
			e.own = runs[i]
		} else if e.own, err = b.steady(ctx, e.Case, func() (*gate.Run, error) { return b.full(ctx, e.Check, e.Excused()) }); err != nil {
			return err
		} else if err := b.record(ctx, e.Check, e.own); err != nil {
			return err
		}
		if e.KeepOnly && b.tree == t.base.ID {
			continue
		}
		e.findings = e.Candidate(e.own)
	}
	return nil
}
