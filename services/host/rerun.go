package host

import (
	"context"
	"fmt"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/mission/grant"
	"github.com/r1/r1/libs/pack/install"
	"github.com/r1/r1/libs/receipt/envelope"
)

// ComposeRerun returns a mission that judges a receipt's commit again, by its
// visible checks and with no model. A receipt grants nothing: only what is given is lent.
func (h *Home) ComposeRerun(ctx context.Context, repo *git.Repository, r envelope.Receipt, commit string, given contracts.Grants) (d *Draft, err error) {
	was := r.Predicate.Contract.Spec
	d = &Draft{MissionSubmitted: contracts.MissionSubmitted{By: h.Env.Operator(), Checkout: repo.Root, Spec: contracts.Spec{
		Repository: was.Repository, Author: was.Author, Setup: was.Setup, Checks: mission.Visible(mission.AllChecks(r.Predicate.Contract)),
		KnownFailures: was.KnownFailures, MayChange: was.MayChange, Protected: was.Protected, Budget: was.Budget, Parallel: 1,
		Grants: given, NoPublicRegistries: was.NoPublicRegistries, Services: was.Services, Folder: was.Folder, Scaffold: was.Scaffold,
	}}}
	spec := &d.Spec
	spec.Aim = was.Aim // A receipt is held to the rules that it was earned under.
	if len(spec.Checks) < len(mission.AllChecks(r.Predicate.Contract)) {
		d.warn("the hidden checks cannot be repeated, since a receipt does not hold them")
	}
	_, lacking := grant.Split(was.Grants, given)
	for _, g := range lacking {
		d.warn("the mission had %s; lend it with %s", g, g.Option())
	}
	if planned := r.Predicate.Contract.Plan.Setup; planned != nil {
		spec.Setup = contracts.Setup{Commands: planned}
	}
	if spec.Goal, err = h.Blobs.PutText(ctx, r.Predicate.Goal); err != nil {
		return nil, err
	}
	base, err := repo.Resolve(ctx, was.Base.Commit)
	if err != nil {
		return nil, fmt.Errorf("the checks cannot be repeated without the base; fetch %s", was.Base.Commit)
	}
	change, err := repo.Resolve(ctx, commit)
	if err != nil {
		return nil, fmt.Errorf("the checks cannot be repeated without the commit; fetch %s", commit)
	}
	if err := d.borrowOwn(ctx, repo, base); err != nil {
		return nil, err
	}
	if err := h.refreeze(ctx, spec, repo, base); err != nil {
		return nil, err
	}
	if spec.Base, spec.BaseParts, err = repo.ExportBase(ctx, h.Blobs, base, h.packMemo(repo.Root)); err != nil {
		return nil, err
	}
	change, err = repo.Export(ctx, h.Blobs, change, base.Tree)
	spec.Change = &change
	return d, err
}

// borrowOwn replaces what a receipt says was borrowed, which could name any ignored file, with what this checkout would
// lend.
func (d *Draft) borrowOwn(ctx context.Context, repo *git.Repository, base contracts.Snapshot) error {
	tree, err := repo.Tree(ctx, base.Tree)
	if err != nil || d.Spec.Setup.Borrowed == nil {
		return err
	}
	project, err := inspect(ctx, repo, tree, d.Spec.Folder)
	if setup := &d.Spec.Setup; setup.Detected || setup.Commands == nil {
		*setup = contracts.Setup{Commands: project.Setup, Detected: true}
	}
	d.Spec.Setup.Borrowed = project.Borrowed
	return err
}

// refreeze finds here the skills that a receipt's checks name, since it holds only their digests.
func (h *Home) refreeze(ctx context.Context, spec *contracts.Spec, repo *git.Repository, base contracts.Snapshot) error {
	for _, c := range spec.Checks {
		if c.Kind != contracts.SkillCheck || h.Blobs.Check(ctx, c.Skill.Library) == nil {
			continue
		}
		tree, err := repo.Tree(ctx, base.Tree)
		if err != nil {
			return err
		}
		d := &Draft{MissionSubmitted: contracts.MissionSubmitted{Checkout: repo.Root}}
		if err := h.pinPacks(ctx, d, tree, nil, &install.Installer{Env: h.Env}); err != nil {
			return err
		}
		library, err := h.missionLibrary(ctx, d.Spec.Packs, tree, nil)
		if err != nil {
			return err
		}
		here := c.Skill
		if _, err := h.freezeCall(ctx, library, &here); err != nil {
			return err
		}
		if here != c.Skill {
			return fmt.Errorf("the checks cannot be repeated, since the skill %s or the constitution here is not the one that the mission had", here.Name)
		}
	}
	return nil
}
