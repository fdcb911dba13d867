package verifier

import (
	"context"
	"slices"
	"sync"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob/hidden"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/project/harness"
	"github.com/r1/r1/services/internal/worker"
	"github.com/r1/r1/services/verifier/rules"
	"github.com/r1/r1/services/verifier/steps"
)

// subject is the tree at a gate, read into the form that the steps judge, with a lab to try it in.
type subject struct {
	*worker.Job
	gate       mission.Gate
	mirror     *git.Mirror
	base, head *git.Tree
	// commands are all that the contract runs.
	commands []string

	change steps.Change
	lab    *lab
}

// openSubject reads the change at a job's gate, and runs its checks on the base. The caller closes its lab.
func openSubject(ctx context.Context, j *worker.Job) (*subject, error) {
	s := &subject{Job: j, gate: j.State().Gate(j.Task)}
	for _, read := range []func(context.Context) error{
		s.readTrees, s.readContract, s.readSides, s.readEarlier, s.readAccepted, s.openLab, s.runOnBase,
	} {
		if err := read(ctx); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *subject) readTrees(ctx context.Context) (err error) {
	if s.mirror, err = s.Mirror(ctx); err != nil {
		return err
	}
	if s.base, err = s.mirror.Tree(ctx, s.gate.From.Tree); err != nil {
		return err
	}
	if s.head, err = s.mirror.Tree(ctx, s.gate.To.Tree); err != nil {
		return err
	}
	s.change.Base = steps.Version{ID: s.base.ID, Old: true, Files: s.base}
	s.change.Head = steps.Version{ID: s.head.ID, Files: s.head}
	return nil
}

func (s *subject) readContract(ctx context.Context) (err error) {
	state := s.State()
	spec := state.Spec
	s.change.Aim = spec.Aim
	s.change.Whole = s.gate.Scope == contracts.MissionScope
	s.change.Mendable = spec.Change == nil
	s.change.Overlap = s.Workspaces.Sandbox.PrivateNetwork() && spec.Endpoints == nil
	if s.change.Goal, err = s.Blobs.GetText(ctx, spec.Goal); err != nil {
		return err
	}
	if task := s.gate.Task; task != nil && len(task.Tests) > 0 && mission.FromProse(spec) {
		isScaffolding := spec.Scaffold && task.ID == state.Tasks[0].ID
		if !isScaffolding {
			s.change.Item = &task.Task
		}
	}

	s.commands = slices.Clone(spec.Setup.Commands)
	for _, service := range spec.Services {
		s.commands = append(s.commands, service.Command, service.Init)
	}
	testFiles := sync.OnceValue(func() []string {
		return slices.DeleteFunc(s.head.Files.Paths(), func(name string) bool {
			return !harness.IsTest(name) || !harness.IsCode(name)
		})
	})
	must, keep := state.Checks(s.gate)
	for i, check := range slices.Concat(keep, must) {
		keepOnly := i < len(keep)
		switch {
		case check.Kind == contracts.HiddenCheck:
			stored, err := hidden.Get[hidden.Check](ctx, s.Hidden, check.Secret)
			if err != nil {
				return err
			}
			s.change.Hidden = append(s.change.Hidden, steps.Hidden{Public: check, Secret: stored.Check})
			continue
		case check.Kind == contracts.LintCheck:
			s.change.Lints = append(s.change.Lints, check)
			continue
		case isComparison(check) && keepOnly && !s.change.Whole:
			// One task among several need not reach the mission's ratio.
		case isComparison(check):
			s.change.Comparisons = append(s.change.Comparisons, check)
		default:
			s.change.Cases = append(s.change.Cases, rules.Case{
				Check:         check,
				KnownFailures: spec.KnownFailures,
				MayChange:     spec.MayChange,
				KeepOnly:      keepOnly,
				TestFiles:     testFiles,
			})
		}
		s.commands = append(s.commands, check.Command)
	}
	return nil
}

func (s *subject) mayChange(path string) bool { return mission.Covers(s.State().Spec.MayChange, path) }

// readSides tells the change's product from its harness, and makes the versions that mix the two commits.
func (s *subject) readSides(ctx context.Context) error {
	split, err := harness.Sort(ctx, s.base, s.head, s.commands, s.mayChange)
	if err != nil {
		return err
	}
	c := &s.change
	c.Harness, c.Doubtful = split.Changed, split.Doubtful
	if c.Suites, c.OnlySuites, err = split.Suites(ctx); err != nil {
		return err
	}
	if c.Guarded, err = s.compose(ctx, split.NewCode(false)); err != nil {
		return err
	}
	c.Lenient = c.Guarded
	if len(c.Doubtful) > 0 {
		if c.Lenient, err = s.compose(ctx, split.NewCode(true)); err != nil {
			return err
		}
	}
	if c.OldCode, err = s.compose(ctx, split.OldCode()); err != nil {
		return err
	}
	c.OldCode.Old = true
	if c.Edits, err = readEdits(ctx, s.base, s.head, split); err != nil {
		return err
	}
	return s.readMeasured(ctx, split)
}

// readMeasured makes the versions that comparisons measure.
func (s *subject) readMeasured(ctx context.Context, split *harness.Split) (err error) {
	var commands []string
	for _, check := range s.change.Comparisons {
		commands = append(commands, check.Command)
	}
	if commands == nil {
		return nil
	}
	measured := split.ForMeasuring(commands)
	s.change.Measured.Doubtful = measured.Doubtful
	if s.change.Measured.Strict, err = s.compose(ctx, measured.Strict); err != nil {
		return err
	}
	s.change.Measured.Lenient, err = s.compose(ctx, measured.Lenient)
	return err
}

func (s *subject) compose(ctx context.Context, mix harness.Mix) (steps.Version, error) {
	for _, known := range []*git.Tree{s.head, s.base} {
		if len(mix.Contents) == 0 && len(git.Changed(mix.Files, known.Files)) == 0 {
			return steps.Version{ID: known.ID, Files: known}, nil
		}
	}
	id, err := s.mirror.Compose(ctx, mix.Files, mix.Contents)
	if err != nil {
		return steps.Version{}, err
	}
	tree, err := s.mirror.Tree(ctx, id)
	return steps.Version{ID: id, Files: tree}, err
}

func (s *subject) openLab(ctx context.Context) error {
	oldSetup, err := s.Workspaces.SetupFor(ctx, s.base.ID)
	if err != nil {
		return err
	}
	newSetup, err := s.Workspaces.SetupFor(ctx, s.change.Guarded.ID)
	if err != nil {
		return err
	}
	s.change.OwnSetup = newSetup != s.State().Spec.Base
	s.lab = newLab(s.Job, s.gate, oldSetup, newSetup)
	return nil
}

func (s *subject) runOnBase(ctx context.Context) error {
	co := s.lab.newCheckout(s.change.Base)
	defer co.close()
	var checks []contracts.Check
	for _, c := range s.change.Cases {
		checks = append(checks, c.Check)
	}
	runs, err := record{s.Job}.before(ctx, co, checks)
	for i, run := range runs {
		s.change.Cases[i].Base = run
	}
	return err
}
