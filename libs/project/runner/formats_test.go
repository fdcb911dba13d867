package runner

import (
	"slices"
	"strings"
	"testing"
)

func statuses(tests []Test) string {
	var all []string
	for _, t := range tests {
		all = append(all, string(t.Status))
	}
	return strings.Join(all, " ")
}

func TestStandardFormats(t *testing.T) {
	junit := ParseJUnit([]byte(`<testsuites><testsuite name="s"><testcase name="a"/>
		<testcase name="b"><failure/></testcase>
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
	f.Fuzz(func(t *testing.T, output string) {
		for _, test := range slices.Concat(ParseJUnit([]byte(output)), ParseTAP(output)) {
			if test.Status != Pass && test.Status != Fail && test.Status != Skip {
				t.Errorf("%v has the status %q", test.ID, test.Status)
			}
		}
	})
}
