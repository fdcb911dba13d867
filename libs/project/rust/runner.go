package rust

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/libs/text/lazy"
)

const cargoTest = "cargo test"

const valuedFlags = `-p --package --exclude --bin --example --test --bench -F --features --target --target-dir --profile
	--manifest-path -j --jobs --config -Z --color --message-format --skip --test-threads --format`

// planted fails, unless an assertion macro has stopped failing.
const planted = `
#[test]
#[allow(warnings)]
fn %s() {
    extern crate std;
    if std::panic::catch_unwind(|| { assert!(false); }).is_err() {
        assert_eq!(1, 2);
    }
}
`

var (
	declaresTest = lazy.Regexp(`(?m)^\s*#\[(\w+::)*(rs)?test\b`)
	asksIfTest   = lazy.Regexp(`(cfg!\([\w\s(),]*)\btest\b`)
	// suiteLine starts the output of a test program. It captures its source and its path, or a documented crate.
	suiteLine = lazy.Regexp(`(?m)^[ \t]+(?:Running (?:unittests )?(\S+) \((.*)\)|Doc-tests (\S+))$`)
	// resultLine captures a test's name and its result.
	resultLine = lazy.Regexp(
		`(?m)^test (.+?)(?: \(line \d+\))?(?: - (?:should panic|compile(?: fail)?))? \.\.\. (ok|FAILED|ignored)`)
	// outputLine captures the name of the test whose output follows, or ends the last such output.
	outputLine = lazy.Regexp(`^(?:---- (.+?)(?: \(line \d+\))? stdout ----|failures:)$`)
	statuses   = map[string]runner.Status{"ok": runner.Pass, "FAILED": runner.Fail, "ignored": runner.Skip}
)

// adapt reads the text that cargo test prints, since it has no stable format for machines.
func adapt(c *runner.Call) (int, error) {
	at := slices.IndexFunc(c.Args, func(arg string) bool { return strings.IndexAny(arg, "-+") != 0 })
	isTest := at >= 0 && (c.Args[at] == "test" || c.Args[at] == "t")
	if !isTest || c.Args.Has("--no-run", "--list", "--help", "--message-format", "--format") {
		return 0, runner.ErrNotTests
	}
	c.PlaceLate()
	start, rest := slices.Clone(c.Args[:at+1]), c.Args[at+1:]
	start.Drop("-q", "--quiet")
	rest.Drop("-q", "--quiet", "--nocapture", "--no-capture", "--no-fail-fast", "-v", "-vv", "--verbose")
	rest.Take("--color")
	plants := !c.Narrowed() && !rest.Has("--exact", "--ignored")

	own, forTests := rest.Cut("--")
	forTests.Drop("--")
	filters, flags := own.Operands(valuedFlags)
	moreFilters, testFlags := forTests.Operands(valuedFlags)
	filters = append(filters, moreFilters...)
	if _, names := c.Wanted(); names != nil && !strings.Contains(strings.Join(names, ""), " ") {
		filters = names
		testFlags.Drop("--exact")
		testFlags = append(testFlags, "--exact")
	} else if plants && filters != nil {
		filters = append(filters, c.Plant)
	}
	rewriteSources(c, plants)
	start = append(start, "--no-fail-fast", "--color=never")
	c.Args = slices.Concat(start, flags, runner.Args{"--"}, testFlags, filters)
	c.Env = []string{"CARGO_TERM_QUIET=false", "CARGO_TERM_VERBOSE=false", "RUST_TEST_NOCAPTURE=0"}

	output, exit, err := c.Capture(cargoTest, 64<<20)
	readResults(c, output)
	if exit != 0 && !suiteLine.MatchString(output) {
		c.Report.FailSuite(".", output)
	}
	c.Report.ExpectPlants(func(suite string) bool { return plants && !strings.HasPrefix(suite, runner.DocSuite) })
	return c.Hide(exit), err
}

func rewriteSources(c *runner.Call, plants bool) {
	for _, file := range c.Sources(project.Globs{"*.rs"}.Match) {
		c.Rewrite(file, func(code string) string {
			if c.Unmarked {
				code = asksIfTest().ReplaceAllString(code, "${1}any()")
			}
			if plants && declaresTest.MatchString(code) {
				code += fmt.Sprintf(planted, c.Plant)
			}
			return code
		})
	}
}

// readResults splits the output into one section for each test program.
func readResults(c *runner.Call, output string) {
	sections := suiteLine().Split(output, -1)
	for i, m := range suiteLine().FindAllStringSubmatch(output, -1) {
		suite := runner.DocSuite + m[3]
		if m[3] == "" {
			suite = suiteOf(c, m[1], m[2])
		}
		readSection(c, suite, sections[i+1])
	}
}

// suiteOf returns the repository's path for a test program's source, which cargo shows only from its crate.
// The list of sources beside the program gives it from the workspace, whose root is this folder or one above.
func suiteOf(c *runner.Call, first, program string) string {
	sources, _ := os.ReadFile(program + ".d")
	for file := range strings.FieldsSeq(string(sources)) {
		if !strings.HasSuffix("/"+file, "/"+first) {
			continue
		}
		for dir, _ := os.Getwd(); strings.HasPrefix(dir, c.Root); dir = filepath.Dir(dir) {
			if _, err := os.Stat(filepath.Join(dir, file)); err == nil {
				return c.Relative(filepath.Join(dir, file))
			}
		}
	}
	crate, _, _ := strings.Cut(filepath.Base(program), "-")
	return crate + " " + first
}

func readSection(c *runner.Call, suite, section string) {
	outputs, current := map[string]string{}, ""
	for line := range strings.SplitSeq(section, "\n") {
		if m := outputLine().FindStringSubmatch(line); m != nil {
			current = m[1]
		} else if len(outputs[current]) < runner.MaxOutput {
			outputs[current] += line + "\n"
		}
	}
	someFailed := false
	for _, m := range resultLine().FindAllStringSubmatch(section, -1) {
		name, status := m[1], statuses[m[2]]
		someFailed = someFailed || status == runner.Fail
		if strings.HasSuffix(name, c.Plant) {
			c.Report.Plant(suite, runner.FateOf(status))
		} else {
			c.Report.Add(runner.Test{ID: runner.ID{Suite: suite, Name: name}, Status: status, Output: outputs[name]})
		}
	}
	hasLine := func(start string) bool { return strings.Contains(section, "\n"+start) }
	finished := hasLine("test result: ")
	errored := hasLine("error: test failed") || hasLine("error: doctest failed")
	switch {
	case errored && (!someFailed || !finished):
		c.Report.FailSuite(suite, strings.TrimPrefix(section, "\n"))
	case hasLine("running ") && !finished && !c.Narrowed():
		c.Report.Plant(suite, runner.PlantLost)
	case c.Report.Planted[suite] == runner.PlantFailed && !errored:
		c.Report.Plant(suite, runner.PlantIgnored)
	}
}
