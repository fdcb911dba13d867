package rules

import (
	"path"
	"slices"
	"strings"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/ecosystems"
	"github.com/r1/r1/libs/project/harness"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/libs/project/shell"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
)

// noProgram captures a program that a shell or make could not find.
var noProgram = project.Patterns{
	`^.*: ([\w.+-]+): (?:command )?not found$`,         // sh: 1: jest: not found
	`^make\S*: ([\w.+-]+): No such file or directory$`, // make: go: No such file or directory
}

// PassesNothing reports whether a check failed with no test passing, which may only show that something is missing.
func (r *Run) PassesNothing() bool { return r.Exit != 0 && !r.Has(runner.Pass) }

// lacks returns the words in which a run that passes nothing says that a program or a package is missing, and the line
// that holds them.
func (r *Run) lacks() (said, line string) {
	if !r.PassesNothing() {
		return "", ""
	}
	printed := text.Plain(r.Output)
	at := noProgram.With(output().Uninstalled...).Regexp().FindStringIndex(printed)
	if at == nil {
		return "", ""
	}
	line = text.FirstLine(printed[strings.LastIndexByte(printed[:at[0]], '\n')+1:])
	return strings.TrimSpace(printed[at[0]:at[1]]), strings.TrimSpace(line)
}

// LacksSomething reports whether a run shows that a program or a package is missing.
func (r *Run) LacksSomething() bool {
	said, _ := r.lacks()
	return said != ""
}

// LackNothing reports whether something passes in some runs, and none that fails says that anything is missing.
func LackNothing(runs []*Run) bool {
	missing := noProgram.With(output().Uninstalled...)
	passes := func(r *Run) bool { return !r.PassesNothing() }
	lacks := func(r *Run) bool { return !r.Clean() && missing.Match(text.Plain(r.Output)) }
	return slices.ContainsFunc(runs, passes) && !slices.ContainsFunc(runs, lacks)
}

// Failures names the tests that fail in a run, and the suites that did not load.
func (r *Run) Failures() (names []string) {
	for _, t := range Outermost(r.With(runner.Fail)) {
		names = append(names, describe(t.ID))
	}
	return names
}

// CannotStart returns the line that says what a check lacks, if it lacks the same with the change and without it, and
// so passes no test. Such a failure says nothing about the change.
func (c Case) CannotStart(run *Run) string {
	now, _ := run.lacks()
	if before, _ := c.Base.lacks(); stableWords(now) != stableWords(before) {
		return ""
	}
	return now
}

// NeverPasses reports whether no test passes with the change or without it, though no compiler objects to the change.
func (c Case) NeverPasses(run *Run) bool {
	return c.Base.PassesNothing() && run.PassesNothing() && !DidNotBuild(text.Plain(run.Output))
}

// Start is what tells, before any work is done, a fault of the machine from one that the work may be meant to mend.
type Start struct {
	// Goal holds the goals of the mission and its tasks, and Answers what the operator has said since.
	Goal, Answers string
	// Declared names the project's dependencies.
	Declared []string
	// SetupFailed is true if a setup that r1 had guessed did.
	SetupFailed bool
	// Empty is true if there is no project yet.
	Empty bool
}

// Blame reports whether the machine keeps a check from starting on the base, with the line that says what is missing if
// there is one. A module that no manifest declares is the project's to write or to declare, so that is not the machine.
func (s Start) Blame(command string, base *Run) (line string, machine bool) {
	said, line := base.lacks()
	if said == "" {
		return "", s.SetupFailed && base.mayNeedSetup() && !s.asksForManifest()
	}
	name, isProgram := missingName(said)
	known := ecosystems.All()
	isToolchain := func(word string) bool { return slices.Contains(known.Toolchain.Chief, word) }
	switch {
	case isProgram && isToolchain(name) && slices.Contains(shell.Programs(command), name):
		return line, true // No change to a project could supply it.
	case s.Empty, mentions(s.Answers, name), s.SetupFailed && s.asksForManifest():
		return line, false
	case s.SetupFailed, s.declares(name, line), known.Commands.RunsTests.Match(name):
		return line, true
	case isProgram && isToolchain(name), !isProgram && slices.ContainsFunc(strings.Fields(said), isToolchain):
		return line, true
	case mentions(s.Goal, name):
		return line, false
	}
	// A test that ran and could not find a command may be waiting for a shell function.
	testsRan := slices.ContainsFunc(base.Tests, func(t runner.Test) bool { return t.Name != "" })
	return line, isProgram && !testsRan
}

// missingName picks the program or the package out of the words that say that it is missing.
func missingName(said string) (name string, isProgram bool) {
	if captured := noProgram.Captures(said); captured != nil {
		return captured[0][0], true
	}
	return strings.Trim(said[strings.LastIndexByte(said, ' ')+1:], `'"`), false
}

// declares reports whether what is missing is among the project's dependencies.
func (s Start) declares(name, line string) bool {
	folder, _, _ := strings.Cut(name, "/")
	return slices.ContainsFunc(s.Declared, func(declared string) bool {
		isPath := strings.Contains(declared, "/") // Such a name is no ordinary word, so it may stand anywhere.
		return isPath && strings.Contains(line, declared) ||
			slices.Contains([]string{importName(name), importName(folder)}, importName(declared))
	})
}

// decoration is what a package's name often has, and the name that code imports it by does not.
var decoration = lazy.Regexp(`^(python|py)[-_]?|[-_.]`)

func importName(name string) string { return decoration().ReplaceAllString(strings.ToLower(name), "") }

var word = lazy.Regexp(`[\w@](?:[\w@./+-]*[\w+])?`)

func mentions(prose, name string) bool {
	return slices.ContainsFunc(word().FindAllString(prose, -1), func(w string) bool {
		return strings.EqualFold(w, name) || strings.EqualFold(path.Base(w), name)
	})
}

// asksForManifest reports whether the operator has named a file that setup works from, which may be what is broken.
func (s Start) asksForManifest() bool { return namesManifest(s.Goal + "\n" + s.Answers) }

func namesManifest(said string) bool {
	return slices.ContainsFunc(word().FindAllString(said, -1), func(w string) bool {
		return harness.AffectsSetup(path.Base(w))
	})
}

// mayNeedSetup reports whether a run passes nothing, and finds no fault with the project's own code or manifests.
func (r *Run) mayNeedSetup() bool {
	printed := text.Plain(r.Output)
	return r.PassesNothing() && !DidNotBuild(printed) && !namesManifest(printed)
}
