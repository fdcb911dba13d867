package runner

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"io"
	"strconv"
	"strings"

	"github.com/r1/r1/libs/text/lazy"
)

// The formats that are read from a runner with no adapter.
const (
	JUnit = "JUnit XML"
	TAP   = "TAP"
)

// Shimmed reports whether an adapter made the report, which can then also narrow a run.
func (r *Report) Shimmed() bool {
	return r.Runners != nil && r.Runners[0] != JUnit && r.Runners[0] != TAP
}

// ParseJUnit returns the test cases of a JUnit XML file, as far as it can be read.
func ParseJUnit(data []byte) (tests []Test) {
	type problem struct {
		Message string `xml:"message,attr"`
		Text    string `xml:",chardata"`
	}
	decoder := xml.NewDecoder(bytes.NewReader(data))
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	for {
		token, err := decoder.Token()
		if err != nil {
			return tests
		}
		var c struct {
			Name     string    `xml:"name,attr"`
			Class    string    `xml:"classname,attr"`
			File     string    `xml:"file,attr"`
			Time     string    `xml:"time,attr"`
			Failures []problem `xml:"failure"`
			Errors   []problem `xml:"error"`
			Skipped  []problem `xml:"skipped"`
		}
		start, ok := token.(xml.StartElement)
		if !ok || start.Name.Local != "testcase" || decoder.DecodeElement(&c, &start) != nil {
			continue
		}
		t := Test{ID: ID{cmp.Or(c.Class, c.File), c.Name}, Status: Pass}
		if seconds, err := strconv.ParseFloat(c.Time, 64); err == nil && seconds > 0 && seconds < 1e9 {
			t.Seconds = seconds
		}
		if c.Skipped != nil {
			t.Status = Skip
		}
		for _, p := range append(c.Failures, c.Errors...) {
			t.Status = Fail
			t.Output += cmp.Or(strings.TrimSpace(p.Text), p.Message) + "\n"
		}
		tests = append(tests, t)
	}
}

var (
	tapPlan = lazy.Regexp(`(?m)^1\.\.\d+`)
	// tapResult captures "not ", the number, the name and any directive in "not ok 2 - adds # TODO".
	tapResult = lazy.Regexp(`^\s*(not )?ok(?: +(\d+)|$| )\s*(?:- )?(.*?)\s*(?:# *((?i:skip|todo))?.*)?$`)
)

// ParseTAP returns the results in output that follows the Test Anything Protocol.
func ParseTAP(output string) (tests []Test) {
	if !tapPlan.MatchString(output) {
		return nil
	}
	for line := range strings.Lines(output) {
		m := tapResult().FindStringSubmatch(strings.TrimRight(line, "\r\n"))
		if m == nil {
			if last := len(tests) - 1; last >= 0 && tests[last].Status == Fail && len(tests[last].Output) < MaxOutput {
				tests[last].Output += line
			}
			continue
		}
		t := Test{ID: ID{Name: cmp.Or(m[3], "test "+m[2])}, Status: Pass}
		if m[4] != "" {
			t.Status = Skip
		} else if m[1] != "" {
			t.Status, t.Output = Fail, line
		}
		tests = append(tests, t)
	}
	return tests
}
