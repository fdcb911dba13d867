package node

import (
	"encoding/json"
	"os"
	"slices"
	"strings"

	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/libs/text"
)

// runHooked runs a runner whose hook writes its results through assets/record.cjs.
func runHooked(c *runner.Call, name string) (exit int, err error) {
	file := c.Scratch(".jsonl")
	c.Env = append(c.Env, "R1_RESULTS="+file)
	output, exit, err := c.Capture(name, 64<<10)
	results, _ := os.ReadFile(file) // Results that cannot be read are lost, which the gate notices.
	readHookedResults(c, string(results))
	if len(results) == 0 && exit != 0 && !c.Narrowed() { // It broke down before any test, as in a file of settings.
		c.Report.FailSuite(".", text.Plain(output))
	}
	return exit, err
}

// hookedResult is a line that assets/record.cjs writes.
type hookedResult struct {
	File, Name, Output string
	Status             runner.Status
	Todo               bool
	Seconds            float64
}

func readHookedResults(c *runner.Call, lines string) {
	statuses := []runner.Status{runner.Pass, runner.Fail, runner.Skip}
	for line := range strings.Lines(lines) {
		var r hookedResult
		if json.Unmarshal([]byte(line), &r) != nil || !slices.Contains(statuses, r.Status) {
			continue
		}
		id := runner.ID{Suite: ".", Name: r.Name}
		if r.File != "" {
			id.Suite = c.Relative(r.File)
		}
		if r.Name == c.Plant {
			c.Report.Plant(id.Suite, runner.FateOf(r.Status))
			continue
		}
		c.Report.Add(runner.Test{ID: id, Status: r.Status, Todo: r.Todo, Seconds: r.Seconds, Output: text.Plain(r.Output)})
	}
}
