package rules

import (
	"slices"
	"strings"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/ecosystems"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/libs/project/shell"
	"github.com/r1/r1/libs/text"
)

// noProgram captures a program that a shell or make could not find.
var noProgram = project.Patterns{
	`^.*: ([\w.+-]+): (?:command )?not found$`,         // sh: 1: jest: not found
	`^make\S*: ([\w.+-]+): No such file or directory$`, // make: go: No such file or directory
}

// MissingToolchain returns the compiler or the interpreter that a command starts by name and could not find, or "". No
// change to a project could supply that.
func (r *Run) MissingToolchain(command string) string {
	if r.Exit == 0 || r.Has(runner.Pass) {
		return ""
	}
	for _, captured := range noProgram.Captures(text.Plain(r.Output)) {
		program := captured[0]
		if slices.Contains(ecosystems.All().Toolchain.Chief, program) && slices.Contains(shell.Programs(command), program) {
			return program
		}
	}
	return ""
}

// CannotStart returns the line that says what a check lacks, if it lacks the same with the change and without it, and
// so passes no test. Such a failure says nothing about the change.
func (c Case) CannotStart(run *Run) string {
	if run.Exit == 0 || c.Base.Exit == 0 || run.Has(runner.Pass) || c.Base.Has(runner.Pass) {
		return ""
	}
	lacks := noProgram.With(output().Uninstalled...).Regexp()
	now, before := lacks.FindString(text.Plain(run.Output)), lacks.FindString(text.Plain(c.Base.Output))
	if stableWords(now) != stableWords(before) {
		return ""
	}
	return strings.TrimSpace(now)
}
