package rules

import (
	"slices"
	"strings"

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

const (
	// pytestError matches the line on which pytest names an exception: "E   KeyError: 'a'".
	pytestError = `^E\s+[\w.]+(Error|Exception|Exit|Iteration)\b.*`
	// thrown matches how Python, JavaScript and Java name one: "TypeError: x", "java.lang.NullPointerException".
	thrown = `^\s*[\w.]*(Error|Exception)( \[\w+\])?(:.*|$)`
	// goPanic matches "panic: runtime error: index out of range".
	goPanic = `^\s*panic: .*`
	// rustTrap matches a panic of Rust's own. Any other is taken for a test's assertion.
	rustTrap = `^thread .* panicked at.*\n?.*(attempt to|out of (bounds|range)|unwrap\(\)|unreachable|implemented).*`
)

var (
	exception = lazy.Regexp(`(?m)` + strings.Join([]string{pytestError, thrown, goPanic, rustTrap}, "|"))
	// unwanted is how a test that only asks for no exception reports one, with the lines that describe it.
	unwanted = lazy.Regexp(`(Got unwanted \w+|Unexpected exception thrown|\.not\.toThrow|to not throw).*(\n+.*){0,2}`)
	// childFailed is how a test reports no more than that a program it started has failed.
	childFailed = lazy.Regexp(`CalledProcessError|Command failed`)
	// mismatch is how test libraries say that a value was not the one expected.
	mismatch = lazy.Regexp(`(?m)` + strings.Join([]string{
		`^E\s+(assert |Failed: )`,      // E   assert 1 == 2
		`Assertion\w*Error`,            // AssertionError: 1 != 2
		`ComparisonFailure`,            // org.junit.ComparisonFailure
		`^\s*(Error: )?expect\(.*\)\.`, // Error: expect(received).toBe(expected)
		`^assertion .*failed`,          // assertion `left == right` failed
		`did not panic as expected`,    // note: test did not panic as expected
		`^(\d+ )?Expected( nothing|:)`, // Expected:, from doctest
		`Snapshot .* mismatched`,       // Error: Snapshot `a 1` mismatched
		`Error Trace:`,                 // Error Trace: calc_test.go:9, from testify
	}, "|"))
	// compileError is how compilers say that a program was not built.
	compileError = lazy.Regexp(`(?m)` + strings.Join([]string{
		`:\d+:(\d+:)? (fatal )?error\b`, // calc.c:3:5: error: expected ';'
		`\berror(\[E\d+\]| (TS|CS)\d+)`, // error[E0308], error TS2322
		`^\S+\.go:\d+:\d+: `,            // ./calc.go:3:5: undefined: x
		`SyntaxError|syntax error|[Pp]arse error|COMPILATION ERROR|undefined reference`,
	}, "|"))
)

// Crash returns what a test's failure says of a crash, such as "KeyError: 'a'", without what varies between runs.
// It is empty if the test failed because it compared something.
func Crash(output string) string {
	said := unwanted().FindString(output)
	if said == "" && !mismatch.MatchString(output) {
		said = exception().FindString(output)
	}
	return strings.Join(words(panicPlace().ReplaceAllString(said, "")), " ")
}

// foundNull is how test libraries say no more than that a value was null.
var foundNull = lazy.Regexp(strings.Join([]string{
	`assert None (is not|!=) None|unexpectedly None`,                                // pytest, unittest
	`expect\(received\)\.(not\.toBe(Null|Undefined)|toBeDefined)`,                   // Jest
	`expected (null|undefined) (to be defined|not to be (null|undefined)|to exist)`, // Vitest, Chai
	`"actual" to be strictly unequal to: (null|undefined)`,                          // Node
	`Expected value not to be nil`,                                                  // testify
	`expected: not <null>|Expecting actual not to be null`,                          // JUnit, AssertJ
	`assertion failed: .*\.is_some\(\)`,                                             // Rust
}, "|"))

// FoundNull reports whether a test failed only because it asked for any value at all, and got none.
func FoundNull(output string) bool { return foundNull.MatchString(output) }

// panicPlace matches "thread 'adds' (4711) panicked at src/lib.rs:3:5:".
var panicPlace = lazy.Regexp(`^thread .* panicked at \S*`)

// SameCrash reports whether two failures are one crash. A program's exit code alone does not tell.
func SameCrash(a, b string) bool {
	crash := Crash(a)
	return crash != "" && crash == Crash(b) && !childFailed.MatchString(crash)
}

// DidNotBuild reports whether the output of a command shows that the code did not compile.
func DidNotBuild(output string) bool { return compileError.MatchString(output) }

var identifier = lazy.Regexp(`[\pL_$][\pL\pN_$]*`)

// MissesName reports whether a failure only shows that one of some names is not defined.
func MissesName(output string, names map[string]bool) bool {
	for line := range strings.Lines(output) {
		if notAFunction.MatchString(line) {
			return len(names) > 0
		}
		if !missingName.MatchString(line) && !notDefined.MatchString(line) && !asksIfDefined.MatchString(line) {
			continue
		}
		// The Java compiler names the symbol on a later line.
		if strings.Contains(line, "cannot find symbol") {
			line = output
		}
		if slices.ContainsFunc(identifier().FindAllString(line, -1), func(word string) bool { return names[word] }) {
			return true
		}
	}
	return false
}

// notDefined adds to missingName the ways to say that a name never existed.
var notDefined = lazy.Regexp(
	`is not defined|undefined \(type|unknown field|not found|No such file|Failed to (load|resolve)`)

var (
	// asksIfDefined matches a line of a test such as "assert hasattr(calc, 'mul')".
	asksIfDefined = lazy.Regexp(`\b(hasattr|getattr|callable|typeof|toBeDefined|toHaveProperty)\b`)
	// notAFunction matches the failure of such a line in JavaScript, which does not give the name.
	notAFunction = lazy.Regexp(`'undefined' (!?==|to be) 'function'|^\s*- 'function'\s*$|^Expected: "function"`)
)
