// Package harness tells the two sides of a change apart: the product, and the
// harness, which is everything else that decides a check's result. It then
// builds trees with the product of one commit and the harness of the other.
package harness

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/r1/r1/libs/git"
)

// side is what a changed path belongs to.
type side int

const (
	product side = iota
	// doubtful may be either, such as a module that only tests import.
	doubtful
	firm
	// mixed holds both, such as package.json, or Rust with its tests inside.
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
	// tested returns the base's folders that hold tests.
	tested func() map[string]bool
	// Changed lists the paths whose harness changed, and Doubtful those among them that may be product.
	Changed, Doubtful []string
	// Manifests is true if dependencies may have changed.
	Manifests bool
}

// Sort splits the change between two trees. Commands are the checks and setup.
// Paths that are free count as product, whatever they are.
func Sort(ctx context.Context, base, head *git.Tree, commands []string, free func(string) bool) (_ *Split, err error) {
	s := &Split{base: base, head: head, sides: map[string]side{}, namedByTests: map[string]map[string]bool{}}
	s.newChecks = map[string]bool{}
	s.tested = sync.OnceValue(func() map[string]bool { return foldersWithTests(base.Files) })
	changed := git.Changed(base.Files, head.Files)
	readable := slices.DeleteFunc(slices.Clone(changed), func(p string) bool { return !code.MatchString(p) && !document.MatchString(p) && blender(p) == nil })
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
	s.Manifests = slices.ContainsFunc(changed, isManifest)
	for _, p := range changed {
		s.newChecks[p] = !base.Has(p) && checkName.MatchString(p) && executes(commands, p)
		// A check may name a file that is still to be written.
		if free(p) || !base.Has(p) && slices.ContainsFunc(commands, func(command string) bool { return names(command, p) }) {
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

func (s *Split) side(ctx context.Context, p string) (side, error) {
	if is, err := s.isFirm(ctx, p); is || err != nil {
		return firm, err
	}
	added, both := !s.base.Has(p), s.base.Files[p].IsRegular() && s.head.Files[p].IsRegular()
	switch blend := blender(p); {
	case blend != nil && both && blend(s.after[p], s.before[p]) != s.after[p]:
		return mixed, nil
	case added && buildConfig.MatchString(p):
		return doubtful, nil
	case added:
		return product, nil // Nothing of the base's harness can depend on it.
	case likelyTestPlace.MatchString(p), buildConfig.MatchString(p), expectation.MatchString(p) && !code.MatchString(p):
		return doubtful, nil
	case code.MatchString(p):
		return s.helper(ctx, p)
	case document.MatchString(p) && !keeps(textExamples(s.after[p]), textExamples(s.before[p])):
		return doubtful, nil
	case data.MatchString(p) && !isManifest(p):
		return s.fixture(ctx, p)
	}
	return product, nil
}

// isFirm reports whether a path is harness and nothing else.
func (s *Split) isFirm(ctx context.Context, p string) (bool, error) {
	switch added := !s.base.Has(p); {
	case IsTest(p), runnerConfig.MatchString(p), added && shadowsRunner.MatchString(p) && !s.holdsFiles(path.Join(path.Dir(p), "__init__.py")):
		return true, nil
	case added && (path.Base(p) == "go.mod" || path.Base(p) == "go.work") && s.holdsFiles(path.Dir(p)) && s.base.Has("go.mod"):
		return true, nil // It takes packages out of ./...
	case path.Ext(p) == ".rs" && added:
		return rustForTests(ctx, s.head, p)
	case path.Ext(p) == ".rs":
		return rustForTests(ctx, s.base, p)
	}
	return strings.HasPrefix(p, "vendor/") && s.base.Has("vendor/modules.txt") && s.base.Files["go.mod"] == s.head.Files["go.mod"], nil
}

// holdsFiles reports whether the base has a file at a path, or under it.
func (s *Split) holdsFiles(name string) bool {
	for p := range s.base.Files {
		if name == "." || p == name || strings.HasPrefix(p, name+"/") {
			return true
		}
	}
	return false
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
	for p, f := range s.head.Files {
		if s.IsFreeTest(p) {
			m.Files[p] = f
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
			m.Contents[p] = blender(p)(codeText[p], harnessText[p])
		case harness.Has(p):
			m.Files[p] = harness.Files[p]
		default:
			delete(m.Files, p)
		}
	}
	git.DropClashes(m.Files, harness.Files)
	return m
}

// reachesOut is Python, in a test module, that may alter other modules for the rest of the process.
var reachesOut = re(`(?m)^\w[\w.]*\.\w+\s*=[^=]|setattr|sys\.modules|\.start\(\)|pytest_plugins|scope=`)

// Suites returns the only suites that the harness's changes can affect, or false if they can affect any.
func (s *Split) Suites(ctx context.Context) (suites []string, only bool, err error) {
	for _, p := range s.Changed {
		dir, _, isData := strings.Cut("./"+p, "/testdata/")
		switch ext := path.Ext(p); {
		case strings.HasSuffix(p, "_test.go"):
			suites = append(suites, path.Dir(p))
		case isData && !s.base.Has(p) && s.base.Has("go.mod"):
			suites = append(suites, path.Clean(dir))
		case !testSource.MatchString(p) || !slices.Contains([]string{".py", ".js", ".mjs", ".cjs", ".ts", ".mts", ".tsx", ".jsx"}, ext):
			return nil, false, nil
		case ext == ".py" && len(reachesOut().FindAllString(s.after[p], -1)) > len(reachesOut().FindAllString(s.before[p], -1)):
			return nil, false, nil
		case s.base.Has(p):
			users, err := s.base.Mentioning(ctx, stem(p))
			if err != nil {
				return nil, false, err
			}
			suites = append(append(suites, p), slices.DeleteFunc(users, func(user string) bool { return !testSource.MatchString(user) })...)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(suites))), true, nil
}
