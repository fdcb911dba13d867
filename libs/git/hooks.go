package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/text"
)

var hookNames = []string{
	"pre-commit", "pre-merge-commit", "prepare-commit-msg", "commit-msg", "post-commit", "post-merge",
}

// hookSettings are the files from which the usual hook managers take their commands.
var hookSettings = []string{
	".husky", ".pre-commit-config.yaml", ".pre-commit-config.yml", "prek.toml", ".overcommit.yml",
	".lefthook", "lefthook.yml", "lefthook.yaml", ".lefthook.yml", ".lefthook.yaml", "lefthook.toml", "lefthook.json",
}

// Hooks are the user's hooks, as they are before a change is made.
type Hooks struct {
	repo *Repository
	out  io.Writer
	// programs has the path of each hook that is installed.
	programs map[string]string
	// rewritten lists the files of the change that say what the hooks do. With any, no hook is run.
	rewritten []string
	dirty     []string
	// helpers is the folder of git's own programs, which git puts on a hook's PATH.
	helpers string
}

// Hooks finds the hooks to run for a move that has not begun. What they print goes to out.
func (r *Repository) Hooks(ctx context.Context, m Move, out io.Writer) (*Hooks, error) {
	dir, err := r.gitPath(ctx, "hooks")
	if err != nil {
		return nil, err
	}
	h := &Hooks{repo: r, out: out, programs: map[string]string{}}
	places := append([]string{r.Relative(dir)}, hookSettings...)
	for _, name := range hookNames {
		program := filepath.Join(dir, name)
		if info, err := os.Stat(program); err == nil && !info.IsDir() && info.Mode()&0o111 != 0 {
			target, _ := filepath.EvalSymlinks(program)
			h.programs[name] = program
			places = append(places, r.Relative(program), r.Relative(target))
		}
	}
	if len(h.programs) == 0 {
		return h, nil
	}
	if h.helpers, err = r.git.run(ctx, "--exec-path"); err != nil {
		return nil, err
	}
	changed, err := r.Between(ctx, m.From.Tree, m.To.Tree)
	if err != nil {
		return nil, err
	}
	h.rewritten = within(changed, places)
	h.dirty, err = r.Uncommitted(ctx)
	return h, err
}

// within returns the paths that are, or lie under, one of some places.
func within(paths, places []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(name string) bool {
		return !slices.ContainsFunc(places, func(place string) bool {
			return name == place || place != "" && strings.HasPrefix(name, strings.TrimSuffix(place, "/")+"/")
		})
	})
}

// NewCommit is a commit that is yet to be made.
type NewCommit struct {
	Tree, Message string
	Parents       []string
	// NoVerify skips the hooks that git commit --no-verify does.
	NoVerify bool
}

// hooks lists those that git runs before it makes the commit.
func (c NewCommit) hooks() []string {
	switch {
	case c.NoVerify:
		return []string{"prepare-commit-msg"}
	case len(c.Parents) > 1:
		return []string{"pre-merge-commit", "prepare-commit-msg", "commit-msg"}
	}
	return []string{"pre-commit", "prepare-commit-msg", "commit-msg"}
}

// Amended is the error for a commit whose files a hook has changed. It holds that commit.
type Amended struct {
	contracts.Snapshot
	// unstaged lists the working files that differ from it.
	unstaged []string
}

func (a *Amended) Error() string { return "a hook changed the commit's files" }

// holds reports whether the commit has a working file as it is.
func (a *Amended) holds(name string) bool { return a != nil && !slices.Contains(a.unstaged, name) }

// Commit makes a commit that no branch has yet, as git commit would, hooks and signature included. The working
// files must be those of its tree. The hooks see an index that has that tree, and nothing that the user has staged.
func (h *Hooks) Commit(ctx context.Context, c NewCommit) (contracts.Snapshot, error) {
	due := slices.DeleteFunc(c.hooks(), func(name string) bool { return h.programs[name] == "" })
	switch {
	case len(due) == 0 || c.NoVerify && len(h.rewritten) > 0:
		return h.repo.CommitSigned(ctx, c)
	case len(h.rewritten) > 0:
		return contracts.Snapshot{}, fmt.Errorf(
			"the change rewrites your commit hooks (%s), and r1 runs none that an agent wrote; "+
				"read them, and pass --no-verify to commit without hooks",
			text.Some(h.rewritten, 3),
		)
	}
	dir, err := os.MkdirTemp("", "r1-index-")
	if err != nil {
		return contracts.Snapshot{}, err
	}
	defer os.RemoveAll(dir)
	index := filepath.Join(dir, "index")
	git, err := h.repo.withIndexCopy(ctx, index)
	if err != nil {
		return contracts.Snapshot{}, err
	}
	if _, err := git.run(ctx, "read-tree", "--reset", c.Tree); err != nil {
		return contracts.Snapshot{}, err
	}
	git.refresh(ctx)
	if c.Message, err = h.vet(ctx, c, due, index); err != nil {
		return contracts.Snapshot{}, err
	}
	proposed := c.Tree
	if c.Tree, err = git.run(ctx, "write-tree"); err != nil {
		return contracts.Snapshot{}, err
	}
	made, err := h.repo.CommitSigned(ctx, c)
	if err != nil || c.Tree == proposed {
		return made, err
	}
	return made, h.amended(ctx, git, proposed, made)
}

// vet runs the hooks that come before a commit, and returns its message as they leave it.
func (h *Hooks) vet(ctx context.Context, c NewCommit, due []string, index string) (string, error) {
	file, err := h.repo.gitPath(ctx, "COMMIT_EDITMSG")
	if err != nil {
		return "", err
	}
	if err := os.WriteFile(file, []byte(c.Message), 0o666); err != nil {
		return "", err
	}
	source := "message"
	if len(c.Parents) > 1 {
		source = "merge"
	}
	arguments := map[string][]string{"prepare-commit-msg": {file, source}, "commit-msg": {file}}
	env := []string{"GIT_INDEX_FILE=" + index, "GIT_EDITOR=:"}
	for _, name := range due {
		if source == "merge" && name != "pre-merge-commit" {
			if err := h.repo.markMerge(ctx, c.Parents[1]); err != nil {
				return "", err
			}
		}
		err := h.run(ctx, name, env, arguments[name]...)
		if ctx.Err() != nil {
			return "", context.Cause(ctx)
		}
		if err != nil {
			const advice = "mend what it found, word the commit with --message, or skip it with --no-verify"
			return "", fmt.Errorf("your %s hook refused the commit (%w); %s", name, err, advice)
		}
	}
	message, err := os.ReadFile(file)
	return string(message), err
}

// mergeHead is the file by which a hook tells a merge's message from any other.
const mergeHead = "MERGE_HEAD"

// markMerge says that a commit is being merged. The move that names it in Merges takes the mark away.
func (r *Repository) markMerge(ctx context.Context, commit string) error {
	file, err := r.gitPath(ctx, mergeHead)
	if err != nil {
		return err
	}
	return disk.Write(file, []byte(commit+"\n"))
}

// amended describes what the hooks changed, unless they took the user's uncommitted work into the commit.
func (h *Hooks) amended(ctx context.Context, git runner, proposed string, made contracts.Snapshot) error {
	changed, err := h.repo.Between(ctx, proposed, made.Tree)
	if err != nil {
		return err
	}
	if taken := within(changed, h.dirty); len(taken) > 0 {
		return fmt.Errorf("a hook added your uncommitted %s to the commit; commit or stash that first", text.Some(taken, 5))
	}
	unstaged, err := git.list(ctx, "diff-files", "-z", "--name-only")
	if err != nil {
		return err
	}
	return &Amended{made, unstaged}
}

// Notify runs a hook that comes after a move, and so cannot stop it.
func (h *Hooks) Notify(ctx context.Context, name string, args ...string) {
	if h.programs[name] != "" && len(h.rewritten) == 0 {
		_ = h.run(ctx, name, nil, args...) // It has said what went wrong.
	}
}

func (h *Hooks) run(ctx context.Context, name string, env []string, args ...string) error {
	start := func(program string, args ...string) error {
		cmd := exec.CommandContext(ctx, program, args...)
		cmd.Dir, cmd.Stdout, cmd.Stderr = h.repo.Root, h.out, h.out
		cmd.Env = append(h.environment(), env...)
		cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
		cmd.WaitDelay = 5 * time.Second
		if err := cmd.Run(); !errors.Is(err, exec.ErrWaitDelay) {
			return err
		}
		return nil // It passed, and left something running.
	}
	err := start(h.programs[name], args...)
	if errors.Is(err, syscall.ENOEXEC) { // As git does, take a file with no #! line for a shell script.
		return start("sh", append([]string{h.programs[name]}, args...)...)
	}
	return err
}

// environment is the user's own, with what git adds to it for a hook.
func (h *Hooks) environment() []string {
	env := slices.DeleteFunc(slices.Clone(h.repo.git.env), isOwnVariable)
	for i, setting := range env {
		if path, ok := strings.CutPrefix(setting, "PATH="); ok {
			env[i] = "PATH=" + h.helpers + ":" + path
		}
	}
	return append(env, "GIT_EXEC_PATH="+h.helpers)
}

// CommitSigned makes a commit, and signs it if the user's git would.
func (r *Repository) CommitSigned(ctx context.Context, c NewCommit) (contracts.Snapshot, error) {
	if sign, _ := r.git.run(ctx, "config", "--type=bool", "commit.gpgSign"); sign == "true" {
		return r.commit(ctx, c, "--gpg-sign")
	}
	return r.commit(ctx, c)
}
