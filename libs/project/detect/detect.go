// Package detect works out from a commit's files how a project runs its tests and gets its dependencies.
package detect

import (
	"context"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/ci"
	"github.com/r1/r1/libs/project/ecosystems"
	"github.com/r1/r1/libs/text"
)

// Project is what was detected.
type Project struct {
	Checks []string
	// Others must only not get worse. They are CI's further tests, and the whole repository's if Checks are one package's.
	Others []string
	// Lints are the project's linters, which a change must not turn against it.
	Lints []string
	// Setup installs the dependencies that cannot be borrowed. Fallback does so less strictly, and may be nil.
	Setup, Fallback []string
	// Borrowed names what to copy from the user's checkout.
	Borrowed []string
	Versions []contracts.Versions
	// From gives the file that a command was learnt from, unless it is an ecosystem's usual one.
	From map[string]string
	// LeftOut says what the project's automation does and r1 does not, with a line for each file.
	LeftOut []string
}

// markers returns the names of the files that make a folder a package.
var markers = sync.OnceValue(func() (names []string) {
	for _, d := range ecosystems.All().Detectors {
		names = append(names, d.Markers...)
	}
	return names
})

func holdsAny(files git.Files, dir string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return files[path.Join(dir, name)].ID != "" })
}

// PackageOf returns the nearest package that holds a path or is that path, or ".".
func PackageOf(files git.Files, name string) string {
	for name = path.Clean(name); name != "." && name != "/"; name = path.Dir(name) {
		if holdsAny(files, name, markers()) {
			return name
		}
	}
	return "."
}

// documents match paths in lower case.
var documents = project.Globs{
	".*", "/.*/", "*.{md,markdown,rst,adoc,pdf,png,jpg,jpeg,svg}",
	"{license,licence,copying,readme,spec,notes,plan,prd}*", "r1{,.config}.y{,a}ml{,.txt}",
}

// Bare reports whether a tree holds nothing but documents and settings.
func Bare(files git.Files) bool {
	return !slices.ContainsFunc(files.Paths(), func(name string) bool { return !documents.Match(strings.ToLower(name)) })
}

// Frozen reports whether a folder of dependencies in a checkout has a copy of local code installed. Its tests would run
// that copy, whatever a change does.
func Frozen(checkout, dir string) bool {
	stale := ecosystems.Installed(dir).Stale
	return stale != nil && stale(checkout, dir)
}

// Detect inspects a tree. Ignored lists the ignored folders in the user's checkout, and folder is the package in
// question, if any.
func Detect(ctx context.Context, tree *git.Tree, ignored []string, folder string) (Project, error) {
	return Changed(ctx, tree, tree, ignored, folder)
}

// Changed is Detect for a tree that a change has made. It goes by the base's CI, so an edit there installs nothing.
func Changed(ctx context.Context, base, tree *git.Tree, ignored []string, folder string) (Project, error) {
	jobs, err := Jobs(ctx, base)
	if err != nil {
		return Project{}, err
	}
	s := survey{tree: tree, jobs: jobs}
	for _, dir := range ignored {
		if canBorrow(tree.Files, dir) {
			s.borrowed = append(s.borrowed, dir)
		}
	}
	recipes, above, err := s.wholeRepository(ctx, folder)
	if err != nil {
		return Project{}, err
	}
	if s.pinned, err = Pinned(ctx, tree, folder); err != nil {
		return Project{}, err
	}
	p := s.sum(recipes)
	if folder == "" || folder == "." {
		return p, nil
	}
	own, err := s.read(ctx, folder)
	own.Above = above
	whole, inFolder := p, inspect(own, everyDetector)
	p = s.sum(append(recipes, inFolder...))
	if checks := s.sum(inFolder).Checks; checks != nil {
		p.Checks, p.Others = checks, without(slices.Concat(whole.Checks, p.Others), checks)
	}
	return p, err
}

// survey is the inspection of one tree.
type survey struct {
	tree     *git.Tree
	jobs     []ci.Job
	borrowed []string
	pinned   []contracts.Versions
}

// wholeRepository returns the recipes of all its projects, and the project that a folder lies in.
func (s survey) wholeRepository(ctx context.Context, folder string) ([]project.Recipe, *project.Folder, error) {
	top, err := s.read(ctx, ".")
	if err != nil {
		return nil, nil, err
	}
	var recipes []project.Recipe
	dirs := roots(top)
	if dirs[0] != "." && onlyTooling(top) {
		for _, r := range inspect(top, everyDetector) {
			recipes = append(recipes, project.Recipe{Setup: r.Setup, Fallback: r.Fallback})
		}
	}
	var above *project.Folder
	for _, dir := range dirs {
		f := top
		if dir != "." {
			if f, err = s.read(ctx, dir); err != nil {
				return nil, nil, err
			}
		}
		recipes = append(recipes, inspect(f, everyDetector)...)
		if dir == "." || strings.HasPrefix(folder, dir+"/") {
			above = f
		}
	}
	if dirs[0] != "." {
		return recipes, above, nil
	}
	// The root's own tests may leave out a package that CI tests by itself.
	isApart := func(d project.Detector) bool {
		return !d.LastResort && (d.Nests != nil && d.Nests(top) || d.Detect(top).Check.Command == "")
	}
	for _, dir := range s.testedPackages() {
		f, err := s.read(ctx, dir)
		if err != nil {
			return nil, nil, err
		}
		recipes = append(recipes, inspect(f, isApart)...)
	}
	return recipes, above, nil
}

func canBorrow(files git.Files, dir string) bool {
	kind, parent := ecosystems.Installed(dir), path.Dir(dir)
	if kind.Beside != nil {
		return holdsAny(files, parent, kind.Beside)
	}
	return kind.Names != nil && (parent == "." || holdsAny(files, parent, markers()))
}

func without(list, these []string) []string {
	return slices.DeleteFunc(slices.Clone(list), func(item string) bool { return slices.Contains(these, item) })
}

// onlyTooling reports whether a folder's manifests are all of one kind, and serve only such tools as a formatter.
func onlyTooling(f *project.Folder) bool {
	return slices.ContainsFunc(ecosystems.All().Detectors, func(d project.Detector) bool {
		return d.OnlyTooling != nil && d.OnlyTooling(f) && !f.Has(without(markers(), d.Markers)...)
	})
}

var asideFolders = project.Globs{".*/", "{example,sample,doc,test}{,s}/", "{testdata,fixtures,vendor,third_party}/"}

// isAside reports whether a file lies in a folder that holds no project of its own.
func isAside(name string) bool {
	isInstalled := func(dir string) bool { return ecosystems.Installed(dir).Names != nil }
	return asideFolders.Match(name) || slices.ContainsFunc(git.Parents(name), isInstalled)
}

// Limits that keep a collection of samples from becoming a mission's checks, and detection quick.
const (
	maxRoots   = 12
	maxSamples = 50
)

// roots returns the root, or else the projects side by side under it, such as a backend and a frontend.
func roots(top *project.Folder) []string {
	if top.Has(markers()...) && !onlyTooling(top) {
		return []string{"."}
	}
	var packages []string
	for _, name := range top.Paths {
		depth := strings.Count(name, "/")
		if (depth == 1 || depth == 2) && slices.Contains(markers(), path.Base(name)) && !isAside(name) {
			packages = append(packages, path.Dir(name))
		}
	}
	inPackage := func(name string) bool {
		return slices.ContainsFunc(packages, func(dir string) bool { return strings.HasPrefix(name, dir+"/") })
	}
	hasLooseTests := slices.ContainsFunc(ecosystems.All().Detectors, func(d project.Detector) bool {
		return len(slices.DeleteFunc(top.Matching(d.LooseTests...), inPackage)) > 0
	})
	outermost := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(packages))), inPackage)
	if len(outermost) == 0 || len(outermost) > maxRoots || hasLooseTests {
		return []string{"."}
	}
	return outermost
}

func (s survey) read(ctx context.Context, dir string) (*project.Folder, error) {
	prefix := strings.TrimPrefix(dir+"/", "./")
	under := func(names []string) (found []string) {
		for _, name := range names {
			if rest, ok := strings.CutPrefix(name, prefix); ok {
				found = append(found, rest)
			}
		}
		return found
	}
	f := &project.Folder{
		Dir:       dir,
		Paths:     under(s.tree.Files.Paths()),
		Text:      map[string]string{},
		Jobs:      ci.In(s.jobs, dir),
		Installed: under(s.borrowed),
	}
	var wanted []string
	for _, d := range ecosystems.All().Detectors {
		samples := f.Matching(d.Samples...)
		for _, name := range slices.Concat(d.Markers, d.Reads, samples[:min(len(samples), maxSamples)]) {
			wanted = append(wanted, prefix+name)
		}
	}
	contents, err := s.tree.ReadAll(ctx, wanted)
	for name, content := range contents {
		f.Text[name[len(prefix):]] = text.Decode([]byte(content))
	}
	return f, err
}
