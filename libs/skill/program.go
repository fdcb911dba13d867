package skill

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"github.com/r1/r1/libs/disk/folder"
	"github.com/r1/r1/libs/skill/prove"
	"github.com/r1/r1/libs/skill/run"
)

func (s *Skill) source() (prove.Source, error) {
	if !s.Deterministic() {
		return prove.Source{}, fmt.Errorf("%s is a Markdown skill, which a model reads and nothing runs", s.Name)
	}
	text, err := s.folder.Read(s.IR)
	read := func(name string) ([]byte, error) { return s.folder.Read(path.Join(path.Dir(s.IR), name)) }
	return prove.Source{Path: s.folder.Path(s.IR), Text: text, Read: read, Manifest: s.Manifest}, err
}

// Analyzer returns one under the library's policy, which finds callees in it.
func (l *Library) Analyzer() prove.Analyzer {
	return prove.Analyzer{Constitution: l.Constitution, Find: func(id string) (prove.Source, error) {
		callee, err := l.Find(id)
		if err != nil {
			return prove.Source{}, err
		}
		return callee.source()
	}}
}

// Compile analyzes a skill afresh, and looks at no stored proof.
func (l *Library) Compile(ctx context.Context, s *Skill) (*prove.Result, error) {
	source, err := s.source()
	if err != nil {
		return nil, err
	}
	return l.Analyzer().Compile(ctx, source), nil
}

// Program returns a skill that is ready to run. It is proved again, and its stored proof must say the same.
func (l *Library) Program(ctx context.Context, s *Skill) (*run.Program, error) {
	result, err := l.Compile(ctx, s)
	if err != nil {
		return nil, err
	}
	if result.Program == nil {
		return nil, fmt.Errorf("%s does not compile:\n%w", s.Name, result.Err())
	}
	return result.Program, s.Current(result)
}

// ProofPath returns where the skill's proof belongs.
func (s *Skill) ProofPath() string { return s.folder.Path(s.Proof) }

// Current returns nil if the skill's proof and manifest agree with a fresh analysis. A built-in or packed skill
// cannot be given a new proof for each operator, so its own may be from any policy: the fresh one is under this.
func (s *Skill) Current(fresh *prove.Result) error {
	again := "r1 skills compile " + s.folder.Path(s.IR)
	stored, err := s.folder.Read(s.Proof)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s:1: it has no proof; run %s", s.folder.Path(s.IR), again)
	}
	if err != nil {
		return err
	}
	if err := fresh.Proof.Matches(stored, s.Origin == BuiltIn || s.Pack != ""); err != nil {
		who := ""
		if s.Pack != "" {
			who = "its publisher must "
		}
		return fmt.Errorf("%s:1: the proof is stale: %w; %scompile again with %s", s.ProofPath(), err, who, again)
	}
	if err := s.Manifest.Allows(fresh.Program); err != nil {
		return fmt.Errorf("%s:1: %w", s.folder.Path(manifestFile), err)
	}
	return nil
}

// AddFile opens the skill in a file. If that is in no library, its neighbours are added, which it may call.
// One that is in a library has the same callees as it has by its name.
func (l *Library) AddFile(file string) (*Skill, error) {
	s, err := Open(file)
	if listed := l.at(file); err != nil || listed != nil && !listed.Broken {
		return s, err
	}
	dir := filepath.Dir(file)
	if strings.HasPrefix(filepath.Base(file), "skill.") { // Each skill has a folder, so its neighbours are in others.
		l.Add(folder.Disk(filepath.Join(dir, ".."), 2), Operator, "")
	}
	l.Add(folder.Disk(dir, 1), Operator, "")
	return s, nil
}

// Open loads the deterministic skill in a file, with its manifest if that names it.
func Open(file string) (*Skill, error) {
	dir, name := filepath.Dir(file), filepath.Base(file)
	if _, err := folder.ReadFile(file); err != nil {
		return nil, err
	}
	if strings.HasSuffix(name, ".proof.json") {
		return nil, fmt.Errorf("%s is a proof; give the skill's own file", file)
	}
	near := folder.Disk(dir, 1)
	s := &Skill{folder: near.Open()}
	if describesSkill(near) {
		s.readManifest()
		if s.Broken && (s.IR == "" || s.IR == name && s.Digest != "") {
			return nil, errors.New(s.Warnings[0])
		}
	}
	if s.IR != name {
		s = &Skill{folder: near.Open()}
		s.readGraph(name, prove.ProofPath(name))
	}
	s.Origin = File
	return s, nil
}
