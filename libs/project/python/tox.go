package python

import (
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/ci"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
)

// toxEnvironment is what one of tox's installs and runs. Each list holds lines.
type toxEnvironment struct {
	name                                   string
	deps, extras, groups, setEnv, commands []string
	skipsProject                           bool
}

// toxJobs returns the environment that runs the tests, and those that lint.
func toxJobs(f *project.Folder) (jobs []ci.Job) {
	var manifest struct{ Tool struct{ Tox toxTables } }
	var own toxTables
	_ = toml.Unmarshal([]byte(f.Text["pyproject.toml"]), &manifest) // What can be read of them will do.
	_ = toml.Unmarshal([]byte(f.Text["tox.toml"]), &own)
	for _, source := range []struct {
		file         string
		environments []toxEnvironment
	}{
		{"tox.ini", readToxINI(f.Text["tox.ini"]).environments()},
		{"setup.cfg", readToxINI(f.Text["setup.cfg"]).environments()},
		{"pyproject.toml", readToxINI(manifest.Tool.Tox.Legacy).environments()},
		{"pyproject.toml", manifest.Tool.Tox.environments()},
		{"tox.toml", own.environments()},
	} {
		for _, e := range source.environments {
			jobs = append(jobs, e.job(source.file))
		}
	}
	return jobs
}

func (e toxEnvironment) job(file string) ci.Job {
	install := ci.NewCommand("pip", "install")
	for _, line := range e.deps {
		if line = substitute(line); strings.HasPrefix(line, "-") {
			install = install.Before(strings.Fields(line)...)
		} else {
			install = install.Before(line)
		}
	}
	if !e.skipsProject {
		install = install.Before(".[" + strings.Join(commaSeparated(e.extras...), ",") + "]")
	}
	for _, group := range commaSeparated(e.groups...) {
		install = install.Before("--group", group)
	}
	var env []string
	for _, line := range e.setEnv {
		name, value, _ := strings.Cut(substitute(line), "=")
		env = append(env, strings.TrimSpace(name)+"="+strings.TrimSpace(value))
	}
	job := ci.Job{File: file, Name: e.name, Commands: []ci.Command{install}}
	for _, line := range e.commands {
		if !strings.HasPrefix(line, "-") { // Tox goes on if such a command fails.
			job.Commands = append(job.Commands, ci.Parse(ci.NoFiles, substitute(line), ".", env)...)
		}
	}
	return job
}

var substitution = lazy.Regexp(`\{([^{}]*)\}`)

// substitute fills in tox's {references}, from the innermost.
func substitute(line string) string {
	for substitution.MatchString(line) {
		line = substitution().ReplaceAllStringFunc(line, func(match string) string {
			kind, rest, _ := strings.Cut(match[1:len(match)-1], ":")
			switch strings.ReplaceAll(kind, "_", "") {
			case "posargs":
				return rest
			case "toxinidir", "toxroot":
				return "."
			case "envpython":
				return "python"
			case "/":
				return "/"
			case "env":
				_, otherwise, _ := strings.Cut(rest, ":")
				return otherwise
			}
			return ci.Unknown
		})
	}
	return strings.TrimSpace(line)
}

// toxTables is tox's configuration in TOML.
type toxTables struct {
	Base   toxTable `toml:"env_run_base"`
	Env    map[string]toxTable
	Legacy string `toml:"legacy_tox_ini"`
}

// toxTable is one environment. Where a value is not a string, it is a table that refers to something else.
type toxTable struct {
	Deps        []any
	Extras      []string
	Groups      []string       `toml:"dependency_groups"`
	SetEnv      map[string]any `toml:"set_env"`
	Commands    [][]any
	SkipInstall bool `toml:"skip_install"`
}

func (t toxTables) environments() (all []toxEnvironment) {
	if t.Base.Commands != nil {
		all = append(all, t.Base.environment("tests"))
	}
	for _, name := range slices.Sorted(maps.Keys(t.Env)) {
		if usualSessions.Match(name) {
			all = append(all, t.Env[name].environment(name))
		}
	}
	return all
}

func (t toxTable) environment(name string) toxEnvironment {
	e := toxEnvironment{name: name, deps: onlyStrings(t.Deps), extras: t.Extras, groups: t.Groups}
	e.skipsProject = t.SkipInstall
	for _, variable := range slices.Sorted(maps.Keys(t.SetEnv)) {
		if value, ok := t.SetEnv[variable].(string); ok {
			e.setEnv = append(e.setEnv, variable+"="+value)
		}
	}
	for _, command := range t.Commands {
		var words []string
		for _, word := range onlyStrings(command) {
			if word = substitute(word); word != "" {
				words = append(words, text.Word(word))
			}
		}
		e.commands = append(e.commands, strings.Join(words, " "))
	}
	return e
}

func onlyStrings(list []any) (found []string) {
	for _, item := range list {
		if s, ok := item.(string); ok {
			found = append(found, s)
		}
	}
	return found
}
