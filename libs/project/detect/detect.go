// Package detect works out from a commit's files how a project runs its tests and gets its dependencies.
package detect

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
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

// source is a folder of a tree, and the content of the files that say most about it. Its paths start there.
type source struct {
	dir   string
	paths []string
	text  map[string]string
	// installed holds the folders of dependencies that it can borrow.
	installed []string
	// above is the project that it lies in, if any.
	above *source
}

var (
	// markers make a folder a package.
	markers  = []string{"go.mod", "go.work", "package.json", "pnpm-workspace.yaml", "Cargo.toml", "pom.xml", "pyproject.toml", "setup.py", "requirements.txt"}
	readable = append([]string{"Cargo.lock", "yarn.lock", "pnpm-lock.yaml", "GNUmakefile", "makefile", "Makefile", "setup.cfg", "tox.ini"}, markers...)
)

// isPackage reports whether a folder of a tree has a manifest.
func isPackage(files git.Files, dir string) bool {
	return slices.ContainsFunc(markers, func(name string) bool { return files[path.Join(dir, name)].ID != "" })
}

// PackageOf returns the nearest package that holds a path or is that path, or ".".
func PackageOf(files git.Files, name string) string {
	for name = path.Clean(name); name != "." && name != "/"; name = path.Dir(name) {
		if isPackage(files, name) {
			return name
		}
	}
	return "."
}

var document = lazy.Regexp(`(?i)(^|/)(\.[^/]*|[^/]*\.(md|markdown|rst|adoc|pdf|png|jpe?g|svg)|(licen[cs]e|copying|readme|spec|notes|plan|prd)[^/]*|r1\.(config\.)?ya?ml(\.txt)?)$|^\.[^/]+/`)

// Bare reports whether a tree holds nothing but documents and settings.
func Bare(files git.Files) bool {
	return !slices.ContainsFunc(files.Paths(), func(name string) bool { return !document.MatchString(name) })
}

// Detect inspects a tree. Installed lists the ignored folders of dependencies in the user's checkout, and folder is the
// package in question, if any.
func Detect(ctx context.Context, tree *git.Tree, installed []string, folder string) (p Project, err error) {
	for _, dir := range installed {
		parent, name := path.Dir(dir), path.Base(dir)
		if name == "node_modules" && (tree.Has(path.Join(parent, "package.json")) || tree.Has(path.Join(parent, "pnpm-workspace.yaml"))) ||
			(name == ".venv" || name == "venv") && (parent == "." || isPackage(tree.Files, parent)) {
			p.Borrowed = append(p.Borrowed, dir)
		}
	}
	top, err := read(ctx, tree, ".", p.Borrowed)
	if err != nil {
		return p, err
	}
	dirs := roots(tree, top.onlyTooling())
	if top.onlyTooling() && dirs[0] != "." {
		_, p.Setup = top.inspect()
	}
	var projects []*source
	for _, dir := range dirs {
		s, err := read(ctx, tree, dir, p.Borrowed)
		if err != nil {
			return p, err
		}
		checks, setup := s.inspect()
		projects, p.Checks, p.Setup = append(projects, s), append(p.Checks, checks...), append(p.Setup, setup...)
	}
	if cmp.Or(folder, ".") == "." {
		return p, nil
	}
	own, err := read(ctx, tree, folder, p.Borrowed)
	for _, s := range projects {
		if s.dir == "." || strings.HasPrefix(folder, s.dir+"/") {
			own.above = s
		}
	}
	checks, setup := own.inspect()
	p.Setup = append(p.Setup, without(setup, p.Setup)...)
	if checks != nil {
		p.Checks, p.Others = checks, without(p.Checks, checks)
	}
	return p, err
}

func without(list, these []string) []string {
	return slices.DeleteFunc(slices.Clone(list), func(item string) bool { return slices.Contains(these, item) })
}

var (
	aside    = lazy.Regexp(`(^|/)(\.[^/]*|examples?|samples?|docs?|tests?|testdata|fixtures|vendor|third_party|node_modules)(/|$)`)
	testFile = lazy.Regexp(pythonTests + `|` + nodeTests)
)

// maxRoots keeps a collection of samples from becoming a mission's checks.
const maxRoots = 12

// roots returns the root, or else the projects side by side under it, such as a backend and a frontend.
func roots(tree *git.Tree, onlyTooling bool) (dirs []string) {
	for _, name := range tree.Files.Paths() {
		if dir := path.Dir(name); slices.Contains(markers, path.Base(name)) && dir != "." && strings.Count(dir, "/") < 2 && !aside.MatchString(dir) {
			dirs = append(dirs, dir)
		}
	}
	all := slices.Compact(slices.Sorted(slices.Values(dirs)))
	within := func(name string) bool {
		return slices.ContainsFunc(all, func(dir string) bool { return strings.HasPrefix(name, dir+"/") })
	}
	dirs = slices.DeleteFunc(slices.Clone(all), within)
	strays := slices.ContainsFunc(tree.Files.Paths(), func(name string) bool { return testFile.MatchString(name) && !within(name) })
	if len(dirs) == 0 || len(dirs) > maxRoots || strays || isPackage(tree.Files, ".") && !onlyTooling {
		return []string{"."}
	}
	return dirs
}

func read(ctx context.Context, tree *git.Tree, dir string, borrowed []string) (*source, error) {
	s, prefix := &source{dir: dir, text: map[string]string{}}, strings.TrimPrefix(dir+"/", "./")
	under := func(names []string) (found []string) {
		for _, name := range names {
			if rest, ok := strings.CutPrefix(name, prefix); ok {
				found = append(found, rest)
			}
		}
		return found
	}
	s.paths, s.installed = under(tree.Files.Paths()), under(borrowed)
	tests := s.matching(pythonTest)
	var wanted []string
	for _, name := range slices.Concat(readable, tests[:min(len(tests), 50)]) {
		wanted = append(wanted, prefix+name)
	}
	contents, err := tree.ReadAll(ctx, wanted)
	for name, content := range contents {
		s.text[name[len(prefix):]] = text.Decode([]byte(content))
	}
	return s, err
}

func (s *source) has(name string) bool {
	_, found := slices.BinarySearch(s.paths, name)
	return found
}

func (s *source) matching(pattern lazy.Pattern) []string {
	return slices.DeleteFunc(slices.Clone(s.paths), func(p string) bool { return !pattern.MatchString(p) })
}

var makeTarget = lazy.Regexp(`(?m)^(tests?|check)\s*:($|[^=])`)

// inspect returns the folder's commands, as they run from the repository's root.
func (s *source) inspect() (checks, setups []string) {
	for _, language := range []func(*source) (check, setup string){golang, node, python, rust, maven} {
		check, setup := language(s)
		if check != "" {
			checks = append(checks, In(s.dir, check))
		}
		if setup != "" {
			setups = append(setups, In(s.dir, setup))
		}
	}
	if target := makeTarget().FindStringSubmatch(cmp.Or(s.text["GNUmakefile"], s.text["makefile"], s.text["Makefile"])); checks == nil && target != nil {
		checks = []string{In(s.dir, "make "+target[1])}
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
