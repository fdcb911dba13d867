package effect

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/skill/graph"
)

func (s Stage) copyIn(ctx context.Context, may graph.Capabilities, work string) error {
	for _, entry := range may.FS.Write {
		dir, _ := doublestar.SplitPattern(entry)
		if info, err := os.Stat(filepath.Join(s.Dir, entry)); err == nil && info.IsDir() {
			dir = entry
		}
		if filepath.IsLocal(dir) {
			_ = os.MkdirAll(filepath.Join(work, dir), 0o755) // If that fails, so does the command.
		}
	}
	return s.each(ctx, may, func(name string, d fs.DirEntry) error {
		switch {
		case filepath.IsAbs(name):
			return nil
		case d.IsDir():
			return os.MkdirAll(filepath.Join(work, name), 0o755)
		}
		return disk.Copy(s.Dir, work, name)
	})
}

// stamp tells whether a path has changed. A copy has the stamp of its original, and what is not there has the zero one.
type stamp struct {
	there, executable bool
	kind              fs.FileMode
	size, time        int64
	target            string
}

func stampOf(path string) stamp {
	info, err := os.Lstat(path)
	if err != nil {
		return stamp{}
	}
	if info.Mode().IsRegular() {
		return stamp{true, info.Mode()&0o100 != 0, 0, info.Size(), info.ModTime().UnixNano(), ""}
	}
	target, _ := os.Readlink(path)
	return stamp{there: true, kind: info.Mode().Type(), target: target}
}

// writable stamps all in a copy that the skill may write.
func writable(may graph.Capabilities, work string) map[string]stamp {
	stamps := map[string]stamp{}
	// What cannot be listed is not there.
	_ = fs.WalkDir(os.DirFS(work), ".", func(name string, _ fs.DirEntry, _ error) error {
		if len(may.FS.Write) == 0 {
			return fs.SkipAll
		}
		if name != "." && may.MayOpen(name, true) == nil {
			stamps[name] = stampOf(filepath.Join(work, name))
		}
		return nil
	})
	return stamps
}

// copyBack does to the real files what a command did to the copy, unless someone else has changed one of those
// meanwhile.
func (s Stage) copyBack(may graph.Capabilities, work string, before map[string]stamp) error {
	after := writable(may, work)
	var gone, made []string
	for _, name := range graph.Union(graph.Names(before), graph.Names(after)) {
		was, now := before[name], after[name]
		switch live := stampOf(filepath.Join(s.Dir, name)); {
		case was == now:
			continue
		case live != was && live != now:
			return fmt.Errorf("%s was changed while the command ran, "+
				"so nothing that the command wrote is kept; run it again", name)
		case now.there && now.kind != 0 && now.kind != fs.ModeDir:
			return fmt.Errorf("the command made %s, which is a link or a special file, so nothing that it wrote is kept", name)
		case was.there && (!now.there || was.kind != now.kind):
			gone = append(gone, name)
		}
		if now.there {
			made = append(made, name)
		}
	}
	var errs []error // One file's failure does not hold back the others.
	for _, name := range slices.Backward(gone) {
		errs = append(errs, s.remove(may, name))
	}
	for _, name := range made {
		errs = append(errs, s.put(may, work, name, after[name]))
	}
	return errors.Join(errs...)
}

// remove leaves a folder that holds something which the command never saw.
func (s Stage) remove(may graph.Capabilities, name string) error {
	root, err := os.OpenRoot(s.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if info, err := root.Lstat(name); err != nil || may.MayOpen(name, true) != nil {
		return err
	} else if err := root.Remove(name); !info.IsDir() {
		return err
	}
	return nil
}

func (s Stage) put(may graph.Capabilities, work, name string, now stamp) error {
	to, inner, err := s.open(may, name, true)
	if err != nil {
		return err
	}
	defer to.Close()
	if now.kind == fs.ModeDir {
		return to.MkdirAll(inner, 0o755)
	}
	from, err := os.OpenRoot(work)
	if err != nil {
		return err
	}
	defer from.Close()
	content, err := disk.ReadFile(from, name, 8*maxBytes)
	if err != nil {
		return err
	}
	if err := disk.WriteIn(to, inner, content); err != nil {
		return err
	}
	info, err := to.Stat(inner)
	if err != nil || now.executable == (info.Mode()&0o100 != 0) {
		return err
	}
	if now.executable {
		return to.Chmod(inner, info.Mode()|0o111)
	}
	return to.Chmod(inner, info.Mode()&^0o111)
}
