package git

import (
	"context"
	"strconv"
	"strings"
	"time"
)

// Logged is a commit in a log. A root's Parent is the empty tree.
type Logged struct {
	ID, Parent, Message string
	Root                bool
}

// Log returns the last n commits that are not merges, the newest first.
// Given paths, it returns only the commits that added one of them.
func (r *Repository) Log(ctx context.Context, n int, added ...string) (commits []Logged, err error) {
	args := words("--literal-pathspecs log -z --no-show-signature --no-merges --format=%H%x20%P%n%B -n", strconv.Itoa(n))
	if added != nil {
		args = append(args, "--diff-filter=A")
	}
	entries, err := r.git.list(ctx, append(append(args, "HEAD", "--"), added...)...)
	for _, entry := range entries {
		ids, message, _ := strings.Cut(entry, "\n")
		c := Logged{Message: strings.TrimSpace(message)}
		c.ID, c.Parent, _ = strings.Cut(ids, " ")
		if c.Parent == "" {
			c.Parent, c.Root = EmptyTree(c.ID), true
		}
		commits = append(commits, c)
	}
	return commits, err
}

// EmptyTree returns the ID of the tree with no file, in the repository that the ID like comes from.
func EmptyTree(like string) string {
	id, _ := objectID(like, "tree", strings.NewReader(""), 0) // Reading nothing cannot fail.
	return id
}

// Shallow reports whether the clone lacks the start of its history.
func (r *Repository) Shallow(ctx context.Context) bool {
	answer, _ := r.git.run(ctx, "rev-parse", "--is-shallow-repository")
	return answer == "true"
}

// HeadAt returns the commit that HEAD's history had reached at a time, or else HEAD, or "" if there is none.
func (r *Repository) HeadAt(ctx context.Context, t time.Time) (commit string) {
	if !t.IsZero() {
		commit, _ = r.git.run(ctx, "rev-list", "-1", "--first-parent", "--before="+t.Format(time.RFC3339), "HEAD", "--")
	}
	if commit == "" {
		commit, _ = r.git.run(ctx, "rev-parse", "--verify", "--quiet", "HEAD")
	}
	return commit
}

// Show returns a file as a revision has it, and whether it does.
func (r *Repository) Show(ctx context.Context, revision, path string) (string, bool) {
	content, err := r.git.raw(ctx, "cat-file", "blob", revision+":"+path)
	return content, err == nil
}

// Diff returns the patch between two revisions or, given one, from it to the tracked files as they are.
func (r *Repository) Diff(ctx context.Context, revisions ...string) (string, error) {
	command := "diff-tree"
	if len(revisions) == 1 {
		command = "diff-index"
	}
	args := words("-c core.quotePath=false "+command+" -r -p -M -U0 --no-ext-diff --no-textconv", revisions...)
	return r.git.raw(ctx, append(args, "--")...)
}

// Between lists the paths that differ between two revisions.
func (r *Repository) Between(ctx context.Context, from, to string) ([]string, error) {
	return r.git.list(ctx, "diff-tree", "-r", "-z", "--name-only", from, to, "--")
}

// Untracked lists the files that git neither tracks nor ignores.
func (r *Repository) Untracked(ctx context.Context) ([]string, error) {
	return r.git.list(ctx, "ls-files", "-z", "--others", "--exclude-standard")
}

// SharesHooks reports whether the user's or the system's settings give every repository the same folder of hooks.
func (r *Repository) SharesHooks(ctx context.Context) bool {
	setting, _ := r.git.run(ctx, "config", "--show-scope", "--type=path", "core.hooksPath") // It is seldom set.
	return strings.HasPrefix(setting, "global\t/") || strings.HasPrefix(setting, "system\t/")
}

// HooksDir returns the folder that git takes hooks from.
func (r *Repository) HooksDir(ctx context.Context) (string, error) {
	return r.git.run(ctx, "rev-parse", "--path-format=absolute", "--git-path", "hooks")
}
