package python

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/ci"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/libs/text"
)

// needs is what must be installed. Each list is in order, and has no repeats.
type needs struct {
	// project is true if the project itself must be.
	project, allExtras, allGroups   bool
	extras, groups, files, packages []string
}

func add(list *[]string, items ...string) {
	for _, item := range items {
		if item = strings.TrimSpace(item); item != "" && ci.IsKnown(item) && !slices.Contains(*list, item) {
			*list = append(*list, item)
		}
	}
}

func without(list, these []string) (rest []string) {
	for _, item := range list {
		if !slices.Contains(these, item) {
			rest = append(rest, item)
		}
	}
	return rest
}

func commaSeparated(lists ...string) []string {
	return strings.Fields(strings.ReplaceAll(strings.Join(lists, ","), ",", " "))
}

var (
	// requirement captures the name of a package from an index, in "Django>=5" and "coverage[toml]".
	requirement = project.Patterns{`\A([A-Za-z\d][\w.-]*)\s*(?:\[[\w, -]*\])?\s*(?:[<>=!~;][^@/]*)?\z`}
	ownExtras   = project.Patterns{`\A\./?(?:\[([\w, .-]*)\])?\z`}
	syncs       = project.Patterns{`^(uv (sync|run)|poetry (install|sync)|pdm (install|sync))\b`}
	// tooling matches the packages that only drive or report on CI.
	tooling = project.Patterns{
		`(?i)^(pip|pipx|wheel|build|twine|uv|poetry|pdm|hatch|flit|pipenv|virtualenv|nox|tox(-.*)?|pre[-_]commit)$`,
		`(?i)^(codecov|coveralls|python-coveralls|pytest-github-actions-.*)$`,
	}
)

// learn adds what a job installs.
func (n *needs) learn(f *project.Folder, job ci.Job) {
	for _, c := range job.Commands {
		if pip, found := from(c, project.Patterns{`^pip3?$`}); found && pip.Starts(pip.Program(), "install") {
			n.learnFromPip(f, pip)
			continue
		}
		if !syncs.Match(c.String()) || c.Has("--no-project") {
			continue
		}
		n.project = true
		n.allExtras = n.allExtras || c.Has("--all-extras")
		n.allGroups = n.allGroups || c.Has("--all-groups")
		add(&n.extras, commaSeparated(c.Values("--extra", "--extras", "-E")...)...)
		add(&n.groups, commaSeparated(c.Values("--group", "--only-group", "-G")...)...)
		if c.Starts("uv") {
			n.addPackages(c.Values("--with"))
			if !c.Has("--no-dev", "--no-default-groups", "--only-group") {
				add(&n.groups, "dev")
			}
		} else {
			add(&n.groups, commaSeparated(c.Values("--with")...)...)
		}
	}
}

func (n *needs) learnFromPip(f *project.Folder, c ci.Command) {
	var args runner.Args
	for _, word := range c.Words[2:] {
		if len(word) > 2 && (strings.HasPrefix(word, "-r") || strings.HasPrefix(word, "-e")) {
			args = append(args, word[:2], word[2:])
		} else {
			args = append(args, word)
		}
	}
	for _, file := range args.Take("-r", "--requirement") {
		if f.Has(path.Clean(file)) {
			add(&n.files, path.Clean(file))
		}
	}
	if c.Wrapped {
		return
	}
	add(&n.groups, args.Take("--group")...)
	const valued = "-c --constraint -i --index-url --extra-index-url -f --find-links --only-binary --no-binary " +
		"--python -p --upgrade-strategy --progress-bar --resolution -C --config-settings --cache-dir --target -t --extra"
	operands, _ := args.Operands(valued)
	for _, operand := range operands {
		if ownExtras.Match(operand) || strings.HasPrefix(operand, "dist/") {
			n.project = true
			add(&n.extras, commaSeparated(slices.Concat(ownExtras.Captures(operand)...)...)...)
		}
	}
	n.addPackages(operands)
}

func (n *needs) addPackages(requirements []string) {
	for _, written := range requirements {
		name := requirement.Captures(written)
		if name == nil || !ci.IsKnown(name[0][0]) || tooling.Match(name[0][0]) {
			continue
		}
		if !ci.IsKnown(written) { // The version comes from a matrix.
			written = name[0][0]
		}
		add(&n.packages, written)
	}
}

const (
	runtimeFiles = `^requirements\.txt$`
	testFiles    = `^(requirements[-_/](dev|tests?|testing)|(dev|tests?)[-_/]requirements|` +
		`requirements/(requirements-)?(dev|tests?|testing))\.txt$`
)

// addUsual adds what the manifests declare. What they declare for tests is added only if no job has said more exactly.
func (n *needs) addUsual(f *project.Folder, m pyproject, forTests bool) {
	declares := len(m.Project.Dependencies) > 0 || len(m.Project.Dynamic) > 0 ||
		f.Says("pyproject.toml", "[tool.poetry.dependencies]") ||
		f.Says("setup.py", "install_requires") || f.Says("setup.cfg", "install_requires")
	n.project = isPackaged(f) && (n.project || declares || len(f.Matching(`^src/.*\.py$`)) > 0)
	if !forTests {
		return
	}
	add(&n.files, f.Matching(runtimeFiles, testFiles)...)
	for _, name := range []string{"test", "tests", "testing", "dev"} {
		if m.hasExtra(f, name) {
			n.project = true
			add(&n.extras, name)
			return
		}
		if m.group(name, 0) != nil {
			add(&n.groups, name)
			return
		}
	}
}

// pipArguments returns what pip must install, in parts that could each be installed alone.
func (n needs) pipArguments(m pyproject) (parts []string) {
	if n.allExtras {
		n.extras = slices.Sorted(maps.Keys(m.Project.Extras))
	}
	if n.project && n.extras != nil {
		parts = []string{"-e " + text.Quote(".["+strings.Join(n.extras, ",")+"]")}
	} else if n.project {
		parts = []string{"-e ."}
	}
	if n.allGroups {
		n.groups = slices.Sorted(maps.Keys(m.Groups))
	}
	for _, group := range n.groups {
		n.addPackages(m.group(group, 0))
	}
	for _, file := range n.files {
		parts = append(parts, "-r "+text.Word(file))
	}
	for _, name := range n.packages {
		parts = append(parts, text.Word(name))
	}
	return parts
}

// selection returns the options with which uv or Poetry installs the extras and the groups.
func (n needs) selection(m pyproject, extraOption, groupOption string) (options string) {
	if n.allExtras {
		n.extras, options = nil, " --all-extras"
	}
	for _, extra := range n.extras {
		options += " " + extraOption + " " + text.Word(extra)
	}
	for _, group := range n.groups {
		if m.group(group, 0) != nil {
			options += " " + groupOption + " " + text.Word(group)
		}
	}
	return options
}

const (
	newEnvironment = "python3 -m venv .venv && "
	pipInstall     = ".venv/bin/python -m pip install -q "
	getUV          = "command -v uv >/dev/null || pip install -q uv; "
	getPoetry      = "command -v poetry >/dev/null || { python3 -m venv ~/poetry && " +
		"~/poetry/bin/pip install -q poetry && ln -s ~/poetry/bin/poetry ~/.local/bin; }; "
)

// addSetup installs what the tests need, and then, on a best effort, what the linters do.
func addSetup(r *project.Recipe, f *project.Folder, m pyproject, tests, lints []project.Step) {
	var n, usual needs
	job := project.SetupJob(f, tests...)
	source := job.File
	n.learn(f, job)
	saysLittle := len(n.extras)+len(n.groups)+len(n.files) == 0 && !n.allExtras && !n.allGroups
	n.addUsual(f, m, saysLittle)
	usual.addUsual(f, m, true)
	needsPytest := strings.Contains(r.Check.Command, "-m pytest")
	forLints := lintNeeds(f, lints, n)

	install := pipInstall
	switch parts := n.pipArguments(m); {
	case f.Has("uv.lock"):
		install = "uv pip install -q "
		add(&n.extras, forLints.extras...)
		add(&n.groups, forLints.groups...)
		forLints = needs{packages: forLints.packages}
		r.AddSetup(getUV+"uv sync --frozen --all-packages"+n.selection(m, "--extra", "--group"), source)
		r.AddSetup(ifPossible(install, needs{files: n.files, packages: n.packages}.pipArguments(m)), source)
	case f.Has("poetry.lock"):
		r.AddSetup(getPoetry+"poetry install"+n.selection(m, "--extras", "--with"), source)
		r.AddSetup(ifPossible(install, needs{packages: n.packages}.pipArguments(m)), source)
	case parts != nil:
		if needsPytest {
			add(&parts, "pytest")
		}
		r.AddSetup(newEnvironment+install+strings.Join(parts, " "), source)
	case needsPytest || lints != nil:
		const shared = "python3 -m venv --system-site-packages .venv && " + pipInstall + "pytest"
		if lints == nil {
			r.AddSetup("python3 -c 'import pytest' 2>/dev/null || { "+shared+"; }", "")
			return
		}
		r.AddSetup(shared, "")
	default:
		return
	}
	if lints != nil {
		r.AddSetup(ifPossible(install, forLints.pipArguments(m)), lints[0].Job.File)
	}

	// One requirement that cannot be met, such as an old pin, need not keep the others out.
	parts := n.pipArguments(m)
	add(&parts, usual.pipArguments(m)...)
	if n.project {
		parts = slices.Insert(parts, 0, "-e .")
	}
	if needsPytest {
		add(&parts, "pytest")
	}
	if parts != nil {
		words := strings.NewReplacer(" -e ", " -e", " -r ", " -r").Replace(" " + strings.Join(slices.Compact(parts), " "))
		r.Fallback = []string{newEnvironment + "for need in" + words + "; do " + pipInstall + `"$need" || true; done`}
	}
}

// ifPossible returns a command that installs some parts and never fails, or "" if there are none.
func ifPossible(install string, parts []string) string {
	if len(parts) == 0 {
		return ""
	}
	return install + strings.Join(parts, " ") + " || true"
}

// lintNeeds returns the linters, and what their jobs install beside what the tests need.
func lintNeeds(f *project.Folder, lints []project.Step, tests needs) (n needs) {
	for _, lint := range lints {
		n.learn(f, lint.Job)
	}
	for _, lint := range lints {
		name := lint.Program()
		isNamed := func(written string) bool { return requirement.Captures(written)[0][0] == name }
		if !slices.ContainsFunc(n.packages, isNamed) {
			add(&n.packages, name)
		}
	}
	n.extras = without(n.extras, tests.extras)
	n.groups = without(n.groups, tests.groups)
	n.files = without(n.files, tests.files)
	n.packages = without(n.packages, tests.packages)
	n.project = n.project && n.extras != nil
	return n
}
