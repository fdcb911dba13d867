package snapshot

import (
	"context"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/r1/r1/libs/git"
)

// folder is what a scan worked out about a directory.
type folder struct {
	// prefix is its path, empty or ending in a slash.
	prefix string
	ignore rules
	// In one that is ignored, only tracked paths count.
	ignored bool
	below   map[string]*folder
}

// find returns the folder at a prefix, or nil if no scan has entered it.
func (f *folder) find(prefix string) *folder {
	for name := range strings.SplitSeq(prefix, "/") {
		if f != nil && name != "" {
			f = f.below[name]
		}
	}
	return f
}

// Limits on scans that look only at the names that the kernel reported. It misses writes through a mapping or through
// a link elsewhere. So every file is looked at for each claim, and as often as costs under 1% of the time.
const (
	fewFiles   = 32
	restFactor = 100
)

// run brings the index up to date.
func (s *scan) run(ctx context.Context, root *os.Root, everything bool) error {
	names := s.again
	s.again, s.omitted = map[string]bool{}, omissions{}
	all := s.watcher.changes(func(in *folder, name string) {
		switch {
		case s.top.find(in.prefix) != in: // It has gone, or has moved and is looked at there.
		case name == ".gitignore" || name == git.Modules || isMarker(name):
			names[strings.TrimSuffix(in.prefix, "/")] = true
		default:
			names[in.prefix+name] = true
		}
	})
	if everything || !all || names[""] || s.start.After(s.sweepAt) {
		s.top = &folder{ignore: litter()}
		err := s.walk(ctx, root, s.top)
		s.sweepAt = time.Now().Add(restFactor * time.Since(s.start))
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(names)) { // A folder comes before what it holds.
		if err := s.revisit(ctx, root, name); err != nil {
			return err
		}
	}
	return nil
}

func (s *scan) revisit(ctx context.Context, root *os.Root, name string) error {
	prefix, base := path.Split(name)
	in := s.top.find(prefix)
	if in == nil {
		return nil
	}
	dir, err := root.OpenRoot(prefix + ".")
	if err != nil {
		s.again[name] = true
		return nil // A command has just moved it, which the next scan will see.
	}
	defer dir.Close()
	info, err := dir.Lstat(base)
	return s.entry(ctx, dir, in, base, err == nil && info.IsDir())
}
