package install

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/disk/folder"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/pack"
	"github.com/r1/r1/libs/skill"
)

// Mission says where a new mission's packs come from.
type Mission struct {
	Base      *git.Tree
	Checkout  string
	SkillDirs []string
	// Wanted lists the packs that the mission asks for, each as NAME or NAME@VERSION.
	Wanted []string
	// JudgesChange is set if the checkout may be the very change that is judged.
	JudgesChange bool
}

// Wants reports whether the mission asks for a pack.
func (m Mission) Wants(item Item) bool {
	return slices.ContainsFunc(m.Wanted, func(written string) bool {
		need, _ := pack.ParseNeed(written) // The mission file has been checked.
		return need.Name == item.Name
	})
}

// Pin stores the packs of a mission's libraries, and those that it asks for, and returns them for its contract.
// It does not change the checkout.
func (in *Installer) Pin(ctx context.Context, blobs blob.Store, m Mission) ([]contracts.Pack, error) {
	items, err := in.atHand(ctx, m)
	if err != nil {
		return nil, err
	}
	if items, err = in.meet(ctx, m.Wanted, items); err != nil {
		return nil, err
	}
	items = WithDependencies(items)
	others := slices.DeleteFunc(slices.Clone(items), m.Wants)
	wanted := slices.DeleteFunc(slices.Clone(items), func(item Item) bool { return !m.Wants(item) })

	var pins []contracts.Pack
	for _, item := range slices.Concat(others, wanted) { // The last wins.
		switch {
		case item.Err != nil && m.Wants(item):
			return nil, fmt.Errorf("the mission needs the pack %s: %w", item.Name, item.Err)
		case item.Err != nil:
			in.warnf("the pack in %s is left out: %v", item.Folder.Dir, item.Err)
			continue
		case item.Pin.Key != "":
			for _, clash := range item.Pack.Displaces(Usable(items)) {
				in.warnf("the pack %s: %s", item.Name, clash)
			}
		case m.Wants(item) && item.Locked == nil:
			in.warnf("the pack %s is the unsigned source in %s, and not one from a registry", item.Name, item.Folder.Dir)
		}
		if item.Pin.Archive, err = blobs.Write(ctx, bytes.NewReader(item.Pack.Stored())); err != nil {
			return nil, err
		}
		pins = append(pins, item.Pin)
	}
	return pins, nil
}

func (in *Installer) warnf(format string, args ...any) { in.Warn(fmt.Sprintf(format, args...)) }

// atHand returns the packs that a mission has without fetching any, checked against the latest revocations.
func (in *Installer) atHand(ctx context.Context, m Mission) ([]Item, error) {
	committed := Committed(ctx, m.Base)
	checkout := []folder.Folder{folder.Disk(string(RepositoryShelf(m.Checkout)), skill.Depth)}
	shelves, err := NewShelves(in.Env, slices.Concat(committed, checkout), m.SkillDirs)
	if err != nil {
		return nil, err
	}
	if in.Published != nil {
		shelves.Trust.Revoked, err = in.Published.Revoked(ctx)
	} else {
		in.Warn(AskRegistries(ctx, in.Env, shelves)...)
		shelves.Trust, err = Trust(in.Env)
	}
	if err != nil {
		return nil, err
	}
	shelves.Repository = committed
	items := shelves.merged()

	// What the operator has installed counts though it is not committed, unless it may be part of what is judged.
	installed := Shelves{Repository: checkout, Trust: shelves.Trust}.merged()
	installed = slices.DeleteFunc(installed, func(item Item) bool {
		return item.Locked == nil || m.JudgesChange && item.Pin.Digest != find(items, item.Name).Pin.Digest
	})
	return over(items, installed), nil
}

// meet returns the packs at hand, with those that are wanted and missing fetched from the registry.
func (in *Installer) meet(ctx context.Context, wanted []string, items []Item) ([]Item, error) {
	var roots []fetched
	for _, written := range wanted {
		need, _ := pack.ParseNeed(written) // The mission file has been checked.
		have := find(items, need.Name)
		root, err := fetched{}, have.Err
		switch {
		case have.meets(need):
			continue
		case have.Err == nil || !need.Takes(have.Pin.Version):
			root, err = in.get(ctx, need, "")
		case len(have.Folder.Files) == 0:
			root, err = in.restore(ctx, *have.Locked)
		}
		if err != nil {
			return nil, fmt.Errorf("the mission needs the pack %s: %w", need, err)
		}
		roots = append(roots, root)
	}
	all, fresh, err := in.resolve(ctx, roots, items)
	if err != nil {
		return nil, err
	}
	for _, f := range fresh {
		put, err := in.accept(ctx, f, all)
		if err != nil {
			return nil, err
		}
		items = over(items, []Item{{Name: f.Name, Pack: f.Pack, Pin: put.Pack}})
	}
	return items, nil
}

// Pinned reads a contract's packs, and checks each again.
func Pinned(ctx context.Context, blobs blob.Store, pins []contracts.Pack, trust pack.Trust) ([]Item, error) {
	var items []Item
	for _, pin := range pins {
		archive, err := blobs.Get(ctx, pin.Archive)
		if err != nil {
			return nil, err
		}
		p, err := pack.FromArchive(bytes.NewReader(archive))
		if err != nil {
			return nil, err
		}
		item := Item{Name: pin.Name, Pin: pin, Pack: p, Folder: p.Folder(pin.String()), Err: trust.Live(pin, "")}
		if pin.Key != "" {
			_, item.Err = trust.Verify(p)
		}
		items = append(items, item)
	}
	return items, nil
}
