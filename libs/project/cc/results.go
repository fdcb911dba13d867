package cc

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
)

// testRun is the run of one of CTest's tests, which may have cases of its own.
type testRun struct {
	listing
	name, output string
	// ending is how CTest says that it ended, as in "Passed" and "***Exception: SegFault".
	ending  string
	seconds float64
}

func (r *testRun) status() runner.Status {
	switch {
	case strings.HasPrefix(r.ending, "Passed"):
		return runner.Pass
	case strings.HasPrefix(r.ending, "***Skipped"), strings.Contains(r.ending, "(Disabled)"):
		return runner.Skip
	}
	return runner.Fail
}

// mustEnd reports whether the run's result rests on its program having come to its end.
func (r *testRun) mustEnd() bool { return r.status() == runner.Pass && !r.ownTerms }

// crash returns the line that says so, if the program was stopped by a signal or by a limit.
func (r *testRun) crash() string {
	before, how, crashed := strings.Cut(r.ending, "***Exception:")
	switch {
	case crashed:
		return runner.Uncaught + "Signal: " + strings.TrimSpace(before+how) + "\n"
	case strings.HasPrefix(r.ending, "***Timeout"):
		return runner.Uncaught + "Timeout: the test ran past its limit\n"
	}
	return ""
}

var (
	startLine = lazy.Regexp(`^\s+Start +(\d+): (.*)$`)
	// endLine captures the number and the rest of "1/4 Test #2: adds ....***Failed  0.01 sec".
	endLine = lazy.Regexp(`^\s*(?:\d+/\d+)? +Test +#(\d+): (.*?)(?: +([\d.]+) sec)?$`)
)

// parse returns the runs in CTest's verbose output, where each line that a test prints follows its number.
func parse(output string) (runs []*testRun) {
	byNumber, printed := map[string]*testRun{}, map[*testRun][]string{}
	for line := range strings.Lines(text.Plain(output)) {
		line = strings.TrimRight(line, "\r\n")
		number, said, _ := strings.Cut(line, ": ")
		if r := byNumber[number]; r != nil {
			printed[r] = append(printed[r], said)
			if strings.HasPrefix(said, "Test timeout computed to be") { // That ends CTest's own lines.
				printed[r] = nil
			}
		} else if m := startLine().FindStringSubmatch(line); m != nil && byNumber[m[1]] == nil {
			byNumber[m[1]] = &testRun{name: m[2]}
			runs = append(runs, byNumber[m[1]])
		} else if m := endLine().FindStringSubmatch(line); m != nil && byNumber[m[1]] != nil {
			r := byNumber[m[1]]
			r.ending = strings.TrimLeft(strings.TrimPrefix(m[2], r.name), " .")
			r.seconds, _ = strconv.ParseFloat(m[3], 64) // It is only a hint.
		}
	}
	for _, r := range runs {
		r.output = strings.Join(printed[r], "\n") + "\n"
	}
	return runs
}

// read takes the output of a run whose programs left no notes, and so knows no planted test.
func read(c *runner.Call, output string) { addRuns(c, parse(output), nil) }

func addRuns(c *runner.Call, runs []*testRun, fates map[string]runner.Plant) {
	places := findPlaces(c)
	for _, r := range runs {
		for _, t := range r.tests(places) {
			c.Report.Add(t)
			if fate := fates[r.name]; fate != "" {
				c.Report.Plant(t.Suite, fate)
			}
		}
	}
}

// tests returns the result of each case that a run printed, and its own unless a case explains its failure.
func (r *testRun) tests(p places) (tests []runner.Test) {
	whole := runner.Test{ID: runner.ID{Suite: p.ofRun(r), Name: r.name}, Status: r.status(), Seconds: r.seconds}
	whole.Output = r.output + r.crash()
	cases := casesIn(r.output, cmp.Or(r.crash(), runner.Unfinished(runner.ID{}, "").Output))
	if len(cases) == 1 && p.ofCase(r.name) != "" { // CTest has a test for each case.
		if whole.Status == runner.Pass {
			whole.Status, whole.Output = cases[0].Status, cases[0].Output
		}
		return []runner.Test{whole}
	}
	isExplained := false
	for _, t := range cases {
		// A program that passes may have printed the failures of a run that it meant to fail.
		if t.Status == runner.Fail && whole.Status != runner.Fail && !strings.Contains(t.Output, runner.Uncaught+"Exit") {
			return []runner.Test{whole}
		}
		t.Suite, t.Parent = cmp.Or(p.ofCase(t.Name), whole.Suite), r.name
		t.Name = r.name + runner.GroupSeparator + strings.Replace(t.Name, ".", runner.GroupSeparator, 1)
		tests = append(tests, t)
		isExplained = isExplained || t.Status == runner.Fail
	}
	if r.ownTerms || len(tests) == 0 {
		return []runner.Test{whole}
	}
	if !isExplained {
		tests = append(tests, whole)
	}
	return tests
}

var (
	googleStart = lazy.Regexp(`\[ RUN      \] (\S+)$`)
	googleEnd   = lazy.Regexp(`\[( {7}OK |  FAILED  |  SKIPPED )\] ([^\s,]+)`)
	// unityEnd captures the name and the result in "test.c:12:adds:FAIL: Expected 1 Was 2".
	unityEnd = lazy.Regexp(`:\d+:(\w+):(PASS|FAIL|IGNORE)\b`)
	statuses = map[string]runner.Status{
		"OK": runner.Pass, "FAILED": runner.Fail, "SKIPPED": runner.Skip,
		"PASS": runner.Pass, "FAIL": runner.Fail, "IGNORE": runner.Skip,
	}
)

// casesIn returns the results that GoogleTest or Unity has printed. A case that never ends gets the given output.
func casesIn(output, unfinished string) (cases []runner.Test) {
	var running string
	var said strings.Builder
	end := func(name, result string) {
		cases = append(cases, runner.Test{ID: runner.ID{Name: name}, Status: statuses[result], Output: said.String()})
		running = ""
		said.Reset()
	}
	for line := range strings.SplitSeq(output, "\n") {
		if m := googleStart().FindStringSubmatch(line); m != nil && running == "" {
			running = m[1]
			said.Reset()
		} else if m := googleEnd().FindStringSubmatch(line); m != nil && m[2] == running {
			end(running, strings.TrimSpace(m[1]))
		} else if m := unityEnd().FindStringSubmatch(line); m != nil && running == "" {
			said.WriteString(line + "\n")
			end(m[1], m[2])
		} else {
			said.WriteString(line + "\n")
		}
	}
	if running != "" {
		said.WriteString(unfinished)
		end(running, "FAILED")
	}
	return cases
}
