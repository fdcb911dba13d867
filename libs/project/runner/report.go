package runner

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/r1/r1/libs/text"
)

// Status is a test's result.
type Status string

// The results. A test that is expected to fail counts as skipped, and the empty Status is a test that did not appear.
const (
	Skip Status = "skip"
	Pass Status = "pass"
	Fail Status = "fail"
)

// ID names a test. With no Name, it stands for a whole suite.
type ID struct {
	// Suite is a file, or a package's folder, relative to the repository's root where the runner allows.
	Suite string `json:"suite"`
	Name  string `json:"name"`
}

func (id ID) String() string {
	switch {
	case id.Name == "":
		return id.Suite
	case id.Suite == "" || id.Suite == ".":
		return id.Name
	}
	return id.Suite + "::" + id.Name
}

// DocSuite starts the suite of a test that lies in documentation. Such a test's name starts with its file.
const DocSuite = "doc "

// Place returns the file or folder that a test belongs to.
func (id ID) Place() string {
	if !strings.HasPrefix(id.Suite, DocSuite) {
		return id.Suite
	}
	file, _, _ := strings.Cut(id.Name, " ")
	return file
}

// Set returns a list of tests in a form that is quick to search.
func Set(ids []ID) map[ID]bool {
	members := make(map[ID]bool, len(ids))
	for _, id := range ids {
		members[id] = true
	}
	return members
}

// IDs returns the names of some tests.
func IDs(tests []Test) []ID {
	var ids []ID
	for _, t := range tests {
		ids = append(ids, t.ID)
	}
	return ids
}

// Test is one result. One with no Name is a suite that could not be built or loaded, that crashed,
// or that was skipped whole.
type Test struct {
	ID
	// Parent is the test that this is a subtest or a case of.
	Parent string `json:"parent,omitempty"`
	Status Status `json:"status"`
	// Todo is true for a skipped test that is only a note of one to write.
	Todo    bool    `json:"todo,omitempty"`
	Seconds float64 `json:"seconds,omitempty"`
	// Output is kept for failures only.
	Output string `json:"output,omitempty"`
}

// Plant is what became of a planted test.
type Plant string

// The fates of a planted test, from the one it should have to the worst.
const (
	PlantFailed Plant = "failed"
	// PlantIgnored means that it failed, and the runner reported success.
	PlantIgnored Plant = "ignored"
	PlantLost    Plant = "lost"
	PlantPassed  Plant = "passed"
)

var fates = []Plant{"", PlantFailed, PlantIgnored, PlantLost, PlantPassed}

// Report is what the test runners of one check reported.
type Report struct {
	Runners []string `json:"runners,omitempty"`
	// Tests are in the order that they ran.
	Tests []Test `json:"tests,omitempty"`
	// Planted has an entry for each suite that a test was planted in.
	Planted map[string]Plant `json:"planted,omitempty"`
	// Masked is true if the planted failure may have hidden another reason to exit with an error.
	Masked bool `json:"masked,omitempty"`

	index map[ID]int
}

// MaxOutput is how much of a failure's output is kept.
const MaxOutput = 4000

// Index prepares the report for Find. After it, any number of goroutines may read the report.
func (r *Report) Index() {
	if r.index != nil {
		return
	}
	r.index = make(map[ID]int, len(r.Tests))
	for i, t := range r.Tests {
		r.index[t.ID] = i
	}
}

// Find returns a test, or the zero Test.
func (r *Report) Find(id ID) Test {
	r.Index()
	if i, ok := r.index[id]; ok {
		return r.Tests[i]
	}
	return Test{}
}

// Add records a result. Of several for one test, a failure stands, and a pass beats a skip.
func (r *Report) Add(t Test) {
	t.Output = text.Ends(t.Output, MaxOutput)
	if t.Status != Fail {
		t.Output = ""
	}
	switch old := r.Find(t.ID); {
	case old.Status == "":
		r.index[t.ID] = len(r.Tests)
		r.Tests = append(r.Tests, t)
	case old.Status == Skip || old.Status == Pass && t.Status == Fail:
		r.Tests[r.index[t.ID]] = t
	}
}

// FailSuite records that a whole suite could not be built or loaded, or crashed. The suite "." stands for them all.
func (r *Report) FailSuite(suite, output string) {
	r.Add(Test{ID: ID{Suite: suite}, Status: Fail, Output: output})
}

// With returns the tests that have a status.
func (r *Report) With(status Status) []Test {
	var tests []Test
	for _, t := range r.Tests {
		if t.Status == status {
			tests = append(tests, t)
		}
	}
	return tests
}

// Has reports whether any test has a status.
func (r *Report) Has(status Status) bool {
	return slices.ContainsFunc(r.Tests, func(t Test) bool { return t.Status == status })
}

// Count counts the tests that have a status, leaving out those that only hold subtests.
func (r *Report) Count(status Status) (n int) {
	parents := map[ID]bool{}
	for _, t := range r.Tests {
		if t.Parent != "" && t.Status == status {
			parents[ID{t.Suite, t.Parent}] = true
		}
	}
	for _, t := range r.Tests {
		if t.Status == status && !parents[t.ID] {
			n++
		}
	}
	return n
}

// Plant records the fate of a planted test. The worst for a suite stands.
func (r *Report) Plant(suite string, fate Plant) {
	if r.Planted == nil {
		r.Planted = map[string]Plant{}
	}
	if slices.Index(fates, fate) > slices.Index(fates, r.Planted[suite]) {
		r.Planted[suite] = fate
	}
}

// FateOf returns the fate of a planted test that had a result.
func FateOf(s Status) Plant {
	switch s {
	case Fail:
		return PlantFailed
	case Pass:
		return PlantPassed
	default:
		return PlantLost
	}
}

// ExpectPlants marks as lost the planted test of each suite that passed a real test without it.
func (r *Report) ExpectPlants(planted func(suite string) bool) {
	for _, t := range r.Tests {
		if t.Status == Pass && r.Planted[t.Suite] == "" && planted(t.Suite) {
			r.Plant(t.Suite, PlantLost)
		}
	}
}

// Merge adds another report, given in JSON. One that cannot be read adds nothing.
func (r *Report) Merge(encoded []byte) {
	var other Report
	if json.Unmarshal(encoded, &other) != nil {
		return
	}
	r.Runners = slices.Compact(slices.Sorted(slices.Values(append(r.Runners, other.Runners...))))
	r.Masked = r.Masked || other.Masked
	for _, t := range other.Tests {
		r.Add(t)
	}
	for _, suite := range slices.Sorted(maps.Keys(other.Planted)) {
		r.Plant(suite, other.Planted[suite])
	}
}
