package workspace

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
)

// borrow copies installed dependencies, or a submodule's files, from the user's checkout.
func (p *Pool) borrow(ctx context.Context, w *Workspace, name string, entry git.File) error {
	if entry.Mode == git.Gitlink {
		return git.CopySubmodule(ctx, filepath.Join(p.Checkout, name), entry.ID, filepath.Join(w.Host.Work, name))
	}
	if err := disk.Copy(p.Checkout, w.Host.Work, name); errors.Is(err, fs.ErrNotExist) {
		return nil // It has been deleted since the mission began; the checks will say if that matters.
	} else if err != nil {
		return err
	}
	work, err := os.OpenRoot(w.Host.Work)
	if err != nil {
		return err
	}
	defer work.Close()
	copied, err := work.OpenRoot(name)
	if err != nil {
		return err
	}
	defer copied.Close()
	if path.Base(name) == "node_modules" {
		return errors.Join(scrubModules(copied), restock(work, name, w.Getenv("pnpm_config_store_dir")))
	}
	if err := relocate(copied, p.Checkout, w.Inside.Work); err != nil {
		return err
	}
	return scrubEnvironment(copied, path.Join(w.Inside.Work, name))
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
		work, err := os.OpenRoot(w.Host.Work)
		if err != nil {
			return err
		}
		if err := errors.Join(work.RemoveAll(name), work.MkdirAll(name, 0o755), work.Close()); err != nil {
			return err
		}
		if err := p.borrow(ctx, w, name, now.Files[name]); err != nil {
			return err
		}
	}
	return nil
}

var storeSetting = lazy.Regexp(`(storeDir"?: *["']?)[^"'\n]*(/v\d+)`)

// restock points a copy of what pnpm installed at the sandbox's store. It refuses to add to what came from another.
func restock(work *os.Root, name, store string) error {
	return rewrite(work, path.Join(name, ".modules.yaml"), func(old []byte) []byte {
		return storeSetting().ReplaceAll(old, []byte("${1}"+strings.ReplaceAll(store, "$", "$$")+"${2}"))
	})
}

// recordsPath matches the files in which a virtual environment names itself or an editable project.
var recordsPath = []string{"bin/*", "pyvenv.cfg", "lib/*/site-packages/*.pth", "lib/*/site-packages/*.egg-link", "lib/*/site-packages/__editable__*.py"}

// relocate makes a copied virtual environment use the copy, and not the user's checkout.
func relocate(env *os.Root, from, to string) error {
	var errs []error
	for _, pattern := range recordsPath {
		files, _ := fs.Glob(env.FS(), pattern) // The patterns are valid.
		for _, file := range files {
			old, err := disk.ReadFile(env, file, 1<<20)
			if err == nil && bytes.Contains(old, []byte(from)) && !bytes.Contains(old, []byte{0}) {
				errs = append(errs, env.WriteFile(filepath.FromSlash(file), []byte(text.ReplaceWhole(string(old), from, to, "/")), 0o755))
			}
		}
	}
	return errors.Join(errs...)
}
