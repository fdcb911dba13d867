package workspace

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/ecosystems"
)

// borrow copies installed dependencies, or a submodule's files, from the user's checkout.
func (p *Pool) borrow(ctx context.Context, w *Workspace, name string, entry git.Entry) error {
	if entry.Mode == git.Gitlink {
		return git.CopySubmodule(ctx, filepath.Join(p.Checkout, name), entry.ID, filepath.Join(w.Host.Work, name))
	}
	adopt := ecosystems.Installed(name).Adopt
	if adopt == nil {
		return nil // Nothing could take the user's own settings out of it.
	}
	if err := disk.Copy(p.Checkout, w.Host.Work, name); errors.Is(err, fs.ErrNotExist) {
		return nil // It has been deleted since the mission began; the checks will say if that matters.
	} else if err != nil {
		return err
	}
	copied, err := w.Root.OpenRoot(name)
	if err != nil {
		return err
	}
	defer copied.Close()
	return adopt(project.Copy{Root: copied, Dir: name, From: p.Checkout, To: w.Inside.Work, Getenv: w.Getenv})
}

// updateSubmodules gives a checkout its own commit of each submodule, where setup ran on a tree with another.
func (p *Pool) updateSubmodules(ctx context.Context, w *Workspace, setupOn string, now *git.Tree) error {
	if p.Checkout == "" {
		return nil
	}
	for _, name := range git.CheckedOut(p.Checkout, now.Files) {
		was, err := p.mirror.Tree(ctx, setupOn)
		if err != nil {
			return err
		}
		if was.Files[name] == now.Files[name] {
			continue
		}
		if err := w.Root.RemoveAll(name); err != nil {
			return err
		}
		if err := w.Root.MkdirAll(name, 0o755); err != nil {
			return err
		}
		if err := p.borrow(ctx, w, name, now.Files[name]); err != nil {
			return err
		}
	}
	return nil
}
