// Package skillcall runs a deterministic skill as a part of a mission.
package skillcall

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/skill"
	"github.com/r1/r1/libs/skill/graph"
	"github.com/r1/r1/libs/skill/invoke"
	"github.com/r1/r1/libs/skill/run"
	"github.com/r1/r1/libs/skill/run/effect"
	"github.com/r1/r1/services/internal/agent"
	"github.com/r1/r1/services/internal/worker"
	"github.com/r1/r1/services/internal/workspace"
)

// Admit returns nil if a program may be put to some use.
type Admit func(*skill.Library, *run.Program) error

// InMission returns a call whose files and commands are a workspace's, and whose ledger and budget are the mission's.
func InMission(j *worker.Job, space *workspace.Workspace, l *skill.Library, s *skill.Skill, admit Admit) invoke.Call {
	c := invoke.Call{Library: l, Skill: s, By: string(j.Kind.Role()), Blobs: j.Blobs, Log: j.Emit}
	c.Admit = func(p *run.Program) error { return admit(l, p) }
	id := j.Journal.ID()
	each := func(ctx context.Context, visit func(journal.Entry)) error {
		return (&journal.Fold{Mission: id, Saw: visit}).CatchUp(ctx, j.Bus)
	}
	host := effect.Host{
		Stage:  effect.Stage{Files: effect.Files{Dir: space.Host.Work, Confined: true}, Prepare: space.Beside},
		Note:   c.Note(),
		Model:  func(_ context.Context, name string) (effect.Model, error) { return missionModel(j, s.Name, name) },
		Ledger: effect.Ledger{Blobs: j.Blobs, Mission: id, Each: each},
	}
	c.World = effect.Cache{World: host, Dir: filepath.Join(j.Effects, id)}
	if j.Recorded != nil {
		c.World = replayed{host, j}
	}
	return c
}

func missionModel(j *worker.Job, caller, name string) (effect.Model, error) {
	models := j.State().Spec.Models
	for _, m := range []*contracts.Model{models.Implementer, models.Planner, models.Critic} {
		if m != nil && (name == effect.DefaultModel || m.Name == name || strings.HasSuffix(m.Name, "/"+name)) {
			return effect.Model{Model: *m, Client: agent.Aside(j, *m, caller)}, nil
		}
	}
	return effect.Model{}, fmt.Errorf("%s is not one of the mission's models", name)
}

// replayed does again what a skill did in its workspace, and takes the rest from the log.
type replayed struct {
	workspace run.World
	*worker.Job
}

func (r replayed) Perform(ctx context.Context, e run.Effect) (run.Result, error) {
	if e.Kind == graph.FSRead || e.Kind == graph.FSWrite || e.Kind == graph.ShellExec {
		return r.workspace.Perform(ctx, e)
	}
	log, err := r.Recorded(ctx, r.Work)
	if err != nil {
		return run.Result{}, err
	}
	return log.Perform(ctx, e)
}

// Frozen returns a call of the skill that a contract names.
func Frozen(
	ctx context.Context, j *worker.Job, space *workspace.Workspace, frozen contracts.SkillCall, admit Admit,
) (invoke.Call, error) {
	library, err := skill.Thaw(ctx, j.Blobs, frozen.Library)
	if err != nil {
		return invoke.Call{}, err
	}
	s, err := library.Find(frozen.Name)
	if err != nil {
		return invoke.Call{}, err
	}
	c := InMission(j, space, library, s, admit)
	c.Input = frozen.Input
	return c, nil
}

// Ended returns the reason why a report's skill was cut short by the mission's end or budget, or by an outage, or nil.
func Ended(ctx context.Context, r invoke.Report) error {
	if stop, ok := errors.AsType[*worker.Stop](r.Err); ok {
		return stop
	}
	if worker.IsOutage(r.Err) {
		return r.Err
	}
	return context.Cause(ctx)
}
