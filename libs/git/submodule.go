package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Modules is the file that says where a clone gets each submodule.
const Modules = ".gitmodules"

// Lists reports whether the content of that file has a submodule at a path.
func Lists(modules, path string) bool {
	for line := range strings.Lines(modules) {
		key, value, _ := strings.Cut(line, "=")
		if strings.EqualFold(strings.TrimSpace(key), "path") && strings.Trim(value, " \t\r\n\"") == path {
			return true
		}
	}
	return false
}

// CheckedOut lists the submodules of a tree that a checkout has.
func CheckedOut(checkout string, files Files) (names []string) {
	for name, f := range files {
		if f.Mode != Gitlink {
			continue
		}
		if _, err := os.Lstat(filepath.Join(checkout, name, ".git")); err == nil {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// EditedSubmodules lists the submodules in which tracked files have uncommitted changes.
func (r *Repository) EditedSubmodules(ctx context.Context) (names []string) {
	if _, err := os.Stat(filepath.Join(r.Root, Modules)); err != nil {
		return nil
	}
	const status = "status --porcelain=v2 -z --no-renames --untracked-files=no --ignore-submodules=untracked"
	entries, _ := r.git.list(ctx, words(lfsOptional+status)...) // Listing what is uncommitted reports any fault.
	for _, entry := range entries {
		// For a submodule, the third field is "S" and three flags; the second flag is for edits. The ninth is the path.
		if fields := strings.SplitN(entry, " ", 9); len(fields) == 9 && fields[2][0] == 'S' && fields[2][2] == 'M' {
			names = append(names, fields[8])
		}
	}
	return names
}

// CopySubmodule fills an empty folder with one commit of the submodule that is checked out at from, and of those inside
// it. What is uncommitted there stays behind.
func CopySubmodule(ctx context.Context, from, commit, to string) error {
	scratch, err := os.MkdirTemp("", "r1-index-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	git := private(filepath.Join(from, ".git"))
	git = git.with("HOME="+scratch, "GIT_WORK_TREE="+to, "GIT_INDEX_FILE="+filepath.Join(scratch, "index"))
	git.dir = to
	if !git.has(ctx, commit) {
		return fmt.Errorf("the submodule lacks the commit %s; run git submodule update, or git fetch in it", commit)
	}
	tree, err := git.tree(ctx, commit)
	if err != nil {
		return err
	}
	const checkOut = "-c core.sparseCheckout=false read-tree --no-recurse-submodules --reset -u"
	if _, err := git.run(ctx, words(lfsOptional+checkOut, commit)...); err != nil {
		return err
	}
	for _, name := range CheckedOut(from, tree.Files) {
		if err := CopySubmodule(ctx, filepath.Join(from, name), tree.Files[name].ID, filepath.Join(to, name)); err != nil {
			return err
		}
	}
	return nil
}
