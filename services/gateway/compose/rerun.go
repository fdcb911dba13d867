package compose

import (
	"context"
	"fmt"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/mission/grant"
)

// Rerun returns a mission that judges a receipt's commit again, by its visible checks and with no model. A receipt
// grants nothing: only what is given is lent.
func (c Composer) Rerun(
	ctx context.Context, repo *git.Repository, r contracts.Receipt, commit string, given contracts.Grants,
) (*Draft, error) {
	was := r.Contract.Spec
	b := &builder{Composer: c}
	b.asked.Repo = repo
	b.By, b.Checkout = c.Env.Operator(), repo.Root
	b.Spec = contracts.Spec{
		Aim:                was.Aim, // A receipt is held to the rules that it was earned under.
		Repository:         was.Repository,
		Author:             was.Author,
		Folder:             was.Folder,
		Scaffold:           was.Scaffold,
		Image:              was.Image,
		Versions:           was.Versions,
		Setup:              was.Setup,
		Checks:             mission.Visible(mission.AllChecks(r.Contract)),
		KnownFailures:      was.KnownFailures,
		MayChange:          was.MayChange,
		Protected:          was.Protected,
		Grants:             given,
		NoPublicRegistries: was.NoPublicRegistries,
		Services:           was.Services,
		Budget:             was.Budget,
		Parallel:           1,
	}
	if planned := r.Contract.Plan.Setup; planned != nil {
		b.Spec.Setup = contracts.Setup{Commands: planned}
	}
	if len(b.Spec.Checks) < len(mission.AllChecks(r.Contract)) {
		b.warn("the hidden checks cannot be repeated, since a receipt does not hold them")
	}
	_, lacking := grant.Split(was.Grants, given)
	for _, g := range lacking {
		b.warn("the mission had %s; lend it with %s", g, g.Option())
	}

	var err error
	if b.Spec.Goal, err = b.Blobs.PutText(ctx, r.Goal); err != nil {
		return nil, err
	}
	if b.Spec.Base, err = repo.Resolve(ctx, was.Base.Commit); err != nil {
		return nil, fmt.Errorf("the checks cannot be repeated without the base; fetch %s", was.Base.Commit)
	}
	change, err := repo.Resolve(ctx, commit)
	if err != nil {
		return nil, fmt.Errorf("the checks cannot be repeated without the commit; fetch %s", commit)
	}
	if b.base, err = repo.Tree(ctx, b.Spec.Base.Tree); err != nil {
		return nil, err
	}
	if err := b.run(ctx, b.borrowOwn, b.findSkillChecks, b.storeBase); err != nil {
		return nil, err
	}
	change, err = repo.Export(ctx, b.Blobs, change, b.Spec.Base.Tree)
	b.Spec.Change = &change
	return &b.Draft, err
}

// borrowOwn replaces what a receipt says was borrowed, which could name any ignored file, with what this checkout would
// lend.
func (b *builder) borrowOwn(ctx context.Context) error {
	setup := &b.Spec.Setup
	if setup.Borrowed == nil {
		return nil
	}
	project, err := b.inspect(ctx)
	if setup.Detected || setup.Commands == nil {
		*setup = detectedSetup(project)
	}
	setup.Borrowed = project.Borrowed
	return err
}

// findSkillChecks finds here the skills that a receipt's checks name, since it holds only their digests.
func (b *builder) findSkillChecks(ctx context.Context) error {
	for _, c := range b.Spec.Checks {
		if c.Kind != contracts.SkillCheck || b.Blobs.Check(ctx, c.Skill.Library) == nil {
			continue
		}
		packs := &builder{Composer: b.Composer, asked: b.asked, base: b.base}
		if err := packs.pinPacks(ctx); err != nil {
			return err
		}
		library, err := b.library(ctx, packs.Spec.Packs, b.base, nil)
		if err != nil {
			return err
		}
		here := c.Skill
		if _, err := b.freezeCall(ctx, library, &here); err != nil {
			return err
		}
		if here != c.Skill {
			return fmt.Errorf("the checks cannot be repeated, since the skill %s or the constitution here "+
				"is not the one that the mission had", here.Name)
		}
	}
	return nil
}
