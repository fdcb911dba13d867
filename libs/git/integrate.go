package git

import (
	"context"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/text"
)

// Commit makes a commit that no branch has, as the user.
func (r *Repository) Commit(ctx context.Context, tree, message string, parents ...string) (contracts.Snapshot, error) {
	return r.commit(ctx, NewCommit{Tree: tree, Message: message, Parents: parents})
}

func (r *Repository) commit(ctx context.Context, c NewCommit, options ...string) (s contracts.Snapshot, err error) {
	args := append([]string{"commit-tree", c.Tree}, options...)
	for _, parent := range c.Parents {
		args = append(args, "-p", parent)
	}
	var out strings.Builder
	err = r.signed(ctx).stream(ctx, strings.NewReader(c.Message), &out, args...)
	return contracts.Snapshot{Commit: strings.TrimSpace(out.String()), Tree: c.Tree}, err
}

// Combine returns the tree that has both sides' changes since a commit that they share. It works in the empty folder
// scratch, and touches no file or ref of the checkout's.
func (r *Repository) Combine(
	ctx context.Context, scratch string, shared, ours, theirs contracts.Snapshot,
) (tree string, err error) {
	if ours.Tree == shared.Tree {
		return theirs.Tree, nil
	}
	change, err := r.Commit(ctx, theirs.Tree, "Their change", shared.Commit)
	if err != nil {
		return "", err
	}
	objects, err := r.gitPath(ctx, "objects")
	if err != nil {
		return "", err
	}
	aside := runner{dir: scratch, env: isolated(scratch)}
	if _, err := aside.run(ctx, "init", "--quiet", "--object-format="+formatOf(ours.Commit)); err != nil {
		return "", err
	}
	aside = aside.with("GIT_OBJECT_DIRECTORY=" + objects)
	if _, err := aside.run(ctx, "checkout", "--quiet", "--detach", ours.Commit); err != nil {
		return "", err
	}
	const pick = "-c user.name=r1 -c user.email=r1@localhost cherry-pick --no-commit"
	if _, err := aside.run(ctx, words(pick, change.Commit)...); err != nil {
		if conflicts, _ := aside.list(ctx, "diff", "-z", "--name-only", "--diff-filter=U"); len(conflicts) > 0 {
			return "", Conflict(conflicts)
		}
		return "", err
	}
	return aside.run(ctx, "write-tree")
}

// Conflict lists the files that two changes disagree on.
type Conflict []string

func (c Conflict) Error() string { return "your later commits conflict in " + text.Some(c, 5) }

// Descends reports whether a commit is another, or has it in its history.
func (r *Repository) Descends(ctx context.Context, commit, ancestor string) bool {
	_, err := r.git.run(ctx, "merge-base", "--is-ancestor", ancestor, commit)
	return err == nil
}

// WasAt reports whether a branch's reflog has a commit.
func (r *Repository) WasAt(ctx context.Context, branch, commit string) bool {
	commits, _ := r.git.run(ctx, "rev-list", "--walk-reflogs", "refs/heads/"+branch, "--") // It may have no reflog.
	return slices.Contains(strings.Fields(commits), commit)
}

// Pushed reports whether any remote's branch is known to have a commit.
func (r *Repository) Pushed(ctx context.Context, commit string) bool {
	refs, _ := r.git.run(ctx, "for-each-ref", "--count=1", "--contains", commit, "refs/remotes")
	return refs != ""
}

// CurrentBranch returns its name, or "" if HEAD is detached.
func (r *Repository) CurrentBranch(ctx context.Context) string {
	name, _ := r.git.run(ctx, "symbolic-ref", "--quiet", "--short", "HEAD")
	return name
}

// RemoteURL returns a remote's address as it was written, or "".
func (r *Repository) RemoteURL(ctx context.Context, remote string) string {
	url, _ := r.git.run(ctx, "config", "--get", "remote."+remote+".url")
	return url
}

// RemoteBranch asks a remote which commit a branch is at. It returns "" if there is no such branch.
func (r *Repository) RemoteBranch(ctx context.Context, remote, branch string) (string, error) {
	line, err := r.git.run(ctx, "ls-remote", "--", remote, "refs/heads/"+branch)
	commit, _, _ := strings.Cut(line, "\t")
	return commit, err
}

// Push moves a remote's branch from one commit, or from nowhere, to another.
func (r *Repository) Push(ctx context.Context, remote, branch, from, to string) error {
	ref := "refs/heads/" + branch
	_, err := r.git.run(ctx, "push", "--quiet", "--force-with-lease="+ref+":"+from, "--", remote, to+":"+ref)
	return err
}
