package result

import (
	"context"
	"errors"
	"fmt"

	"github.com/r1/r1/libs/git"
)

// Undo takes a mission's result out of a checkout again, and says how. It loses no later work, committed or not,
// and rewrites nothing that was pushed.
func (f Files) Undo(ctx context.Context, id string, repo *git.Repository) (how string, err error) {
	a := f.application(ctx, id, repo)
	if !a.Done || a.Undone {
		return "", fmt.Errorf("r1 apply has not put mission %s in %s, so there is nothing to undo", id, repo.Root)
	}
	if !a.Loose && !repo.Contains(ctx, a.After.Commit) {
		return "", fmt.Errorf(
			"this branch does not have %.8s, which r1 apply made; change to the one that does",
			a.After.Commit,
		)
	}
	m := git.Move{To: a.Before, FilesOnly: a.Loose, Adopt: true, Reason: "r1 apply --undo"}
	if m.From, err = f.current(ctx, repo, a.Loose); err != nil {
		return "", err
	}
	switch {
	case a.Loose:
		how, err = "taken out of your working files", f.revert(ctx, id, a, &m)
	case m.From.Commit == a.After.Commit && a.canRewind(ctx, id):
		how = fmt.Sprintf("undone, and your branch is back at %.8s", a.Before.Commit)
	default:
		how, err = "reverted by a new commit", f.revert(ctx, id, a, &m)
	}
	if err != nil {
		return "", err
	}
	a.Undone = true
	m.Land = func(context.Context) (git.Landing, error) { return a.landing(m.To.Commit), nil }
	return how, repo.Move(ctx, m)
}

// canRewind reports whether moving the branch back would strand no commit that was pushed, or that the user wrote.
func (a *Application) canRewind(ctx context.Context, id string) bool {
	if a.repo.Pushed(ctx, a.After.Commit) {
		return false
	}
	return a.Own == "" || a.repo.Descends(ctx, "refs/heads/r1/"+id, a.Own)
}

// revert aims a move at a new commit that takes the application's change back out of where the move starts.
func (f Files) revert(ctx context.Context, id string, a *Application, m *git.Move) error {
	tree, err := f.combine(ctx, a.repo, a.After, m.From, a.Before)
	if conflict, ok := errors.AsType[git.Conflict](err); ok && a.Loose {
		return git.Obstructed(conflict)
	}
	if err != nil {
		return fmt.Errorf("%w, so nothing was changed", err)
	}
	if tree == m.From.Tree && !a.Loose {
		return errors.New("this branch no longer has that change, so there is nothing to undo")
	}
	c := git.NewCommit{Tree: tree, Message: "Revert r1/" + id + "\n", Parents: []string{m.From.Commit}}
	if a.Loose {
		m.To, err = a.repo.Commit(ctx, c.Tree, c.Message, c.Parents...)
	} else {
		m.To, err = a.repo.CommitSigned(ctx, c)
	}
	return err
}
