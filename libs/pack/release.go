package pack

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/r1/r1/libs/secret"
	"github.com/r1/r1/libs/skill"
	"github.com/r1/r1/libs/skill/graph"
	"github.com/r1/r1/libs/skill/prove"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
)

// AddTo loads the pack's skills, and returns them.
func (p *Pack) AddTo(l *skill.Library, dir string) []*skill.Skill {
	first := len(l.Skills)
	l.Add(p.Folder(dir), skill.Packed, p.Pin().String())
	return l.Skills[first:]
}

// Skills returns the pack's skills by themselves.
func (p *Pack) Skills() []*skill.Skill { return p.AddTo(&skill.Library{}, p.Name) }

// Check makes the release checks, under a policy and with the packs that it depends on:
// every skill loads, every proof is current, every test passes, and no file holds a secret.
func (p *Pack) Check(ctx context.Context, policy prove.Constitution, dependencies []*Pack) error {
	library := &skill.Library{Constitution: policy}
	library.Add(skill.Shipped(), skill.BuiltIn, "")
	for _, dependency := range dependencies {
		if dependency != p {
			dependency.AddTo(library, dependency.Name)
		}
	}
	skills, faults := p.AddTo(library, p.Name), p.secrets()
	if len(skills) == 0 {
		faults = append(faults, "it has no skill; add a folder with a SKILL.md")
	} else if p.SkillCount != 0 && p.SkillCount != len(skills) {
		faults = append(faults, fmt.Sprintf("%s says skill_count: %d, and there are %d", MetaFile, p.SkillCount, len(skills)))
	}
	for _, s := range skills {
		if s.Broken || s.Shadowed {
			faults = append(faults, s.Fault())
		} else if !s.Deterministic() {
			continue
		} else if _, err := library.Program(ctx, s); err != nil {
			faults = append(faults, err.Error())
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if faults != nil {
		return invalid("%s fails the release checks:\n%s", p.Pin(), text.Head(strings.Join(faults, "\n"), 8000))
	}
	return nil
}

var (
	privateKey = lazy.Regexp(`-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----(\s|\\n|[\w-]+: .*)*[A-Za-z0-9+/]{40}`)
	token      = lazy.Regexp(secret.Tokens)
	// placeholder matches the keys that documentation shows.
	placeholder = lazy.Regexp(`(?i)example|xxxxxxxx|your`)
)

// NoSecrets returns an error if a file looks as if it holds one. It needs nothing else, so it comes before a pack is
// signed or sent anywhere.
func (p *Pack) NoSecrets() error {
	if faults := p.secrets(); faults != nil {
		return invalid("%s", text.Head(strings.Join(faults, "\n"), 8000))
	}
	return nil
}

// Notes lists what a publisher may not have meant.
func (p *Pack) Notes() (notes []string) {
	for _, key := range p.unknown {
		notes = append(notes, fmt.Sprintf("%s has the key %q, which means nothing to r1", MetaFile, key))
	}
	for _, f := range p.Files {
		if name := path.Base(f.Name); name == ".gitignore" || name == ".gitattributes" {
			notes = append(notes, f.Name+" can make git change or leave out the pack's files where it is installed, "+
				"which breaks the signature; consider removing it")
		}
	}
	return notes
}

// Displaces lists the skills that would be in force under a name that the pack's have too: the built-in ones, and other
// packs'.
func (p *Pack) Displaces(others []*Pack) (found []string) {
	builtIn, owners := skill.Library{}, map[string]string{}
	builtIn.Add(skill.Shipped(), skill.BuiltIn, "")
	for _, s := range builtIn.Skills {
		owners[s.Name] = "r1"
	}
	for _, other := range others {
		for _, s := range other.Skills() {
			if other.Name != p.Name {
				owners[s.Name] = "the pack " + other.Name
			}
		}
	}
	for _, s := range p.Skills() {
		if owner := owners[s.Name]; owner != "" {
			found = append(found, fmt.Sprintf("its skill %s can take the place of the one in %s", s.Name, owner))
		}
	}
	return found
}

func (p *Pack) secrets() (faults []string) {
	for _, f := range p.Files {
		hasZero := bytes.IndexByte(f.Content[:min(len(f.Content), 8000)], 0) >= 0
		if f.Name == BundleFile || hasZero && !bytes.HasPrefix(f.Content, []byte("\xff\xfe")) { // UTF-16 has zeros too.
			continue
		}
		content := text.Decode(f.Content)
		for _, pattern := range []*regexp.Regexp{privateKey(), token()} {
			for _, at := range pattern.FindAllStringIndex(content, -1) {
				if found := content[at[0]:at[1]]; pattern == privateKey() || !placeholder.MatchString(found) {
					const fault = "%s:%d: this looks like a secret; remove it, and replace it at its source"
					faults = append(faults, fmt.Sprintf(fault, path.Join(p.Name, f.Name), 1+strings.Count(content[:at[0]], "\n")))
					break
				}
			}
		}
	}
	return faults
}

// Widens lists what the pack's skills may do that those of an earlier version could not, and its new programs. With
// nil, that is all of it.
func (p *Pack) Widens(old *Pack) (more []string) {
	before := map[string]graph.Capabilities{}
	if old != nil {
		before = old.capabilities()
	}
	now := p.capabilities()
	for _, name := range graph.Names(now) {
		for _, grant := range now[name].Beyond(before[name]) {
			more = append(more, fmt.Sprintf("%s: %s", name, grant))
		}
	}
	for _, f := range p.Files {
		if f.Executable && (old == nil || !cmp.Or(old.file(f.Name), &File{}).Executable) {
			more = append(more, "an executable file: "+f.Name)
		}
	}
	return more
}

func (p *Pack) capabilities() map[string]graph.Capabilities {
	all := map[string]graph.Capabilities{}
	for _, s := range p.Skills() {
		if content, _ := s.Content(); s.Deterministic() && !s.Broken && !s.Shadowed {
			all[s.Name] = graph.Parse("", []byte(content)).Skill.Capabilities
		}
	}
	return all
}
