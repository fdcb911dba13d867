package install

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/r1/r1/libs/disk/folder"
	"github.com/r1/r1/libs/pack"
	"github.com/r1/r1/libs/skill"
	"github.com/r1/r1/libs/text"
)

// vet refuses a change that would break a pack which stays on the shelf.
func (in *Installer) vet(ctx context.Context, items []Item, c Change) error {
	if len(c.Put)+len(c.Remove) == 0 {
		return nil
	}
	staying := slices.DeleteFunc(slices.Clone(items), func(item Item) bool { return c.touches(item.Name) })
	after := slices.Clone(staying)
	for _, put := range c.Put {
		after = append(after, Item{Name: put.Name, Pack: put.Pack})
	}
	slices.SortFunc(after, func(a, b Item) int { return strings.Compare(a.Name, b.Name) })
	for _, item := range staying {
		if item.Pack == nil {
			continue
		}
		for _, need := range item.Pack.Dependencies {
			if c.touches(need.Name) && !find(after, need.Name).meets(need) {
				return fmt.Errorf("%w: %s needs %s; change or uninstall that too", pack.ErrInvalid, item.Pin, need)
			}
		}
	}
	return in.stillProved(ctx, items, after)
}

func (c Change) touches(name string) bool {
	return slices.Contains(c.Remove, name) || slices.ContainsFunc(c.Put, func(put Put) bool { return put.Name == name })
}

// stillProved looks for skills in the shelf's library that run now, and would not after a change to what they call.
// It warns of the user's own, which they can compile again, and refuses the change for an installed pack's.
func (in *Installer) stillProved(ctx context.Context, items, changed []Item) error {
	policy, err := Constitution(in.Env)
	if err != nil {
		return err
	}
	shelves := Shelves{Constitution: policy, Operator: []folder.Folder{folder.Disk(string(in.Shelf), skill.Depth)}}
	before, after := shelves.LibraryWith(items), shelves.LibraryWith(changed)
	var stale []string
	for _, was := range before.Usable() {
		now, err := after.Find(was.Name)
		stays := err == nil && now.Pack == was.Pack && now.Digest == was.Digest
		if !stays || was.Origin == skill.BuiltIn || !was.Calls() {
			continue
		}
		if _, err := after.Program(ctx, now); err == nil {
			continue
		}
		if _, already := before.Program(ctx, was); already != nil {
			continue
		}
		if slices.ContainsFunc(items, func(item Item) bool { return item.Locked != nil && item.Pin.String() == was.Pack }) {
			stale = append(stale, was.Name+" in "+was.Pack)
		} else {
			in.warnf("%s calls a skill that this changes, and will not run until you compile it again: %s", was.Name, was.Path)
		}
	}
	if stale != nil {
		return fmt.Errorf("%w: this changes a skill that is called by %s, whose proof would be stale; "+
			"nothing was changed. Update or uninstall the caller's pack too", pack.ErrInvalid, text.Some(stale, 10))
	}
	return context.Cause(ctx)
}
