package install

import (
	"context"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/disk/folder"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/pack"
	"github.com/r1/r1/libs/settings"
	"github.com/r1/r1/libs/skill"
	"github.com/r1/r1/libs/skill/prove"
)

// Constitution returns the operator's policy on skills.
func Constitution(e settings.Environ) (c prove.Constitution, err error) {
	path := e.Get("R1_CONSTITUTION")
	if path == "" {
		usual, err := e.SettingsFiles("constitution.yaml")
		if err != nil || len(usual) == 0 {
			return c, err
		}
		path = usual[len(usual)-1]
	}
	data, err := disk.ReadInput(path)
	if err != nil {
		return c, fmt.Errorf("cannot read the constitution: %w", err)
	}
	return prove.ParseConstitution(path, data)
}

// Shelves are the folders of a library, listed but not yet read.
type Shelves struct {
	Repository, Operator []folder.Folder
	Constitution         prove.Constitution
	Trust                pack.Trust
}

// NewShelves lists the operator's folders, with any extra ones last.
func NewShelves(e settings.Environ, repository []folder.Folder, extra []string) (s Shelves, err error) {
	for _, dir := range append(e.Settings("skills"), extra...) {
		s.Operator = append(s.Operator, folder.Disk(dir, skill.Depth))
	}
	s.Repository = repository
	s.Constitution, err = Constitution(e)
	if err == nil {
		s.Trust, err = Trust(e)
	}
	return s, err
}

// ListShelves lists the libraries as they are on disk, for a repository's root.
func ListShelves(e settings.Environ, root string, extra []string) (Shelves, error) {
	var repository []folder.Folder
	for _, dir := range skill.RepositoryDirs {
		repository = append(repository, folder.Disk(filepath.Join(root, dir), skill.Depth))
	}
	return NewShelves(e, repository, extra)
}

// Committed lists a repository's libraries as a commit has them.
func Committed(ctx context.Context, tree *git.Tree) (folders []folder.Folder) {
	for _, dir := range skill.RepositoryDirs {
		folders = append(folders, folder.Tree(ctx, tree, dir))
	}
	return folders
}

// Same reports whether nothing on the shelves has changed.
func (s Shelves) Same(other Shelves) bool {
	same := func(a, b folder.Folder) bool { return slices.Equal(a.Files, b.Files) }
	return slices.EqualFunc(s.Repository, other.Repository, same) && slices.EqualFunc(s.Operator, other.Operator, same) &&
		s.Constitution.Hash() == other.Constitution.Hash() && reflect.DeepEqual(s.Trust, other.Trust)
}

// Library reads the shelves, checking each pack.
func (s Shelves) Library() *skill.Library { return s.LibraryWith(s.Packs()) }

// LibraryWith lays some packs over the built-in skills, and the loose skills over those.
func (s Shelves) LibraryWith(packs []Item) *skill.Library {
	l := &skill.Library{Constitution: s.Constitution}
	l.Add(skill.Shipped(), skill.BuiltIn, "")
	for _, item := range packs {
		if item.Err != nil {
			l.Refuse(item.Folder, skill.Packed, item.Err)
		} else {
			item.Pack.AddTo(l, item.Folder.Dir)
		}
	}
	for _, f := range s.Repository {
		l.Add(f.Without(Dir), skill.Repository, "")
	}
	for _, f := range s.Operator {
		l.Add(f.Without(Dir), skill.Operator, "")
	}
	return l
}

// RepositoryShelf returns the shelf of a repository.
func RepositoryShelf(root string) Shelf {
	return Shelf(filepath.Join(root, ".r1", "skills"))
}

// UserShelf returns the operator's own.
func UserShelf(e settings.Environ) Shelf {
	return Shelf(filepath.Join(e.HomeDir(), "skills"))
}

// Packs checks the packs in force.
func (s Shelves) Packs() []Item { return WithDependencies(s.merged()) }

func (s Shelves) merged() (items []Item) {
	for _, f := range slices.Concat(s.Operator, s.Repository) {
		some, _ := Read(f.Sub(Dir), s.Trust) // Each item has the error.
		items = over(items, some)
	}
	return items
}

// over gives each newer pack the place of any with its name, but an unsigned one never that of one which is signed.
func over(items, newer []Item) []Item {
	newer = slices.DeleteFunc(slices.Clone(newer), func(item Item) bool {
		old := find(items, item.Name)
		return item.Err == nil && item.Pin.Key == "" && old.Err == nil && old.Pin.Key != ""
	})
	return append(slices.DeleteFunc(items, func(old Item) bool { return find(newer, old.Name).Name != "" }), newer...)
}

// Root returns the root of the repository around a folder, or else the folder.
func Root(ctx context.Context, e settings.Environ, dir string) string {
	if repo, err := git.Open(ctx, dir, e); err == nil {
		return repo.Root
	}
	return dir
}

// Here lists the libraries that are in force in the working directory.
func Here(ctx context.Context, e settings.Environ) (Shelves, error) {
	return ListShelves(e, Root(ctx, e, "."), nil)
}
