// Package ci reads how a project's own automation sets it up, tests it and lints it: its GitHub workflows and its
// GitLab pipeline. It runs nothing and knows no language. The ecosystems pick what they need from the jobs.
package ci

import (
	"path"
	"slices"
	"strings"

	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
)

// Unknown stands in a word for a part that only the CI service could fill in.
const Unknown = "__unknown__"

// Files is a commit's content. Read returns "" for a file that is not there.
type Files struct {
	Paths []string
	Read  func(name string) string
}

// NoFiles is for a script that is read by itself.
var NoFiles = Files{Read: func(string) string { return "" }}

// Job is some commands that run in order, on one Linux machine, before a change is merged.
type Job struct {
	// File is where it is written.
	File, Name string
	Commands   []Command
	Actions    []Action
	// Image is the container that it runs in, and Services are the images of those that run beside it.
	Image    string
	Services []string
	// OnlySetsUp is true for what a devcontainer runs.
	OnlySetsUp bool
}

// Action is a ready-made step of a GitHub workflow.
type Action struct {
	// Name is the owner and the repository, and Version is what follows the @.
	Name, Version string
	// With holds its inputs. One that comes from a matrix has all of the matrix's values.
	With map[string][]string
}

// Input returns an input that has one known value, or "".
func (a Action) Input(name string) string {
	if values := a.With[name]; len(values) == 1 && IsKnown(values[0]) {
		return values[0]
	}
	return ""
}

// Using returns the job's actions that have any of some names.
func (j Job) Using(names ...string) []Action {
	return slices.DeleteFunc(slices.Clone(j.Actions), func(a Action) bool { return !slices.Contains(names, a.Name) })
}

// Command is one program that a job starts, by itself or through a script or a Makefile.
type Command struct {
	// Dir is where it runs, from the repository's root.
	Dir string
	// Env holds the variables that the job sets for it, as NAME=value.
	Env []string
	// Words are the program and its arguments.
	Words []string
	// Wrapped is true if it is part of a condition, a loop or a pipe, so that its exit code may not be the job's.
	Wrapped bool
	// Script is the outermost script that holds it and that could run anywhere, if there is one.
	Script *Script

	// typed holds each word as a shell must be given it.
	typed []string
}

// Script is a piece of shell from a job.
type Script struct {
	Dir, Text string
	// Programs are all that it starts.
	Programs []string
}

// NewCommand returns the command with some literal words, in the repository's root.
func NewCommand(words ...string) Command {
	c := Command{Dir: ".", Words: words}
	for _, word := range words {
		c.typed = append(c.typed, text.Word(word))
	}
	return c
}

// IsKnown reports whether nothing in some words was left for the CI service to fill in.
func IsKnown(words ...string) bool {
	return !slices.ContainsFunc(words, func(word string) bool { return strings.Contains(word, Unknown) })
}

// Program returns the name of its program, without the folder.
func (c Command) Program() string {
	if len(c.Words) == 0 {
		return ""
	}
	return path.Base(c.Words[0])
}

// Starts reports whether it begins with a program and some arguments.
func (c Command) Starts(program string, args ...string) bool {
	return c.Program() == program && len(c.Words) > len(args) && slices.Equal(c.Words[1:1+len(args)], args)
}

// Skip returns it without its first few words.
func (c Command) Skip(n int) Command {
	n = min(n, len(c.Words))
	c.Words, c.typed = c.Words[n:], c.typed[n:]
	return c
}

// After returns it with some words before its own.
func (c Command) After(words ...string) Command {
	first := NewCommand(words...)
	c.Words, c.typed = append(first.Words, c.Words...), append(first.typed, c.typed...)
	return c
}

// Before returns it with some words after its own.
func (c Command) Before(words ...string) Command {
	last := NewCommand(words...)
	c.Words, c.typed = slices.Concat(c.Words, last.Words), slices.Concat(c.typed, last.typed)
	return c
}

// String returns it as a line of shell, without its variables.
func (c Command) String() string {
	return strings.ReplaceAll(strings.Join(c.typed, " "), Unknown, "…")
}

// Values returns what it gives an option that has any of some names, as in "--tags a" and "--tags=a".
func (c Command) Values(names ...string) (values []string) {
	for i, word := range c.Words {
		name, value, joined := strings.Cut(word, "=")
		switch {
		case !slices.Contains(names, name):
		case joined:
			values = append(values, value)
		case i+1 < len(c.Words):
			values = append(values, c.Words[i+1])
		}
	}
	return values
}

// Has reports whether any of some words is among its own.
func (c Command) Has(words ...string) bool {
	return slices.ContainsFunc(c.Words, func(word string) bool { return slices.Contains(words, word) })
}

// Read returns the jobs of a commit. Those most likely to run its tests come first.
func Read(files Files) []Job {
	jobs := slices.Concat(readGitHub(files), readGitLab(files))
	slices.SortStableFunc(jobs, func(a, b Job) int { return rank(a) - rank(b) })
	return jobs
}

var (
	usualName = lazy.Regexp(`^((unit[-_]?)?tests?|unit|ci|build|main)$`)
	// exoticWord matches a word in the name of a job, or of its file.
	exoticWord = lazy.Regexp(`(^|[^a-z])(bench(marks?)?|browsers?|canary|e2e|(down|up)stream|fuzz(ing)?|integration|` +
		`lowest|min(imal|imum)?|miri|msrv|nightly|old(est)?|perf|sanitizers?|wasm)([^a-z]|$)`)
	notExotic = strings.NewReplacer("continuous_integration", "ci", "continuous-integration", "ci")
)

func rank(j Job) int {
	switch {
	case j.IsExotic():
		return 3
	case usualName.MatchString(strings.ToLower(j.Name)):
		return 0
	case strings.Contains(j.names(), "test"):
		return 1
	}
	return 2
}

func (j Job) names() string { return strings.ToLower(j.Name + " " + path.Base(j.File)) }

// IsExotic reports whether its name says that it tries the project in some special way, such as on a nightly compiler.
func (j Job) IsExotic() bool { return exoticWord.MatchString(notExotic.Replace(j.names())) }

// In returns the jobs with only the commands that run in one folder.
func In(jobs []Job, dir string) []Job {
	jobs = slices.Clone(jobs)
	for i, job := range jobs {
		jobs[i].Commands = slices.DeleteFunc(slices.Clone(job.Commands), func(c Command) bool { return c.Dir != dir })
	}
	return jobs
}
