package php

import (
	"cmp"
	"encoding/xml"
	"strings"

	"github.com/r1/r1/libs/project/runner"
)

// withData stands between the name of a test and the label of one of its cases.
const withData = " with data set "

// testSuite is a part of PHPUnit's log: all of it, a class, or the cases of one method.
type testSuite struct {
	Name   string      `xml:"name,attr"`
	File   string      `xml:"file,attr"`
	Suites []testSuite `xml:"testsuite"`
	Cases  []testCase  `xml:"testcase"`
}

type testCase struct {
	Name     string    `xml:"name,attr"`
	File     string    `xml:"file,attr"`
	Seconds  float64   `xml:"time,attr"`
	Failures []problem `xml:"failure"`
	Errors   []problem `xml:"error"`
	Skipped  []problem `xml:"skipped"`
}

type problem struct {
	Type string `xml:"type,attr"`
	Text string `xml:",chardata"`
}

// message returns what is said after the line that names the test.
func (p problem) message() string {
	_, message, _ := strings.Cut(p.Text, "\n")
	return strings.TrimSpace(cmp.Or(message, p.Text)) + "\n"
}

func read(c *runner.Call, results string) {
	var all testSuite
	decoder := xml.NewDecoder(strings.NewReader(strings.Map(legalInXML, results)))
	decoder.Strict = false
	_ = decoder.Decode(&all) // Results that cannot be read are lost, which the gate notices.
	all.addTo(c)
}

// legalInXML drops the control characters that the names of cases may bring.
func legalInXML(r rune) rune {
	if r < ' ' && r != '\n' && r != '\t' {
		return -1
	}
	return r
}

// addTo names each test by the file of its class, and not by that of a parent which declares it.
func (s testSuite) addTo(c *runner.Call) {
	for _, inner := range s.Suites {
		inner.File = cmp.Or(inner.File, s.File)
		inner.addTo(c)
	}
	for _, one := range s.Cases {
		t := one.result()
		t.Suite = c.Relative(cmp.Or(s.File, one.File, c.Root))
		_, method, holdsCases := strings.Cut(s.Name, "::")
		switch {
		case t.Name == "test"+c.Plant && t.Status == runner.Skip: // The class skips all its tests.
		case t.Name == "test"+c.Plant:
			c.Report.Plant(t.Suite, runner.FateOf(t.Status))
		case holdsCases && t.Parent == "" && t.Status == runner.Fail: // Its data could not be made.
			c.Report.FailSuite(t.Suite, method+"\n"+t.Output)
		default:
			c.Report.Add(t)
		}
	}
}

func (one testCase) result() runner.Test {
	t := runner.Test{ID: runner.ID{Name: one.Name}, Status: runner.Pass, Seconds: one.Seconds}
	if method, label, isCase := strings.Cut(one.Name, withData); isCase {
		t.Name, t.Parent = method+"["+label+"]", method
	}
	if one.Skipped != nil {
		t.Status = runner.Skip
	}
	for _, p := range one.Failures {
		t.Status = runner.Fail
		t.Output += p.message()
	}
	for _, p := range one.Errors {
		isOnlyRisky := strings.Contains(p.Type, "Risky") || strings.HasSuffix(p.Type, `Framework\OutputError`)
		if !isOnlyRisky {
			t.Status = runner.Fail
			t.Output += runner.Uncaught + p.Type + ": " + strings.TrimPrefix(p.message(), p.Type+": ")
		}
	}
	return t
}
