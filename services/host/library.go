package host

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
	"github.com/r1/r1/libs/pack/install"
	"github.com/r1/r1/libs/skill"
	"github.com/r1/r1/libs/skill/prove/constitution"
)

// Constitution returns the operator's policy on skills.
func (e Environ) Constitution() (c constitution.Constitution, err error) {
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
	return constitution.Parse(path, data)
}

// Shelves are the folders of a library, listed but not yet read.
type Shelves struct {
	Repository, Operator []folder.Folder
	Constitution         constitution.Constitution
	Trust                pack.Trust
}

// shelves lists the operator's folders, with any extra ones last.
func (e Environ) shelves(repository []folder.Folder, extra []string) (s Shelves, err error) {
	for _, dir := range append(e.Settings("skills"), extra...) {
		s.Operator = append(s.Operator, folder.Disk(dir, skill.Depth))
	}
	s.Repository = repository
	s.Constitution, err = e.Constitution()
	if err == nil {
		s.Trust, err = e.PackTrust()
	}
	return s, err
}

// Root returns the root of the repository around a folder, or else the folder.
func (e Environ) Root(ctx context.Context, dir string) string {
	if repo, err := git.Open(ctx, dir, e); err == nil {
		return repo.Root
	}
	return dir
}

// Shelves lists the libraries as they are on disk, for a repository's root.
func (e Environ) Shelves(root string, extra []string) (Shelves, error) {
	var repository []folder.Folder
	for _, dir := range skill.RepositoryDirs {
		repository = append(repository, folder.Disk(filepath.Join(root, dir), skill.Depth))
	}
	return e.shelves(repository, extra)
}

// committed lists a repository's libraries as a commit has them.
func committed(ctx context.Context, tree *git.Tree) (folders []folder.Folder) {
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
func (s Shelves) Library() *skill.Library { return s.library(s.Packs()) }

// library lays some packs over the built-in skills, and the loose skills over those.
func (s Shelves) library(packs []install.Item) *skill.Library {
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
		l.Add(f.Without(install.Dir), skill.Repository, "")
	}
	for _, f := range s.Operator {
		l.Add(f.Without(install.Dir), skill.Operator, "")
	}
	return l
}
