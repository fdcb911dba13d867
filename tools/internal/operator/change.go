package operator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/text"
)

// Change names two revisions, either of which may be left for r1 to choose.
type Change struct{ Base, Head string }

// mainBranches are where a change is taken to be headed, if nobody says.
var mainBranches = []string{
	"refs/remotes/origin/HEAD",
	"refs/heads/main",
	"refs/heads/master",
	"refs/remotes/origin/main",
	"refs/remotes/origin/master",
	"refs/heads/trunk",
}

// findStart returns the commit that a mission's work starts from.
func (o *Operator) findStart(ctx context.Context, repo *git.Repository, req *Request) (contracts.Snapshot, error) {
	head, err := repo.Resolve(ctx, "HEAD")
	if err != nil {
		return head, err
	}
	if repo.BlocksResults(ctx) {
		return head, errors.New("the branch r1 leaves git no room for the result, r1/ID; " +
			"rename it, as with git branch -m r1 try-r1")
	}
	return o.withUncommitted(ctx, repo, head, req)
}

// findChange names the last commit of a change in the request's source, and returns the commit before its first. The
// rules come from that base, so the change cannot edit them.
func (o *Operator) findChange(
	ctx context.Context, repo *git.Repository, req *Request,
) (base contracts.Snapshot, _ error) {
	if req.Change.Head != "" && req.IncludeDirty {
		return base, errors.New("--include-dirty judges your files as they are, so it cannot go with --head")
	}
	head, err := repo.Resolve(ctx, cmp.Or(req.Change.Head, "HEAD"))
	if err != nil {
		return base, err
	}
	if base, err = forkPoint(ctx, repo, req.Change.Base, head); err != nil {
		return base, err
	}
	if req.Change.Head == "" {
		if head, err = o.withUncommitted(ctx, repo, head, req); err != nil {
			return base, err
		}
	}
	req.Source.Change = head.Commit
	return base, refuseOwnRefactor(ctx, repo, base, head, req)
}

// forkPoint returns where head left the named revision, or the main branch.
func forkPoint(
	ctx context.Context, repo *git.Repository, name string, head contracts.Snapshot,
) (contracts.Snapshot, error) {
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
	return contracts.Snapshot{}, errors.New("cannot tell where the change starts, since no main branch shares its " +
		"history; name a commit with --base, or fetch more of a shallow clone")
}

// refuseOwnRefactor refuses a change that declares itself a refactor, by editing the mission file that judges it.
func refuseOwnRefactor(ctx context.Context, repo *git.Repository, base, head contracts.Snapshot, req *Request) error {
	if !req.RefactorFromFile {
		return nil
	}
	path := repo.Relative(req.File)
	if path == "" {
		return nil
	}
	before, _ := repo.Show(ctx, base.Commit, path) // A file that is not there reads as empty.
	after, _ := repo.Show(ctx, head.Commit, path)
	if before == after {
		return nil
	}
	return fmt.Errorf("the change edits %s, so its refactor key does not count; for a refactor, pass --refactor", path)
}

// withUncommitted returns head with the operator's uncommitted changes, if those are wanted, and says which it is.
func (o *Operator) withUncommitted(
	ctx context.Context, repo *git.Repository, head contracts.Snapshot, req *Request,
) (contracts.Snapshot, error) {
	if edited := repo.EditedSubmodules(ctx); edited != nil {
		o.warnf("uncommitted changes inside a submodule are not included: %s; commit them there", text.Some(edited, 5))
	}
	dirty, err := o.uncommitted(ctx, repo)
	if err != nil || len(dirty) == 0 {
		return head, err
	}
	if req.IncludeDirty {
		req.Source.Uncommitted = "included"
		o.warnf("uncommitted changes are included: %s", text.Some(dirty, 5))
		return repo.CommitWorkingTree(ctx, head, o.stateWithin(repo))
	}
	req.Source.Uncommitted = "left out"
	o.warnf("uncommitted changes are not included: %s; commit them, or pass --include-dirty", text.Some(dirty, 5))
	return head, nil
}

// uncommitted lists the files that differ from HEAD, but for r1's own.
func (o *Operator) uncommitted(ctx context.Context, repo *git.Repository) ([]string, error) {
	state := o.stateWithin(repo)
	if state == "." {
		return nil, errors.New("R1_HOME is the repository itself; set it to a folder of its own")
	}
	paths, err := repo.Uncommitted(ctx)
	return slices.DeleteFunc(paths, func(path string) bool { return path == state+"/" }), err
}

// stateWithin returns R1_HOME's path inside a repository, or "" if it lies outside.
func (o *Operator) stateWithin(repo *git.Repository) string {
	if path, err := filepath.Rel(repo.Root, o.stateDir); err == nil && filepath.IsLocal(path) {
		return path
	}
	return ""
}
