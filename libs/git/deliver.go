package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// Branch returns the commit that a branch is at, or "" if there is no such branch.
func (r *Repository) Branch(ctx context.Context, name string) string {
	commit, _ := r.git.run(ctx, "rev-parse", "--verify", "--quiet", "refs/heads/"+name)
	return commit
}

// BlocksResults reports whether a branch has the name of the folder that results arrive in.
func (r *Repository) BlocksResults(ctx context.Context) bool { return r.Branch(ctx, "r1") != "" }

// Receive copies a commit from a mission's mirror, unless it has in plain text what this checkout would encrypt.
func (r *Repository) Receive(ctx context.Context, m *Mirror, commit string) error {
	if err := r.checkFilters(ctx, m, commit); err != nil {
		return err
	}
	revisions := []string{commit}
	if r.git.has(ctx, m.roots[0]) {
		revisions = append(revisions, "^"+m.roots[0])
	}
	pack := piped(func(w io.Writer) error { return m.git.pack(ctx, w, revisions...) })
	defer pack.Close()
	return r.git.stream(ctx, pack, nil, "unpack-objects", "-q")
}

// ErrNoHistory refuses a branch that would name commits which are missing, and so damage the repository.
var ErrNoHistory = errors.New("it lacks the history that the mission started from")

// hasHistory reports whether the repository has the parents of a mirror's base, or is a shallow clone that ends there.
func (r *Repository) hasHistory(ctx context.Context, m *Mirror) bool {
	if _, err := r.git.run(ctx, "rev-list", "--max-count=2", m.roots[0], "--"); err == nil {
		return true
	}
	base, err := m.git.raw(ctx, "cat-file", "commit", m.roots[0])
	headers, _, _ := strings.Cut(base, "\n\n")
	for line := range strings.SplitSeq(headers, "\n") {
		if parent, ok := strings.CutPrefix(line, "parent "); ok && !r.git.has(ctx, parent) {
			return false
		}
	}
	return err == nil
}

// Deliver points a branch at a commit from a mission's mirror, or removes it
// if commit is empty. It leaves alone a branch that the user has taken over.
func (r *Repository) Deliver(ctx context.Context, m *Mirror, branch, commit string) error {
	ref, old := "refs/heads/"+branch, r.Branch(ctx, branch)
	if old == commit {
		return nil
	}
	if commit != "" {
		if !r.hasHistory(ctx, m) {
			return ErrNoHistory
		}
		if err := r.Receive(ctx, m, commit); err != nil {
			return err
		}
	}
	if old != "" {
		worktrees, err := r.git.run(ctx, "worktree", "list", "--porcelain")
		if err != nil {
			return err
		}
		if slices.Contains(strings.Split(worktrees, "\n"), "branch "+ref) || !m.Has(ctx, old) {
			return fmt.Errorf("branch %s is checked out or has commits of yours, so it was left alone", branch)
		}
	}
	args := []string{"update-ref", "-m", "r1", ref, commit, old}
	if commit == "" {
		args = []string{"update-ref", "-d", ref, old}
	}
	// Another r1 may be doing the same, or have just done it.
	args = append([]string{"-c", "core.filesRefLockTimeout=10000"}, args...)
	if _, err := r.git.run(ctx, args...); err != nil && r.Branch(ctx, branch) != commit {
		return err
	}
	return nil
}

// Contains reports whether HEAD's history has a commit.
func (r *Repository) Contains(ctx context.Context, commit string) bool {
	return r.Descends(ctx, "HEAD", commit)
}

// Has reports whether the repository holds an object.
func (r *Repository) Has(ctx context.Context, id string) bool { return r.git.has(ctx, id) }
