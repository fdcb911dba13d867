package host

import (
	"cmp"
	"context"
	"fmt"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/git"
)

// aim says what the evidence must show. It rests on the request alone, and never on a repository's defaults.
func (req *Request) aim() contracts.Aim {
	switch {
	case req.Refactor:
		return contracts.AimRefactor
	case req.noGoal:
		return contracts.AimNone
	}
	return contracts.AimGoal
}

// titleChange gives a change that came with no goal its commit messages as a title.
func (req *Request) titleChange(ctx context.Context, repo *git.Repository, base, head contracts.Snapshot) {
	if req.Goal != "" || len(req.Tasks) > 0 {
		return
	}
	req.noGoal = true
	req.Goal = cmp.Or(repo.Messages(ctx, base.Commit, head.Commit), "The uncommitted changes")
}

// vetRefactor refuses a change that declares itself a refactor, by editing the mission file that it is judged by.
func (req *Request) vetRefactor(ctx context.Context, repo *git.Repository, base, head contracts.Snapshot) error {
	if !req.RefactorFromFile {
		return nil
	}
	path := repo.Relative(req.Source)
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
