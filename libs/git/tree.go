package git

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Mode is the kind of an entry in a tree.
type Mode string

// The modes.
const (
	Regular    Mode = "100644"
	Executable Mode = "100755"
	Symlink    Mode = "120000"
	Gitlink    Mode = "160000"
	directory  Mode = "40000"
)

// Entry is an entry in a tree. The zero Entry is a path that does not exist.
type Entry struct {
	Mode Mode
	ID   string
}

// IsRegular reports whether the entry is a plain file, executable or not.
func (f Entry) IsRegular() bool { return f.Mode == Regular || f.Mode == Executable }

// Files is a tree, flattened: every path but the directories.
type Files map[string]Entry

// Paths returns the paths in order.
func (f Files) Paths() []string { return slices.Sorted(maps.Keys(f)) }

// Under reports whether there is any file under a folder.
func (f Files) Under(dir string) bool {
	for path := range f {
		if dir == "." || strings.HasPrefix(path, dir+"/") {
			return true
		}
	}
	return false
}

// Changed returns the paths that differ between two trees, in order.
func Changed(from, to Files) (paths []string) {
	for path, f := range to {
		if from[path] != f {
			paths = append(paths, path)
		}
	}
	for path := range from {
		if _, kept := to[path]; !kept {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

// Tree is a tree that can be read.
type Tree struct {
	ID    string
	Files Files
	git   runner
}

func (r runner) tree(ctx context.Context, id string) (*Tree, error) {
	entries, err := r.list(ctx, "ls-tree", "-r", "-z", "--full-tree", id)
	t := &Tree{id, make(Files, len(entries)), r}
	for _, entry := range entries {
		meta, path, _ := strings.Cut(entry, "\t")
		if f := strings.Fields(meta); len(f) == 3 {
			t.Files[path] = Entry{Mode(f[0]), f[2]}
		}
	}
	return t, err
}

// MaxRead is the largest file that is read into memory.
const MaxRead = 32 << 20

// ErrTooLarge is the error for a file over MaxRead.
var ErrTooLarge = fmt.Errorf("the file is larger than %d MiB", MaxRead>>20)

// Paths returns the paths of its files in order.
func (t *Tree) Paths() []string { return t.Files.Paths() }

// Has reports whether the tree has an entry at path.
func (t *Tree) Has(path string) bool { return t.Files[path] != Entry{} }

// Read returns a file's content, or a link's target.
func (t *Tree) Read(ctx context.Context, path string) (string, error) {
	if f := t.Files[path]; f.ID == "" || f.Mode == Gitlink {
		return "", &fs.PathError{Op: "read", Path: path, Err: fs.ErrNotExist}
	}
	contents, err := t.ReadAll(ctx, []string{path})
	content, ok := contents[path]
	if err == nil && !ok {
		err = &fs.PathError{Op: "read", Path: path, Err: ErrTooLarge}
	}
	return content, err
}

// ReadAll reads many files at once. It leaves out those that are missing or too large.
func (t *Tree) ReadAll(ctx context.Context, paths []string) (map[string]string, error) {
	hasNoContent := func(p string) bool { return !t.Has(p) || t.Files[p].Mode == Gitlink }
	paths = slices.DeleteFunc(slices.Clone(paths), hasNoContent)
	contents := map[string]string{}
	if len(paths) == 0 {
		return contents, nil
	}
	var ids strings.Builder
	for _, path := range paths {
		ids.WriteString(t.Files[path].ID + "\n")
	}
	out := piped(func(w io.Writer) error {
		return t.git.stream(ctx, strings.NewReader(ids.String()), w, "cat-file", "--batch=%(objectsize)")
	})
	defer out.Close()
	r := bufio.NewReader(out)
	for _, path := range paths {
		line, err := r.ReadString('\n')
		size, notSize := strconv.Atoi(strings.TrimSpace(line))
		if err = errors.Join(err, notSize); err != nil {
			return nil, fmt.Errorf("read %s: %w", path, err)
		}
		if size <= MaxRead {
			content := make([]byte, size)
			if _, err := io.ReadFull(r, content); err != nil {
				return nil, err
			}
			contents[path] = string(content)
			size = 0
		}
		if _, err := r.Discard(size + 1); err != nil {
			return nil, err
		}
	}
	return contents, nil
}

// Grep writes the lines that match an extended regular expression, as path:line:text.
func (t *Tree) Grep(ctx context.Context, out io.Writer, pattern, under string) error {
	args := []string{"grep", "-I", "-n", "-E", "--no-color", "-e", pattern, t.ID, "--"}
	if under != "" {
		args = append(args, under)
	}
	found := piped(func(w io.Writer) error { return t.git.stream(ctx, nil, w, args...) })
	defer found.Close()
	for r := bufio.NewReader(found); ; {
		line, err := r.ReadString('\n')
		if _, err := io.WriteString(out, strings.TrimPrefix(line, t.ID+":")); err != nil {
			return err
		}
		if errors.Is(err, io.EOF) || exitCode(err) == 1 {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// Mentioning lists the text files that hold a word.
func (t *Tree) Mentioning(ctx context.Context, word string) ([]string, error) {
	paths, err := t.git.list(ctx, "grep", "-I", "-l", "-z", "-F", "-w", "-e", word, t.ID, "--")
	if exitCode(err) == 1 {
		return nil, nil
	}
	for i, path := range paths {
		paths[i] = strings.TrimPrefix(path, t.ID+":")
	}
	return paths, err
}
