// Package skill is the registry of both kinds of skill: Markdown in the Agent
// Skills layout, whose text goes into prompts and which no code acts on, and deterministic graphs.
package skill

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/disk/folder"
	"github.com/r1/r1/libs/skill/graph"
	"github.com/r1/r1/libs/skill/prove"
)

// The origins of a skill.
const (
	BuiltIn    = "built-in"
	Operator   = "operator"
	Repository = "repository"
	Packed     = "pack"
	// File is the origin of one that was named by its path, and is in no library.
	File = "file"
)

// Skill is a skill as it was found. The digest of a deterministic one is that of its IR.
type Skill struct {
	contracts.Skill
	Path        string `json:"-"`
	Description string `json:"description,omitempty"`
	// Keywords are what else selection looks at.
	Keywords string `json:"keywords,omitempty"`
	// Text is the Markdown.
	Text string `json:"text,omitempty"`
	// IR and Proof name a deterministic skill's files.
	IR       string    `json:"ir,omitempty"`
	Proof    string    `json:"proof,omitempty"`
	Version  int       `json:"version,omitempty"`
	Manifest *Manifest `json:"manifest,omitempty"`
	// Files holds what a frozen skill has of its folder.
	Files map[string]string `json:"files,omitempty"`

	Warnings []string `json:"-"`
	// Broken skills cannot be used, and Shadowed ones have given way to another of the same name.
	Broken   bool `json:"-"`
	Shadowed bool `json:"-"`

	// always is true for guidance that needs no selecting.
	always bool
	folder folder.Folder
}

func (s *Skill) warn(file string, line int, format string, args ...any) {
	s.Warnings = append(s.Warnings, fmt.Sprintf("%s:%d: %s", s.folder.Path(file), line, fmt.Sprintf(format, args...)))
}

func (s *Skill) fail(file string, line int, format string, args ...any) {
	s.Broken = true
	s.warn(file, line, "left out: "+format, args...)
}

// Deterministic reports whether the skill is a graph.
func (s *Skill) Deterministic() bool { return s.IR != "" }

// Fault says why a skill is broken or shadowed.
func (s *Skill) Fault() string { return s.Warnings[len(s.Warnings)-1] }

// Library holds every skill that was found, and the policy on the deterministic ones.
type Library struct {
	Skills       []*Skill           `json:"skills"`
	Constitution prove.Constitution `json:"constitution,omitzero"`
	// Suggested names the skills to tell an agent of.
	Suggested []string `json:"suggested,omitempty"`
	// Faults are about folders, and no one skill.
	Faults []string `json:"-"`

	byName map[string]*Skill
}

// add puts a skill in the place of any with its name. One that is broken hides nothing.
func (l *Library) add(s *Skill) {
	l.Skills = append(l.Skills, s)
	if s.Broken {
		return
	}
	if l.byName == nil {
		l.byName = map[string]*Skill{}
	}
	if old := l.byName[s.Name]; old != nil {
		old.Shadowed = true
		if old.Origin != BuiltIn {
			old.Warnings = append(old.Warnings, old.Path+":1: "+s.Path+" has the same name, and is used in its place")
		}
	}
	l.byName[s.Name] = s
}

// Usable returns the skills that are in force.
func (l *Library) Usable() []*Skill {
	return slices.DeleteFunc(slices.Clone(l.Skills), func(s *Skill) bool { return s.Broken || s.Shadowed })
}

// Find returns the skill in force under a name. A runtime function is found as the skill that wraps it.
func (l *Library) Find(name string) (*Skill, error) {
	if s := cmp.Or(l.byName[name], l.byName[strings.TrimPrefix(name, "r1:")]); s != nil {
		return s, nil
	}
	for _, s := range l.Skills {
		if s.Name == name {
			return nil, s.Unusable()
		}
	}
	return nil, fmt.Errorf("there is no skill named %q; r1 skills list shows them all", name)
}

// Refuse lists the skills of a folder as broken, so that using one says why.
func (l *Library) Refuse(f folder.Folder, origin string, why error) {
	found, reason := Library{}, fmt.Sprintf("%s:1: left out: %v", f.Dir, why)
	found.Add(f, origin, "")
	if found.Skills == nil {
		l.Faults = append(l.Faults, reason)
	}
	for _, s := range found.Skills {
		s.Broken, s.Warnings = true, []string{reason}
		l.add(s)
	}
}

// ErrUnusable is the error for a skill that is there, and broken or refused.
var ErrUnusable = errors.New("cannot be used")

// Unusable says why a skill is broken, or returns nil.
func (s *Skill) Unusable() error {
	if !s.Broken {
		return nil
	}
	return fmt.Errorf("the skill %s %w: %s", s.Name, ErrUnusable, s.Fault())
}

// PackedAt returns the skill of a pack whose file is at a path, or nil.
func (l *Library) PackedAt(path string) *Skill {
	if s := l.at(path); s != nil && s.Origin == Packed {
		return s
	}
	return nil
}

// at returns the first skill whose file on disk is at a path, or nil. Packs come first.
func (l *Library) at(path string) *Skill {
	wanted, err := os.Stat(path)
	for _, s := range l.Skills {
		if s.Origin == BuiltIn || err != nil {
			continue
		}
		if found, err := os.Stat(s.Path); err == nil && os.SameFile(wanted, found) {
			return s
		}
	}
	return nil
}

// Problems returns the faults, and why each broken skill is left out.
func (l *Library) Problems() []string {
	problems := slices.Clone(l.Faults)
	for _, s := range l.Skills {
		if s.Broken {
			problems = append(problems, s.Fault())
		} else if len(s.Warnings) > 0 && strings.HasSuffix(s.Warnings[0], lettersLost) {
			problems = append(problems, s.Warnings[0])
		}
	}
	return slices.Compact(problems)
}

// Content returns what the skill's digest names: its Markdown, or its canonical IR.
func (s *Skill) Content() (string, error) {
	if !s.Deterministic() {
		return s.Text, nil
	}
	source, err := s.folder.Read(s.IR)
	return string(graph.Parse(s.IR, source).Canonical), err
}

// Store puts the skill's content in the object store.
func (s *Skill) Store(ctx context.Context, blobs blob.Store) error {
	content, err := s.Content()
	if err != nil {
		return err
	}
	stored, err := blobs.Write(ctx, strings.NewReader(content))
	if err == nil && stored != s.Digest {
		err = fmt.Errorf("%s changed while it was in use; try again", s.Path)
	}
	return err
}

// Prompt returns the text of a role's skills.
func Prompt(ctx context.Context, blobs blob.Store, pins []contracts.Skill, role contracts.Role) (string, error) {
	var prompt strings.Builder
	for _, pin := range pins {
		if slices.Contains(pin.Roles, role) {
			text, err := blobs.Get(ctx, pin.Digest)
			if err != nil {
				return "", err
			}
			fmt.Fprintf(&prompt, "\n\n<skill name=%q>\n%s\n</skill>", pin.Name, strings.ToValidUTF8(string(text), "\uFFFD"))
		}
	}
	return prompt.String(), nil
}
