package node

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/r1/r1/libs/project/runner"
)

const mocha = "mocha"

// adaptMocha leaves the work to assets/mocha-hook.cjs, which sees the tests whatever style they are declared in.
func adaptMocha(c *runner.Call, afterScript int) (int, error) {
	if c.Args.Has("--version", "-V", "--help", "--list-reporters", "--list-interfaces", "--dry-run") {
		return 0, runner.ErrNotTests
	}
	c.PlaceLate()
	c.Args.Drop("--watch", "-w")
	flags := []string{"--require", c.Kit + "/mocha-hook.cjs"}
	if hasParallelMode(c.Args[afterScript-1]) { // Its workers would be out of the hook's reach.
		c.Args.Drop("--parallel")
		flags = append(flags, "--no-parallel")
	}
	c.Args = slices.Insert(c.Args, afterScript, flags...)
	exit, err := runHooked(c, mocha)
	c.Report.ExpectPlants(func(string) bool { return !c.Narrowed() })

	// Mocha exits with the number of failures, so any more than the planted one have another cause.
	c.Report.Masked = exit > 1
	if c.Failed() { // A file that does not load is not among them.
		exit = max(exit, 1)
	}
	return c.Hide(exit), err
}

// hasParallelMode reports whether a Mocha is recent enough to have one. Those that are not refuse the flag.
func hasParallelMode(program string) bool {
	target, _ := filepath.EvalSymlinks(program)
	_, err := os.Stat(filepath.Join(target, "../../lib/nodejs"))
	return err == nil
}
