package runner

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/r1/r1/libs/text"
)

// Call is one call of a shim, inside the sandbox.
type Call struct {
	Order
	// Name is the program that was asked for, and Program the real one, which is looked for unless it is set.
	Name, Program string
	Args          Args
	// Env is added to the runner's environment.
	Env    []string
	Report Report
	edits
}

// noShims takes the place of the shims' folder on a runner's PATH. It does not exist,
// and tells a shim that a test has reached it some other way, as through a package manager's wrapper.
const noShims = "/none"

// Handle adapts the call, and records its report. If the call runs no tests, the real program replaces this process.
func (c *Call) Handle(adapt func(*Call) (int, error)) (exit int, err error) {
	if err := os.MkdirAll(c.Out, 0o755); err != nil {
		return 0, err
	}
	path := filepath.SplitList(os.Getenv("PATH"))
	c.Program = cmp.Or(c.Program, c.lookPath(path))
	if c.Program == "" {
		return 0, errors.New("not found")
	}
	original := append([]string{c.Program}, c.Args...)
	err = ErrNotTests
	if !slices.Contains(path, c.Kit+noShims) {
		exit, err = adapt(c)
	}
	c.UndoEdits()
	if signal := c.stoppedBy.Load(); signal != 0 { // Half a run is no evidence.
		return 128 + int(signal), nil
	}
	if errors.Is(err, ErrNotTests) {
		return 0, syscall.Exec(c.Program, original, os.Environ())
	}
	if err != nil {
		return 0, err
	}
	report, err := json.Marshal(c.Report)
	if err != nil {
		return 0, err
	}
	return exit, os.WriteFile(c.Scratch(".report"), report, 0o644)
}

// lookPath finds the real program. A version manager may put its own folder first and call the name again,
// so only the folders after the shims' are searched.
func (c *Call) lookPath(path []string) string {
	shims := slices.IndexFunc(path, func(dir string) bool { return dir == c.Kit+"/bin" || dir == c.Kit+noShims })
	for _, dir := range path[shims+1:] {
		if program, err := exec.LookPath(filepath.Join(dir, c.Name)); err == nil && dir != c.Kit+"/bin" {
			return program
		}
	}
	return ""
}

// Run runs the real program out of the shims' reach, so that a test which starts a runner gets a plain one.
func (c *Call) Run(runner string, stdout, stderr io.Writer) (exit int, err error) {
	c.Report.Runners = []string{runner}
	cmd := exec.Command(c.Program, c.Args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, stdout, stderr
	cmd.WaitDelay = time.Second
	cmd.Env = append(c.plainEnviron(), c.Env...)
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

// Capture is Run for a runner whose output is needed too. It keeps about limit bytes of it.
func (c *Call) Capture(runner string, limit int) (output string, exit int, err error) {
	said := text.Capture{Limit: limit}
	both := io.MultiWriter(os.Stdout, &said)
	exit, err = c.Run(runner, both, both)
	return said.String(), exit, err
}

// plainEnviron returns the environment without the ways into the kit.
func (c *Call) plainEnviron() (environ []string) {
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		if name == "PATH" {
			value = strings.ReplaceAll(value, c.Kit+"/bin", c.Kit+noShims)
		}
		if slices.Contains(c.SearchPaths, name) {
			value = strings.Join(c.outsideKit(value), ":")
			if value == "" {
				continue
			}
		}
		environ = append(environ, name+"="+value)
	}
	return environ
}

// Failed reports whether a real test failed with no excuse.
func (c *Call) Failed() bool {
	excused := Set(c.Excused)
	return slices.ContainsFunc(c.Report.Tests, func(t Test) bool { return t.Status == Fail && !excused[t.ID] })
}

// Hide returns the exit code that the runner would have had without the planted and the excused failures.
func (c *Call) Hide(exit int) int {
	someFailure := c.Report.Has(Fail)
	for _, fate := range c.Report.Planted {
		someFailure = someFailure || fate == PlantFailed
	}
	if c.Narrowed() || someFailure && !c.Failed() {
		return 0
	}
	return exit
}

// Excuse is Hide for a runner whose exit code owes nothing to the planted test.
func (c *Call) Excuse(exit int) int {
	switch {
	case c.Narrowed():
		return 0
	case c.Failed():
		return max(exit, 1)
	case c.Report.Has(Fail):
		return 0
	}
	return exit
}
