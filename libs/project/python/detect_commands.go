package python

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/ci"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/libs/project/source"
	"github.com/r1/r1/libs/text"
)

// launcher matches the programs that start another in some environment, or under some watch.
var launcher = project.Patterns{
	`^(python|pypy)[\d.]*$`, `^(uv|uvx|pipx|poetry|pdm|pipenv|hatch|rye|pixi|coverage)$`, ci.Unknown,
}

// notLaunching are the words after which a name is a package's or a task's, and not a program's.
const notLaunching source.Words = "install uninstall add inject -c tox nox"

// from returns a command from the program that it really starts, if that is among some.
func from(c ci.Command, programs project.Patterns) (ci.Command, bool) {
	for i, word := range c.Words {
		isValue := i > 0 && slices.Contains([]string{"--with", "--from", "--group", "--extra", "--source"}, c.Words[i-1])
		name, _, _ := strings.Cut(path.Base(strings.TrimPrefix(word, ci.Unknown)), "@")
		switch {
		case !isValue && programs.Match(name):
			if strings.HasSuffix(name, ".py") {
				return c.Skip(i), true
			}
			return c.Skip(i + 1).After(name), true
		case !launcher.Match(c.Program()), !isValue && notLaunching.Has(word):
			return c, false
		}
	}
	return c, false
}

var testPrograms = project.Patterns{`^(py\.?test|unittest|django|django-admin|manage\.py|run_?tests\.py)$`}

// asTests returns a command that runs tests, from its runner on.
func asTests(c ci.Command) (ci.Command, bool) {
	c, found := from(c, testPrograms)
	isDjango := c.Starts("django") || c.Starts("django-admin") || c.Starts("manage.py")
	isIdle := c.Has("--version", "--collect-only", "--co", "--codspeed", "--benchmark-only")
	return c, found && !isIdle && (!isDjango || c.Starts(c.Program(), "test"))
}

// The options of the runners that take a value, and those that decide which tests there are or how they load.
const (
	valuedOptions = `-k -m -n -c -o -p -W -s -t -v --cov --cov-report --cov-config --cov-fail-under --junitxml --junit-xml
		--durations --maxfail --timeout --tb --color --dist --numprocesses --rootdir --basetemp --ignore --ignore-glob
		--deselect --ds --dc --import-mode --settings --pythonpath --testrunner --verbosity --exclude-tag --reruns`
	keptOptions = `-m -k -c --ignore --ignore-glob --deselect --ds --dc --import-mode --settings
		--pythonpath --exclude-tag`
)

// testCommand returns how r1 runs a command of tests: without its reports, its coverage and its workers. Unless it is
// to be exact, the command's choice of tests goes too.
func testCommand(f *project.Folder, c ci.Command, exact bool) string {
	args, valued, kept := runner.Args(slices.Clone(c.Words[1:])), valuedOptions, strings.Fields(keptOptions)
	words := []string{"python3", "-m", c.Program()}
	switch c.Program() {
	case "pytest", "py.test":
		words[2] = "pytest"
		valued = strings.NewReplacer(" -s ", " ", " -v ", " ", " --cov ", " ").Replace(valued)
	case "unittest":
		kept = []string{"-s", "-t", "-p", "--start-directory", "--top-level-directory", "--pattern"}
		valued = strings.Join(kept, " ")
		if args.Drop("discover") {
			words = append(words, "discover")
		}
	case "django", "django-admin":
		words, args = []string{"python3", "-m", "django", "test"}, args[1:]
	case "manage.py":
		words, args = []string{"python3", path.Clean(c.Words[0]), "test"}, args[1:]
	default:
		words = []string{"python3", path.Clean(c.Words[0])}
	}
	if at := slices.Index(args, "--cov"); at >= 0 && at+1 < len(args) && !strings.Contains(args[at+1], "test") {
		valued += " --cov" // Its value is optional.
	}
	operands, options := args.Operands(valued)
	for _, option := range kept {
		for _, value := range options.Take(option) {
			if ci.IsKnown(value) && (exact || !slices.Contains([]string{"-m", "-k", "-s", "--ignore"}, option)) {
				words = append(words, option, value)
			}
		}
	}
	if exact && ci.IsKnown(operands...) && !options.Has("--pyargs") {
		if options.Has("--doctest-modules") {
			words = append(words, "--doctest-modules")
		}
		words = append(words, slices.DeleteFunc(operands, func(name string) bool { return !namesTests(f, name) })...)
	}
	for i, word := range words {
		words[i] = text.Word(word)
	}
	return strings.Join(words, " ")
}

// namesTests reports whether a word is the path or the module of something in the project.
func namesTests(f *project.Folder, word string) bool {
	name := regexp.QuoteMeta(path.Clean(word))
	module := strings.ReplaceAll(name, `\.`, "/")
	return name == `\.` || len(f.Matching(`^`+name+`(/|$)`, `(^|/)`+module+`(/|\.py$)`)) > 0
}
