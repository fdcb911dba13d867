// Package critic reads a change by rule, then has a model review it in a fresh
// context. The model can only object: its silence or absence grants nothing.
package critic

import (
	"context"
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/git/diff"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/project/deps"
	"github.com/r1/r1/libs/project/harness"
	"github.com/r1/r1/services/internal/worker"
)

// Service returns the critic's work.
func Service() worker.Service {
	return worker.Service{Role: contracts.Critic, Handlers: map[mission.Kind]worker.Handler{mission.Critique: critique}}
}

// change is what is under review.
type change struct {
	state    *mission.State
	gate     mission.Gate
	from, to *git.Tree
	files    []diff.Change
	// sources holds the changed files of the product, as they now are.
	sources map[string]string
	needs   []deps.Change
	// digest names the patch in the object store.
	digest contracts.Digest
}

func critique(ctx context.Context, j *worker.Job) error {
	s := j.State()
	c, err := read(ctx, j, s.Gate(j.Task))
	if err != nil {
		return err
	}
	findings, err := byRule(ctx, &c)
	if err != nil {
		return err
	}
	if s.Spec.Models.Critic != nil && len(c.files) > 0 && s.NewVerdict(c.gate, findings).Result != contracts.Refuse {
		objections, err := review(ctx, j, c, findings)
		if err != nil {
			return err
		}
		findings = append(findings, objections...)
	}
	for i := range findings {
		findings[i].Evidence = append(findings[i].Evidence, c.digest)
	}
	verdict := s.NewVerdict(c.gate, findings)
	verdict.Diff = c.digest
	return j.Emit(ctx, verdict)
}

func read(ctx context.Context, j *worker.Job, gate mission.Gate) (c change, err error) {
	c.state, c.gate = j.State(), gate
	mirror, err := j.Mirror(ctx)
	if err != nil {
		return c, err
	}
	if c.from, err = mirror.Tree(ctx, gate.From.Tree); err != nil {
		return c, err
	}
	if c.to, err = mirror.Tree(ctx, gate.To.Tree); err != nil {
		return c, err
	}
	if c.needs, err = deps.Compare(ctx, c.from, c.to, j.State().Spec.Setup.Commands); err != nil {
		return c, err
	}
	isOther := func(path string) bool { return !harness.IsProductCode(path) }
	if c.sources, err = c.to.ReadAll(ctx, slices.DeleteFunc(git.Changed(c.from.Files, c.to.Files), isOther)); err != nil {
		return c, err
	}
	patch, err := mirror.Diff(ctx, gate.From.Tree, gate.To.Tree)
	if err != nil {
		return c, err
	}
	if c.digest, err = j.Blobs.Put(ctx, []byte(patch)); err != nil {
		return c, err
	}
	c.files, err = diff.Parse(patch)
	return c, err
}
