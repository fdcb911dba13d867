package result

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/mission"
)

// tip brings a mission's result into a repository, and returns the commit to hand over. That is the result, unless
// the user has added to it or rewritten it on the mission's branch.
func (f Files) tip(ctx context.Context, s *mission.State, repo *git.Repository) (tip contracts.Snapshot, err error) {
	result, branch := s.Sealed.Result.Commit, "r1/"+s.ID
	commit := repo.Branch(ctx, branch)
	err = f.WithMirror(ctx, s, func(m *git.Mirror) error {
		if commit == "" || m.Has(ctx, commit) {
			commit = result
		}
		return repo.Receive(ctx, m, result)
	})
	if err != nil {
		return tip, err
	}
	if !repo.Descends(ctx, commit, result) && !repo.WasAt(ctx, branch, result) {
		return tip, fmt.Errorf(
			"the branch %s has commits of yours but lacks the mission's result, so either would be left out; "+
				"run git merge %.12s on that branch, or rename it to take the result alone",
			branch,
			result,
		)
	}
	return repo.Resolve(ctx, commit)
}

// Offer returns the change that a pull request for a mission would hold. It is never carried.
func (f Files) Offer(ctx context.Context, s *mission.State, repo *git.Repository) (*Application, error) {
	tip, err := f.tip(ctx, s, repo)
	if err != nil {
		return nil, err
	}
	a := &Application{Before: s.Spec.Base, After: tip, mission: s.ID, path: filepath.Join(f.Dir, "applied", s.ID)}
	if tip.Commit != s.Sealed.Result.Commit {
		a.Own = tip.Commit
	}
	a.recallGate()
	return a, nil
}

// Push puts the commit of an offer on a remote's branch for the mission. It replaces an earlier ending's or offer's,
// and never anyone else's commits.
func (f Files) Push(ctx context.Context, s *mission.State, repo *git.Repository, remote, commit string) error {
	branch, _ := s.Branches()
	there, err := repo.RemoteBranch(ctx, remote, branch)
	if err != nil || there == commit {
		return err
	}
	return f.WithMirror(ctx, s, func(m *git.Mirror) error {
		rewritten := commit != s.Sealed.Result.Commit && repo.WasAt(ctx, branch, there)
		if there != "" && !m.Has(ctx, there) && !repo.Descends(ctx, commit, there) && !rewritten {
			return fmt.Errorf(
				"the branch %s on %s has commits that are not the mission's, so it was left alone",
				branch,
				remote,
			)
		}
		return repo.Push(ctx, remote, branch, there, commit)
	})
}
