package snapshot

import (
	"os"
	"path"
	"strings"

	"github.com/r1/r1/libs/git"
)

// departed is what has left its place in the origin. A tracked file that would be left out if it were new,
// such as a compiled fixture, stays in the snapshot when it is moved, as it does with git mv.
type departed struct {
	// names holds each part of their paths.
	names, ids map[string]bool
}

func departedFrom(origin git.Files, now *git.Index) departed {
	d := departed{map[string]bool{}, map[string]bool{}}
	for name, f := range origin {
		if now.Get(name).ID != "" {
			continue
		}
		d.ids[f.ID], d.names[path.Base(name)] = true, true
		for dir := path.Dir(name); dir != "." && len(now.Names(dir)) == 0; dir = path.Dir(dir) {
			d.names[path.Base(dir)] = true
		}
	}
	return d
}

// moved reports whether an entry is, or may hold, a file that has left its place in the origin.
func (s *scan) moved(dir *os.Root, base, name string, isDir bool) bool {
	if !s.departed.names[base] {
		return false
	}
	isForbidden := spellsGit(base) || len(name) > maxPath || strings.EqualFold(base, git.Modules)
	if s.supplied[name] || isForbidden {
		return false
	}
	if isDir || s.arrived[name] {
		return true
	}
	f, err := s.hash(dir, base)
	s.arrived[name] = err == nil && s.departed.ids[f.ID]
	return s.arrived[name]
}

// drop takes a file or a folder out of the snapshot.
func (s *scan) drop(name string) {
	if s.index.Set(name, git.Entry{}) && (s.origin[name].ID != "" || s.originDirs[name]) {
		s.lost = true
	}
}
