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

// facts are what a file says.
type facts struct {
	needs map[string]bool
	// sources are the places, other than a public registry or the repository, that packages come from.
	sources map[string]bool
	// scripts holds what runs on installation, by name.
	scripts map[string]string
}

func (f *facts) need(name, version string) { f.needs[strings.TrimSpace(name+" "+version)] = true }

// Compare lists the changes between two trees. Setup is the mission's commands, whose scripts count as install scripts.
func Compare(ctx context.Context, from, to *git.Tree, setup []string) (changes []Change, err error) {
	named := func(name string) bool {
		return scriptFile.MatchString(name) && slices.ContainsFunc(setup, func(command string) bool { return strings.Contains(command, name) })
	}
	paths := slices.DeleteFunc(git.Changed(from.Files, to.Files), func(name string) bool { return !harness.SwaysSetup(name) && !named(name) })
	before, err := from.ReadAll(ctx, paths)
	if err != nil {
		return nil, err
	}
	after, err := to.ReadAll(ctx, paths)
	for _, name := range paths {
		c := compare(name, before[name], after[name])
		if named(name) && c.Risks == nil {
			c.Risks = []string{"setup runs this script, and it has changed"}
		}
		if c.Added != nil || c.Dropped || c.Risks != nil {
			changes = append(changes, c)
		}
	}
	return changes, err
}

var scriptFile = lazy.Regexp(`\.(sh|bash)$`)

func compare(name, before, after string) Change {
	was, now := read(name, before), read(name, after)
	c := Change{File: name, Added: added(was.needs, now.needs), Dropped: added(now.needs, was.needs) != nil, Locked: lockFile.MatchString(name)}
	if sources := added(was.sources, now.sources); sources != nil {
		c.Risks = append(c.Risks, "packages now come from "+text.Some(sources, 5))
	}
	for _, script := range slices.Sorted(maps.Keys(now.scripts)) {
		if now.scripts[script] != was.scripts[script] {
			c.Risks = append(c.Risks, "what runs on installation has changed: "+script)
		}
	}
	return c
}

func added(before, after map[string]bool) (items []string) {
	for _, item := range slices.Sorted(maps.Keys(after)) {
		if !before[item] {
			items = append(items, text.Line(item, 200))
		}
	}
	return items
}

var lockFile = lazy.Regexp(`(\.lock|-lock\.(json|yaml)|shrinkwrap\.json)$`)

func read(name, content string) *facts {
	f := &facts{map[string]bool{}, map[string]bool{}, map[string]string{}}
	content = text.Decode([]byte(content))
	switch base := path.Base(name); {
	case content == "":
	case readers[base] != nil:
		readers[base](f, content)
	case path.Ext(name) == ".txt":
		requirements(f, content)
	case strings.Contains(base, "pnpmfile") || strings.Contains(name, ".yarn/"):
		f.scripts[base] = content
	default:
		settings(f, content)
	}
	return f
}

var (
	address = lazy.Regexp(`(?:https?|git|ssh)://(?:[^/@\s"']*@)?([^/\s"'<>,\]}]+)(/[^\s"'<>,#?\]}]*)?`)
	public  = lazy.Regexp(`^(registry\.(npmjs\.org|yarnpkg\.com)|pypi\.org|files\.pythonhosted\.org|(index\.)?crates\.io|repo\.maven\.apache\.org|repo1\.maven\.org|rubygems\.org)$`)
	forge   = lazy.Regexp(`git(hub|lab)|bitbucket`)
)

// addresses notes the host of every URL in a text. On a code host, anyone can have a repository, so that counts too.
func (f *facts) addresses(content string) {
	for _, m := range address().FindAllStringSubmatch(content, -1) {
		if parts := strings.Split(m[2], "/"); forge.MatchString(m[1]) && !strings.Contains(m[2], "rust-lang/crates.io-index") {
			f.sources[m[1]+strings.Join(parts[:min(len(parts), 3)], "/")] = true
		} else if !forge.MatchString(m[1]) && !public.MatchString(m[1]) {
			f.sources[m[1]] = true
		}
	}
}

// Risky reports whether any change has a risk.
func Risky(changes []Change) bool {
	return slices.ContainsFunc(changes, func(c Change) bool { return c.Risks != nil })
}
