// Package result hands over what a mission made: its branches, its diff, its receipts and its evidence.
package result

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/blob/hidden"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/evidence/attest"
	"github.com/r1/r1/libs/evidence/bundle"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/mission"
)

// Files is where a mission's files are, and this machine's place to work on them.
type Files struct {
	// Dir is R1_HOME, and Env is for git.
	Dir    string
	Env    []string
	Blobs  blob.Store
	Hidden hidden.Store
}

// Scratch returns a new folder, which the caller removes.
func (f Files) Scratch() (dir string, release func(), err error) {
	return disk.Temp(filepath.Join(f.Dir, "work"), "scratch-")
}

// WithMirror gives use a repository that holds all of a mission's commits.
func (f Files) WithMirror(ctx context.Context, s *mission.State, use func(*git.Mirror) error) error {
	if err := s.Kept(); err != nil {
		return err
	}
	dir, release, err := f.Scratch()
	if err != nil {
		return err
	}
	defer release()
	mirror, err := git.NewMirror(dir, f.Blobs, s.Spec)
	if err != nil {
		return err
	}
	if err := mirror.Load(ctx, s.Packs); err != nil {
		return err
	}
	return use(mirror)
}

// Deliver makes the branches of an ended mission in a repository. It can be repeated.
func (f Files) Deliver(ctx context.Context, s *mission.State, checkout string) error {
	result, attempts := s.Branches()
	if result == "" || s.Collected {
		return nil
	}
	repo, err := git.Open(ctx, checkout, f.Env)
	if err == nil {
		err = f.WithMirror(ctx, s, func(m *git.Mirror) error {
			errs := []error{repo.Deliver(ctx, m, result, s.Sealed.Result.Commit)}
			for i, branch := range attempts {
				errs = append(errs, repo.Deliver(ctx, m, branch, s.Sealed.Attempts[i].Commit))
			}
			for i := len(attempts); repo.Branch(ctx, s.AttemptBranch(i)) != ""; i++ { // From an earlier ending.
				errs = append(errs, repo.Deliver(ctx, m, s.AttemptBranch(i), ""))
			}
			return errors.Join(errs...)
		})
	}
	switch {
	case errors.Is(err, git.ErrNoHistory):
		return fmt.Errorf("the result is safe, but was not delivered to %s: %w; fetch %s and run r1 fetch %s, "+
			"or take the patch from r1 diff %[4]s", checkout, git.ErrNoHistory, s.Spec.Base.Commit, s.ID)
	case errors.As(err, new(git.Unfiltered)):
		return fmt.Errorf("the result is safe, but was not delivered to %s: %w", checkout, err)
	case err != nil:
		const format = "the result is safe, but was not delivered to %s: %w; r1 apply %s takes it into any clone"
		return fmt.Errorf(format, checkout, err, s.ID)
	}
	return nil
}

// ReceiptName matches the name of a receipt's file, and the start of its digest in that.
var ReceiptName = regexp.MustCompile(`^[0-9a-z-]+-([0-9a-f]{8})\.json$`)

// ReceiptFile returns the path of one of a mission's receipts, writing the file if it is missing.
func (f Files) ReceiptFile(ctx context.Context, id string, receipt contracts.Digest) (string, error) {
	if !mission.ValidMissionID(id) || !blob.WellFormed(receipt) {
		return "", fmt.Errorf("%.80q and %.80q do not name a receipt", id, receipt)
	}
	path := filepath.Join(f.Dir, "receipts", fmt.Sprintf("%s-%.8s.json", id, receipt.Hex()))
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	data, err := f.Blobs.Get(ctx, receipt)
	if err != nil {
		return "", err
	}
	return path, disk.Write(path, data)
}

// Diff returns the patch between two trees of a mission.
func (f Files) Diff(ctx context.Context, s *mission.State, from, to string) (patch string, err error) {
	err = f.WithMirror(ctx, s, func(m *git.Mirror) error {
		patch, err = m.Diff(ctx, from, to)
		return err
	})
	return patch, err
}

// Bundle writes the branches of a mission that has some, as a git bundle.
func (f Files) Bundle(ctx context.Context, out io.Writer, s *mission.State) error {
	result, attempts := s.Branches()
	refs := map[string]string{"refs/heads/" + result: s.Sealed.Result.Commit}
	for i, branch := range attempts {
		refs["refs/heads/"+branch] = s.Sealed.Attempts[i].Commit
	}
	return f.WithMirror(ctx, s, func(m *git.Mirror) error { return m.Bundle(ctx, out, refs) })
}

// Export writes a mission's receipt, log and blobs for an auditor, without what is hidden.
func (f Files) Export(
	ctx context.Context, out io.Writer, log []journal.Entry, s *mission.State, by attest.Signer,
) error {
	return bundle.Write(ctx, out, bundle.Contents{
		Receipt: s.Receipt, Log: log, Blobs: f.Blobs,
		MayLack: func(d contracts.Digest) bool { return s.Collected || f.Hidden.Blobs.Check(ctx, d) == nil },
	}, by)
}
