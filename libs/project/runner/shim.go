package runner

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// An adapter handles one call of a program. It returns errNotTests if the call runs no tests.
type adapter func(*call) (exit int, err error)

var errNotTests = errors.New("not a run of tests")

var adapters = map[string]adapter{
	"go": goTest, "node": node, "cargo": cargoTest, "mvn": maven,
	"python": python, "python3": python, "pytest": python,
}

// call is one call of a shim, inside the sandbox.
type call struct {
	order
	// name is the program that was asked for, and program the real one.
	name, program string
	args          []string
	env           []string
	report        Report
	edits
}

const (
	shimArg = "__shim"
	// noShims takes the place of the shims' folder on a runner's PATH. It does not exist,
	// and tells a shim that a test has reached it some other way, as through Yarn's wrapper.
	noShims = "/none"
)

// Main takes over the process if it was started as a shim. Every program that
// installs shims must call it first in main or TestMain.
func Main() {
	if len(os.Args) < 4 || os.Args[1] != shimArg {
		return
	}
	exit, err := shim(os.Args[2], os.Args[3], os.Args[4:])
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", os.Args[3], err)
		exit = 127
	}
	os.Exit(exit)
}

func shim(kit, name string, args []string) (int, error) {
	c := &call{name: name, args: slices.Clone(args)}
	data, err := os.ReadFile(filepath.Join(kit, "order.json"))
	if err = errors.Join(err, json.Unmarshal(data, &c.order), os.MkdirAll(c.Out, 0o755)); err != nil {
		return 0, err
	}
	// Yarn or a version manager may put its own folder first and call the name again, so only later folders are searched.
	path := filepath.SplitList(os.Getenv("PATH"))
	at := slices.IndexFunc(path, func(dir string) bool { return dir == kit+"/bin" || dir == kit+noShims })
	for _, dir := range path[at+1:] {
		c.program, err = exec.LookPath(filepath.Join(dir, name))
		if err == nil && dir != kit+"/bin" {
			break
		}
	}
	if c.program == "" {
		return 0, errors.New("not found")
	}
	exit, err := 0, errNotTests
	if !slices.Contains(path, kit+noShims) {
		exit, err = adapters[name](c)
	}
	for _, undo := range c.undo {
		undo()
	}
	if signal := c.stoppedBy.Load(); signal != 0 { // Half a run is no evidence.
		return 128 + int(signal), nil
	}
	if errors.Is(err, errNotTests) {
		return 0, syscall.Exec(c.program, append([]string{c.program}, args...), os.Environ())
	}
	if err != nil {
		return 0, err
	}
	data, err = json.Marshal(c.report)
	return exit, errors.Join(err, os.WriteFile(c.scratch(".report"), data, 0o644))
}

// scratch returns a new file's name. Names sort by time.
func (c *call) scratch(suffix string) string {
	return filepath.Join(c.Out, fmt.Sprintf("%020d-%d%s", time.Now().UnixNano(), os.Getpid(), suffix))
}

// run runs the real program out of the shims' reach, so that a test which starts a runner gets a plain one.
func (c *call) run(runner string, stdout, stderr io.Writer) (int, error) {
	c.report.Runners = []string{runner}
	cmd := exec.Command(c.program, c.args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = os.Stdin, stdout, stderr, time.Second
	for _, kv := range os.Environ() {
		switch name, value, _ := strings.Cut(kv, "="); name {
		case "PATH":
			kv = strings.ReplaceAll(kv, c.Kit+"/bin", c.Kit+noShims)
		case "PYTHONPATH":
			rest := slices.DeleteFunc(filepath.SplitList(value), func(dir string) bool { return strings.HasPrefix(dir, c.Kit) })
			kv = name + "=" + strings.Join(rest, ":")
		}
		if kv != "PYTHONPATH=" {
			cmd.Env = append(cmd.Env, kv)
		}
	}
	cmd.Env = append(cmd.Env, c.env...)
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	go c.passSignals(cmd.Process)
	if err := cmd.Wait(); cmd.ProcessState == nil {
		return 0, err
	}
	if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal()), nil
	}
	return cmd.ProcessState.ExitCode(), nil
}

func (c *call) narrowed() bool { return len(c.Only) > 0 }

// failed reports whether a real test failed with no excuse.
func (c *call) failed() bool {
	excused := Set(c.Excused)
	return slices.ContainsFunc(c.report.Tests, func(t Test) bool { return t.Status == Fail && !excused[t.ID] })
}

// hide returns the exit code that the runner would have had without the planted and the excused failures.
func (c *call) hide(exit int) int {
	hidden := len(c.report.With(Fail)) > 0
	for _, fate := range c.report.Planted {
		hidden = hidden || fate == PlantFailed
	}
	if c.narrowed() || hidden && !c.failed() {
		return 0
	}
	return exit
}

// relative returns a path as a suite is named.
func (c *call) relative(path string) string {
	abs, _ := filepath.Abs(strings.TrimPrefix(path, "file://"))
	if rel, err := filepath.Rel(c.Root, abs); err == nil && filepath.IsLocal(rel) {
		return rel
	}
	return path
}

// take removes a flag that has a value, given either way, and returns its values.
func (c *call) take(names ...string) (values []string) {
	for i := 0; i < len(c.args); i++ {
		name, value, joined := strings.Cut(c.args[i], "=")
		if !slices.Contains(names, name) {
			continue
		}
		end := i + 1
		if !joined && end < len(c.args) {
			value, end = c.args[end], end+1
		}
		values, c.args, i = append(values, value), slices.Delete(c.args, i, end), i-1
	}
	return values
}

// drop removes flags that have no separate value, and reports whether there was one.
func (c *call) drop(names ...string) bool {
	before := len(c.args)
	c.args = slices.DeleteFunc(c.args, func(arg string) bool { return slices.Contains(names, strings.Split(arg, "=")[0]) })
	return len(c.args) < before
}

func (c *call) has(names ...string) bool {
	return slices.ContainsFunc(c.args, func(arg string) bool { return slices.Contains(names, strings.Split(arg, "=")[0]) })
}

// operands returns the arguments that are neither flags nor the values of the given flags, and the others.
func operands(args, valued []string) (plain, flags []string) {
	for i := 0; i < len(args); i++ {
		switch {
		case slices.Contains(valued, args[i]) && i+1 < len(args):
			flags, i = append(flags, args[i], args[i+1]), i+1
		case strings.HasPrefix(args[i], "-"):
			flags = append(flags, args[i])
		default:
			plain = append(plain, args[i])
		}
	}
	return plain, flags
}

// wanted returns the suites of a narrowed run, and its tests' names unless some suite is wanted whole.
func (c *call) wanted() (suites, names []string) {
	for _, id := range c.Only {
		suites, names = append(suites, id.Suite), append(names, id.Name)
	}
	if slices.Contains(names, "") {
		names = nil
	}
	return slices.Compact(slices.Sorted(slices.Values(suites))), slices.Compact(slices.Sorted(slices.Values(names)))
}
