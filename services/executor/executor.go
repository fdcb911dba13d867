// Package executor has a model, another agent program or a skill attempt each task in a sandboxed workspace. All it
// can produce is a claim on a tree, which others judge.
package executor

import (
	"context"
	"errors"
	"sync"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/skill"
	"github.com/r1/r1/services/internal/worker"
	"github.com/r1/r1/services/internal/workspace"
)

// assignment is a task, and the workspace for one attempt at it.
type assignment struct {
	*worker.Job
	task mission.Task
	// ready returns once there is a workspace.
	ready      func() error
	setupNotes []string
	space      *workspace.Workspace
	// refused is true if the attempt starts by reading a refusal, and not after a crash or a pause.
	refused         bool
	omissions       omissions
	warnedOfHistory bool
	// toldOfBase is what the model has been told is wrong before any change.
	toldOfBase []string

	skills       *skill.Library
	skillsDigest contracts.Digest
}

// Service returns the executor's work.
func Service() worker.Service {
	return worker.Service{Role: contracts.Executor, Handlers: map[mission.Kind]worker.Handler{mission.Implement: attempt}}
}

// attempt works on a task until it has made a claim, or must stop.
func attempt(ctx context.Context, j *worker.Job) error {
	a := &assignment{Job: j, refused: j.State().Task(j.Task).Claim != nil}
	if a.refused {
		if err := handBack(ctx, j); err != nil || !j.State().IsDue(j.Work) {
			return err
		}
	}
	a.task = *j.State().Task(j.Task)
	work, native := a.byModel, false
	switch {
	case a.task.Skill.Name != "":
		work = a.bySkill
		a.task.Latest = a.task.Start // A skill always starts afresh.
	case j.State().Spec.Agent != nil:
		work = a.byProgram
	default:
		native = true
	}
	a.ready = sync.OnceValue(func() error {
		if err := a.checkOut(ctx, a.task.Latest.Tree); err != nil {
			return err
		}
		return a.startServices(ctx)
	})
	defer func() {
		_ = a.ready()
		if a.space != nil { // It has had its chance to say what went wrong.
			a.space.Close()
		}
	}()
	if native && a.onlyFiles() {
		go func() { _ = a.ready() }()
		return work(ctx)
	}
	if err := a.ready(); err != nil {
		return err
	}
	a.setupNotes = a.space.Notes
	return work(ctx)
}

// onlyFiles reports whether the workspace needs no setup or service that could fail, so that the model can be asked
// while it is made.
func (a *assignment) onlyFiles() bool {
	spec := a.State().Spec
	needs := len(spec.Setup.Commands) + len(spec.Setup.Borrowed) + len(spec.Services)
	return needs == 0 && spec.Image == "" && a.task.Latest.Tree == spec.Base.Tree && a.Workspaces.Unfit == nil
}

// checkOut gives the assignment a fresh workspace, in the place of any that it has.
func (a *assignment) checkOut(ctx context.Context, tree string) error {
	if a.space != nil {
		a.space.Close()
	}
	space, err := a.Edit(ctx, a.task.Start, tree)
	if err != nil {
		return err
	}
	a.space = space
	a.omissions = omissions{earlier: a.State().Task(a.Task).LeftOut}
	return space.RestoreHistory(ctx, a.State().Task(a.Task).History)
}

// startServices finds out, before anything is spent, whether the services start on the base.
func (a *assignment) startServices(ctx context.Context) error {
	spec := a.State().Spec
	if spec.Services == nil || spec.Scaffold || a.task.Latest.Tree != spec.Base.Tree {
		return nil
	}
	err := a.space.Start(ctx)
	if down, ok := errors.AsType[*workspace.ServiceError](err); ok {
		return worker.Stopf(contracts.Failed, "%v", down)
	}
	return err
}
