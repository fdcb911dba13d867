package runner

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/r1/r1/libs/text"
)

// Uncaught starts the output of a test that crashed, where an adapter writes that output itself.
const Uncaught = "Uncaught "

// started is the status of a test that has begun. If no other follows, it ended the process.
const started Status = "started"

// record is a line of JSON from an adapter that runs inside its runner. One that names a Runner says only that this has
// started. One with no Name is the result of a whole file.
type record struct {
	Runner                     string
	File, Name, Parent, Output string
	Status                     Status
	Todo                       bool
	Seconds                    float64
}

// ReadRecords adds to a call's report what an adapter has recorded, one line at a time.
func ReadRecords(c *Call, lines string) {
	var begun []ID
	for line := range strings.Lines(lines) {
		var r record
		if json.Unmarshal([]byte(line), &r) != nil {
			continue
		}
		id := ID{Suite: ".", Name: r.Name}
		if r.File != "" {
			id.Suite = c.Relative(r.File)
		}
		switch {
		case r.Runner != "":
			c.Report.Runners = slices.Compact(slices.Sorted(slices.Values(append(c.Report.Runners, r.Runner))))
		case r.Name == c.Plant:
			c.Report.Plant(id.Suite, FateOf(r.Status))
		case r.Status == started:
			begun = append(begun, id)
		case r.Status == Pass, r.Status == Fail, r.Status == Skip:
			output := text.Plain(r.Output)
			c.Report.Add(Test{ID: id, Parent: r.Parent, Status: r.Status, Todo: r.Todo, Seconds: r.Seconds, Output: output})
		}
	}
	for _, id := range begun {
		if c.Report.Find(id).Status == "" {
			c.Report.Add(Unfinished(id, ""))
		}
	}
}

// Unfinished returns the result of a test during which its process ended, given what it had printed.
func Unfinished(id ID, output string) Test {
	return Test{ID: id, Status: Fail, Output: output + Uncaught + "Exit: the process ended during this test\n"}
}
