package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/ecosystems"
	"github.com/r1/r1/libs/project/toolchain"
	"github.com/r1/r1/libs/sandbox"
	"github.com/r1/r1/libs/text"
)

const setupLimit = 30 * time.Minute

// SetupError is a setup command that failed.
type SetupError struct {
	Command, Output string
	sandbox.Result
}

func (e *SetupError) Error() string {
	how := fmt.Sprintf("exited %d", e.Exit)
	if e.TimedOut {
		how = fmt.Sprintf("ran past %v", setupLimit)
	}
	if said := strings.TrimSpace(text.Plain(e.Output)); said != "" {
		how += ": " + said
	}
	return fmt.Sprintf("setup `%s` %s", text.Line(e.Command, 200), how)
}

// setups are the runs of setup that have the same commands, manifests and surroundings.
type setups struct {
	mu   sync.Mutex
	made []*preparation
	// failed holds each tree's failure, so that a failing setup runs once.
	failed map[string]*SetupError
}

// prepare returns the result of setup on a tree. If setup must run, it runs in the empty slot.
func (p *Pool) prepare(ctx context.Context, slot string, on contracts.Snapshot, forAgent bool) (*preparation, error) {
	r, err := p.recipe(ctx, on)
	if err != nil {
		return nil, err
	}
	isBase := on.Tree == p.Spec.Base.Tree
	ready, err := p.obtain(ctx, slot, r, forAgent && !isBase)
	failure, failed := errors.AsType[*SetupError](err)
	if !failed || !r.Detected && (!isBase || !p.Spec.Scaffold) {
		return ready, err
	}
	if lesser := p.tryFallback(ctx, slot, r, failure, forAgent && !isBase); lesser != nil {
		return lesser, nil
	}
	if !isBase && len(p.Spec.Setup.Commands) > 0 { // If the guess works on the base, it is the change that breaks it.
		if base, err := p.prepare(ctx, slot, p.Spec.Base, false); err != nil || base.failure == nil {
			return nil, failure
		}
	}
	r.Setup, r.Withheld = contracts.Setup{Borrowed: r.Borrowed}, false
	if ready, err = p.obtain(ctx, slot, r, false); err != nil {
		return nil, err
	}
	without := *ready
	if !isBase || !p.Spec.Scaffold {
		without.failure = failure
	}
	return &without, nil
}

// obtain finds a preparation that fits a tree, in this mission or the cache, or else makes one.
func (p *Pool) obtain(ctx context.Context, slot string, r recipe, unjudged bool) (*preparation, error) {
	if len(r.Commands)+len(r.Borrowed) == 0 {
		return &preparation{}, nil
	}
	tree := r.tree
	key := p.setupKey(r, tree)
	p.mu.Lock()
	if p.setups[key] == nil {
		p.setups[key] = &setups{failed: map[string]*SetupError{}}
	}
	s := p.setups[key]
	p.mu.Unlock()

	s.mu.Lock()
	defer s.mu.Unlock()
	serves := func(m *preparation) bool { return m.From.fits(tree) && (unjudged || !m.unjudged) }
	if i := slices.IndexFunc(s.made, serves); i >= 0 {
		return s.made[i], nil
	}
	if failure := s.failed[tree.ID]; failure != nil {
		return nil, failure
	}
	ready := p.cached(key, tree)
	if known := new(SetupError); ready == nil && p.Recall(replacedSetup{key}, known) {
		return nil, known
	}
	if ready == nil {
		ready = p.tryUsersCaches(ctx, slot, r)
	}
	if ready == nil {
		var err error
		if ready, err = p.runSetup(ctx, slot, r, toolchain.Mode{Network: true, OwnCaches: len(r.Commands) > 0}); err != nil {
			s.failed[tree.ID], _ = errors.AsType[*SetupError](err)
			return nil, errors.Join(err, disk.Remove(slot))
		}
		ready.unjudged = unjudged
		if tree.ID == p.Spec.Base.Tree && r.Borrowed == nil && !ready.private {
			p.keep(key, ready)
		}
	}
	s.made = append(s.made, ready)
	return ready, nil
}

// tryUsersCaches runs a setup that only fills caches offline, on the user's own. If those have everything, checkouts
// read them, and what the user has built from them stays valid. Otherwise it returns nil.
func (p *Pool) tryUsersCaches(ctx context.Context, slot string, r recipe) *preparation {
	doesMore := func(command string) bool {
		return !slices.ContainsFunc(ecosystems.All().Folders.SharedCaches, func(c project.SharedCache) bool {
			return c.Fills != "" && strings.HasSuffix(command, c.Fills)
		})
	}
	if !r.Detected || r.Commands == nil || slices.ContainsFunc(r.Commands, doesMore) {
		return nil
	}
	ready, err := p.runSetup(ctx, slot, r, toolchain.Mode{})
	if err != nil {
		_ = disk.Remove(slot) // The next checkout there reports what is left.
		return nil
	}
	return ready
}

func (p *Pool) runSetup(ctx context.Context, slot string, r recipe, mode toolchain.Mode) (*preparation, error) {
	w, err := p.checkout(ctx, slot, Request{Head: r.on, Tree: r.on.Tree}, mode)
	if err != nil {
		return nil, err
	}
	defer w.Root.Close()
	defer w.Quiet()
	tree := r.tree
	if _, err := w.lendFiles(tree); err != nil {
		return nil, err
	}
	before, err := survey(w.Host.Work, func(string) bool { return true })
	if err != nil {
		return nil, err
	}
	for _, name := range r.Borrowed {
		if err := p.borrow(ctx, w, name, tree.Files[name]); err != nil {
			return nil, fmt.Errorf("copy %s from %s: %w", name, p.Checkout, err)
		}
	}
	if !r.Withheld {
		w.spec.Env = append(w.spec.Env, p.Grants.SetupSecrets...)
	}
	reads := watchReads(w.Host.Work, tree.Files)
	for _, command := range r.Commands {
		out := text.Capture{Limit: 1000}
		step := begin(ctx, command)
		result, err := w.Run(ctx, sandbox.Command{Script: command, Timeout: setupLimit, Output: io.MultiWriter(&out, step)})
		step.end()
		switch {
		case errors.As(err, new(*sandbox.ExcessError)):
			return nil, &SetupError{command, out.String(), sandbox.Result{Exit: 1}}
		case err != nil:
			return nil, err
		case result.Exit != 0 && r.Withheld:
			const why = "\nr1: setup got no secret, since the change alters what runs on installation, " +
				"or where packages come from"
			return nil, &SetupError{command, out.String() + why, result}
		case result.Exit != 0:
			return nil, &SetupError{command, out.String(), result}
		}
	}
	w.Quiet()
	from, known := reads()
	ready, err := p.gather(w, tree, before)
	switch {
	case err != nil:
		return nil, err
	case r.Commands == nil, r.Detected && (!known || len(ready.Made) == 0):
		// It only filled a cache, or went by the manifests.
	case known && r.Detected:
		ready.From = from.without(ready.usedInPlace(w.Root), tree.Files)
	case known:
		ready.From = from
	default:
		ready.From = inputs{Tree: tree.ID}
	}
	return ready, disk.Remove(slot)
}
