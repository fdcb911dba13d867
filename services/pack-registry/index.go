package packregistry

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/evidence/tlog"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/pack"
	"github.com/r1/r1/libs/pack/registry"
)

// index is the transparency log, folded. It has no I/O, and is not safe for concurrent use.
type index struct {
	// position and seq are those of the last event.
	position uint64
	seq      int
	// checkpoints has the one that ends with each leaf.
	leaves, checkpoints []string
	// packs is in the order of their names.
	packs []*listing
}

// listing is every version of one pack, the newest first.
type listing struct {
	name     string
	versions []*registry.Version
	// latest is nil if all are revoked, and words is what a search looks in.
	latest *registry.Version
	words  string
}

func (x *index) search(name string) (int, bool) {
	return slices.BinarySearchFunc(x.packs, name, func(l *listing, name string) int { return cmp.Compare(l.name, name) })
}

func (x *index) listing(name string) *listing {
	if i, found := x.search(name); found {
		return x.packs[i]
	}
	return &listing{name: name}
}

func (l *listing) search(version string) (int, bool) {
	return slices.BinarySearchFunc(l.versions, version, func(v *registry.Version, version string) int {
		return pack.Compare(version, v.Version)
	})
}

// version returns nil for one that was never published.
func (l *listing) version(version string) *registry.Version {
	if i, found := l.search(version); found && l.versions[i].Version == version {
		return l.versions[i]
	}
	return nil
}

func (l *listing) releases() []pack.Release {
	all := make([]pack.Release, len(l.versions))
	for i, v := range l.versions {
		all[i] = v.Release
	}
	return all
}

func (x *index) add(e journal.Entry) {
	leaf, proof := tlog.Entry(e.Event, e.Payload)
	x.position = e.Position
	if leaf == "" {
		return
	}
	x.seq = e.Event.Seq
	x.leaves = append(x.leaves, leaf)
	x.checkpoints = append(x.checkpoints, tlog.CheckpointIn(proof))
	switch p := e.Payload.(type) {
	case contracts.PackPublished:
		l := x.listing(p.Name)
		if i, found := x.search(p.Name); !found {
			x.packs = slices.Insert(x.packs, i, l)
		}
		i, _ := l.search(p.Version)
		l.versions = slices.Insert(l.versions, i, &registry.Version{
			Release: pack.Release{Pack: p.Pack}, Description: p.Description, Skills: p.Skills,
			Dependencies: p.Dependencies, Bytes: p.Bytes, Published: e.Event.Time, By: p.By, Proof: proof,
		})
		l.elect()
	case contracts.PackRevoked:
		if l := x.listing(p.Name); l.version(p.Version) != nil {
			l.version(p.Version).Revoked = p.Reason
			l.elect()
		}
	}
}

// elect finds the latest version, which is among those down to the newest live release.
func (l *listing) elect() {
	var newest []pack.Release
	for _, v := range l.versions {
		newest = append(newest, v.Release)
		if v.Revoked == "" && !strings.Contains(v.Version, "-") {
			break
		}
	}
	latest, _ := pack.Choose(newest, pack.Need{})
	l.latest = l.version(latest.Version)
	if l.latest != nil {
		l.words = strings.ToLower(l.name + " " + l.latest.Description + " " + strings.Join(l.latest.Skills, " "))
	}
}

// find returns a page of the packs that have every word: first those that have them in their names, and then by name.
func (x *index) find(query, after string, limit int) registry.Page {
	page, words := registry.Page{Packs: []registry.Version{}}, strings.Fields(strings.ToLower(query))
	hasAll := func(s string) bool {
		return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(s, word) })
	}
	var tiers [2][]*listing
	for _, l := range x.packs {
		if l.latest != nil && hasAll(l.name) {
			tiers[0] = append(tiers[0], l)
		} else if l.latest != nil && hasAll(l.words) {
			tiers[1] = append(tiers[1], l)
		}
	}
	page.Total = len(tiers[0]) + len(tiers[1])
	last := ""
	for tier, listings := range tiers {
		cursor := func(l *listing) string { return fmt.Sprint(tier, ":", l.name) }
		first := sort.Search(len(listings), func(i int) bool { return cursor(listings[i]) > after })
		for _, l := range listings[first:] {
			if len(page.Packs) == limit {
				page.Next = last
				return page
			}
			page.Packs, last = append(page.Packs, brief(l.latest)), cursor(l)
		}
	}
	return page
}

func brief(v *registry.Version) registry.Version {
	short := *v
	short.Proof = ""
	return short
}

const logPage = 5000

func (x *index) log(start int) registry.LogPage {
	start = min(start, len(x.leaves))
	end := min(start+logPage, len(x.leaves))
	page := registry.LogPage{Leaves: append([]string{}, x.leaves[start:end]...), More: end < len(x.leaves)}
	if end > 0 {
		page.Checkpoint = x.checkpoints[end-1]
	}
	return page
}
