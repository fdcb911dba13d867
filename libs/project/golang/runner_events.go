package golang

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
)

// event is a line of go test -json.
type event struct {
	Action, Package, Test, Output, ImportPath, FailedBuild string
	Elapsed                                                float64
}

func readEvents(c *runner.Call, events string) {
	newRun(c, io.Discard).follow(strings.NewReader(events))
}

// stream runs go test, and follows its events as they come.
func (r *run) stream() (int, error) {
	events, stdout := io.Pipe()
	var following sync.WaitGroup
	following.Go(func() { r.follow(events) })
	stderr := text.Capture{Limit: runner.MaxOutput}
	exit, err := r.Run(goTest, stdout, io.MultiWriter(os.Stderr, &stderr))
	stdout.Close()
	following.Wait()
	if said := stderr.String(); exit != 0 && len(r.Report.Tests) == 0 && said != "" {
		r.Report.FailSuite(r.Relative("."), said)
	}
	return exit, err
}

func (r *run) follow(events io.Reader) {
	for lines := bufio.NewReader(events); ; {
		line, err := lines.ReadString('\n')
		r.read(line)
		if err != nil {
			return
		}
	}
}

func (r *run) read(line string) {
	var e event
	if json.Unmarshal([]byte(line), &e) != nil {
		fmt.Fprint(r.shown, line)
		// Before Go 1.24, a failed build is reported outside the JSON.
		if f := strings.Fields(line); len(f) == 4 && f[0] == "FAIL" && f[3] == "failed]" {
			r.Report.FailSuite(r.suite(f[1]), line)
		}
		return
	}
	id := r.keepOutput(e)
	status := runner.Status(e.Action)
	switch ended := status == runner.Pass || status == runner.Fail || status == runner.Skip; {
	case e.Test == r.plantedTest:
		if ended {
			r.Report.Plant(id.Suite, runner.FateOf(status))
			delete(r.output, id)
		}
		return
	case ended && e.Test != "":
		r.endTest(id, status, e.Elapsed)
	case ended && r.endPackage(id.Suite, e):
		line = strings.Replace(line, `"Action":"fail"`, `"Action":"pass"`, 1)
	}
	if r.asJSON {
		fmt.Fprint(r.shown, line)
	} else if e.ImportPath != "" || r.verbose && e.Test != "" {
		fmt.Fprint(r.shown, e.Output)
	}
}

// keepOutput files an event's output under the test, package or build that it is about, and returns that.
func (r *run) keepOutput(e event) runner.ID {
	id := runner.ID{Suite: r.suite(e.Package), Name: e.Test}
	if e.ImportPath != "" {
		id = runner.ID{Suite: "build " + e.ImportPath}
	}
	if r.output[id] == nil && (e.Action == "run" || e.Test == "") {
		r.output[id] = &text.Capture{Limit: runner.MaxOutput}
	}
	if out := r.output[id]; out != nil && !strings.HasPrefix(e.Output, "=== ") {
		fmt.Fprint(out, e.Output)
	}
	return id
}

func (r *run) takeOutput(id runner.ID) string {
	defer delete(r.output, id)
	if out := r.output[id]; out != nil {
		return out.String()
	}
	return ""
}

func (r *run) endTest(id runner.ID, status runner.Status, seconds float64) {
	t := runner.Test{ID: id, Status: status, Seconds: seconds, Output: r.takeOutput(id)}
	if parent, _, nested := strings.Cut(id.Name, "/"); nested {
		t.Parent = parent
	}
	r.Report.Add(t)
	if status == runner.Fail && !r.asJSON && !r.verbose {
		fmt.Fprint(r.shown, t.Output)
	}
}

// failUnfinished fails the tests of a package that were running when its process died.
func (r *run) failUnfinished(suite string) {
	byName := func(a, b runner.ID) int { return strings.Compare(a.Name, b.Name) }
	for _, id := range slices.SortedFunc(maps.Keys(r.output), byName) {
		if id.Suite == suite && id.Name != "" && id.Name != r.plantedTest && !strings.HasPrefix(id.Name, "Benchmark") {
			r.endTest(id, runner.Fail, 0)
		}
	}
}

var crashed = lazy.Regexp(`panic: |race detected|--- FAIL`)

// endPackage reports whether only the planted test failed the package.
func (r *run) endPackage(suite string, e event) (hidden bool) {
	r.failUnfinished(suite)
	said := r.takeOutput(runner.ID{Suite: suite})
	if build := r.output[runner.ID{Suite: "build " + e.FailedBuild}]; build != nil {
		said = build.String() + said
	}
	fate := r.Report.Planted[suite]
	failed := slices.ContainsFunc(r.Report.With(runner.Fail), func(t runner.Test) bool { return t.Suite == suite })
	switch {
	case e.Action == "fail" && !failed && (fate != runner.PlantFailed || crashed.MatchString(said)):
		r.Report.FailSuite(suite, said)
	case e.Action == "fail" && !failed:
		hidden = true
		said = fmt.Sprintf("ok  \t%s\t%.3fs\n", e.Package, e.Elapsed)
		r.Report.Masked = r.Report.Masked || r.ownMain[suite]
	case e.Action == "pass" && fate == runner.PlantFailed:
		r.Report.Plant(suite, runner.PlantIgnored)
	}
	if r.suites[e.Package] != "" && fate == "" && !r.Narrowed() && (e.Action == "pass" || failed) {
		r.Report.Plant(suite, runner.PlantLost)
	}
	if !r.asJSON {
		fmt.Fprint(r.shown, said)
	}
	return hidden
}
