package workspace

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/r1/r1/libs/disk/cache"
	"github.com/r1/r1/libs/project/detect"
	"github.com/r1/r1/libs/text"
)

// replacedSetup is what a setup's failure is remembered by, if a fallback worked. Failing again could take minutes.
type replacedSetup struct{ Key string }

// standIn is a fallback that a mission has used.
type standIn struct {
	question replacedSetup
	failure  *SetupError
	commands []string
	ready    *preparation
}

// tryFallback runs the setup that asks for less, after the detected one has failed. It returns nil if there is none,
// or that fails too. A change gets it only if the base needed it, so that one which breaks the setup is seen to.
func (p *Pool) tryFallback(ctx context.Context, slot string, r recipe, first *SetupError, unjudged bool) *preparation {
	if !r.Detected {
		return nil
	}
	if r.on.Tree != p.Spec.Base.Tree {
		if _, err := p.prepare(ctx, slot, p.Spec.Base, false); err != nil || p.Replaced() == "" {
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
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.standIn == nil {
		p.standIn = &standIn{question: question, failure: first, ready: ready, commands: commands}
	}
	return ready
}

// Replaced says that a fallback ran in the place of the detected setup, if one did.
func (p *Pool) Replaced() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.standIn == nil {
		return ""
	}
	ran := text.Line(strings.Join(p.standIn.commands, "; "), 100)
	return fmt.Sprintf("ran `%s`, since the detected %s", ran, text.Line(p.standIn.failure.Error(), 300))
}

// TrustFallback keeps a fallback for later missions, which then go straight to it for a day. A fallback installs
// whatever it can, and in an outage that is nothing. So the caller must have seen the base's checks lack nothing.
func (p *Pool) TrustFallback() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s := p.standIn; s != nil && !p.Recall(s.question, new(SetupError)) {
		p.Remember(s.question, s.failure)
	}
}

// dropUntrustedFallback takes one out of the cache unless it has been trusted. Nothing may be using it.
func (p *Pool) dropUntrustedFallback() {
	if s := p.standIn; s != nil && s.ready.lock != nil && !p.Recall(s.question, new(SetupError)) {
		cache.Drop(s.ready.dir)
	}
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
