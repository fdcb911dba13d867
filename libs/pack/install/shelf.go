// Package install puts packs into libraries. It keeps the lock file that pins them and the list of trusted publishers,
// and lays the packs and the loose skills of all libraries over each other.
package install

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/disk/folder"
	"github.com/r1/r1/libs/pack"
	"github.com/r1/r1/libs/skill/graph"
	"github.com/r1/r1/libs/text"
)

// Dir is the name of the folder in a library, and LockFile that of the lock in it.
const (
	Dir      = "packs"
	LockFile = "packs.lock"
)

const lockVersion = 1

// Locked is what a lock file says of a pack. One with no key was installed unsigned, on purpose.
type Locked struct {
	contracts.Pack
	// Source is a registry's URL, an OCI repository, or "file".
	Source string `json:"source"`
}

type lock struct {
	Version int      `json:"version"`
	Packs   []Locked `json:"packs"`
}

func readLock(f folder.Folder) (map[string]Locked, error) {
	byName := map[string]Locked{}
	data, err := f.Read(LockFile)
	if errors.Is(err, fs.ErrNotExist) {
		return byName, nil
	}
	var l lock
	if err == nil {
		err = text.UnmarshalJSON(data, &l)
	}
	if err == nil && l.Version != lockVersion {
		err = fmt.Errorf("it has version %d, and this r1 reads version %d", l.Version, lockVersion)
	}
	for _, locked := range l.Packs {
		byName[locked.Name] = locked
		if err == nil {
			err = pack.CheckName(locked.Name)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s:1: %w; mend it, or restore it from git", f.Path(LockFile), err)
	}
	return byName, nil
}

// Sources lists where the locked packs came from.
func Sources(f folder.Folder) (sources []string) {
	locked, _ := readLock(f) // Read reports it.
	for _, name := range graph.Names(locked) {
		sources = append(sources, locked[name].Source)
	}
	return sources
}

// Item is a pack on a shelf, or in its lock.
type Item struct {
	Name   string
	Folder folder.Folder
	// Locked is nil for the user's own source.
	Locked *Locked
	// Pack is nil if it cannot be read. Err says why it may not be used.
	Pack *pack.Pack
	Pin  contracts.Pack
	Err  error
}

// meets reports whether the pack may be used, and has a version that a need takes.
func (i Item) meets(need pack.Need) bool {
	return i.Err == nil && i.Pack != nil && need.Takes(i.Pack.Version)
}

// Read checks every pack on a shelf against its signature and the lock.
func Read(f folder.Folder, trust pack.Trust) (items []Item, err error) {
	locked, err := readLock(f)
	names := graph.Names(locked)
	for _, file := range f.Files {
		if name, _, inside := strings.Cut(file.Name, "/"); inside {
			names = append(names, name)
		}
	}
	for _, name := range graph.Union(names) {
		item := Item{Name: name, Folder: f.Sub(name), Err: err}
		if entry, ok := locked[name]; ok {
			item.Locked, item.Pin = &entry, entry.Pack
		}
		if err == nil {
			item.Err = item.check(trust)
		}
		items = append(items, item)
	}
	return items, err
}

func (i *Item) check(trust pack.Trust) (err error) {
	if len(i.Folder.Files) == 0 {
		return errors.New("it is in the lock file, but not installed; run r1 skills pack install")
	}
	if i.Pack, err = pack.FromFolder(i.Folder); err != nil {
		return err
	}
	l := cmp.Or(i.Locked, &Locked{})
	i.Pin = i.Pack.Pin()
	switch {
	case i.Pack.Name != i.Name: // A key that is trusted for one name must not supply another.
		return fmt.Errorf("%w: its folder is %s, and its %s says %s; make them the same",
			pack.ErrInvalid, i.Name, pack.MetaFile, i.Pack.Name)
	case i.Pack.Signed() || l.Key != "":
		i.Pin, err = trust.Verify(i.Pack)
	case i.Locked != nil && l.Digest == i.Pin.Digest && !trust.Unsigned[l.Digest]:
		return i.Pack.Unsigned("to take it on your own word, run r1 skills pack install --allow-unsigned")
	}
	if err == nil && i.Locked != nil && (l.Digest != i.Pin.Digest || l.Key != i.Pin.Key || l.Version != i.Pin.Version) {
		return fmt.Errorf("%w: it is not the %s that the lock file pins; run r1 skills pack install",
			pack.ErrInvalid, l.Pack)
	}
	if err != nil {
		return err
	}
	return trust.Live(i.Pin, l.Source)
}

// Usable returns the packs that may be used.
func Usable(items []Item) (packs []*pack.Pack) {
	for _, item := range items {
		if item.Err == nil && item.Pack != nil {
			packs = append(packs, item.Pack)
		}
	}
	return packs
}

// WithDependencies refuses each pack that needs one which is missing, too old, or itself refused.
func WithDependencies(items []Item) []Item {
	for i, item := range items {
		if item.Err != nil {
			continue
		}
		for _, need := range item.Pack.Dependencies {
			if !find(items, need.Name).meets(need) {
				items[i].Err = fmt.Errorf("%w: %s needs %s, which is missing or refused; see r1 skills pack list",
					pack.ErrInvalid, item.Pin, need)
				return WithDependencies(items)
			}
		}
	}
	return items
}
