package runner

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
)

var (
	jestFile     = lazy.Regexp(`[.\-_/](test|spec)\.[cm]?[jt]sx?$|^(test|spec)\.[jt]s$|(^|/)(__tests__|tests?)/`)
	declaresTest = lazy.Regexp(`(?m)^(describe|test|it)[.(]`)
	// otherFailure is what Jest and Vitest print when something other than a test fails a run, or would have.
	otherFailure = lazy.Regexp(`(?i)threshold|coverage enabled|unhandled (errors?|rejection)|obsolete`)
)

// plantedJest fails, unless a matcher has stopped failing.
const plantedJest = `%[1]s(%[3]q, () => { for (const probe of [() => %[2]s(1).toBe(2), () => %[2]s([1]).toEqual([2]), () => %[2]s(["a"]).toStrictEqual(["b"]), ` +
	`() => %[2]s(() => 1).toThrow()]) { try { probe(); } catch (_) { continue; } return; } throw new Error("expected 1 to be 2"); });`

const unmarkJest = `for (const name of Object.keys(process.env)) if (/^(JEST_|VITEST)/.test(name)) delete process.env[name]; process.env.NODE_ENV = "development";`

// jest adapts Jest, whose program is the argument at script.
func jest(c *call, script int) (int, error) {
	if c.has("--listTests", "--showConfig", "--version", "--clearCache") {
		return 0, errNotTests
	}
	c.drop("--json", "--bail", "-b")
	results := append(c.take("--outputFile"), c.scratch(".json"))[0]
	added := []string{"--json", "--outputFile=" + results, "--bail=0"}
	if c.narrowed() {
		added = append(added, "--coverage=false", "--passWithNoTests")
	}
	return c.runJestLike("jest", script, fmt.Sprintf(plantedJest, "globalThis.test?.", "expect", c.Name), results, added)
}

// vitest adapts Vitest, which writes Jest's format.
func vitest(c *call, script int) (int, error) {
	if c.has("--version", "list", "bench", "init") {
		return 0, errNotTests
	}
	c.take("--bail")
	results := c.scratch(".json")
	added := []string{"--reporter=json", "--outputFile.json=" + results, "--bail=0"}
	if !c.has("--reporter") {
		added = append(added, "--reporter=default")
	}
	if c.narrowed() {
		c.drop("--coverage")
		added = append(added, "--coverage.enabled=false", "--passWithNoTests")
	}
	line := fmt.Sprintf(`import { test as t%[1]s, expect as e%[1]s } from "vitest"; `, c.Name) + fmt.Sprintf(plantedJest, "t"+c.Name, "e"+c.Name, c.Name)
	return c.runJestLike("vitest", script, line, results, added)
}

func (c *call) runJestLike(runner string, script int, line, results string, added []string) (int, error) {
	c.placeLate()
	filter := c.take("-t", "--testNamePattern")
	if filter != nil {
		filter = append(filter, c.Name)
	}
	if _, names := c.wanted(); c.narrowed() {
		files := c.wantedFiles()
		if files == nil {
			return 0, nil
		}
		line = ""
		if names != nil {
			filter = nil
		}
		for _, name := range names {
			filter = append(filter, regexp.QuoteMeta(name[strings.LastIndex(nameSeparator+name, nameSeparator):])+"$")
		}
		// The files go before any flag that takes a list, and after Vitest's subcommand.
		if runner == "vitest" && len(c.args) > script+1 && c.args[script+1] == "run" {
			script++
		}
		c.args = slices.Insert(c.args, script+1, files...)
	}
	if filter != nil {
		added = append(added, "--testNamePattern="+strings.Join(filter, "|"))
	}
	if c.Unmarked {
		line += unmarkJest
	}
	planted := c.appendTo(line, func(path, source string) bool {
		return line != "" && jestFile.MatchString(path) && declaresTest.MatchString(source)
	})
	end := len(c.args)
	if i := slices.Index(c.args, "--"); i >= 0 {
		end = i
	}
	c.args = slices.Insert(c.args, end, added...)
	said := text.Capture{Limit: 64 << 10}
	out := io.MultiWriter(os.Stdout, &said)
	exit, err := c.run(runner, out, out)
	c.addJestResults(results)
	c.report.expectPlants(planted)
	c.report.Masked = otherFailure.MatchString(said.String())
	return c.hide(exit), err
}

func (c *call) addJestResults(file string) {
	var results struct {
		TestResults []struct {
			Name, Status, Message string
			AssertionResults      []struct {
				AncestorTitles, FailureMessages []string
				Title, Status                   string
				Duration                        float64
			}
		}
	}
	data, _ := os.ReadFile(file)
	_ = json.Unmarshal(data, &results) // Results that cannot be read are lost, which the gate notices.
	for _, suite := range results.TestResults {
		path, explained := c.relative(suite.Name), false
		for _, a := range suite.AssertionResults {
			status := Skip
			if a.Status == "passed" || a.Status == "failed" {
				status = Status(strings.TrimSuffix(a.Status, "ed"))
			}
			explained = explained || status == Fail
			if a.Title != c.Name {
				name := strings.Join(append(slices.DeleteFunc(a.AncestorTitles, func(s string) bool { return s == "" }), a.Title), nameSeparator)
				c.report.Add(Test{
					ID:      ID{path, name},
					Status:  status,
					Todo:    a.Status == "todo",
					Seconds: a.Duration / 1000,
					Output:  text.Plain(strings.Join(a.FailureMessages, "\n")),
				})
			} else if status != Skip {
				c.report.plant(path, fateOf(status))
			}
		}
		// Jest puts the tests' failures in the message too; Vitest only a hook's.
		hookFailed := strings.Contains(suite.Message, "Test suite failed to run") || suite.Message != "" && !strings.Contains(suite.Message, "●")
		if suite.Status == "failed" && (!explained || hookFailed) {
			c.report.Add(Test{ID: ID{Suite: path}, Status: Fail, Output: text.Plain(suite.Message)})
		}
	}
}
