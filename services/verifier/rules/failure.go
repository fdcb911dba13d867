package rules

import (
	"slices"
	"strings"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/ecosystems"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/libs/text/lazy"
)

// Fails reports whether a test fails in a run, or is missing from it because its suite broke down.
func Fails(id runner.ID, run *Run) bool {
	if status := run.Find(id).Status; status != "" {
		return status == runner.Fail
	}
	return Failure(id, run) != ""
}

// Failure returns the output of a test's failure in a run, or of its suite's. It is empty if neither failed.
func Failure(id runner.ID, run *Run) string {
	return explained(runner.Test{ID: id}, run).Output
}

// output returns what the ecosystems know of what tests and tools print.
func output() *project.Output { return &ecosystems.All().Output }

// Crash returns what a test's failure says of a crash, such as "KeyError: 'a'", without what varies between runs.
// It is empty if the test failed because it compared something.
func Crash(failure string) string {
	const withDescription = `.*(\n+.*){0,2}`
	said := project.Patterns{output().UnwantedCrashes.Group() + withDescription}.Regexp().FindString(failure)
	if said == "" && !output().Mismatches.Match(failure) {
		said = output().Crashes.Regexp().FindString(failure)
	}
	return stableWords(output().CrashPlaces.Regexp().ReplaceAllString(said, ""))
}

// volatile matches what differs from one run to the next: an address, a time, a line number, a folder or a process.
var volatile = lazy.Regexp(`0x[0-9a-f]+|` + `\d+(\.\d+)? ?m?s\b|` + `:\d+|line \d+|` + `/\S*/|` + `\(\d+\)`)

// stableWords returns the words of some output that are the same in every run.
func stableWords(said string) string {
	return strings.Join(strings.Fields(volatile().ReplaceAllString(said, "")), " ")
}

// FoundNull reports whether a test failed only because it asked for any value at all, and got none.
func FoundNull(failure string) bool { return output().Nulls.Match(failure) }

// SameCrash reports whether two failures are one crash. A program's exit code alone does not tell.
func SameCrash(a, b string) bool {
	crash := Crash(a)
	return crash != "" && crash == Crash(b) && !output().ChildFailures.Match(crash)
}

// DidNotBuild reports whether the output of a command shows that the code did not compile.
func DidNotBuild(said string) bool { return output().CompileErrors.Match(said) }

var identifier = lazy.Regexp(`[\pL_$][\pL\pN_$]*`)

// MissesName reports whether a failure only shows that one of some names is not defined.
func MissesName(failure string, names map[string]bool) bool {
	undefined := slices.Concat(output().Misfits, output().Undefined).With(`not found`, `No such file`).Regexp()
	unnamed := output().UndefinedUnnamed.Regexp()
	for line := range strings.Lines(failure) {
		if unnamed.MatchString(line) {
			return len(names) > 0
		}
		if !undefined.MatchString(line) {
			continue
		}
		if output().UndefinedBelow.Match(line) {
			line = failure
		}
		if slices.ContainsFunc(identifier().FindAllString(line, -1), func(word string) bool { return names[word] }) {
			return true
		}
	}
	return false
}
