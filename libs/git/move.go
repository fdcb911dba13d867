package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/disk"
)

// Move takes a checkout from one commit's files to another's.
//
// Git's own commands overwrite files one by one, so a full disk leaves them half done, and some of them discard
// ignored files or what is staged. A move writes every new file beside the checkout first, and then only renames.
type Move struct {
	From, To contracts.Snapshot
	// FilesOnly leaves the branch and the index as they are. Otherwise From must be HEAD.
	FilesOnly bool
	// Adopt lets a file that is already as To has it stay, where it would count as uncommitted work in the way.
	Adopt bool
	// Merges is the other parent of the commit that Land makes, if it has one.
	Merges string
	// Reason goes into the reflog.
	Reason string
	// Land is called once the working files are in place. An error from it puts them back.
	Land func(context.Context) (Landing, error)
}

// Landing is how a move ends.
type Landing struct {
	// Commit is where the branch goes. It has the tree that the move is to.
	Commit string
	// Record is written to the file RecordPath if, and only if, the move is made.
	RecordPath string
	Record     []byte `json:"-"`
}

// Move makes all of a move or none of it. It touches no path that the two commits agree on, and refuses to replace
// anything that From does not hold. If the process is killed meanwhile, Recover finishes or takes back the move.
// Ending ctx stops only Land.
func (r *Repository) Move(ctx context.Context, m Move) error {
	steady := context.WithoutCancel(ctx)
	s, err := r.openSwap(steady)
	if err != nil {
		return unchanged(r.Root, err)
	}
	defer s.close()
	if err := s.prepare(steady, m); err != nil {
		if _, obstructed := errors.AsType[Obstructed](err); !obstructed && disk.Full(r.Root) != nil {
			err = disk.Full(r.Root) // Git does not always say so.
		}
		return errors.Join(unchanged(r.Root, err), s.discard())
	}
	if err := s.perform(ctx, m); err != nil {
		return s.abandon(err)
	}
	return s.finish()
}

// unchanged is the error of a move that left the checkout as it was.
func unchanged(root string, cause error) error {
	if _, told := errors.AsType[Obstructed](cause); told {
		return cause
	}
	if disk.IsFull(cause) {
		return fmt.Errorf(
			"there is no space left on the disk, so nothing was changed in %s; free some, and try again",
			root,
		)
	}
	return fmt.Errorf("%w; nothing was changed", cause)
}

// prepare does all that takes time or room, and changes nothing in the checkout.
func (s *swap) prepare(ctx context.Context, m Move) (err error) {
	if s.plan, err = s.repo.plan(ctx, m, s.path("survey")); err != nil {
		return err
	}
	if !m.FilesOnly {
		s.Head, s.Merges = m.From.Commit, m.Merges
		if _, err := os.Lstat(s.index + ".lock"); err == nil {
			return s.indexBusy()
		}
	}
	if err := s.stage(ctx, m.To); err != nil {
		return err
	}
	return s.save()
}

// stage writes the new files as the user's git would check them out.
func (s *swap) stage(ctx context.Context, to contracts.Snapshot) error {
	for _, dir := range []string{newFolder, oldFolder} {
		if err := os.MkdirAll(s.path(dir), 0o700); err != nil {
			return err
		}
	}
	git := s.repo.git.with("GIT_INDEX_FILE=" + s.path("target"))
	if _, err := git.run(ctx, "read-tree", "--no-sparse-checkout", to.Tree); err != nil {
		return err
	}
	place := []string{"--prefix=" + s.path(newFolder) + "/"}
	if slices.ContainsFunc(s.Steps, func(st step) bool { return isAttributes(st.Path) }) {
		// In an empty work tree git reads the attributes from the index, which has the new ones.
		git = git.with("GIT_WORK_TREE="+s.path(newFolder), "GIT_DIR="+s.gitDir)
		place = nil
		git.dir = s.path(newFolder)
	}
	var written []string
	for _, st := range s.Steps {
		if st.Writes {
			written = append(written, st.Path)
		}
	}
	if err := git.feed(ctx, written, words("checkout-index -z --stdin", place...)...); err != nil {
		return err
	}
	for i := range s.Steps {
		if err := s.noteStaged(&s.Steps[i]); err != nil {
			return err
		}
	}
	return disk.SyncTree(s.path(newFolder))
}

// noteStaged stamps a step's new file, and keeps it as private as the one that it replaces.
func (s *swap) noteStaged(st *step) error {
	if !st.Writes {
		return nil
	}
	staged := s.path(newFolder, st.Path)
	info, err := os.Lstat(staged)
	if err != nil {
		return err
	}
	st.New = StatOf(info)
	if old := st.Old.Mode; st.Replaces && old.IsRegular() && info.Mode().IsRegular() && old&0o077 == 0 {
		return os.Chmod(staged, info.Mode().Perm()&0o700)
	}
	return nil
}

// perform changes the checkout. The move counts as made once the branch has moved, or with no branch to move, once
// the landing is saved.
func (s *swap) perform(ctx context.Context, m Move) error {
	if err := s.exchange(); err != nil {
		return err
	}
	landing, err := m.Land(ctx)
	if err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	s.Landing = &landing
	if err := disk.Write(landing.RecordPath+pending, landing.Record); err != nil {
		return err
	}
	if err := s.save(); err != nil || m.FilesOnly {
		return err
	}
	if err := s.nextIndex(ctx); err != nil {
		return err
	}
	_, _ = s.repo.git.run(ctx, "update-ref", "ORIG_HEAD", s.Head) // It is only a convenience.
	_, err = s.repo.git.run(ctx, "update-ref", "-m", m.Reason, "HEAD", landing.Commit, s.Head)
	if head, _ := s.repo.Resolve(ctx, "HEAD"); head.Commit == landing.Commit {
		return nil
	}
	return err
}

// lockNote marks the lock on the index as a move's, so that Recover removes nobody else's.
const lockNote = "r1 apply\n"

func (s *swap) indexBusy() error {
	return fmt.Errorf("another git is at work here; wait for it, or if there is none, delete %s.lock", s.index)
}

// nextIndex locks the index, and writes beside it a copy in which only the moved paths differ.
func (s *swap) nextIndex(ctx context.Context) error {
	lock, err := os.OpenFile(s.index+".lock", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return s.indexBusy()
	}
	if err != nil {
		return err
	}
	_, err = lock.WriteString(lockNote)
	if err = errors.Join(err, lock.Close()); err != nil {
		return errors.Join(err, os.Remove(lock.Name()))
	}
	git, err := s.repo.withIndexCopy(ctx, s.index+pending)
	if err != nil {
		return err
	}
	if err := git.feed(ctx, s.entries, "update-index", "-z", "--index-info"); err != nil {
		return err
	}
	if err := git.feed(ctx, s.sparse, "update-index", "-z", "--skip-worktree", "--stdin"); err != nil {
		return err
	}
	git.refresh(ctx)
	return disk.SyncDir(s.index + pending)
}

// withIndexCopy returns a git that works on a copy of the index, made at a path.
func (r *Repository) withIndexCopy(ctx context.Context, copied string) (runner, error) {
	index, err := r.gitPath(ctx, "index")
	if err != nil {
		return runner{}, err
	}
	if err := copyIndex(index, copied); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return runner{}, err
	}
	return r.git.with("GIT_INDEX_FILE=" + copied), nil
}

// gitPath returns where git keeps one of its own files.
func (r *Repository) gitPath(ctx context.Context, name string) (string, error) {
	found, err := r.git.run(ctx, "rev-parse", "--git-path", name)
	if !filepath.IsAbs(found) {
		found = filepath.Join(r.Root, found)
	}
	return found, err
}

// refresh notes in the index which files are as it has them. That only saves time, and fails if some are not.
func (r runner) refresh(ctx context.Context) {
	_, _ = r.run(ctx, words(lfsOptional+"update-index -q --refresh")...)
}

// feed runs git with some items on its input, each ending in NUL. With none, it does nothing.
func (r runner) feed(ctx context.Context, items []string, args ...string) error {
	if len(items) == 0 {
		return nil
	}
	return r.stream(ctx, strings.NewReader(strings.Join(items, "\x00")+"\x00"), nil, args...)
}
