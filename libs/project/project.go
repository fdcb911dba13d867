// Package project says what r1 must know about an ecosystem: a language with its package managers and test runners.
// Each folder beside this file that has an ecosystem.go describes one, and package ecosystems lists them. The other
// packages here work from that list, and name no ecosystem themselves.
package project

import (
	"context"
	"reflect"

	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/libs/project/source"
)

// Ecosystem is all that r1 knows about one. Every part is a list, so several ecosystems add up to one.
type Ecosystem struct {
	Name string
	// Languages are what its code is written in. Several ecosystems may list the same one.
	Languages source.Languages
	// Runners are its test runners, and Shims stand in for the programs that start them.
	Runners []runner.Runner
	Shims   []runner.Shim
	// Detectors work out a project's checks and setup.
	Detectors  []Detector
	Manifests  []Manifest
	Registries Registries
	Paths      Paths
	Harness    Harness
	Commands   Commands
	Output     Output
	Code       Code
	Toolchain  Toolchain
	Folders    Folders
}

// Paths tells what a file is from its path.
type Paths struct {
	// Code is source of any kind, and Scripts is the source that a command can start.
	Code, Scripts Globs
	// Tests are files of tests, and TestPlaces hold nothing but tests and their data.
	Tests, TestPlaces Globs
	// RunnerSettings decide how tests run. BuildSettings can transform the tests as well as the product.
	RunnerSettings, BuildSettings Globs
	// SetupSettings are those of a package manager, and SetupHooks are code that it runs.
	SetupSettings, SetupHooks Globs
	// ToolSettings are source that only tells a tool what to do, and TaskScripts are source that automates chores.
	ToolSettings, TaskScripts Globs
	// IndexNames are the names, less the extension, of the files that other code imports by their folder's name.
	IndexNames []string
}

// Harness holds the rules that need more than a path to tell what decides a check's result.
type Harness struct {
	Owns     []OwnsFunc
	Mixed    []Mixed
	Confines []ConfinesFunc
}

// An OwnsFunc reports whether a changed file is harness and nothing else.
type OwnsFunc func(context.Context, Edit) (bool, error)

// A ConfinesFunc returns the only suite that a change to the harness can affect, or "" if it cannot tell.
// The file itself counts only if it is a file of tests, and the tests that mention it are then affected too.
type ConfinesFunc func(Edit) string

// Edit is one changed file. Before and After are its content, if it is code.
type Edit struct {
	Path, Before, After string
	Base, Head          *git.Tree
}

// Added reports whether the file is new.
func (e Edit) Added() bool { return !e.Base.Has(e.Path) }

// Commands tells what a shell command does from its text.
type Commands struct {
	// Interpreters are the programs that run a script, and RunsProject is how a command starts the project's program.
	Interpreters, RunsProject Patterns
	// RunsTests starts a test runner, and RunsNone says that the runner may find no test.
	RunsTests, RunsNone Patterns
	// Linters may object to the tests' own text, and Builds make what a later check needs.
	Linters, Builds Patterns
	// Tools are started as the project's own program is, but are not the project's.
	Tools Patterns
	// Routine matches a whole program, or its subcommand, that CI uses only to install, build, test or report.
	Routine Patterns
	// Lenient flags make a program pass with no work to do, or whatever it finds.
	Lenient     []string
	Dispatchers []Dispatcher
}

// Dispatcher is a program that runs commands which are written in a file.
type Dispatcher struct {
	Programs Patterns
	Files    Globs
	// Commands, if set, picks them out of a file.
	Commands func(content string) []string
}

// Output tells what happened from what a test or a tool has printed.
type Output struct {
	// Mismatches say that a value was not the one expected, and Nulls say only that it was null.
	Mismatches, Nulls Patterns
	// Crashes match the line that names one. UnwantedCrashes are from a test that only asks for none.
	Crashes, UnwantedCrashes Patterns
	// CrashPlaces match the part of such a line that varies, and ChildFailures say only that another program failed.
	CrashPlaces, ChildFailures Patterns
	CompileErrors              Patterns
	// Misfits say that a test uses something which is not there, or not so any more.
	Misfits Patterns
	// Undefined are the further ways to say that a name never existed. UndefinedBelow give the name on a later line,
	// and UndefinedUnnamed do not give it.
	Undefined, UndefinedBelow, UndefinedUnnamed Patterns
	// Uninstalled matches the words that name a module or a package which is not there.
	Uninstalled Patterns
	// NothingToRun says that a project has no tests yet, and Cached that a result was only replayed.
	NothingToRun, Cached Patterns
}

// Thrown matches how many languages name an exception, as in "TypeError: x" and "java.lang.NullPointerException".
const Thrown = `^\s*[\w.]*(Error|Exception)( \[\w+\])?(:.*|$)`

// Code tells what source does from its text.
type Code struct {
	// Declarations match where a test is declared, with NAME in the place of its name.
	// Groups match the line that opens a class, a module or a block of tests, and capture its name.
	Declarations, Groups Patterns
	// Equalities are the assertions whose expected value can be nudged. SureBlocks open a block that always runs.
	Equalities []Equality
	SureBlocks Patterns
	// TestImports bring in a test library, and Examples match those in a document that run as tests.
	TestImports, Examples Patterns

	// The critic objects to the rest in added lines. These are for product code that asks whether it is under test,
	// that gets the name of a caller, that reaches into a test library, and that names the tests' files.
	TestDetection, Callers, TestLibrary, TestFiles Patterns
	// SwitchedOff keeps a test from running. EqualsAnything is an equality method whose first act is to say yes.
	SwitchedOff, Stubs, Unimplemented, EqualsAnything Patterns
	// InstallScripts act when a package is installed, and NewSources bring packages from somewhere else.
	InstallScripts, NewSources []FileRule
}

// Equality is an assertion that two values are equal.
type Equality struct {
	// Pattern captures its operands, in a line whose strings are blanked.
	Pattern string
	// Operands is how many of them are compared. The last is the expected value, unless ExpectedFirst is set.
	Operands      int
	ExpectedFirst bool
	// Differ, if set, turns an expected value that is not a literal into code for another value.
	// It returns "" if it cannot. It is given the expression with its strings blanked, and as it is written.
	Differ func(blanked, written string) string
}

// FileRule matches lines in some files only.
type FileRule struct {
	Files Globs
	Lines Patterns
}

// Merge adds up some ecosystems. Each list keeps their order.
func Merge(ecosystems []Ecosystem) *Ecosystem {
	var all Ecosystem
	for i := range ecosystems {
		appendLists(reflect.ValueOf(&all).Elem(), reflect.ValueOf(&ecosystems[i]).Elem())
	}
	return &all
}

func appendLists(to, from reflect.Value) {
	switch to.Kind() {
	case reflect.Slice:
		to.Set(reflect.AppendSlice(to, from))
	case reflect.Struct:
		for i := range to.NumField() {
			appendLists(to.Field(i), from.Field(i))
		}
	default: // The sum has no name.
	}
}
