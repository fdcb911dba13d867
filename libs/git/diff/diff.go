// Package diff reads the patch between two trees.
package diff

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
)

// Change is the change to one path.
type Change struct {
	// Path is the new name, or the old one of a deleted file.
	Path string
	// OldPath differs from Path after a rename, and is empty for a new file.
	OldPath        string
	Added, Removed []Line
	// Patch is the file's part of the patch.
	Patch string
}

// Line is a line of the new file if it was added, or of the old one if it was removed.
type Line struct {
	Number int
	Text   string
}

// Parse reads the output of git diff.
func Parse(patch string) ([]Change, error) {
	parsed, _, err := gitdiff.Parse(strings.NewReader(patch))
	if err != nil {
		return nil, fmt.Errorf("read the diff: %w", err)
	}
	files := make([]Change, len(parsed))
	for i, p := range parsed {
		f := Change{Path: cmp.Or(p.NewName, p.OldName), OldPath: p.OldName, Patch: p.String()}
		for _, hunk := range p.TextFragments {
			before, after := int(hunk.OldPosition), int(hunk.NewPosition)
			for _, line := range hunk.Lines {
				switch text := strings.TrimRight(line.Line, "\r\n"); line.Op {
				case gitdiff.OpAdd:
					f.Added = append(f.Added, Line{after, text})
					after++
				case gitdiff.OpDelete:
					f.Removed = append(f.Removed, Line{before, text})
					before++
				default:
					before, after = before+1, after+1
				}
			}
		}
		files[i] = f
	}
	return files, nil
}

// Parts splits a patch into pieces of at most limit bytes, and drops nothing.
// It breaks between files where it can, and otherwise between lines.
func Parts(files []Change, limit int) (parts []string) {
	current := ""
	for _, f := range files {
		if current != "" && len(current)+len(f.Patch) > limit {
			parts = append(parts, current)
			current = ""
		}
		current += f.Patch
		for len(current) > limit {
			cut := limit
			if end := strings.LastIndexByte(current[:limit], '\n'); end > limit/2 {
				cut = end + 1
			}
			parts = append(parts, current[:cut])
			current = fmt.Sprintf("[%.100s, continued]\n", f.Path) + current[cut:]
		}
	}
	return append(parts, current)
}

// Paths lists the paths that a change touches.
func Paths(files []Change) (paths []string) {
	for _, f := range files {
		paths = append(paths, f.Path)
		if f.OldPath != "" && f.OldPath != f.Path {
			paths = append(paths, f.OldPath)
		}
	}
	return paths
}

// New returns the change that adds a file.
func New(path, content string) Change {
	f := Change{Path: path, Patch: content}
	for line := range strings.Lines(content) {
		f.Added = append(f.Added, Line{len(f.Added) + 1, strings.TrimRight(line, "\r\n")})
	}
	return f
}
