package folder

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/r1/r1/libs/git"
)

// Limits on links: on those in one path, and on the entries behind them all, which a few links can multiply.
const (
	maxLinks  = 40
	maxLinked = 100_000
)

// Tree returns the files under a folder of a git tree. Links are followed within the tree, and any other is a fault.
func Tree(ctx context.Context, tree *git.Tree, dir string) Folder {
	l := &lister{Folder: Folder{Dir: dir}, tree: tree, paths: tree.Files.Paths(), sources: map[string]string{}}
	l.targets = sync.OnceValues(func() (map[string]string, error) {
		notLink := func(name string) bool { return tree.Files[name].Mode != git.Symlink }
		return tree.ReadAll(ctx, slices.DeleteFunc(slices.Clone(l.paths), notLink))
	})
	if start, err := l.resolve(dir); err == nil {
		l.list(start, "", nil)
	} else if tree.Files[dir].Mode == git.Symlink || !errors.Is(err, fs.ErrNotExist) {
		l.fault(".", err)
	}
	f, sources := l.Folder, l.sources
	slices.SortFunc(f.Files, byName)
	all := sync.OnceValues(func() (map[string]string, error) {
		return tree.ReadAll(ctx, slices.Compact(slices.Sorted(maps.Values(sources))))
	})
	f.read = func(name string) ([]byte, error) {
		if sources[name] == "" {
			return nil, fmt.Errorf("%s is a link that leads to no file of the commit", path.Join(dir, name))
		}
		contents, err := all()
		content, read := contents[sources[name]]
		if !read {
			err = errors.Join(err, git.ErrTooLarge)
		}
		return []byte(content), err
	}
	return f
}

// lister fills a folder from a tree.
type lister struct {
	Folder
	tree    *git.Tree
	paths   []string
	targets func() (map[string]string, error)
	// sources has the path in the tree of each file's content, and linked counts the entries behind links.
	sources map[string]string
	linked  int
}

func (l *lister) fault(name string, err error) {
	l.Faults = append(l.Faults, fmt.Sprintf("%s:1: %v", l.Path(name), err))
}

// inside returns how the paths in a folder start.
func inside(dir string) string { return strings.TrimPrefix(dir+"/", "./") }

// under returns the paths in a folder, at any depth.
func (l *lister) under(dir string) []string {
	if dir == "." {
		return l.paths
	}
	first, _ := slices.BinarySearch(l.paths, dir+"/")
	end, _ := slices.BinarySearch(l.paths, dir+"0") // The character after a slash.
	return l.paths[first:end]
}

// resolve returns the file or folder that a path really is.
func (l *lister) resolve(name string) (string, error) {
	at, links := ".", 0
	for rest := strings.Split(name, "/"); len(rest) > 0; {
		next := path.Join(at, rest[0])
		rest = rest[1:]
		if next == ".." {
			return "", errOutside
		}
		if l.tree.Files[next].Mode != git.Symlink {
			at = next
			continue
		}
		targets, err := l.targets()
		links++
		switch {
		case err != nil:
			return "", err
		case links > maxLinks:
			return "", errors.New("its links lead round in a circle")
		case path.IsAbs(targets[next]):
			return "", errOutside
		}
		rest = append(strings.Split(targets[next], "/"), rest...)
	}
	if !l.tree.Files[at].IsRegular() && len(l.under(at)) == 0 {
		return "", fmt.Errorf("it leads to %s, which is not in the commit: %w", at, fs.ErrNotExist)
	}
	return at, nil
}

var errOutside = errors.New("it is a link that leads out of the repository, so the commit does not have it")

// list adds the files of a folder in the tree under a name. Via has the links that led there.
func (l *lister) list(dir, name string, via []string) {
	for _, source := range l.under(dir) {
		inner := strings.TrimPrefix(source, inside(dir))
		file := File{Name: path.Join(name, inner)}
		if via != nil {
			l.linked++
			if l.linked == maxLinked {
				l.fault(name, fmt.Errorf("more than %d files lie behind links, and the rest are left out", maxLinked))
			}
			file.link = 2 + strings.Count(inner, "/")
			if l.linked >= maxLinked {
				return
			}
		}
		if mode := l.tree.Files[source].Mode; mode == git.Symlink {
			l.follow(file.Name, append(slices.Clip(via), source))
		} else if mode != git.Gitlink {
			l.add(file, source)
		}
	}
}

// follow adds what the last of some links leads to. One that leads nowhere, or back up, is listed as it is on a disk.
func (l *lister) follow(name string, via []string) {
	target, err := l.resolve(via[len(via)-1])
	leadsBack := func(link string) bool { return strings.HasPrefix(link, inside(target)) }
	switch {
	case err != nil:
		l.fault(name, err)
	case l.tree.Has(target):
		l.add(File{Name: name, link: 1}, target)
		return
	case len(via) < maxLinks && !slices.ContainsFunc(via, leadsBack):
		l.list(target, name, via)
		return
	}
	l.Files = append(l.Files, File{Name: name, link: 1})
}

func (l *lister) add(file File, source string) {
	file.Executable = l.tree.Files[source].Mode == git.Executable
	l.Files, l.sources[file.Name] = append(l.Files, file), source
}
