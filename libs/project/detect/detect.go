// Package detect works out from a commit's files how a project runs its tests and gets its dependencies.
package detect

import (
	"context"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/ecosystems"
	"github.com/r1/r1/libs/text"
)

// Project is what was detected.
type Project struct {
	Checks []string
	// Others are the checks of the whole repository, when Checks are those of one package.
	Others []string
	// Setup installs the dependencies that cannot be borrowed.
	Setup []string
	// Borrowed names what to copy from the user's checkout.
	Borrowed []string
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
func Detect(ctx context.Context, tree *git.Tree, ignored []string, folder string) (p Project, err error) {
	for _, dir := range ignored {
		if canBorrow(tree.Files, dir) {
			p.Borrowed = append(p.Borrowed, dir)
		}
	}
	top, err := read(ctx, tree, ".", p.Borrowed)
	if err != nil {
		return p, err
	}
	dirs := roots(top)
	if dirs[0] != "." && onlyTooling(top) {
		_, p.Setup = inspect(top)
	}
	var above *project.Folder
	for _, dir := range dirs {
		f, err := read(ctx, tree, dir, p.Borrowed)
		if err != nil {
			return p, err
		}
		checks, setup := inspect(f)
		p.Checks = append(p.Checks, checks...)
		p.Setup = append(p.Setup, setup...)
		if dir == "." || strings.HasPrefix(folder, dir+"/") {
			above = f
		}
	}
	if folder == "" || folder == "." {
		return p, nil
	}
	own, err := read(ctx, tree, folder, p.Borrowed)
	own.Above = above
	checks, setup := inspect(own)
	p.Setup = append(p.Setup, without(setup, p.Setup)...)
	if checks != nil {
		p.Checks, p.Others = checks, without(p.Checks, checks)
	}
	return p, err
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

func read(ctx context.Context, tree *git.Tree, dir string, borrowed []string) (*project.Folder, error) {
	prefix := strings.TrimPrefix(dir+"/", "./")
	under := func(names []string) (found []string) {
		for _, name := range names {
			if rest, ok := strings.CutPrefix(name, prefix); ok {
				found = append(found, rest)
			}
		}
		return found
	}
	f := &project.Folder{Dir: dir, Paths: under(tree.Files.Paths()), Installed: under(borrowed), Text: map[string]string{}}
	var wanted []string
	for _, d := range ecosystems.All().Detectors {
		samples := f.Matching(d.Samples...)
		for _, name := range slices.Concat(d.Markers, d.Reads, samples[:min(len(samples), maxSamples)]) {
			wanted = append(wanted, prefix+name)
		}
	}
	contents, err := tree.ReadAll(ctx, wanted)
	for name, content := range contents {
		f.Text[name[len(prefix):]] = text.Decode([]byte(content))
	}
	return f, err
}

// inspect returns a folder's commands, as they run from the repository's root.
func inspect(f *project.Folder) (checks, setups []string) {
	for _, lastResort := range []bool{false, true} {
		for _, d := range ecosystems.All().Detectors {
			if d.LastResort != lastResort || lastResort && checks != nil {
				continue
			}
			check, setup := d.Detect(f)
			if check != "" {
				checks = append(checks, In(f.Dir, check))
			}
			if setup != "" {
				setups = append(setups, In(f.Dir, setup))
			}
		}
	}
	return checks, setups
}

// In returns a command that runs another in a folder.
func In(dir, command string) string {
	dir = path.Clean(dir)
	if dir[0] == '-' {
		dir = "./" + dir
	}
	switch {
	case dir == ".":
		return command
	case strings.ContainsAny(command, ";|&\n#"):
		return "cd " + text.Word(dir) + " || exit; " + command
	}
	return "cd " + text.Word(dir) + " && " + command
}
