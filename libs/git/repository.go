package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/text/lazy"
)

// Repository is the user's own checkout, used with the user's configuration.
type Repository struct {
	Root string
	git  runner
	// lastTree is the one that was last listed. A submission and then its mission ask for the same.
	lastTree atomic.Pointer[Tree]
}

// The errors for a folder that no mission can start from yet.
var (
	ErrNoRepository = errors.New("is not in a git repository")
	ErrNoCommit     = errors.New("the repository has no commit yet")
)

// Start makes a repository in a folder unless it is one, and a first commit of some files.
func Start(ctx context.Context, dir string, environ, files []string) error {
	repo := &Repository{Root: dir, git: usersGit(dir, environ)}
	if _, err := repo.git.run(ctx, "init", "--quiet"); err != nil {
		return err
	}
	_, err := repo.git.run(ctx, words("--literal-pathspecs add --ignore-errors --", files...)...)
	if err != nil && exitCode(err) != 1 { // 1 is for ignored files.
		return err
	}
	const commit = "commit --quiet --allow-empty --no-verify --no-gpg-sign -m"
	_, err = repo.signed(ctx).run(ctx, words(commit, "Start the project")...)
	return err
}

// signed returns a git that can commit even where nobody has said who they are.
func (r *Repository) signed(ctx context.Context) runner {
	name, email, _ := strings.Cut(strings.TrimSuffix(r.Author(ctx), ">"), " <")
	author := r.git.with("GIT_AUTHOR_NAME="+name, "GIT_AUTHOR_EMAIL="+email)
	return author.with("GIT_COMMITTER_NAME="+name, "GIT_COMMITTER_EMAIL="+email)
}

// Open finds the repository around dir.
func Open(ctx context.Context, dir string, environ []string) (*Repository, error) {
	git := usersGit(dir, environ)
	if _, err := os.Stat(dir); err != nil {
		return nil, fmt.Errorf("%w; name a folder in a git repository", err)
	}
	root, err := git.run(ctx, "rev-parse", "--show-toplevel")
	switch {
	case err == nil:
		return &Repository{Root: root, git: runner{dir: root, env: git.env}}, nil
	case strings.Contains(err.Error(), "not a git repository"):
		return nil, fmt.Errorf("%s %w; change to one, or run git init and commit", dir, ErrNoRepository)
	case strings.Contains(err.Error(), "must be run in a work tree"):
		const advice = "change to a checkout, or make one with git clone"
		return nil, fmt.Errorf("%s is a bare repository, or inside .git; %s", dir, advice)
	}
	return nil, err
}

func usersGit(dir string, environ []string) runner {
	return runner{dir: dir, env: environ}.with(ownVariables...)
}

// ownVariables are what r1 adds to the user's environment when it runs git.
var ownVariables = []string{"GIT_OPTIONAL_LOCKS=0", "GIT_NO_REPLACE_OBJECTS=1", "GIT_TERMINAL_PROMPT=0", "LC_ALL=C"}

func isOwnVariable(setting string) bool { return slices.Contains(ownVariables, setting) }

// Around is Open without starting git, for a caller in a hurry. It returns nil if no folder above dir has a .git.
func Around(dir string, environ []string) *Repository {
	dir, _ = filepath.Abs(dir)
	dir, err := filepath.EvalSymlinks(dir)
	for ; err == nil && dir != "/"; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return &Repository{Root: dir, git: usersGit(dir, environ)}
		}
	}
	return nil
}

// fullID names what never changes.
var fullID = lazy.Regexp(`^[0-9a-f]{40,64}$`)

// Resolve returns the commit that a revision names.
func (r *Repository) Resolve(ctx context.Context, revision string) (s contracts.Snapshot, err error) {
	if revision == "HEAD" || fullID.MatchString(revision) { // One process will do, unless there is a fault to explain.
		both, _ := r.git.run(ctx, "rev-list", "--no-walk", "--format=%T", revision, "--")
		if _, err := fmt.Sscanf(both, "commit %s\n%s", &s.Commit, &s.Tree); err == nil {
			return s, nil
		}
	}
	s.Commit, err = r.git.run(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
	switch {
	case exitCode(err) == 1 && revision == "HEAD":
		return s, fmt.Errorf("%w; make one, with git commit --allow-empty if need be", ErrNoCommit)
	case exitCode(err) == 1:
		return s, fmt.Errorf("%q names no commit in %s; check its spelling, or fetch it", revision, r.Root)
	case err != nil:
		return s, err
	}
	s.Tree, err = r.git.run(ctx, "rev-parse", s.Commit+"^{tree}")
	return s, err
}

// Tree lists a tree.
func (r *Repository) Tree(ctx context.Context, id string) (*Tree, error) {
	if last := r.lastTree.Load(); last != nil && last.ID == id && fullID.MatchString(id) {
		return last, nil
	}
	tree, err := r.git.tree(ctx, id)
	if err == nil {
		r.lastTree.Store(tree)
	}
	return tree, err
}

// lfsOptional lets git read a checkout that uses Git LFS where the program is missing.
const lfsOptional = "-c filter.lfs.required=false -c filter.lfs.process= "

// Uncommitted lists the changed files, and the untracked ones that are not ignored.
func (r *Repository) Uncommitted(ctx context.Context) ([]string, error) {
	const status = "status --porcelain -z --no-renames --untracked-files=normal --ignore-submodules=dirty"
	entries, err := r.git.list(ctx, words(lfsOptional+status)...)
	for i, entry := range entries {
		entries[i] = entry[len("XY "):]
	}
	return entries, err
}

// Author returns who signs commits here, as "Name <address>".
func (r *Repository) Author(ctx context.Context) string {
	ident, _ := r.git.run(ctx, "-c", "user.useConfigOnly=true", "var", "GIT_AUTHOR_IDENT")
	if end := strings.LastIndex(ident, ">"); end > 0 {
		return ident[:end+1]
	}
	return "r1 <r1@localhost>"
}

// CommitWorkingTree commits the files as they are on top of head, but for the
// path except if that is not empty. It changes no file, ref or index.
func (r *Repository) CommitWorkingTree(
	ctx context.Context, head contracts.Snapshot, except string,
) (s contracts.Snapshot, err error) {
	dir, err := os.MkdirTemp("", "r1-index-")
	if err != nil {
		return s, err
	}
	defer os.RemoveAll(dir)
	git, err := r.withIndexCopy(ctx, filepath.Join(dir, "index"))
	if err != nil {
		return s, err
	}
	add := words(lfsOptional + "add --all -- .")
	// Naming an ignored path is an error.
	if _, err := r.git.run(ctx, "check-ignore", "--quiet", "--", except); except != "" && err != nil {
		add = append(add, ":(exclude,literal)"+except)
	}
	if _, err := git.run(ctx, add...); err != nil {
		return s, err
	}
	if s.Tree, err = git.run(ctx, "write-tree"); err != nil {
		return s, err
	}
	return r.Commit(ctx, s.Tree, "Include uncommitted changes\n", head.Commit)
}

// copyIndex keeps the file's time, by which git tells which entries it can trust.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if err := os.WriteFile(to, data, info.Mode().Perm()); err != nil {
		return err
	}
	return os.Chtimes(to, info.ModTime(), info.ModTime())
}

// Export stores a commit and its tree as a pack, without history or what the tree except holds.
func (r *Repository) Export(
	ctx context.Context, blobs blob.Store, s contracts.Snapshot, except string,
) (_ contracts.Snapshot, err error) {
	revisions := only(s.Commit)
	if except != "" {
		revisions = append(revisions, "^"+except)
	}
	pack := piped(func(w io.Writer) error { return r.git.pack(ctx, w, revisions...) })
	defer pack.Close()
	s.Pack, err = blobs.Write(ctx, pack)
	return s, err
}

// only selects a commit without its history. An exclusion would cancel --no-walk.
func only(commit string) []string { return []string{"--max-count=1", commit} }

// Ignored lists the ignored directories, without looking inside them, and the other ignored files.
func (r *Repository) Ignored(ctx context.Context) (dirs, files []string, err error) {
	paths, err := r.git.list(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	for _, p := range paths {
		if dir, is := strings.CutSuffix(p, "/"); is {
			dirs = append(dirs, dir)
		} else {
			files = append(files, p)
		}
	}
	return dirs, files, err
}

// MergeBase returns the newest commit that head shares with any of the others, or "".
func (r *Repository) MergeBase(ctx context.Context, head string, others ...string) string {
	commit, _ := r.git.run(ctx, append([]string{"merge-base", head}, others...)...)
	return commit
}

// Messages returns the messages of the commits after base, the oldest first, or "".
func (r *Repository) Messages(ctx context.Context, base, head string) string {
	const log = "log --no-show-signature --no-merges --reverse --max-count=50 --format=%B"
	messages, _ := r.git.run(ctx, words(log, base+".."+head, "--")...)
	return strings.TrimSpace(messages)
}

// remoteNoise matches the scheme and the user of a URL, and what follows the repository's name.
var remoteNoise = lazy.Regexp(`^\w+://([^/]*@)?|^[^/]*@|(\.git)?/*([?#].*)?$`)

// Remote returns the Place of the remote named origin.
func (r *Repository) Remote(ctx context.Context) string {
	return Place(r.RemoteURL(ctx, "origin"))
}

// Place returns a repository's URL as HOST/PATH with no credential, or "" if it is not on another host.
func Place(url string) string {
	if !strings.Contains(url, ":") || strings.HasPrefix(url, "file:") {
		return ""
	}
	if !strings.Contains(url, "://") {
		url = strings.Replace(url, ":", "/", 1)
	}
	return remoteNoise().ReplaceAllString(url, "")
}

// Relative returns the path within the repository of a file, or "" if it lies outside.
func (r *Repository) Relative(file string) string {
	abs, _ := filepath.Abs(file)
	if dir, err := filepath.EvalSymlinks(filepath.Dir(abs)); err == nil {
		abs = filepath.Join(dir, filepath.Base(abs))
	}
	if rel, err := filepath.Rel(r.Root, abs); err == nil && filepath.IsLocal(rel) {
		return rel
	}
	return ""
}
