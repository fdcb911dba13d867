package cc

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/runner"
)

const ctest = "ctest"

// otherModes match the flags with which CTest lists tests, runs a script, or builds a project.
var otherModes = project.Patterns{
	`^(-[NShDM]|-SP|--(show-only|help|version|script|dashboard|build-and-test|print-labels|list-presets).*)$`,
}

// adaptTests reads CTest's verbose output, which has the same form in every version.
func adaptTests(c *runner.Call) (int, error) {
	if slices.ContainsFunc(c.Args, otherModes.Match) {
		return 0, runner.ErrNotTests
	}
	c.Args.Drop("-Q", "--quiet", "--progress", "--stop-on-failure", "--output-on-failure")
	if filter := filterFor(c.Only); filter != "" {
		c.Args.Take("-R", "--tests-regex")
		c.Args = append(c.Args, "-R", filter)
	}
	listed := listTests(c)
	notes := c.Scratch(".notes")
	if !c.Narrowed() && os.Mkdir(notes, 0o755) == nil {
		c.Env = append(c.Env, "R1_PLANTED="+notes)
	}
	c.Env = append(c.Env, "CTEST_OUTPUT_ON_FAILURE=0", "CTEST_PROGRESS_OUTPUT=0")
	c.Args = append(c.Args, "--verbose")
	output, exit, err := c.Capture(ctest, 256<<20)
	runs := parse(output)
	for _, r := range runs {
		r.listing = listed[r.name]
	}
	var fates map[string]runner.Plant
	if !c.Narrowed() {
		fates = fatesOf(runs, notes)
	}
	addRuns(c, runs, fates)
	return c.Excuse(exit), err
}

// maxFilter keeps a pattern within what CTest compiles. Beyond it, all tests are run.
const maxFilter = 8000

// filterFor returns a pattern for the tests that hold some cases, or "" if all must run.
func filterFor(only []runner.ID) string {
	var names []string
	for _, id := range only {
		if id.Name == "" {
			return ""
		}
		outer, _, _ := strings.Cut(id.Name, runner.GroupSeparator)
		names = append(names, regexp.QuoteMeta(outer), regexp.QuoteMeta(id.Name))
	}
	pattern := strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), "|")
	if pattern == "" || len(pattern) > maxFilter {
		return ""
	}
	return fmt.Sprintf("^(%s)$", pattern)
}

// listing is what CTest says of a test before it runs.
type listing struct {
	program string
	// ownTerms is true if something other than an exit code of 0 makes it pass.
	ownTerms bool
}

// listTests returns those that a call will run, by name. A CTest before 3.14 lists none.
func listTests(c *runner.Call) map[string]listing {
	args := slices.Clone(c.Args)
	args.Drop("-V", "-VV", "--verbose", "--extra-verbose")
	encoded, _ := exec.Command(c.Program, append(args, "--show-only=json-v1")...).Output() // The run will fail alike.
	var list struct {
		Tests []struct {
			Name       string
			Command    []string
			Properties []struct{ Name string }
		}
	}
	_ = json.NewDecoder(strings.NewReader(fromFirstBrace(string(encoded)))).Decode(&list) // What can be read will do.
	listed := map[string]listing{}
	for _, t := range list.Tests {
		var l listing
		if len(t.Command) > 0 {
			l.program = t.Command[0]
		}
		for _, property := range t.Properties {
			l.ownTerms = l.ownTerms || property.Name == "WILL_FAIL" || property.Name == "PASS_REGULAR_EXPRESSION"
		}
		listed[t.Name] = l
	}
	return listed
}

// fromFirstBrace drops the line in which some versions say that they change folder.
func fromFirstBrace(output string) string { return output[max(0, strings.Index(output, "{")):] }
