package workspace

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/r1/r1/libs/project/detect"
	"github.com/r1/r1/libs/text"
)

// replacedSetup is what a setup's failure is remembered by, if a fallback worked. Failing again could take minutes.
type replacedSetup struct{ Key string }

// tryFallback runs the setup that asks for less, after the detected one has failed. It returns nil if there is none,
// or that fails too. A change gets it only if the base needed it, so that one which breaks the setup is seen to.
func (p *Pool) tryFallback(ctx context.Context, slot string, r recipe, first *SetupError, unjudged bool) *preparation {
	if !r.Detected {
		return nil
	}
	if r.on.Tree != p.Spec.Base.Tree {
		if base, err := p.prepare(ctx, slot, p.Spec.Base, false); err != nil || base.replaced == "" {
			return nil
		}
	}
	commands, err := p.fallback(ctx, r)
	if err != nil || commands == nil {
		return nil
	}
	question := replacedSetup{p.setupKey(r, r.tree)}
	r.Commands = commands
	ready, err := p.obtain(ctx, slot, r, unjudged)
	if err != nil {
		return nil
	}
	if !p.Recall(question, new(SetupError)) {
		p.Remember(question, first)
	}
	lesser := *ready
	ran := text.Line(strings.Join(commands, "; "), 100)
	lesser.replaced = fmt.Sprintf("`%s` ran in the place of the detected %v", ran, first)
	return &lesser
}

// fallback returns the commands to try if a detected recipe's own fail, or nil.
func (p *Pool) fallback(ctx context.Context, r recipe) ([]string, error) {
	base, err := p.mirror.Tree(ctx, p.Spec.Base.Tree)
	if err != nil {
		return nil, err
	}
	for _, installed := range [][]string{r.Borrowed, nil} {
		project, err := detect.Changed(ctx, base, r.tree, installed, p.Spec.Folder)
		if err != nil || slices.Equal(project.Setup, r.Commands) {
			return project.Fallback, err
		}
	}
	return nil, nil
}
