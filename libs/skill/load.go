package skill

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/disk/folder"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/skill/graph"
	"github.com/r1/r1/libs/skill/prove"
	"github.com/r1/r1/skills"
)

// Depth is how far below a library's folder its files can lie.
const Depth = 20

// RepositoryDirs are where a repository keeps skills, the last winning.
var RepositoryDirs = []string{".claude/skills", ".agents/skills", ".r1/skills"}

// Shipped returns the folder of the skills in the binary.
func Shipped() folder.Folder { return folder.Embedded("skills", skills.FS) }

// Add loads every skill in a folder. Pack names the pack that it is, if it is one.
func (l *Library) Add(f folder.Folder, origin, pack string) {
	l.Faults = append(l.Faults, f.Faults...)
	byDir := map[string][]string{}
	for _, file := range f.Files {
		dir, name := path.Split(file.Name)
		if isMarkdown(name) || name == manifestFile || isGraph(name) {
			byDir[path.Clean(dir)] = append(byDir[path.Clean(dir)], name)
		}
	}
	for _, file := range f.Files {
		dir, name := path.Split(file.Name)
		outsideSkills := byDir[path.Clean(dir)] == nil && byDir["."] == nil
		if outsideSkills && pack == "" && origin != BuiltIn && misnamed(dir, name) {
			l.Faults = append(l.Faults, f.Path(file.Name)+":1: this is not loaded; save a skill as NAME/SKILL.md")
		}
	}
	for _, dir := range graph.Names(byDir) {
		for _, s := range load(f.Sub(dir), byDir[dir]) {
			s.Origin, s.Pack = origin, pack
			l.add(s)
		}
	}
}

func isMarkdown(name string) bool { return strings.EqualFold(name, "SKILL.md") }

var notSkills = []string{"README", "AGENTS", "CLAUDE", "LICENSE", "CHANGELOG", "CONTRIBUTING", "INDEX"}

// misnamed reports whether a file in a library looks meant for a skill: Markdown at the top, or a SKILL.md that an
// editor gave a second ending.
func misnamed(dir, name string) bool {
	name = strings.ToUpper(name)
	return strings.HasPrefix(name, "SKILL.MD.TXT") || name == "SKILL.TXT" || name == "SKILL.MD.MD" ||
		dir == "" && path.Ext(name) == ".MD" && !slices.Contains(notSkills, strings.TrimSuffix(name, ".MD"))
}

func isGraph(name string) bool {
	return strings.HasSuffix(name, ".r1.json") || strings.HasSuffix(name, ".r1.hcl")
}

// load reads the skills of one folder: the one that its SKILL.md or manifest describes, and any other graphs.
func load(f folder.Folder, names []string) (found []*Skill) {
	blank := func(file string) *Skill {
		return &Skill{Skill: contracts.Skill{Name: f.Name()}, Path: f.Path(file), folder: f}
	}
	var main *Skill
	if i := slices.IndexFunc(names, isMarkdown); i >= 0 {
		main = blank(names[i])
		main.readMarkdown(names[i])
	}
	graphs := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !isGraph(name) })
	if describesSkill(f) {
		main = cmp.Or(main, blank(manifestFile))
		main.readManifest()
		return []*Skill{main}
	}
	for _, name := range graphs {
		s := blank(name)
		if stem := strings.TrimSuffix(name, ".hcl"); stem != name && f.Has(stem+".json") {
			continue // The JSON is the same skill.
		}
		if main != nil && strings.HasPrefix(name, "skill.r1.") {
			s, main = main, nil
		}
		s.readGraph(name, prove.ProofPath(name))
		found = append(found, s)
	}
	if main != nil {
		found = append(found, main)
	}
	return found
}

// readGraph learns a deterministic skill's name and digest. Proving it waits until it is used.
func (s *Skill) readGraph(file, proof string) {
	s.IR, s.Proof, s.Path = file, proof, s.folder.Path(file)
	s.Roles, s.always = nil, false
	source, err := s.folder.Read(file)
	if err != nil {
		s.fail(file, 1, "%v", err)
		return
	}
	known, indexed := index()[contracts.DigestOf(source)]
	if !indexed {
		doc := graph.Parse(file, source)
		if doc.Skill == nil {
			s.fail(file, doc.Where("").Line, "%s", doc.Faults[0].Message)
			return
		}
		known = Summary{Name: doc.Skill.ID, Version: doc.Skill.Version, Description: doc.Skill.Description, Digest: doc.Hash}
	}
	s.Name, s.Description = cmp.Or(known.Name, s.Name), cmp.Or(s.Description, known.Description)
	s.Version, s.Digest = known.Version, known.Digest
}

// AddGuidance loads a base commit's AGENTS.md, or else its CLAUDE.md, for every role.
func (l *Library) AddGuidance(ctx context.Context, tree *git.Tree) {
	for _, name := range []string{"AGENTS.md", "CLAUDE.md"} {
		if !tree.Has(name) {
			continue
		}
		text, err := tree.Read(ctx, name)
		if err == nil && tree.Files[name].Mode == git.Symlink {
			text, err = tree.Read(ctx, path.Clean(text))
		}
		s := &Skill{Path: name, always: true, Skill: contracts.Skill{Name: name, Origin: Repository}}
		s.Roles = []contracts.Role{contracts.Planner, contracts.Executor, contracts.Critic, contracts.Verifier}
		s.take(name, []byte(text), err)
		l.add(s)
		return
	}
}
