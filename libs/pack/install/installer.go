package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/disk/folder"
	"github.com/r1/r1/libs/pack"
	"github.com/r1/r1/libs/pack/registry"
	"github.com/r1/r1/libs/settings"
)

// Installer changes the packs on one shelf.
type Installer struct {
	Env   settings.Environ
	Shelf Shelf
	// Registry is the one that the operator names, if any. R1 is this program's version.
	Registry, R1             string
	AllowUnsigned, PlainHTTP bool
	// Only, if set, takes the place of the trusted publishers.
	Only *pack.Publisher
	// Published, if set, takes the place of every registry.
	Published Published
	// Confirm is asked before a pack is replaced by one that may do more.
	Confirm func(Installed) bool
	Warn    func(...string)

	clients map[string]*registry.Client
}

// Published is a server's own registry, read in place.
type Published interface {
	Open(context.Context, pack.Need) (*pack.Pack, error)
	Revoked(context.Context) (map[contracts.Digest][]pack.Revocation, error)
}

// Installed is a pack that was put on the shelf.
type Installed struct {
	Locked
	Path     string `json:"path"`
	Replaces string `json:"replaces,omitempty"`
	// Widens lists what it may do that its predecessor could not.
	Widens []string `json:"widens"`
	// Saved is where the files in its place were put, if someone had changed them.
	Saved string `json:"saved,omitempty"`
}

// Install installs some targets with what they depend on. With none, it restores what the lock file pins.
func (in *Installer) Install(ctx context.Context, targets []string) ([]Installed, error) {
	return in.change(ctx, func(items []Item) (roots []fetched, err error) {
		for _, target := range targets {
			f, err := in.fetch(ctx, target)
			roots = append(roots, f)
			if err != nil {
				return nil, err
			}
		}
		for _, item := range items {
			if l := item.Locked; len(targets) == 0 && l != nil && item.Err != nil {
				f, err := in.restore(ctx, *l)
				roots = append(roots, f)
				if err != nil {
					return nil, err
				}
			}
		}
		return roots, nil
	})
}

func (in *Installer) restore(ctx context.Context, l Locked) (fetched, error) {
	here, err := ReadPack(in.Shelf.Path(l.Name))
	if err == nil && in.Shelf != "" && here.Digest == l.Digest && l.Key == "" && !here.Signed() {
		return fetched{here, l.Source}, nil // Only consent is lacking.
	}
	if l.Source == fileSource && in.Registry == "" {
		return fetched{}, fmt.Errorf("%s came from a file; install that file again", l.Pack)
	}
	f, err := in.get(ctx, pack.Need{Name: l.Name, Version: l.Version, Exact: true}, l.Source)
	if err == nil && f.Digest != l.Digest {
		err = fmt.Errorf("%w: %s at %s is not the one that the lock file pins", pack.ErrInvalid, l.Pack, f.source)
	}
	return f, err
}

// Update moves some packs, or all, to their latest versions. It goes down only from one that is revoked.
func (in *Installer) Update(ctx context.Context, names []string) ([]Installed, error) {
	return in.change(ctx, func(items []Item) (roots []fetched, err error) {
		for _, name := range names {
			if l := find(items, name).Locked; l == nil || l.Source == fileSource && in.Registry == "" {
				return nil, fmt.Errorf("%s was not installed from a registry into %s; see r1 skills pack list",
					name, in.Shelf.Path())
			}
		}
		for _, item := range items {
			l := item.Locked
			if l == nil || !slices.Contains(names, l.Name) && (l.Source == fileSource || len(names) > 0) {
				continue
			}
			f, err := in.get(ctx, pack.Need{Name: l.Name}, l.Source)
			trust, unreadable := Trust(in.Env) // The registry may just have told of a revocation.
			revoked := trust.Live(l.Pack, l.Source)
			err = cmp.Or(err, unreadable)
			switch {
			case errors.Is(err, pack.ErrInvalid) && revoked != nil && len(names) == 0:
				in.Warn(err.Error())
			case err != nil:
				return nil, err
			case f.Digest == l.Digest && item.Err == nil:
			case f.Name == l.Name && (pack.Compare(f.Version, l.Version) >= 0 || revoked != nil):
				roots = append(roots, f)
			}
		}
		return roots, nil
	})
}

func find(items []Item, name string) Item {
	if i := slices.IndexFunc(items, func(item Item) bool { return item.Name == name }); i >= 0 {
		return items[i]
	}
	return Item{}
}

// edit applies the change that plan makes of the shelf, and plans again if another process got there first.
func (in *Installer) edit(ctx context.Context, plan func([]Item) (Change, error)) error {
	for {
		trust, err := Trust(in.Env)
		if err != nil {
			return err
		}
		listing := in.Shelf.Folder()
		items, err := Read(listing, trust)
		if err != nil {
			return err
		}
		change, err := plan(items)
		if err == nil && len(change.Put)+len(change.Remove) > 0 {
			err = in.Shelf.Apply(ctx, listing, change)
		}
		if !errors.Is(err, ErrMoved) {
			return err
		}
	}
}

// Uninstall removes packs that were installed, and that no other needs. It returns where it saved each one that had
// been changed.
func (in *Installer) Uninstall(ctx context.Context, names []string) (saved []string, err error) {
	err = in.edit(ctx, func(items []Item) (c Change, err error) {
		for _, name := range names {
			if item := find(items, name); item.Name == "" {
				return c, fmt.Errorf("%s is not in %s; see r1 skills pack list", name, in.Shelf.Path())
			} else if item.Locked == nil {
				return c, fmt.Errorf("r1 did not install %s, so it may be your only copy; delete the folder yourself",
					in.Shelf.Path(name))
			}
		}
		c.Remove, saved = names, nil
		if err := in.vet(ctx, items, c); err != nil {
			return c, err
		}
		for _, item := range items {
			if !slices.Contains(names, item.Name) {
				continue
			}
			if path, err := in.saveEdits(item); err != nil {
				return c, err
			} else if path != "" {
				saved = append(saved, path)
			}
		}
		return c, nil
	})
	return saved, err
}

// saveEdits copies an installed pack aside if its files have been changed, and returns where, or "".
func (in *Installer) saveEdits(old Item) (string, error) {
	if len(old.Folder.Files) == 0 || old.Pack != nil && old.Pack.Digest == old.Locked.Digest {
		return "", nil
	}
	if in.Env.HomeDir() == "" {
		return "", settings.ErrNoHome
	}
	dir := filepath.Join(in.Env.HomeDir(), "displaced", time.Now().Format("20060102-150405.000"))
	return filepath.Join(dir, old.Name), disk.Copy(in.Shelf.Path(), dir, old.Name)
}

// Seed copies the built-in packs that the shelf lacks, as sources of the user's own, and returns them.
func (in *Installer) Seed(ctx context.Context, shipped folder.Folder) (seeded []contracts.Pack, err error) {
	err = in.edit(ctx, func(items []Item) (c Change, err error) {
		seeded = []contracts.Pack{}
		for _, file := range shipped.Files {
			if dir, name := filepath.Split(file.Name); name == pack.MetaFile {
				p, err := pack.FromFolder(shipped.Sub(filepath.Clean(dir)))
				if err != nil {
					return c, err
				}
				if find(items, p.Name).Name == "" {
					c.Put, seeded = append(c.Put, Put{Pack: p}), append(seeded, p.Pin())
				}
			}
		}
		return c, nil
	})
	return seeded, err
}
