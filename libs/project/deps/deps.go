// Package deps compares what two trees depend on, and finds the changes that
// let new code run during setup, or bring packages from somewhere new.
package deps

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/ecosystems"
	"github.com/r1/r1/libs/project/harness"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
)

// Change is what happened in one file.
type Change struct {
	File string
	// Added holds the dependencies that are new or have a new version, each as "NAME VERSION".
	Added []string
	// Dropped is true if one is gone, or has left its version.
	Dropped bool
	// Locked is true for a lock file, which lists indirect dependencies too.
	Locked bool
	// Risks are what a person should look at.
	Risks []string
}

// Risky reports whether any change has a risk.
func Risky(changes []Change) bool {
	return slices.ContainsFunc(changes, func(c Change) bool { return c.Risks != nil })
}

// Compare lists the changes between two trees. Setup is the mission's commands, whose scripts count as install scripts.
func Compare(ctx context.Context, from, to *git.Tree, setup []string) (changes []Change, err error) {
	setupRuns := func(name string) bool {
		return project.Globs{"*.{sh,bash}"}.Match(name) && strings.Contains(strings.Join(setup, "\n"), name)
	}
	paths := slices.DeleteFunc(git.Changed(from.Files, to.Files), func(name string) bool {
		return !harness.AffectsSetup(name) && !setupRuns(name)
	})
	before, err := from.ReadAll(ctx, paths)
	if err != nil {
		return nil, err
	}
	after, err := to.ReadAll(ctx, paths)
	for _, name := range paths {
		c := compare(name, before[name], after[name])
		if setupRuns(name) && c.Risks == nil {
			c.Risks = []string{"setup runs this script, and it has changed"}
		}
		if c.Added != nil || c.Dropped || c.Risks != nil {
			changes = append(changes, c)
		}
	}
	return changes, err
}

// Declared lists the names of the dependencies in a tree's manifests and lock files.
func Declared(ctx context.Context, tree *git.Tree) (names []string, err error) {
	manifests := slices.DeleteFunc(tree.Files.Paths(), func(name string) bool { return !harness.AffectsSetup(name) })
	contents, err := tree.ReadAll(ctx, manifests)
	for _, manifest := range manifests {
		for _, need := range read(manifest, contents[manifest]).Needs {
			name, _, _ := strings.Cut(need, " ")
			names = append(names, name)
		}
	}
	return names, err
}

func compare(name, before, after string) Change {
	was, now := read(name, before), read(name, after)
	c := Change{
		File:    name,
		Added:   added(was.Needs, now.Needs),
		Dropped: added(now.Needs, was.Needs) != nil,
		Locked:  ecosystems.Manifest(name).Lock,
	}
	if sources := added(sourcesOf(was), sourcesOf(now)); sources != nil {
		c.Risks = append(c.Risks, "packages now come from "+text.Some(sources, 5))
	}
	for _, script := range slices.Sorted(maps.Keys(now.Scripts)) {
		if now.Scripts[script] != was.Scripts[script] {
			c.Risks = append(c.Risks, "what runs on installation has changed: "+script)
		}
	}
	return c
}

func added(before, after []string) (items []string) {
	before = slices.Sorted(slices.Values(before))
	for _, item := range slices.Compact(slices.Sorted(slices.Values(after))) {
		if _, known := slices.BinarySearch(before, item); !known {
			items = append(items, text.Line(item, 200))
		}
	}
	return items
}

func read(name, content string) *project.Facts {
	f := &project.Facts{Scripts: map[string]string{}}
	content = text.Decode([]byte(content))
	switch manifest := ecosystems.Manifest(name); {
	case content == "":
	case manifest.Read != nil:
		manifest.Read(f, content)
	case ecosystems.All().Paths.SetupHooks.Match(name):
		f.Scripts[path.Base(name)] = content
	default:
		project.ReadAddresses(f, content)
	}
	return f
}

var (
	// address captures the host and the path of a URL.
	address  = lazy.Regexp(`(?:https?|git|ssh)://(?:[^/@\s"']*@)?([^/\s"'<>,\]}]+)(/[^\s"'<>,#?\]}]*)?`)
	codeHost = lazy.Regexp(`git(hub|lab)|bitbucket`)
)

// sourcesOf returns the places, other than a public registry or the repository, that packages come from.
func sourcesOf(f *project.Facts) []string {
	public := ecosystems.All().Registries
	sources := slices.Clone(f.Sources)
	for _, m := range address().FindAllStringSubmatch(strings.Join(f.Addresses, "\n"), -1) {
		place := m[1]
		if parts := strings.Split(m[2], "/"); codeHost.MatchString(place) { // Anyone can have a repository there.
			place += strings.Join(parts[:min(len(parts), 3)], "/")
		}
		if !slices.Contains(public.Hosts, place) && !slices.Contains(public.Indexes, strings.TrimSuffix(place, ".git")) {
			sources = append(sources, place)
		}
	}
	return sources
}
