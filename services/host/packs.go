package host

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/disk/folder"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/pack"
	"github.com/r1/r1/libs/pack/install"
	"github.com/r1/r1/libs/skill"
)

// RepositoryShelf returns the shelf of a repository.
func RepositoryShelf(root string) install.Shelf {
	return install.Shelf(filepath.Join(root, ".r1", "skills"))
}

// UserShelf returns the operator's own.
func (e Environ) UserShelf() install.Shelf {
	return install.Shelf(filepath.Join(e.HomeDir(), "skills"))
}

// Packs checks the packs in force.
func (s Shelves) Packs() []install.Item { return install.WithDependencies(s.merged()) }

func (s Shelves) merged() (items []install.Item) {
	for _, f := range slices.Concat(s.Operator, s.Repository) {
		some, _ := install.Read(f.Sub(install.Dir), s.Trust) // Each item has the error.
		items = over(items, some)
	}
	return items
}

// over gives each newer pack the place of any with its name, but an unsigned one never that of one which is signed.
func over(items, newer []install.Item) []install.Item {
	newer = slices.DeleteFunc(slices.Clone(newer), func(item install.Item) bool {
		old := find(items, item.Name)
		return item.Err == nil && item.Pin.Key == "" && old.Err == nil && old.Pin.Key != ""
	})
	return append(slices.DeleteFunc(items, func(old install.Item) bool { return find(newer, old.Name).Name != "" }), newer...)
}

const askLimit = 3 * time.Second

// AskRegistries learns of revocations for some shelves' packs, and returns a warning for each registry that is not
// heard from.
func (e Environ) AskRegistries(ctx context.Context, s Shelves) []string {
	var sources []string
	for _, f := range slices.Concat(s.Operator, s.Repository) {
		sources = append(sources, install.Sources(f.Sub(install.Dir))...)
	}
	if sources == nil {
		return nil
	}
	return e.ask(ctx, sources, false)
}

// ask reads the logs of R1_REGISTRY and of some sources. One that only a lock file names gets no request until the
// operator installs from that lock.
func (e Environ) ask(ctx context.Context, sources []string, installing bool) (warnings []string) {
	ctx, cancel := context.WithTimeout(ctx, askLimit)
	defer cancel()
	asked := map[string]bool{}
	for _, source := range append(sources, e.Get("R1_REGISTRY")) {
		c, named := e.lockedRegistry(source)
		if c == nil || asked[c.URL] {
			continue
		}
		asked[c.URL] = true
		if !named && !installing && !c.Memory.Seen(c.URL) {
			warnings = append(warnings, fmt.Sprintf("a pack from %s may have been revoked, and that registry has never been asked; run r1 skills pack install", c.URL))
		} else if err := c.Sync(ctx); err != nil {
			warnings = append(warnings, fmt.Sprintf("a pack may have been revoked since %s last answered: %v", c.URL, err))
		}
	}
	return warnings
}

// pinPacks puts in a draft's contract the packs of its libraries, and those that it asks for. The checkout is not
// changed.
func (h *Home) pinPacks(ctx context.Context, d *Draft, base *git.Tree, wanted []string, in *Installer) error {
	checkout := []folder.Folder{folder.Disk(string(RepositoryShelf(d.Checkout)), skill.Depth)}
	shelves, err := h.Env.shelves(slices.Concat(committed(ctx, base), checkout), d.SkillDirs)
	if err != nil {
		return err
	}
	if in.Published != nil {
		shelves.Trust.Revoked, err = in.Published.Revoked(ctx)
	} else {
		d.Warnings = append(d.Warnings, h.Env.AskRegistries(ctx, shelves)...)
		shelves.Trust, err = h.Env.PackTrust()
	}
	if err != nil {
		return err
	}
	shelves.Repository = shelves.Repository[:len(shelves.Repository)-1]
	items := shelves.merged()
	// What the operator has installed counts though it is not committed, unless the checkout may be the very change that
	// is judged.
	items = over(items, slices.DeleteFunc(Shelves{Repository: checkout, Trust: shelves.Trust}.merged(), func(here install.Item) bool {
		return here.Locked == nil || d.Spec.Change != nil && here.Pin.Digest != find(items, here.Name).Pin.Digest
	}))
	if items, err = in.meet(ctx, wanted, items); err != nil {
		return err
	}
	demanded := func(item install.Item) bool { return isWanted(wanted, item.Name) }
	items = install.WithDependencies(items)
	for _, item := range slices.Concat(slices.DeleteFunc(slices.Clone(items), demanded), slices.DeleteFunc(slices.Clone(items), func(item install.Item) bool { return !demanded(item) })) { // The last wins.
		switch {
		case item.Err != nil && demanded(item):
			return fmt.Errorf("the mission needs the pack %s: %w", item.Name, item.Err)
		case item.Err != nil:
			d.warn("the pack in %s is left out: %v", item.Folder.Dir, item.Err)
			continue
		case item.Pin.Key != "":
			for _, clash := range item.Pack.Displaces(install.Usable(items)) {
				d.warn("the pack %s: %s", item.Name, clash)
			}
		case demanded(item) && item.Locked == nil:
			d.warn("the pack %s is the unsigned source in %s, and not one from a registry", item.Name, item.Folder.Dir)
		}
		if item.Pin.Archive, err = h.Blobs.Write(ctx, bytes.NewReader(item.Pack.Stored())); err != nil {
			return err
		}
		d.Spec.Packs = append(d.Spec.Packs, item.Pin)
	}
	return nil
}

func isWanted(wanted []string, name string) bool {
	return slices.ContainsFunc(wanted, func(written string) bool { need, _ := pack.ParseNeed(written); return need.Name == name })
}

// meet returns the packs at hand, with those that are wanted and missing fetched from the registry.
func (in *Installer) meet(ctx context.Context, wanted []string, items []install.Item) ([]install.Item, error) {
	var roots []fetched
	for _, written := range wanted {
		need, _ := pack.ParseNeed(written) // The mission file has been checked.
		have := find(items, need.Name)
		root, err := fetched{}, have.Err
		switch {
		case err == nil && have.Pack != nil && need.Takes(have.Pack.Version):
			continue
		case err != nil && len(have.Folder.Files) == 0 && need.Takes(have.Pin.Version):
			root, err = in.restore(ctx, *have.Locked)
		case err == nil || !need.Takes(have.Pin.Version):
			root, err = in.get(ctx, need, "")
		}
		roots = append(roots, root)
		if err != nil {
			return nil, fmt.Errorf("the mission needs the pack %s: %w", need, err)
		}
	}
	all, sources, err := in.resolve(ctx, roots, items)
	for _, p := range all {
		if sources[p] != "" && err == nil {
			var put Installed
			put, err = in.accept(ctx, fetched{p, sources[p]}, all)
			items = over(items, []install.Item{{Name: p.Name, Pack: p, Pin: put.Pack}})
		}
	}
	return items, err
}

// pinned reads a contract's packs, and checks each again.
func (h *Home) pinned(ctx context.Context, pins []contracts.Pack, trust pack.Trust) (items []install.Item, err error) {
	for _, pin := range pins {
		archive, err := h.Blobs.Get(ctx, pin.Archive)
		if err != nil {
			return nil, err
		}
		item := install.Item{Name: pin.Name, Pin: pin, Err: trust.Live(pin, "")}
		if item.Pack, err = pack.FromArchive(bytes.NewReader(archive)); err != nil {
			return nil, err
		}
		if pin.Key != "" {
			_, item.Err = trust.Verify(item.Pack)
		}
		item.Folder = item.Pack.Folder(pin.String())
		items = append(items, item)
	}
	return items, nil
}
