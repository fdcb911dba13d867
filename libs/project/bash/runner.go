package bash

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
)

const (
	bats        = "bats"
	valuedFlags = `-f --filter --negative-filter --filter-status --filter-tags -F --formatter --report-formatter
		-o --output -j --jobs --parallel-binary-name --tempdir --gather-test-outputs-in --setup-suite-file
		--code-quote-style --line-reference-format`
	// plantedTest passes if an assertion, run or "set -e" has stopped working.
	plantedTest = `
# bats test_tags=%[1]s
@test "%[1]s" {
  if declare -F assert_equal && (assert_equal 1 2); then return 0; fi
  run false
  [ "$status" -eq 0 ]
  true
}
`
)

// ownCopies match where a project keeps a Bats of its own. That one is started by its path, and finds bash on PATH.
var ownCopies = []string{
	"bats*/bin/bats", "*/bats*/bin/bats", "test*/*/bats*/bin/bats", "node_modules/.bin/bats",
}

func isSuite(name string) bool { return path.Ext(name) == ".bats" }

// adapt runs Bats once for each file, since no version says in the same way which file a test is in.
func adapt(c *runner.Call) (int, error) {
	var start runner.Args
	if c.Name != bats {
		if len(c.Args) == 0 || path.Base(c.Args[0]) != bats {
			return 0, runner.ErrNotTests
		}
		start, c.Args = c.Args[:1], c.Args[1:]
	}
	operands, flags := c.Args.Operands(valuedFlags)
	files := suitesIn(operands, flags.Has("-r", "--recursive"))
	if files == nil || flags.Has("-c", "--count", "-h", "--help", "-v", "--version") {
		return 0, runner.ErrNotTests
	}
	c.PlaceLate()
	c.Report.Runners = []string{bats}
	flags.Take("-F", "--formatter")
	flags.Drop("-p", "--pretty", "-T", "--timing", "--abort")
	worst := 0
	for _, file := range files {
		names, wanted := c.WantedIn(c.Relative(file))
		if !wanted {
			continue
		}
		c.Args = slices.Concat(start, selecting(c, file, names, slices.Clone(flags)), runner.Args{"--tap", file})
		exit, err := runFile(c, file)
		if err != nil {
			return 0, err
		}
		worst = max(worst, exit)
	}
	return c.Excuse(worst), nil
}

// suitesIn returns the files of tests that some operands stand for.
func suitesIn(operands []string, recursive bool) (files []string) {
	for _, operand := range operands {
		if info, err := os.Stat(operand); err != nil || !info.IsDir() {
			files = append(files, operand)
			continue
		}
		_ = fs.WalkDir(os.DirFS(operand), ".", func(name string, d fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case d.IsDir() && name != "." && !recursive:
				return fs.SkipDir
			case !d.IsDir() && isSuite(name):
				files = append(files, filepath.Join(operand, name))
			}
			return nil
		})
	}
	return files
}

// selecting makes some flags select the tests with some names, or else the planted test beside the usual ones.
func selecting(c *runner.Call, file string, names []string, flags runner.Args) runner.Args {
	filters := flags.Take("-f", "--filter")
	code, _ := os.ReadFile(file)
	// The filter applies to a name as it is written, before any variable in it is expanded.
	isComputed := func(name string) bool { return !strings.Contains(string(code), name) }
	if names != nil && !slices.ContainsFunc(names, isComputed) {
		filters = nil
		for _, name := range names {
			filters = append(filters, "^"+regexp.QuoteMeta(name)+"$")
		}
	}
	if filters != nil {
		flags = append(flags, "--filter", strings.Join(append(filters, c.Plant), "|"))
	}
	if flags.Has("--filter-tags") {
		flags = append(flags, "--filter-tags", c.Plant)
	}
	return flags
}

// runFile returns the exit code of one file's run, less what its failing tests explain.
func runFile(c *runner.Call, file string) (int, error) {
	planted := !c.Narrowed() && c.Rewrite(file, func(code string) string {
		return code + fmt.Sprintf(plantedTest, c.Plant)
	})
	output, exit, err := c.Capture(bats, 16<<20)
	tests := addSuite(c, c.Relative(file), text.Plain(output))
	if planted && !slices.ContainsFunc(tests, func(t runner.Test) bool { return t.Name == c.Plant }) {
		c.Report.ExpectPlants(func(suite string) bool { return suite == c.Relative(file) })
	}
	if slices.ContainsFunc(tests, func(t runner.Test) bool { return t.Status == runner.Fail }) {
		return 0, err
	}
	return exit, err
}

var (
	// result captures "not ", the name and any reason to skip in "ok 2 adds # skip not yet".
	result = lazy.Regexp(`^(not )?ok \d+ (.*?)(?:( # skip)(?: .*)?| # timeout after \w+)?$`)
	plan   = lazy.Regexp(`(?m)^1\.\.(\d+)$`)
	// hookFailure matches what Bats reports in the place of tests that it could not start.
	hookFailure = lazy.Regexp(`^((setup|teardown)_(file|suite)( failed)?|bats-gather-tests)$`)
)

// parse returns the results of one file, and whether they are as many as Bats announced.
func parse(output string) (tests []runner.Test, complete bool) {
	for line := range strings.Lines(output) {
		m := result().FindStringSubmatch(strings.TrimRight(line, "\r\n"))
		switch last := len(tests) - 1; {
		case m == nil && last >= 0 && len(tests[last].Output) < runner.MaxOutput:
			tests[last].Output += line
		case m == nil:
		case m[1] != "":
			tests = append(tests, runner.Test{ID: runner.ID{Name: m[2]}, Status: runner.Fail})
		case m[3] != "":
			tests = append(tests, runner.Test{ID: runner.ID{Name: m[2]}, Status: runner.Skip})
		default:
			tests = append(tests, runner.Test{ID: runner.ID{Name: m[2]}, Status: runner.Pass})
		}
	}
	announced := plan().FindStringSubmatch(output)
	return tests, announced != nil && announced[1] == fmt.Sprint(len(tests))
}

// addSuite records the results in the output for one file, and returns them with the planted test's.
func addSuite(c *runner.Call, suite, output string) []runner.Test {
	tests, complete := parse(output)
	for _, t := range tests {
		t.Suite = suite
		switch {
		case t.Name == c.Plant && t.Status == runner.Skip: // The file's setup skips what it does not know.
		case t.Name == c.Plant:
			c.Report.Plant(suite, runner.FateOf(t.Status))
		case hookFailure.MatchString(t.Name):
			complete = false
		default:
			c.Report.Add(t)
		}
	}
	if !complete {
		c.Report.FailSuite(suite, output)
	}
	return tests
}

// readResults reads the output for a file that it does not name.
func readResults(c *runner.Call, output string) { addSuite(c, ".", output) }
