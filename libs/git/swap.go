package git

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/gofrs/flock"

	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/text"
)

// What a swap's folder holds: the files on their way in, those that they displace, and the swap itself.
const (
	newFolder   = "new"
	oldFolder   = "old"
	journalFile = "journal.json"
)

// pending ends the name of a file that takes another's place once a move is made.
const pending = ".r1-next"

// swap is a move under way. Its exported fields are the journal, from which another process can settle it.
type swap struct {
	plan
	// Head is the commit that the branch is to leave, or "" if it stays.
	Head string
	// Merges is as in Move.
	Merges  string
	Landing *Landing

	repo *Repository
	root *os.Root
	lock *flock.Flock
	// dir is the swap's folder, relative to the root. It must be on the same disk as the working files.
	dir, gitDir, index string
}

func (s *swap) path(names ...string) string {
	return filepath.Join(append([]string{s.repo.Root, s.dir}, names...)...)
}

// lockSwap makes this process the only one that moves the checkout. It writes nothing.
func (r *Repository) lockSwap(ctx context.Context) (_ *swap, err error) {
	s := &swap{repo: r, dir: ".git/r1-apply", lock: flock.New(r.Root, flock.SetFlag(os.O_RDONLY))}
	if info, err := os.Lstat(filepath.Join(r.Root, ".git")); err != nil || !info.IsDir() {
		s.dir = ".r1-apply" // A linked work tree has its git folder elsewhere.
	}
	if s.gitDir, err = r.git.run(ctx, "rev-parse", "--absolute-git-dir"); err != nil {
		return nil, err
	}
	if s.index, err = r.gitPath(ctx, "index"); err != nil {
		return nil, err
	}
	if s.root, err = os.OpenRoot(r.Root); err != nil {
		return nil, err
	}
	if held, err := s.lock.TryLock(); !held && err == nil { // Some network disks cannot lock a folder.
		s.close()
		return nil, fmt.Errorf("another r1 apply is at work in %s; wait for it to end", r.Root)
	}
	return s, nil
}

func (r *Repository) openSwap(ctx context.Context) (*swap, error) {
	s, err := r.lockSwap(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.root.Mkdir(s.dir, 0o700); err != nil {
		s.close()
		return nil, err
	}
	if err := os.WriteFile(s.path(".gitignore"), []byte("*\n"), 0o600); err != nil {
		err = errors.Join(err, s.discard())
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *swap) close() {
	s.root.Close()
	s.lock.Close()
}

func (s *swap) save() error {
	data, _ := json.Marshal(s) // It is plain data.
	return disk.Write(s.path(journalFile), data)
}

// places returns where a step's new file waits, and where its old one is put.
func (s *swap) places(i int) (staged, aside string) {
	return path.Join(s.dir, newFolder, s.Steps[i].Path), path.Join(s.dir, oldFolder, strconv.Itoa(i))
}

func (s *swap) exists(name string) bool {
	_, err := s.root.Lstat(name)
	return err == nil
}

// exchange takes the steps. It stops at a file that has been changed since they were planned.
func (s *swap) exchange() error {
	for i, st := range s.Steps {
		staged, aside := s.places(i)
		info, err := s.root.Lstat(st.Path)
		if there := err == nil; there != st.Replaces || there && !st.Old.matches(info) {
			return Obstructed{st.Path}
		}
		if st.Replaces {
			if err := s.root.Rename(st.Path, aside); err != nil {
				return err
			}
		}
		if st.Writes {
			if err := s.place(staged, st.Path); err != nil {
				return err
			}
		}
	}
	return nil
}

// place renames a file, and makes the folders that it needs.
func (s *swap) place(from, to string) error {
	if err := s.root.MkdirAll(path.Dir(to), 0o777); err != nil {
		return err
	}
	return s.root.Rename(from, to)
}

// finish completes a move that counts as made. It needs no room on the disk, and can be repeated.
func (s *swap) finish() error {
	if s.holdsIndex() {
		if err := os.Rename(s.index+pending, s.index); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	record := s.Landing.RecordPath
	if err := os.Rename(record+pending, record); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	here, _ := os.Stat(".")
	for _, st := range s.Steps {
		for _, dir := range slices.Backward(Parents(st.Path)) {
			if info, err := s.root.Lstat(dir); !st.Writes && err == nil && info.IsDir() && !os.SameFile(info, here) {
				_ = s.root.Remove(dir) // Only an empty one goes.
			}
		}
	}
	return s.discard()
}

func (s *swap) holdsIndex() bool {
	note, _ := os.ReadFile(s.index + ".lock") // Usually there is none.
	return string(note) == lockNote
}

// discard deletes what the swap made for itself. The journal goes first, since it describes the rest.
func (s *swap) discard() error {
	mark := filepath.Join(s.gitDir, mergeHead)
	if merging, _ := os.ReadFile(mark); string(merging) == s.Merges+"\n" { // Usually there is none.
		if err := os.Remove(mark); err != nil {
			return err
		}
	}
	_ = os.Remove(s.index + pending)
	if s.Landing != nil {
		_ = os.Remove(s.Landing.RecordPath + pending)
	}
	if s.holdsIndex() {
		_ = os.Remove(s.index + ".lock") // Git explains one that stays.
	}
	if err := os.Remove(s.path(journalFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return disk.Remove(s.path())
}

// abandon takes back a move that has failed, and returns the error to report.
func (s *swap) abandon(cause error) error {
	rescue := &rescue{swap: s}
	amended, _ := errors.AsType[*Amended](cause)
	err := s.takeBack(rescue, func(name string) error {
		if amended.holds(name) {
			return s.root.Remove(name)
		}
		return rescue.keep(name, name)
	})
	switch {
	case err != nil:
		return fmt.Errorf("%s, and the files could not all be put back: %w; mend that, and run r1 apply again",
			cause.Error(), err)
	case rescue.names != nil:
		return fmt.Errorf("%w. What was written meanwhile to %s", unchanged(s.repo.Root, cause), rescue)
	}
	return unchanged(s.repo.Root, cause)
}

// takeBack undoes the steps that were taken. It calls edited for each file that has changed since r1 placed it.
func (s *swap) takeBack(rescue *rescue, edited func(name string) error) error {
	for i, st := range slices.Backward(s.Steps) {
		staged, _ := s.places(i)
		info, err := s.root.Lstat(st.Path)
		switch {
		case !st.Writes || s.exists(staged) || err != nil:
			continue
		case st.New.matches(info):
			err = s.root.Rename(st.Path, staged)
		default:
			err = edited(st.Path)
		}
		if err != nil {
			return err
		}
	}
	for _, dir := range slices.Backward(s.Folders) {
		if info, err := s.root.Lstat(dir); err == nil && info.IsDir() {
			_ = s.root.Remove(dir) // One that holds something else stays.
		}
	}
	for i, st := range slices.Backward(s.Steps) {
		var err error
		switch _, aside := s.places(i); {
		case !s.exists(aside):
		case s.exists(st.Path):
			err = rescue.keep(aside, st.Path)
		default:
			err = s.place(aside, st.Path)
		}
		if err != nil {
			return err
		}
	}
	return s.discard()
}

// rescue keeps the files that taking a move back leaves no place for.
type rescue struct {
	*swap
	folder string
	names  []string
}

func (r *rescue) keep(from, name string) error {
	if r.folder == "" {
		r.folder = r.dir + "-kept-" + time.Now().Format("20060102-150405.000")
	}
	if err := r.place(from, path.Join(r.folder, name)); err != nil {
		return err
	}
	r.names = append(r.names, name)
	_ = r.root.WriteFile(path.Join(r.folder, ".gitignore"), []byte("*\n"), 0o600) // The disk may be full.
	return nil
}

func (r *rescue) String() string {
	return text.Some(r.names, 5) + " is kept in " + filepath.Join(r.repo.Root, r.folder)
}

// Recover settles a move whose process was killed, and says what it did, or "" if there was none.
// A file that has been edited since stays as it is.
func (r *Repository) Recover(ctx context.Context) (did string, err error) {
	s, err := r.lockSwap(ctx)
	if err != nil {
		return "", err
	}
	defer s.close()
	if tracked, err := r.git.raw(ctx, "ls-files", "--", s.dir); err != nil || tracked != "" || !s.exists(s.dir) {
		return "", err // A journal that came with a commit is not this checkout's.
	}
	journal, err := os.ReadFile(s.path(journalFile))
	if errors.Is(err, fs.ErrNotExist) {
		return "", s.discard()
	}
	if err != nil {
		return "", err
	}
	if err := json.Unmarshal(journal, s); err != nil {
		return "", fmt.Errorf(
			"%s is damaged; take what you need from that folder, and delete it: %w",
			s.path(journalFile),
			err,
		)
	}
	head, err := r.Resolve(ctx, "HEAD")
	switch {
	case err != nil:
		return "", err
	case s.Landing != nil && (s.Head == "" || head.Commit == s.Landing.Commit):
		return "an r1 apply was interrupted here, and has now been finished", s.finish()
	case s.Head != "" && head.Commit != s.Head: // The user has gone on, and a commit holds all that was put aside.
		s.Merges = "" // A merge that is under way now is theirs.
		return "", s.discard()
	}
	rescue := &rescue{swap: s}
	if err := s.takeBack(rescue, func(string) error { return nil }); err != nil {
		return "", err
	}
	did = "an r1 apply was interrupted here, and has now been taken back"
	if rescue.names != nil {
		did += ", but for what you have edited since; the earlier version of " + rescue.String()
	}
	return did, nil
}
