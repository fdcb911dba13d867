package runner

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/r1/r1/libs/text"
)

func statuses(tests []Test) string {
	var all []string
	for _, t := range tests {
		all = append(all, string(t.Status))
	}
	return strings.Join(all, " ")
}

func TestStandardFormats(t *testing.T) {
	junit := ParseJUnit([]byte(`<testsuites><testsuite name="s"><testcase name="a"/><testcase name="b"><failure/></testcase>
		<testcase name="c"><error/></testcase><testcase name="d"><skipped/></testcase></testsuite></testsuites>`))
	if got := statuses(junit); got != "pass fail fail skip" {
		t.Errorf("JUnit: %s", got)
	}
	if got := statuses(ParseTAP("1..3\nok 1 - a\nnot ok 2 - b\nok 3 - c # SKIP no network\n")); got != "pass fail skip" {
		t.Errorf("TAP: %s", got)
	}
	if got := len(ParseTAP("ok  \texample.com/m\t0.1s\n")) + len(ParseJUnit([]byte("<project/>"))); got != 0 {
		t.Errorf("found %d tests in other output", got)
	}
}

func TestAFailureStandsOverAnyRepeat(t *testing.T) {
	var r Report
	for _, status := range []Status{Skip, Pass, Fail, Pass, Skip} {
		r.Add(Test{ID: ID{Name: "a"}, Status: status})
	}
	if got := statuses(r.Tests); got != "fail" {
		t.Error(got)
	}
}

func FuzzResults(f *testing.F) {
	f.Add(`<testsuite name="a"><testcase classname="b" name="c" time="1"><failure>no</failure></testcase></testsuite>`)
	f.Add("TAP version 14\n1..2\nok 1 - a # SKIP\n    not ok 1 - inner\nnot ok 2 - b\n")
	f.Add("     Running unittests src/lib.rs (target/debug/deps/a-1)\ntest a ... FAILED\n\n---- a stdout ----\nno\n\ntest result: FAILED.\n")
	f.Add(`{"Action":"run","Package":"a","Test":"T"}` + "\n" + `{"Action":"fail","Package":"a","Test":"T"}` + "\n" + `{"Action":"fail","Package":"a"}` + "\nFAIL a [build failed]")
	f.Add(`{"names": ["a", "b"], "failed": true}`)
	f.Fuzz(func(t *testing.T, output string) {
		shown := os.Stdout
		os.Stdout, _ = os.OpenFile(os.DevNull, os.O_WRONLY, 0)
		defer func() { os.Stdout.Close(); os.Stdout = shown }()
		c := &call{}
		c.addCargoResults(output, 1)
		events := &goStream{goRun: &goRun{call: c, test: "planted"}, output: map[ID]*text.Capture{}}
		for line := range strings.Lines(output) {
			events.line([]byte(line))
			c.addNodeResult(line)
		}
		for _, test := range slices.Concat(c.report.Tests, ParseJUnit([]byte(output)), ParseTAP(output)) {
			if test.Status != Pass && test.Status != Fail && test.Status != Skip {
				t.Errorf("%v has the status %q", test.ID, test.Status)
			}
		}
	})
}
