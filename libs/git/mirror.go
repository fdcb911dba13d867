package git

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/disk"
)

// Mirror is a bare repository filled from a mission's packs. It ignores the
// user's git configuration, and is safe for concurrent use.
type Mirror struct {
	git   runner
	blobs blob.Store
	// roots are the commits whose parents the packs do not hold.
	roots []string
	// base is the pack that has the first of them, and parts those that go with it.
	base  contracts.Digest
	parts []contracts.Digest

	mu     sync.Mutex
	loaded map[contracts.Digest]bool
	trees  map[string]*Tree
}

// NewMirror makes an empty mirror in dir for a mission.
func NewMirror(dir string, blobs blob.Store, spec contracts.Spec) (*Mirror, error) {
	m := &Mirror{git: private(dir), blobs: blobs, roots: []string{spec.Base.Commit}}
	m.loaded, m.trees = map[contracts.Digest]bool{}, map[string]*Tree{}
	m.base, m.parts = spec.Base.Pack, spec.BaseParts
	if spec.Change != nil {
		m.roots = append(m.roots, spec.Change.Commit)
	}
	return m, m.create(dir, true, spec.Base.Commit)
}

func private(gitDir string) runner {
	return runner{dir: gitDir, env: []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + gitDir, "GIT_DIR=" + gitDir, "LC_ALL=C",
		"GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1", "GIT_NO_REPLACE_OBJECTS=1",
	}}
}

// FirstBranch is the one that a checkout starts on.
const FirstBranch = "refs/heads/work"

// create writes the few files that make a repository.
func (m *Mirror) create(dir string, bare bool, head string) error {
	config := fmt.Sprintf("[core]\n\tbare = %t\n\tquotePath = false\n\tfsync = none\n[gc]\n\tauto = 0\n", bare)
	if formatOf(head) == "sha256" {
		config += "[core]\n\trepositoryformatversion = 1\n[extensions]\n\tobjectformat = sha256\n"
	}
	var errs []error
	for _, sub := range []string{"objects", "info", "refs/heads"} {
		errs = append(errs, os.MkdirAll(filepath.Join(dir, sub), 0o755))
	}
	for name, content := range map[string]string{
		"config":    config,
		"HEAD":      "ref: " + FirstBranch + "\n",
		FirstBranch: head + "\n",
		"shallow":   strings.Join(m.roots, "\n") + "\n",
	} {
		errs = append(errs, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	return errors.Join(errs...)
}

// smallPack is the most that is joined in memory to save starting git once for each step.
const smallPack = 1 << 20

// Load adds the packs that the mirror does not have yet.
func (m *Mirror) Load(ctx context.Context, packs []contracts.Digest) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	var joined bytes.Buffer
	var count uint32
	for i, d := range packs {
		if m.loaded[d] {
			continue
		}
		small, err := m.loadLarge(ctx, d, i == 0)
		if err != nil {
			return fmt.Errorf("load git pack %s: %w", d, err)
		}
		if end := len(small) - newHash(m.roots[0]).Size(); end >= packHeaderBytes {
			count += binary.BigEndian.Uint32(small[8:])
			joined.Write(small[packHeaderBytes:end])
		}
	}
	if count > 0 {
		pack := framed(m.roots[0], count, &joined)
		defer pack.Close()
		if err := m.git.stream(ctx, pack, nil, "unpack-objects", "-q"); err != nil {
			return err
		}
	}
	for _, d := range packs {
		m.loaded[d] = true
	}
	return nil
}

// loadLarge indexes a pack that is large or the base's, and returns any other.
func (m *Mirror) loadLarge(ctx context.Context, d contracts.Digest, base bool) ([]byte, error) {
	if d == m.base && len(m.parts) > 0 {
		return nil, m.loadParts(ctx, append([]contracts.Digest{d}, m.parts...))
	}
	r, err := m.blobs.Open(ctx, d)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	start, err := io.ReadAll(io.LimitReader(r, smallPack))
	if err != nil || len(start) < smallPack && !base {
		return start, err
	}
	return nil, m.git.stream(ctx, io.MultiReader(bytes.NewReader(start), r), nil, "index-pack", "--stdin")
}

// maxTrees bounds the listings kept in memory.
const maxTrees = 8

// Tree lists a tree. Callers must not change the listing.
func (m *Mirror) Tree(ctx context.Context, id string) (t *Tree, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	t = m.trees[id]
	if t != nil {
		return t, nil
	}
	if t, err = m.git.tree(ctx, id); err != nil {
		return nil, err
	}
	if len(m.trees) >= maxTrees {
		clear(m.trees)
	}
	m.trees[id] = t
	return t, nil
}

// Diff returns the patch between two trees. A bare repository reads no
// attributes, so a change cannot hide itself by claiming to be binary.
func (m *Mirror) Diff(ctx context.Context, from, to string) (string, error) {
	return m.git.raw(ctx, "diff-tree", "-r", "-p", "-M", "--no-ext-diff", "--no-textconv", from, to)
}

// Has reports whether the mirror holds an object.
func (m *Mirror) Has(ctx context.Context, id string) bool { return m.git.has(ctx, id) }

// HasFile reports whether the mirror has a file, named as under a repository's objects folder.
func (m *Mirror) HasFile(name string) bool {
	_, err := os.Lstat(filepath.Join(m.git.dir, "objects", name))
	return err == nil
}

// exactAttributes turns off every conversion between a blob and its file.
const exactAttributes = "* -text -eol -ident -filter -working-tree-encoding\n"

// Checkout fills an empty directory with the files of a tree, and a repository
// of its own whose HEAD is the commit head. With exact, each file has its
// blob's bytes; otherwise .gitattributes applies, as in a user's clone.
func (m *Mirror) Checkout(ctx context.Context, dir string, head contracts.Snapshot, tree string, exact bool) error {
	gitDir := filepath.Join(dir, ".git")
	if err := m.create(gitDir, false, head.Commit); err != nil {
		return err
	}
	if exact {
		if err := os.WriteFile(filepath.Join(gitDir, "info/attributes"), []byte(exactAttributes), 0o644); err != nil {
			return err
		}
	}
	m.mu.Lock()
	err := disk.Copy(m.git.dir, gitDir, "objects")
	m.mu.Unlock()
	if err != nil {
		return err
	}
	git := private(gitDir).with("GIT_WORK_TREE=" + dir)
	git.dir = dir
	if _, err := git.run(ctx, "read-tree", "--reset", "-u", tree); err != nil || tree == head.Tree {
		return err
	}
	_, err = git.run(ctx, "read-tree", "--reset", head.Tree)
	return err
}

// Compose makes a tree of files, some with new content, that only this mirror holds.
func (m *Mirror) Compose(ctx context.Context, files Files, contents map[string]string) (tree string, err error) {
	b := NewBuilder(m.git.dir, m.roots[0])
	defer b.Close()
	files = maps.Clone(files)
	for path, content := range contents {
		f := files[path]
		if f.ID, err = b.Blob(strings.NewReader(content), int64(len(content))); err != nil {
			return "", err
		}
		files[path] = f
	}
	if tree, err = b.addTrees(newIndex(files)); err != nil {
		return "", err
	}
	pack, err := b.reader()
	if err != nil {
		return "", err
	}
	defer pack.Close()
	m.mu.Lock()
	defer m.mu.Unlock()
	return tree, m.git.stream(ctx, pack, nil, "unpack-objects", "-q")
}

// Export stores, as one pack, what some commits add to the base.
func (m *Mirror) Export(ctx context.Context, commits []string) (contracts.Digest, error) {
	pack := piped(func(w io.Writer) error { return m.git.pack(ctx, w, append(slices.Clip(commits), "^"+m.roots[0])...) })
	defer pack.Close()
	return m.blobs.Write(ctx, pack)
}
