package effect

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/skill/graph"
)

// Files is the folder that a skill's paths start from.
type Files struct {
	// Dir has no link in it.
	Dir string
	// Confined refuses every absolute path.
	Confined bool
	// Deny lists the files and folders that no capability opens.
	Deny []string
}

// realPath returns where a path leads, though its end may not exist yet.
func realPath(name string) (string, error) {
	target, err := filepath.EvalSymlinks(name)
	if _, missing := os.Lstat(name); !errors.Is(err, fs.ErrNotExist) || missing == nil {
		return target, err
	}
	parent, err := realPath(filepath.Dir(name))
	return filepath.Join(parent, filepath.Base(name)), err
}

func under(dir, name string) (string, bool) {
	rel, err := filepath.Rel(dir, name)
	return rel, err == nil && filepath.IsLocal(rel)
}

// denies reports whether a path with no link in it is closed to every skill.
func (f Files) denies(target string) bool {
	return slices.ContainsFunc(f.Deny, func(closed string) bool {
		_, denied := under(closed, target)
		return denied
	})
}

// resolve returns a root and a name in it, if the place that a path really leads to is allowed.
func (f Files) resolve(may graph.Capabilities, name string, write bool) (root, inner string, err error) {
	absolute := filepath.IsAbs(name)
	if absolute && f.Confined {
		return "", "", fmt.Errorf("%s is outside the workspace", name)
	}
	if !absolute {
		name = filepath.Join(f.Dir, name)
	}
	target, err := realPath(filepath.Clean(name))
	if err != nil {
		return "", "", err
	}
	if f.denies(target) {
		return "", "", fmt.Errorf("%s is r1's own, or holds credentials", name)
	}
	if rel, inside := under(f.Dir, target); inside && may.MayOpen(rel, write) == nil {
		return f.Dir, rel, nil
	}
	list, key := may.Paths(write)
	for _, entry := range list {
		dir, pattern := doublestar.SplitPattern(entry)
		base, _ := realPath(dir) // The declared folder may itself be reached by a link.
		rel, inside := under(base, target)
		declared := inside && filepath.IsAbs(entry) && graph.HasPath([]string{"/" + pattern}, "/"+rel)
		if declared && !f.Confined && may.MayOpen(filepath.Join(dir, rel), write) == nil {
			return "/", target[1:], nil
		}
	}
	return "", "", fmt.Errorf("%s leads to %s, which is not allowed by %s %q", name, target, key, list)
}

func (f Files) open(may graph.Capabilities, name string, write bool) (*os.Root, string, error) {
	dir, inner, err := f.resolve(may, name, write)
	if err != nil {
		return nil, "", err
	}
	root, err := os.OpenRoot(dir)
	return root, inner, err
}

func (f Files) read(may graph.Capabilities, name string) (graph.Value, error) {
	root, inner, err := f.open(may, name, false)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	content, err := disk.ReadFile(root, inner, maxBytes)
	if err == nil && !utf8.Valid(content) { // Any repair would be written back by a skill that edits the file.
		err = fmt.Errorf("%s is not UTF-8 text", name)
	}
	return graph.Record{"content": string(content)}, err
}

// write keeps an existing file's mode.
func (f Files) write(may graph.Capabilities, name string, content []byte) error {
	root, inner, err := f.open(may, name, true)
	if err != nil {
		return err
	}
	defer root.Close()
	return disk.WriteIn(root, inner, content)
}
