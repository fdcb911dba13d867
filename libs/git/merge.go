package git

import (
	"context"
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
)

// Merge commits the change between two trees on top of a third, path by path
// and then line by line. Where that fails, the result holds conflict markers or
// the change's version, and the path is listed.
func (m *Mirror) Merge(
	ctx context.Context, from, to, onto string, c Commit,
) (merged contracts.Snapshot, conflicts []string, err error) {
	var trees [3]*Tree
	for i, id := range []string{onto, from, to} {
		if trees[i], err = m.Tree(ctx, id); err != nil {
			return merged, nil, err
		}
	}
	ours, base, theirs := trees[0].Files, trees[1].Files, trees[2].Files
	b := NewBuilder(m.git.dir, onto)
	defer b.Close()
	files := maps.Clone(ours)
	for _, p := range Changed(base, theirs) {
		f, clean := theirs[p], ours[p] == base[p] || ours[p] == theirs[p]
		if !clean && ours[p].IsRegular() && f.IsRegular() {
			if f.Mode == base[p].Mode {
				f.Mode = ours[p].Mode
			}
			if f.ID, clean, err = m.mergeFile(ctx, b, trees, p); err != nil {
				return merged, nil, err
			}
		}
		if !clean {
			conflicts = append(conflicts, p)
		}
		files[p] = f
		if f.ID == "" {
			delete(files, p)
		}
	}
	conflicts = append(conflicts, DropClashes(files, theirs)...)
	index := IndexOf(trees[0])
	// A path comes before those under it, so removing one takes nothing new away.
	for _, p := range Changed(ours, files) {
		index.Set(p, files[p])
	}
	merged, err = b.Finish(ctx, m.blobs, index, c)
	return merged, conflicts, err
}

// mergeFile merges one path of our, the base and their tree.
func (m *Mirror) mergeFile(ctx context.Context, b *Builder, trees [3]*Tree, p string) (_ string, clean bool, _ error) {
	dir, err := os.MkdirTemp(m.git.dir, "merge-")
	if err != nil {
		return "", false, err
	}
	defer os.RemoveAll(dir)
	names := []string{"accepted", "base", "yours"}
	for i, t := range trees {
		contents, err := t.ReadAll(ctx, []string{p})
		content, read := contents[p]
		if err != nil || t.Has(p) && !read || strings.Contains(content, "\x00") {
			return trees[2].Files[p].ID, false, err
		}
		if err := os.WriteFile(filepath.Join(dir, names[i]), []byte(content), 0o600); err != nil {
			return "", false, err
		}
	}
	text, conflict := runner{dir: dir, env: m.git.env}.raw(ctx, append([]string{"merge-file", "-p"}, names...)...)
	if n := exitCode(conflict); conflict != nil && (n < 1 || n > 127) { // A small exit code counts the conflicts.
		return "", false, errors.Join(errors.New("merge "+p), conflict)
	}
	id, err := b.Blob(strings.NewReader(text), int64(len(text)))
	return id, conflict == nil, err
}

// DropClashes settles, in favour of keep, each name that is both a file and a directory.
func DropClashes(files, keep Files) (clashes []string) {
	for _, p := range files.Paths() {
		for dir := path.Dir(p); dir != "."; dir = path.Dir(dir) {
			if _, isFile := files[dir]; !isFile {
				continue
			}
			clashes = append(clashes, dir)
			if keep[dir] != (Entry{}) {
				delete(files, p)
			} else {
				delete(files, dir)
			}
		}
	}
	return slices.Compact(clashes)
}
