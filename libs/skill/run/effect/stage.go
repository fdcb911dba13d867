package effect

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/sandbox"
	"github.com/r1/r1/libs/skill/graph"
)

// Stage runs each command in a sandbox that has only the files which its skill declares.
type Stage struct {
	Files
	// Prepare fills a new root with all but those files.
	Prepare func(root string) (*sandbox.Sandbox, sandbox.Spec, error)
}

// Run runs a command. One that only reads whole folders gets them where they are, read-only.
// Any other gets a copy, and what it changes there under fs.write_paths is copied back.
func (s Stage) Run(ctx context.Context, may graph.Capabilities, args []string) (Exited, error) {
	root, err := os.MkdirTemp("", "r1-skill-")
	if err != nil {
		return Exited{}, environment(err)
	}
	defer func() { _ = disk.Remove(root) }()
	box, spec, err := s.Prepare(root)
	if err != nil {
		return Exited{}, environment(err)
	}
	for _, hidden := range spec.Deny { // A copy must lack what the sandbox would hide.
		if target, err := realPath(hidden); err == nil && strings.HasPrefix(target, s.Dir+"/") {
			s.Deny = append(slices.Clip(s.Deny), target)
		}
	}
	layout, dir := sandbox.LayoutAt(root), box.Inside(root).Work
	shared, inPlace, err := s.shared(ctx, may)
	if err != nil {
		return Exited{}, err
	}
	spec.ReadOnly = slices.Concat(spec.ReadOnly, shared)
	if inPlace {
		dir = s.Dir
	} else if err := s.copyIn(ctx, may, layout.Work); err != nil {
		return Exited{}, environment(err)
	}
	before := writable(may, layout.Work)
	session, err := box.Start(ctx, spec)
	if err != nil {
		return Exited{}, environment(err)
	}
	end, err := execute(ctx, session, layout.Tmp, dir, args)
	session.Close()
	if err != nil {
		return end, err
	}
	return end, s.copyBack(may, layout.Work, before)
}

// shared returns the paths to show read-only, and whether those are all that is needed.
func (s Stage) shared(ctx context.Context, may graph.Capabilities) (paths []string, all bool, err error) {
	var relative []string
	all = len(may.FS.Write) == 0
	for _, entry := range may.FS.Read {
		switch {
		case graph.IsGlob(entry) && filepath.IsAbs(entry):
			matches, err := s.matches(ctx, may, entry)
			paths = append(paths, matches...)
			if err != nil {
				return nil, false, err
			}
		case graph.IsGlob(entry):
			all = false
		case !s.canRead(may, entry):
		case filepath.IsAbs(entry):
			paths = append(paths, entry)
		default:
			relative = append(relative, filepath.Join(s.Dir, entry))
		}
	}
	all = all && relative != nil && s.Dir != "/tmp" && s.Dir != "/"
	if all {
		paths = append(paths, relative...)
	}
	return paths, all, nil
}

// canRead reports whether a path is there, and leads somewhere allowed.
func (s Stage) canRead(may graph.Capabilities, name string) bool {
	root, inner, err := s.resolve(may, name, false)
	if err == nil {
		_, err = os.Stat(filepath.Join(root, inner))
	}
	return err == nil
}

// maxMatches limits the paths that an absolute glob shows to a command, since each can be a mount.
const maxMatches = 1000

// matches returns the outermost paths that an absolute glob covers.
func (s Stage) matches(ctx context.Context, may graph.Capabilities, glob string) (paths []string, err error) {
	err = s.walk(ctx, glob, func(name string, d fs.DirEntry) error {
		if !s.canRead(may, name) {
			return nil
		}
		paths = append(paths, name)
		if len(paths) > maxMatches {
			return fmt.Errorf("%s matches more than %d paths, which is too many to show a command; "+
				"declare their folder", glob, maxMatches)
		}
		if d.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
	return paths, err
}

// each visits all under the declared paths, once.
func (s Stage) each(ctx context.Context, may graph.Capabilities, visit func(name string, d fs.DirEntry) error) error {
	seen := map[string]bool{}
	for _, entry := range slices.Concat(may.FS.Read, may.FS.Write) {
		err := s.walk(ctx, entry, func(name string, d fs.DirEntry) error {
			if seen[name] {
				return nil
			}
			seen[name] = true
			return visit(name, d)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// walk visits all that one declared path covers, but for what is denied.
func (s Stage) walk(ctx context.Context, entry string, visit func(name string, d fs.DirEntry) error) error {
	start := entry
	if graph.IsGlob(entry) {
		start, _ = doublestar.SplitPattern(entry)
	}
	full := filepath.Join(s.Dir, start)
	if filepath.IsAbs(start) {
		full, _ = realPath(filepath.Clean(start))
		if s.Confined {
			return nil
		}
	} else if parent, _ := realPath(filepath.Dir(full)); parent != filepath.Dir(full) {
		return nil // It lies behind a link.
	}
	return filepath.WalkDir(full, func(found string, d fs.DirEntry, unreadable error) error {
		inner, _ := under(full, found)
		switch name := filepath.Join(start, inner); {
		case unreadable != nil || ctx.Err() != nil:
			return context.Cause(ctx)
		case d.IsDir() && (s.denies(found) || !graph.CanStart(entry, name+"/")):
			return fs.SkipDir
		case s.denies(found) || !graph.HasPath([]string{entry}, name):
			return nil
		default:
			return visit(name, d)
		}
	})
}

// State returns a digest that changes when a file or a folder that a command can see does.
func (s Stage) State(ctx context.Context, may graph.Capabilities) (string, error) {
	sum := sha256.New()
	fmt.Fprintln(sum, s.Dir)
	err := s.each(ctx, may, func(name string, d fs.DirEntry) error {
		if info, err := d.Info(); err == nil && d.IsDir() { // Its time also changes with files that are not seen.
			fmt.Fprintln(sum, name, info.Mode())
		} else if err == nil {
			fmt.Fprintln(sum, name, info.Size(), info.Mode(), info.ModTime().UnixNano())
		}
		return nil
	})
	return fmt.Sprintf("%x", sum.Sum(nil)), err
}
