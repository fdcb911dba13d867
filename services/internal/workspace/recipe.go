package workspace

import (
	"context"
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/project/deps"
	"github.com/r1/r1/libs/project/detect"
	"github.com/r1/r1/libs/project/harness"
)

// SetupFor returns where setup must run for a tree: on the base, unless the tree changes what setup works from.
func (p *Pool) SetupFor(ctx context.Context, id string) (contracts.Snapshot, error) {
	base, setup := p.Spec.Base, p.Spec.Setup
	own := contracts.Snapshot{Commit: base.Commit, Tree: id}
	if id == base.Tree {
		return base, nil
	}
	from, to, err := p.sinceBase(ctx, id)
	if err != nil {
		return base, err
	}
	changed := git.Changed(from.Files, to.Files)
	isSubmodule := func(name string) bool {
		return from.Files[name].Mode == git.Gitlink || to.Files[name].Mode == git.Gitlink
	}
	switch manifests := slices.ContainsFunc(changed, harness.AffectsSetup); {
	case slices.ContainsFunc(changed, isSubmodule):
		return own, nil
	case len(setup.Commands) == 0 && !setup.Detected:
		return base, nil
	case p.Spec.Scaffold, manifests && len(setup.Commands) > 0:
		return own, nil
	case manifests: // What is borrowed, or on the machine, will do until the dependencies change.
		if changes, err := deps.Compare(ctx, from, to, nil); changes != nil || err != nil {
			return own, err
		}
	}
	dir, release := p.takeSlot("")
	defer release()
	ready, err := p.prepare(ctx, dir, base, false)
	if err != nil || !ready.From.fits(to) {
		return own, err
	}
	return base, nil
}

func (p *Pool) sinceBase(ctx context.Context, id string) (base, tree *git.Tree, err error) {
	base, err = p.mirror.Tree(ctx, p.Spec.Base.Tree)
	if err == nil {
		tree, err = p.mirror.Tree(ctx, id)
	}
	return base, tree, err
}

// recipe is how setup runs on one tree.
type recipe struct {
	contracts.Setup
	// Withheld is true if the tree has changed what runs on installation, and so gets no secret.
	Withheld bool

	on   contracts.Snapshot
	tree *git.Tree
}

func (p *Pool) recipe(ctx context.Context, on contracts.Snapshot) (recipe, error) {
	base, tree, err := p.sinceBase(ctx, on.Tree)
	r := recipe{Setup: p.Spec.Setup, on: on, tree: tree}
	if err != nil {
		return r, err
	}
	r.Borrowed = slices.DeleteFunc(slices.Clone(r.Borrowed), base.Has)
	if p.Checkout != "" { // Each tree has its own submodules.
		r.Borrowed = append(r.Borrowed, git.CheckedOut(p.Checkout, tree.Files)...)
	}
	if on.Tree == base.ID {
		return r, nil
	}
	if planned := p.Plan().Setup; r.Detected && planned != nil {
		r.Commands, r.Detected = planned, false
		r.Withheld = len(p.Grants.SetupSecrets) > 0 // The commands are a model's words.
		return r, nil
	}
	changes, err := deps.Compare(ctx, base, tree, r.Commands)
	r.Withheld = len(p.Grants.SetupSecrets) > 0 && deps.Risky(changes)
	if err != nil || !r.Detected {
		return r, err
	}
	installed := r.Borrowed
	if changes != nil {
		installed = nil
	}
	// Installing on top would leave it there. Submodules stay.
	if slices.ContainsFunc(changes, func(c deps.Change) bool { return c.Dropped }) {
		r.Borrowed = slices.DeleteFunc(r.Borrowed, func(name string) bool { return !tree.Has(name) })
	}
	project, err := detect.Changed(ctx, base, tree, installed, p.Spec.Folder)
	r.Commands = project.Setup
	return r, err
}
