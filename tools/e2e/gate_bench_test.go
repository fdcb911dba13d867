//go:build integration

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/testenv"
)

// slowSuite is a project with one failing test, and ten files whose tests take over a second each.
type slowSuite struct {
	program, check string
	project        files
	slow           func(i int) files
	fix, addTest   []string
}

// world returns a machine with the project's files written, and not yet all committed.
func (s slowSuite) world(b *testing.B) *world {
	testenv.Need(b, s.program)
	w := newWorld(b, s.project, nil)
	w.useToolchains()
	for i := range 10 {
		w.write(s.slow(i))
	}
	return w
}

const (
	slowGoTest = `package p

import (
	"testing"
	"time"
)

func TestSlow(t *testing.T) { time.Sleep(time.Second) }
`
	slowNodeTest   = "require('node:test')('slow', () => new Promise((done) => setTimeout(done, 1000)));\n"
	doubleNodeTest = `const { test } = require('node:test');
const assert = require('node:assert');
const m = require('./m');

test('double', () => {
  assert.strictEqual(m.double(5), 10);
});
`
)

var slowSuites = map[string]slowSuite{
	"go": {
		"go", "go test -count=1 -p 1 ./...",
		goProject,
		func(i int) files { return files{fmt.Sprintf("p%d/p_test.go", i): slowGoTest} },
		[]string{"m.go", "n + 2", "n * 2"},
		[]string{"m_test.go", "", "\nfunc TestZero(t *testing.T) {\n\tif Double(0) != 0 {\n\t\tt.Fail()\n\t}\n}\n"},
	},
	"pytest": {
		"pytest", "pytest -q",
		files{
			"m.py":       "def double(n):\n    return n + 2\n",
			"test_m.py":  "import m\n\n\ndef test_double():\n    assert m.double(5) == 10\n",
			".gitignore": "__pycache__\n",
		},
		func(i int) files {
			return files{fmt.Sprintf("test_slow%d.py", i): "import time\n\n\ndef test_slow():\n    time.sleep(1)\n"}
		},
		[]string{"m.py", "n + 2", "n * 2"},
		[]string{"test_m.py", "", "\n\ndef test_zero():\n    assert m.double(0) == 0\n"},
	},
	"node": {
		"node", "node --test --test-concurrency=1",
		files{"m.js": "exports.double = (n) => n + 2;\n", "m.test.js": doubleNodeTest},
		func(i int) files { return files{fmt.Sprintf("slow%d.test.js", i): slowNodeTest} },
		[]string{"m.js", "n + 2", "n * 2"},
		[]string{"m.test.js", "", "test('zero', () => {\n  assert.strictEqual(m.double(0), 0);\n});\n"},
	},
}

// BenchmarkGate times r1 verify, with the baseline cached, against the plain check on the same commit.
func BenchmarkGate(b *testing.B) {
	for name, suite := range slowSuites {
		b.Run(name, func(b *testing.B) {
			w := suite.world(b)
			w.commit(nil)
			verify := func() { w.ends(contracts.Verified, "verify", "--check", suite.check, "--json") }
			plain := func() { w.exec("sh", "-c", suite.check) }
			commit := func(edits ...string) {
				w.git("checkout", "-q", "--detach", "main")
				w.edit(edits...)
				w.commit(nil)
			}
			commit(suite.fix...)
			verify()
			plain()
			var base, noTest, added time.Duration
			for b.Loop() {
				commit(suite.fix...)
				base += timed(plain)
				noTest += timed(verify)
				commit(append(suite.addTest, suite.fix...)...)
				added += timed(verify)
			}
			b.ReportMetric(base.Seconds()/float64(b.N), "plain-s")
			atMost(b, "no-test/plain", noTest.Seconds()/base.Seconds(), 1.5)
			atMost(b, "added-test/plain", added.Seconds()/base.Seconds(), 2)
		})
	}
}

// features holds, for each slow suite, a new function and a test of it.
var features = map[string]struct{ code, test []string }{
	"go": {
		[]string{"m.go", "", "\nfunc Triple(n int) int { return n * 3 }\n"},
		[]string{"m_test.go", "", "\nfunc TestTriple(t *testing.T) {\n\tif Triple(2) != 6 {\n\t\tt.Fail()\n\t}\n}\n"},
	},
	"pytest": {
		[]string{"m.py", "", "\n\ndef triple(n):\n    return n * 3\n"},
		[]string{"test_m.py", "", "\n\ndef test_triple():\n    assert m.triple(2) == 6\n"},
	},
	"node": {
		[]string{"m.js", "", "exports.triple = (n) => n * 3;\n"},
		[]string{"m.test.js", "", "test('triple', () => {\n  assert.strictEqual(m.triple(2), 6);\n});\n"},
	},
}

// BenchmarkGateOnGreen does the same for a goal on a green suite, where the change's own test must be tried.
// With no test, the whole suite must run a second time to show that nothing reaches the new code.
func BenchmarkGateOnGreen(b *testing.B) {
	for name, suite := range slowSuites {
		b.Run(name, func(b *testing.B) {
			w := suite.world(b)
			w.edit(suite.fix...)
			w.commit(nil)
			verify := func(status contracts.Status, edits []string) time.Duration {
				w.git("checkout", "-q", "--detach", "main")
				w.edit(edits...)
				w.commit(nil)
				return timed(func() { w.ends(status, "verify", "--check", suite.check, "--goal", "Triple", "--json") })
			}
			plain := func() { w.exec("sh", "-c", suite.check) }
			feature := features[name]
			withTest := slices.Concat(feature.code, feature.test)
			verify(contracts.Verified, withTest)
			plain()
			var base, tested, untested time.Duration
			for b.Loop() {
				base += timed(plain)
				tested += verify(contracts.Verified, withTest)
				untested += verify(contracts.NeedsReview, feature.code)
			}
			atMost(b, "tested/plain", tested.Seconds()/base.Seconds(), 2)
			atMost(b, "untested/plain", untested.Seconds()/base.Seconds(), 2)
		})
	}
}

func timed(do func()) time.Duration {
	start := time.Now()
	do()
	return time.Since(start)
}

// atMost reports a figure, and fails the benchmark if it misses its target.
func atMost(b *testing.B, unit string, got, target float64) {
	b.Helper()
	report := b.Logf // A benchmark that fails prints no metric.
	b.ReportMetric(got, unit)
	if got > target {
		report = b.Errorf
	}
	report("%s is %.3g; the target is %.3g", unit, got, target)
}

// built returns r1 as users have it, which starts faster than the test binary. With R1_CPU_PROFILE set it returns the
// latter, which writes a profile there.
func (w *world) built() string {
	if profile := os.Getenv("R1_CPU_PROFILE"); profile != "" {
		w.env = append(w.env, "R1_CPU_PROFILE="+profile)
		return w.program
	}
	return w.compiled("r1", "../r1")
}

// compiled builds a program into bin/bench, where an up-to-date one costs nothing.
func (w *world) compiled(name, source string, flags ...string) string {
	program, err := filepath.Abs("../../bin/bench/" + name)
	w.must(err)
	args := slices.Concat([]string{"build", "-buildvcs=false", "-ldflags=-s -w", "-o", program}, flags, []string{source})
	if out, err := exec.Command("go", args...).CombinedOutput(); err != nil {
		w.Fatalf("%v\n%s", err, out)
	}
	return program
}

// BenchmarkParallelTasks times eight tasks that each wait 5 s against one.
func BenchmarkParallelTasks(b *testing.B) {
	w := newWorld(b, files{"list": ""}, eachTask("sleep 5; touch $T"))
	w.program = w.built()
	run := func(n int) time.Duration {
		mission := "goal: Wait\nchecks: [test -f list]\ntasks:\n"
		for i := range n {
			mission += fmt.Sprintf("- {id: t%d, goal: Wait for %[1]d, checks: [test -f t%[1]d]}\n", i)
		}
		return timed(func() { w.ends(contracts.Verified, tasksMission(w, mission, "--parallel", "8")...) })
	}
	var one, eight time.Duration
	for b.Loop() {
		one, eight = one+run(1), eight+run(8)
	}
	atMost(b, "eight/one", eight.Seconds()/one.Seconds(), 2)
}

// BenchmarkManyFixed compares the processor time of r1 verify on changes that fix few tests and many.
func BenchmarkManyFixed(b *testing.B) {
	testenv.Need(b, "go")
	cost := func(tests int) time.Duration {
		source := "package m\n\nimport \"testing\"\n\nfunc TestDouble(t *testing.T) {\n" +
			fmt.Sprintf("\tfor n := 3; n < %d; n++ {\n", tests+3) +
			"\t\tt.Run(\"n\", func(t *testing.T) {\n\t\t\tif Double(n) != 2*n {\n\t\t\t\tt.Fail()\n\t\t\t}\n\t\t})\n\t}\n}\n"
		w := newWorld(b, goProject, nil)
		w.useToolchains()
		w.program = w.built()
		w.commit(files{"m_test.go": source})
		w.git("checkout", "-q", "--detach")
		w.edit("m.go", "n + 2", "n * 2")
		w.commit(nil)
		verify := func() *process {
			p := w.start("verify", "--check", "go test ./...", "--goal", "Double", "--json")
			p.ends(contracts.Verified)
			return p
		}
		verify() // This fills the build cache.
		usage := verify().ProcessState
		return usage.UserTime() + usage.SystemTime()
	}
	for b.Loop() {
		few, many := cost(1500), cost(10_000)
		b.ReportMetric(few.Seconds(), "1500-cpu-s")
		b.ReportMetric(many.Seconds(), "10000-cpu-s")
		atMost(b, "10000/1500", many.Seconds()/few.Seconds(), 10_000.0/1500)
	}
}
