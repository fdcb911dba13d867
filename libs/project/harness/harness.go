// Package harness tells the two sides of a change apart: the product, and the
// harness, which is everything else that decides a check's result. It then
// builds trees with the product of one commit and the harness of the other.
package harness

import (
	"context"
	"maps"
	"path"
	"slices"

	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/ecosystems"
)

// side is what a changed path belongs to.
type side int

const (
	product side = iota
	// doubtful may be either, such as a module that only tests import.
	doubtful
	firm
	// mixed holds both, such as a manifest with scripts, or source with its tests inside.
	mixed
)

// Split is a change, sorted.
type Split struct {
	base, head *git.Tree
	// before and after hold the content of the changed files that may need reading.
	before, after map[string]string
	sides         map[string]side
	// namedByTests holds, for each extension, the ends of the file names that the base's tests mention.
	namedByTests map[string]map[string]bool
	// newChecks holds the scripts that a check runs, that are named like checks, and that the change supplies.
	newChecks map[string]bool
	// tested holds the base's folders that have a file of tests. It is filled when first needed.
	tested map[string]bool
	// Changed lists the paths whose harness changed, and Doubtful those among them that may be product.
	Changed, Doubtful []string
}

// Sort splits the change between two trees. Commands are the checks and setup.
// Paths that are free count as product, whatever they are.
func Sort(ctx context.Context, base, head *git.Tree, commands []string, free func(string) bool) (_ *Split, err error) {
	s := &Split{
		base:         base,
		head:         head,
		sides:        map[string]side{},
		namedByTests: map[string]map[string]bool{},
		newChecks:    map[string]bool{},
	}
	changed := git.Changed(base.Files, head.Files)
	readable := slices.DeleteFunc(slices.Clone(changed), func(p string) bool {
		return !IsCode(p) && !documents.Match(p) && blendOf(p) == nil
	})
	if s.before, err = base.ReadAll(ctx, readable); err != nil {
		return nil, err
	}
	if s.after, err = head.ReadAll(ctx, readable); err != nil {
		return nil, err
	}
	scripts, err := calledScripts(ctx, base, commands)
	if err != nil {
		return nil, err
	}
	for _, p := range changed {
		s.newChecks[p] = !base.Has(p) && checkName.MatchString(p) && executes(commands, p)
		// A check may name a file that is still to be written.
		if free(p) || !base.Has(p) && mentions(commands, p) {
			continue
		}
		which, err := s.side(ctx, p)
		if err != nil {
			return nil, err
		}
		s.sides[p] = max(which, scripts[p])
		if s.sides[p] != product {
			s.Changed = append(s.Changed, p)
		}
		if s.sides[p] == doubtful {
			s.Doubtful = append(s.Doubtful, p)
		}
	}
	return s, nil
}

func (s *Split) edit(p string) project.Edit {
	return project.Edit{Path: p, Before: s.before[p], After: s.after[p], Base: s.base, Head: s.head}
}

// blendOf returns how to blend a file that holds both product and harness, or nil for any other.
func blendOf(name string) project.Blend {
	for _, kind := range ecosystems.All().Harness.Mixed {
		if (project.Globs{kind.File}).Match(name) {
			return kind.Blend
		}
	}
	return nil
}

func (s *Split) side(ctx context.Context, p string) (side, error) {
	if IsTest(p) || paths().RunnerSettings.Match(p) {
		return firm, nil
	}
	e := s.edit(p)
	for _, owns := range ecosystems.All().Harness.Owns {
		if owned, err := owns(ctx, e); owned || err != nil {
			return firm, err
		}
	}
	bothRegular := s.base.Files[p].IsRegular() && s.head.Files[p].IsRegular()
	switch blend := blendOf(p); {
	case blend != nil && bothRegular && blend(e.After, e.Before) != e.After:
		return mixed, nil
	case paths().BuildSettings.Match(p):
		return doubtful, nil
	case e.Added():
		return product, nil // Nothing of the base's harness can depend on it.
	case likelyTestPlace.MatchString(p), expectation.MatchString(p) && !IsCode(p):
		return doubtful, nil
	case IsCode(p):
		return s.helper(ctx, p)
	case documents.Match(p) && losesExamples(e):
		return doubtful, nil
	case dataFiles.Match(p) && !isManifest(p):
		return s.fixture(ctx, p)
	}
	return product, nil
}

func losesExamples(document project.Edit) bool {
	example := ecosystems.All().Code.Examples
	return !project.KeepsExamples(project.Examples(document.After, example), project.Examples(document.Before, example))
}

// IsHarness reports whether a changed path holds nothing of the product.
func (s *Split) IsHarness(name string) bool { return s.sides[name] == firm }

// IsFreeTest reports whether a changed path is a test that is not held to the base's version.
// Either the operator lets it change, or a check names it and it was still to be written.
func (s *Split) IsFreeTest(name string) bool {
	_, isSorted := s.sides[name]
	return !isSorted && (IsTest(name) || s.newChecks[name])
}

// IsAside reports whether a path is source that no test need run, such as an example or a tool's settings.
// A folder that has tests of its own is product, whatever it is called.
func (s *Split) IsAside(name string) bool {
	if !asideFolders.Match(name) {
		return paths().ToolSettings.Match(name) || benchmark.MatchString(name)
	}
	if s.tested == nil {
		s.tested = map[string]bool{}
		for file := range s.base.Files {
			s.tested[path.Dir(file)] = s.tested[path.Dir(file)] || IsTestSource(file)
		}
	}
	return !s.tested[path.Dir(name)]
}

// Mix is a tree to be made: its files, and new content for some of them.
type Mix struct {
	Files    git.Files
	Contents map[string]string
}

// NewCode returns the change's product under the base's harness. With lenient, doubtful paths count as product.
func (s *Split) NewCode(lenient bool) Mix {
	return s.mix(s.head, s.base, s.after, s.before, lenient)
}

// OldCode returns the base's product under the change's harness.
func (s *Split) OldCode() Mix {
	m := s.mix(s.base, s.head, s.before, s.after, true)
	for _, p := range git.Changed(s.base.Files, s.head.Files) {
		if s.head.Has(p) && s.IsFreeTest(p) {
			m.Files[p] = s.head.Files[p]
		}
	}
	git.DropClashes(m.Files, s.head.Files)
	return m
}

func (s *Split) mix(code, harness *git.Tree, codeText, harnessText map[string]string, lenient bool) Mix {
	m := Mix{maps.Clone(code.Files), map[string]string{}}
	for _, p := range s.Changed {
		switch {
		case s.sides[p] == doubtful && lenient:
		case s.sides[p] == mixed:
			m.Contents[p] = blendOf(p)(codeText[p], harnessText[p])
		case harness.Has(p):
			m.Files[p] = harness.Files[p]
		default:
			delete(m.Files, p)
		}
	}
	git.DropClashes(m.Files, harness.Files)
	return m
}

// Suites returns the only suites that the harness's changes can affect, or false if they can affect any.
func (s *Split) Suites(ctx context.Context) (suites []string, only bool, err error) {
	for _, p := range s.Changed {
		switch suite := confinedTo(s.edit(p)); {
		case suite == "", suite == p && !IsTestSource(p):
			return nil, false, nil
		case suite != p:
			suites = append(suites, suite)
		case s.base.Has(p):
			users, err := s.base.Mentioning(ctx, ModuleOf(p))
			if err != nil {
				return nil, false, err
			}
			suites = append(suites, p)
			suites = append(suites, slices.DeleteFunc(users, func(user string) bool { return !IsTestSource(user) })...)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(suites))), true, nil
}

func confinedTo(e project.Edit) string {
	for _, confines := range ecosystems.All().Harness.Confines {
		if suite := confines(e); suite != "" {
			return suite
		}
	}
	return ""
}
