// Package executor has an implementer attempt each task in a sandboxed
// workspace. All it can produce is a claim on a tree, which others judge.
package executor

import (
	"context"
	"errors"
	"sync"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/skill"
	"github.com/r1/r1/services/internal/worker"
	"github.com/r1/r1/services/internal/workspace"
	"github.com/r1/r1/services/internal/workspace/snapshot"
)

// implementer works on an assignment until it has made a claim, or must stop.
type implementer interface {
	implement(context.Context, *assignment) error
}

// snapshotter turns a workspace into commits.
type snapshotter interface {
	Take(ctx context.Context, c git.Commit, always bool) (snapshot.Result, error)
	Wrote(path string)
	Changes(path string) bool
	LeftOut(thorough bool) []contracts.LeftOut
}

// assignment is a task, and the workspace for one attempt at it.
type assignment struct {
	*worker.Job
	task mission.Task
	// ready returns once there is a workspace.
	ready      func() error
	setupNotes []string
	space      *workspace.Workspace
	snapshots  snapshotter
	// refused is true if the attempt starts by reading a refusal, and not after a crash or a pause.
	refused         bool
	omissions       omissions
	warnedOfHistory bool

	skills       *skill.Library
	skillsDigest contracts.Digest
}

// Service returns the executor's work.
func Service() worker.Service {
	return worker.Service{Role: contracts.Executor, Handlers: map[mission.Kind]worker.Handler{
		mission.Implement: func(ctx context.Context, j *worker.Job) error {
			if j.State().Task(j.Task).Skill.Name != "" {
				return attempt(ctx, j, bySkill{})
			}
			if j.State().Spec.Agent != nil {
				return attempt(ctx, j, guest{})
			}
			return attempt(ctx, j, native{})
		},
	}}
}

func attempt(ctx context.Context, j *worker.Job, who implementer) (err error) {
	a := &assignment{Job: j, refused: j.State().Task(j.Task).Claim != nil}
	if a.refused {
		if err := handBack(ctx, j); err != nil || !j.State().IsDue(j.Work) {
			return err
		}
	}
	s := j.State()
	a.task = *s.Task(j.Task)
	if a.task.Skill.Name != "" {
		a.task.Latest = a.task.Start // A skill always starts afresh.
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
	if _, own := who.(native); own && a.onlyFiles() {
		go func() { _ = a.ready() }()
	} else if err := a.ready(); err != nil {
		return err
	} else {
		a.setupNotes = a.space.Notes
	}
	return who.implement(ctx, a)
}

// onlyFiles reports whether the workspace needs no setup or service that could fail, so that the model can be asked
// while it is made.
func (a *assignment) onlyFiles() bool {
	spec := a.State().Spec
	return len(spec.Setup.Commands)+len(spec.Setup.Borrowed)+len(spec.Services) == 0 && a.task.Latest.Tree == spec.Base.Tree && a.Workspaces.Unfit == nil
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
	a.space, a.snapshots = space, space.Tracker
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
