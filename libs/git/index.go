package git

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"maps"
	"path"
	"slices"
	"strings"
)

// Index is a tree that can be changed. Writing it again costs only as much as the folders that have changed since.
type Index struct {
	files   map[string]Entry
	folders map[string]*Index
	// id is the tree as it was last written, and fresh is true while that still holds.
	id    string
	fresh bool
}

// newIndex returns an index of some files.
func newIndex(files Files) *Index {
	x := &Index{}
	for name, f := range files {
		x.Set(name, f)
	}
	return x
}

// IndexOf returns the index of a stored tree. One that git would not write so today, with an empty folder or an old
// mode in it, is written whole at its first change.
func IndexOf(t *Tree) *Index {
	x := newIndex(t.Files)
	id, _ := x.write(func(_ string, body []byte) (string, error) {
		return objectID(t.ID, "tree", bytes.NewReader(body), int64(len(body)))
	}) // Hashing cannot fail.
	if id != t.ID {
		x = newIndex(t.Files)
		x.id, x.fresh = t.ID, true
	}
	return x
}

// Changed reports whether any file has been set since the index was last written.
func (x *Index) Changed() bool { return !x.fresh }

func (x *Index) folder(dir string) *Index {
	for name := range strings.SplitSeq(dir, "/") {
		if x != nil && name != "" {
			x = x.folders[name]
		}
	}
	return cmp.Or(x, &Index{})
}

// Get returns the file at a path.
func (x *Index) Get(name string) Entry {
	dir, base := path.Split(name)
	return x.folder(dir).files[base]
}

// Names lists the files and folders in a folder.
func (x *Index) Names(dir string) []string {
	x = x.folder(dir)
	return slices.AppendSeq(slices.Collect(maps.Keys(x.files)), maps.Keys(x.folders))
}

// Set puts a file in the place of whatever is at a path, a whole folder too. The zero Entry only removes that.
func (x *Index) Set(name string, f Entry) (changed bool) {
	base, rest, nested := strings.Cut(name, "/")
	sub := x.folders[base]
	if x.files == nil {
		x.files, x.folders = map[string]Entry{}, map[string]*Index{}
	}
	switch {
	case !nested && f == Entry{}:
		changed = sub != nil || x.files[base] != f
		delete(x.files, base)
		delete(x.folders, base)
	case !nested:
		changed = x.files[base] != f
		x.files[base] = f
		delete(x.folders, base)
	case sub != nil || f != Entry{}:
		sub = cmp.Or(sub, &Index{})
		changed = sub.Set(rest, f)
		x.folders[base] = sub
		delete(x.files, base)
		if len(sub.files)+len(sub.folders) == 0 {
			delete(x.folders, base)
		}
	}
	x.fresh = x.fresh && !changed
	return changed
}

// write passes each changed tree to store, children first, with the ID that it had, and returns the root's ID.
func (x *Index) write(store func(was string, body []byte) (string, error)) (_ string, err error) {
	if x.fresh {
		return x.id, nil
	}
	names := slices.Collect(maps.Keys(x.files))
	for name := range x.folders {
		names = append(names, name+"/") // That is how git sorts a folder.
	}
	slices.Sort(names)
	var body []byte
	for _, name := range names {
		entry := x.files[name]
		name, isFolder := strings.CutSuffix(name, "/")
		if isFolder {
			entry.Mode = directory
			if entry.ID, err = x.folders[name].write(store); err != nil {
				return "", err
			}
		}
		body = append(body, string(entry.Mode)+" "+name+"\x00"...)
		body, _ = hex.AppendDecode(body, []byte(entry.ID)) // IDs are hexadecimal.
	}
	x.id, err = store(x.id, body)
	x.fresh = err == nil
	return x.id, err
}
