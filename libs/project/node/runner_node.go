package node

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/libs/text/lazy"
)

const nodeTest = "node --test"

// plantedByHook asks assets/node-hook.cjs to declare the planted test.
const plantedByHook = `globalThis[Symbol.for(%[1]q)]?.((test, options, body) => test(%[1]q, options, body));`

var importsRunner = lazy.Regexp(`["']node:test["']`)

func adaptNodeTest(c *runner.Call) (int, error) {
	c.PlaceLate()
	c.Args.Drop("--watch")
	patterns := c.Args.Take("--test-name-pattern")
	files, flags := c.Args.Operands(valuedFlags)
	planted := func(string) bool { return false }
	if _, names := c.Wanted(); c.Narrowed() {
		files = wantedFiles(c)
		if files == nil {
			return 0, nil
		}
		if names != nil {
			patterns = nil
		}
		for _, name := range names {
			for part := range strings.SplitSeq(name, runner.GroupSeparator) {
				patterns = append(patterns, "^"+regexp.QuoteMeta(part)+"$")
			}
		}
	} else {
		planted = appendLine(c, func(_, code string) string {
			if !importsRunner.MatchString(code) {
				return ""
			}
			return fmt.Sprintf(plantedByHook, c.Plant)
		})
		if patterns != nil {
			patterns = append(patterns, c.Plant)
		}
	}
	for _, pattern := range patterns {
		flags = append(flags, "--test-name-pattern="+pattern)
	}
	if !flags.Has("--test-reporter") {
		flags = append(flags, "--test-reporter=tap")
	}
	if !flags.Has("--test-reporter-destination") {
		flags = append(flags, "--test-reporter-destination=stdout")
	}
	file := c.Scratch(".jsonl")
	flags = append(flags, "--test-reporter="+c.Kit+"/node-reporter.mjs", "--test-reporter-destination="+file)
	c.Args = slices.Concat(runner.Args{"--require=" + c.Kit + "/node-hook.cjs"}, flags, files)
	exit, err := c.Run(nodeTest, os.Stdout, os.Stderr)
	results, _ := os.ReadFile(file) // Results that cannot be read are lost, which the gate notices.
	readNodeResults(c, string(results))
	c.Report.ExpectPlants(planted)
	if !c.Report.Has(runner.Fail) && !c.Narrowed() {
		return exit, err
	}
	return c.Hide(exit), err
}

// nodeResult is a line that assets/node-reporter.mjs writes.
type nodeResult struct {
	File, Output, Stderr                    string
	Names                                   []string
	Failed, Skipped, Todo, Group, Inherited bool
	Seconds                                 float64
}

func readNodeResults(c *runner.Call, lines string) {
	for line := range strings.Lines(lines) {
		var r nodeResult
		if json.Unmarshal([]byte(line), &r) == nil && len(r.Names) > 0 {
			addNodeResult(c, r)
		}
	}
}

func addNodeResult(c *runner.Call, r nodeResult) {
	id := runner.ID{Suite: c.Relative(r.File), Name: strings.Join(r.Names, runner.GroupSeparator)}
	t := runner.Test{ID: id, Status: runner.Pass, Seconds: r.Seconds, Output: r.Output}
	if r.Failed {
		t.Status = runner.Fail
	}
	isPlanted := r.Names[len(r.Names)-1] == c.Plant
	// A file itself is reported if it has no tests, or its process fails.
	isFile := len(r.Names) == 1 && c.Relative(r.Names[0]) == t.Suite
	switch {
	case isPlanted && !r.Skipped:
		c.Report.Plant(t.Suite, runner.FateOf(t.Status))
	case isPlanted, r.Group && (!r.Failed || r.Inherited):
	case isFile && r.Failed:
		c.Report.FailSuite(t.Suite, r.Stderr+r.Output)
	case isFile:
		code, _ := os.ReadFile(r.File)
		if strings.Contains(string(code), c.Plant) && !c.Args.Has("--test-name-pattern") {
			c.Report.Plant(t.Suite, runner.PlantLost)
		} else if !importsRunner().Match(code) { // A plain script, whose exit code is its result.
			t.Name = "(script)"
			c.Report.Add(t)
		}
	default:
		if r.Skipped || r.Todo {
			t.Status, t.Todo = runner.Skip, r.Todo
		}
		c.Report.Add(t)
	}
}
