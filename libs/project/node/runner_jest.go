package node

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
)

// Vitest writes Jest's format, and takes much the same flags.
const (
	jest   = "jest"
	vitest = "vitest"
)

var (
	jestFile     = lazy.Regexp(`[.\-_/](test|spec)\.[cm]?[jt]sx?$|^(test|spec)\.[jt]s$|(^|/)(__tests__|tests?)/`)
	declaresTest = lazy.Regexp(`(?m)^(describe|test|it)[.(]`)
	// otherFailure is what they print when something other than a test fails a run, or would have.
	otherFailure = lazy.Regexp(`(?i)threshold|coverage enabled|unhandled (errors?|rejection)|obsolete`)
)

const (
	// plantedJest takes the names of test, expect and the planted test. It fails, unless a matcher has stopped failing.
	plantedJest = `%[1]s(%[3]q, () => { for (const probe of [() => %[2]s(1).toBe(2), () => %[2]s([1]).toEqual([2]), ` +
		`() => %[2]s(["a"]).toStrictEqual(["b"]), () => %[2]s(() => 1).toThrow()]) ` +
		`{ try { probe(); } catch (_) { continue; } return; } throw new Error("expected 1 to be 2"); });`
	unmarkJest = `for (const name of Object.keys(process.env)) if (/^(JEST_|VITEST)/.test(name)) ` +
		`delete process.env[name]; process.env.NODE_ENV = "development";`
)

// jestRun is one run of either.
type jestRun struct {
	runner string
	// filesAt is where the names of files go among the arguments, before any flag that takes a list.
	filesAt int
	// planted is the line that declares the planted test, and results is the file that flags have it write.
	planted, results string
	flags            []string
}

func adaptJest(c *runner.Call, afterScript int) (int, error) {
	if c.Args.Has("--listTests", "--showConfig", "--version", "--clearCache") {
		return 0, runner.ErrNotTests
	}
	c.Args.Drop("--json", "--bail", "-b", "--watch", "--watchAll")
	r := jestRun{runner: jest, filesAt: afterScript, results: c.Scratch(".json")}
	if own := c.Args.Take("--outputFile"); own != nil {
		r.results = own[0]
	}
	r.planted = fmt.Sprintf(plantedJest, "globalThis.test?.", "expect", c.Plant)
	r.flags = []string{"--json", "--outputFile=" + r.results, "--bail=0"}
	if c.Narrowed() {
		r.flags = append(r.flags, "--coverage=false", "--passWithNoTests")
	}
	return r.run(c)
}

func adaptVitest(c *runner.Call, afterScript int) (int, error) {
	if c.Args.Has("--version", "list", "bench", "init") {
		return 0, runner.ErrNotTests
	}
	c.Args.Take("--bail")
	c.Args.Drop("--watch", "-w")
	if command := c.Args[afterScript:]; len(command) > 0 && (command[0] == "watch" || command[0] == "dev") {
		command[0] = "run"
	}
	r := jestRun{runner: vitest, filesAt: afterScript, results: c.Scratch(".json")}
	r.planted = fmt.Sprintf(`import { test as t%[1]s, expect as e%[1]s } from "vitest"; `, c.Plant)
	r.planted += fmt.Sprintf(plantedJest, "t"+c.Plant, "e"+c.Plant, c.Plant)
	r.flags = []string{"--reporter=json", "--outputFile.json=" + r.results, "--bail=0"}
	if !c.Args.Has("--reporter") {
		r.flags = append(r.flags, "--reporter=default")
	}
	if c.Narrowed() {
		c.Args.Drop("--coverage")
		r.flags = append(r.flags, "--coverage.enabled=false", "--passWithNoTests")
	}
	return r.run(c)
}

func (r jestRun) run(c *runner.Call) (int, error) {
	c.PlaceLate()
	filter := c.Args.Take("-t", "--testNamePattern")
	if filter != nil {
		filter = append(filter, c.Plant)
	}
	line := r.planted
	if _, names := c.Wanted(); c.Narrowed() {
		files := wantedFiles(c)
		if files == nil {
			return 0, nil
		}
		line = ""
		if names != nil {
			filter = nil
		}
		for _, name := range names {
			groups := strings.Split(name, runner.GroupSeparator)
			filter = append(filter, regexp.QuoteMeta(groups[len(groups)-1])+"$")
		}
		if r.runner == vitest && len(c.Args) > r.filesAt && c.Args[r.filesAt] == "run" {
			r.filesAt++
		}
		c.Args = slices.Insert(c.Args, r.filesAt, files...)
	}
	if filter != nil {
		r.flags = append(r.flags, "--testNamePattern="+strings.Join(filter, "|"))
	}
	if c.Unmarked {
		line += unmarkJest
	}
	planted := appendLine(c, func(suite, code string) string {
		if !jestFile.MatchString(suite) || !declaresTest.MatchString(code) {
			return ""
		}
		return line
	})
	own, rest := c.Args.Cut("--")
	c.Args = slices.Concat(own, r.flags, rest)
	output, exit, err := c.Capture(r.runner, 64<<10)
	results, _ := os.ReadFile(r.results) // Results that cannot be read are lost, which the gate notices.
	readJestResults(c, string(results))
	c.Report.ExpectPlants(planted)
	c.Report.Masked = otherFailure.MatchString(output)
	return c.Hide(exit), err
}

type jestSuite struct {
	Name, Status, Message string
	AssertionResults      []struct {
		AncestorTitles, FailureMessages []string
		Title, Status                   string
		Duration                        float64
	}
}

var jestStatuses = map[string]runner.Status{"passed": runner.Pass, "failed": runner.Fail}

func readJestResults(c *runner.Call, encoded string) {
	var results struct{ TestResults []jestSuite }
	_ = json.Unmarshal([]byte(encoded), &results) // What can be read of it will do.
	for _, suite := range results.TestResults {
		addJestSuite(c, suite)
	}
}

func addJestSuite(c *runner.Call, suite jestSuite) {
	file, someFailed := c.Relative(suite.Name), false
	for _, result := range suite.AssertionResults {
		status := cmp.Or(jestStatuses[result.Status], runner.Skip)
		someFailed = someFailed || status == runner.Fail
		if result.Title == c.Plant {
			if status != runner.Skip {
				c.Report.Plant(file, runner.FateOf(status))
			}
			continue
		}
		groups := slices.DeleteFunc(result.AncestorTitles, func(title string) bool { return title == "" })
		c.Report.Add(runner.Test{
			ID:      runner.ID{Suite: file, Name: strings.Join(append(groups, result.Title), runner.GroupSeparator)},
			Status:  status,
			Todo:    result.Status == "todo",
			Seconds: result.Duration / 1000,
			Output:  text.Plain(strings.Join(result.FailureMessages, "\n")),
		})
	}
	// Jest puts the tests' failures in the message too, each after a dot. Vitest puts only a hook's there.
	onlyOfTests := strings.Contains(suite.Message, "●") && !strings.Contains(suite.Message, "Test suite failed to run")
	if suite.Status == "failed" && (!someFailed || suite.Message != "" && !onlyOfTests) {
		c.Report.FailSuite(file, text.Plain(suite.Message))
	}
}
