package host

import (
	"cmp"
	"context"
	"errors"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/text"
)

// mainBranches are where a change is taken to be headed, if nobody says.
var mainBranches = []string{"refs/remotes/origin/HEAD", "refs/heads/main", "refs/heads/master", "refs/remotes/origin/main", "refs/remotes/origin/master", "refs/heads/trunk"}

// Change names two revisions, either of which may be left for r1 to choose.
type Change struct{ Base, Head string }

// ComposeChange turns a request into a mission that only judges a change. Its rules come from the base, so the change
// cannot edit them.
func (h *Home) ComposeChange(ctx context.Context, repo *git.Repository, req Request, c Change) (*Draft, error) {
	d := &Draft{}
	base, head, err := h.findChange(ctx, d, repo, &req, c)
	if err == nil {
		err = h.judge(ctx, d, repo, base, head)
	}
	if err != nil {
		return nil, err
	}
	return d, h.fill(ctx, d, repo, base, req)
}

// findChange returns the commits of a change, and gives a request with no goal their messages as a title.
func (h *Home) findChange(ctx context.Context, d *Draft, repo *git.Repository, req *Request, c Change) (base, head contracts.Snapshot, err error) {
	head, err = repo.Resolve(ctx, cmp.Or(c.Head, "HEAD"))
	if err == nil {
		base, err = forkPoint(ctx, repo, c.Base, head)
	}
	if err != nil {
		return base, head, err
	}
	req.titleChange(ctx, repo, base, head)
	if c.Head == "" {
		head, err = h.withUncommitted(ctx, d, repo, head, req.IncludeDirty)
	} else if req.IncludeDirty {
		err = errors.New("--include-dirty judges your files as they are, so it cannot go with --head")
	}
	if err != nil {
		return base, head, err
	}
	return base, head, req.vetRefactor(ctx, repo, base, head)
}

// judge gives a draft its change.
func (h *Home) judge(ctx context.Context, d *Draft, repo *git.Repository, base, head contracts.Snapshot) (err error) {
	if head.Tree == base.Tree {
		d.warn("there is no change since %.8s; name an earlier commit with --base", base.Commit)
	}
	if head.Commit != base.Commit {
		head, err = repo.Export(ctx, h.Blobs, head, base.Tree)
	}
	d.Spec.Change = &head
	return err
}

// forkPoint returns where head left the named revision, or the main branch.
func forkPoint(ctx context.Context, repo *git.Repository, name string, head contracts.Snapshot) (contracts.Snapshot, error) {
	if name != "" {
		target, err := repo.Resolve(ctx, name)
		if err != nil {
			return target, err
		}
		return repo.Resolve(ctx, cmp.Or(repo.MergeBase(ctx, head.Commit, target.Commit), target.Commit))
	}
	var targets []string
	for _, branch := range mainBranches {
		if target, err := repo.Resolve(ctx, branch); err == nil {
			targets = append(targets, target.Commit)
		}
	}
	if fork := repo.MergeBase(ctx, head.Commit, targets...); fork != "" {
		return repo.Resolve(ctx, fork)
	}
	return contracts.Snapshot{}, errors.New("cannot tell where the change starts, since no main branch shares its history; name a commit with --base, or fetch more of a shallow clone")
}

// withUncommitted returns head with the user's uncommitted changes if they are to be included, and says which it is.
func (h *Home) withUncommitted(ctx context.Context, d *Draft, repo *git.Repository, head contracts.Snapshot, include bool) (contracts.Snapshot, error) {
	if edited := repo.EditedSubmodules(ctx); edited != nil {
		d.warn("uncommitted changes inside a submodule are not included: %s; commit them there", text.Some(edited, 5))
	}
	dirty, err := h.uncommitted(ctx, repo)
	switch {
	case err != nil || len(dirty) == 0:
		return head, err
	case include:
		d.Spec.Uncommitted = "included"
		d.warn("uncommitted changes are included: %s", text.Some(dirty, 5))
		return repo.CommitWorkingTree(ctx, head, h.within(repo))
	}
	d.Spec.Uncommitted = "left out"
	d.warn("uncommitted changes are not included: %s; commit them, or pass --include-dirty", text.Some(dirty, 5))
	return head, nil
}
