package ruby

import (
	"os"
	"strings"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/runner"
)

var linters = project.Patterns{`rubocop`, `standardrb`}

// adapt serves any program in Ruby, since a runner may be started by Rake or be loaded by a script. The hook passes
// down to each Ruby that it starts, and waits for a runner there.
func adapt(c *runner.Call) (int, error) {
	hook := "-r" + c.Kit + "/ruby/hook.rb"
	if strings.Contains(os.Getenv("RUBYOPT"), hook) || linters.Match(strings.Join(c.Args, " ")) {
		return 0, runner.ErrNotTests
	}
	c.PlaceLate()
	order, results := c.Scratch(".order"), c.Scratch(".jsonl")
	if err := os.WriteFile(order, []byte(orderFor(c)), 0o644); err != nil {
		return 0, err
	}
	// The shims stay in reach, since the program may start the runners of other languages.
	c.Env = append(os.Environ(), "R1_ORDER="+order, "R1_RESULTS="+results, "RUBYOPT="+hook+" "+os.Getenv("RUBYOPT"))
	exit, err := c.Run("", os.Stdout, os.Stderr)
	c.Report.Runners = nil
	records, _ := os.ReadFile(results) // Results that cannot be read are lost, which the gate notices.
	runner.ReadRecords(c, string(records))
	if c.Report.Runners == nil {
		return exit, err
	}
	c.Report.ExpectPlants(func(string) bool { return !c.Narrowed() })
	return c.Excuse(exit), err
}

// orderFor writes a call's order for the hook, which has no parser of JSON.
func orderFor(c *runner.Call) string {
	fields := []string{c.Plant, c.Root, ""}
	if c.Unmarked {
		fields[2] = "unmarked"
	}
	for _, id := range c.Only {
		fields = append(fields, id.Suite, id.Name)
	}
	return strings.Join(fields, "\x00")
}
