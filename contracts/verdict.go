package contracts

import "fmt"

// Result is a judge's answer, or the weight of one finding.
type Result string

// The results, from best to worst. A finding whose result is Pass is only a note.
const (
	Pass   Result = "pass"
	Review Result = "review"
	Refuse Result = "refuse"
)

// Scope says how much of the contract a verdict covers.
type Scope string

// The scopes.
const (
	TaskScope    Scope = "task"
	MissionScope Scope = "mission"
)

// Verdict is one role's answer on one tree. The event names the mission and the role.
type Verdict struct {
	Scope    Scope  `json:"scope"`
	Task     string `json:"task,omitempty"`
	Contract Digest `json:"contract" blob:"-"`
	// Base is the commit that the tree was compared with.
	Base     string    `json:"base"`
	Tree     string    `json:"tree"`
	Result   Result    `json:"result"`
	Findings []Finding `json:"findings,omitempty"`
	// Checks is the verifier's evidence, and Diff the patch that the critic read.
	Checks []CheckResult `json:"checks,omitempty"`
	Diff   Digest        `json:"diff,omitempty"`
	// Shown is in the verifier's verdict on a whole mission.
	Shown *Shown `json:"shown,omitempty"`
}

// EventType implements Payload.
func (Verdict) EventType() string { return "r1.verdict.signed" }

// Finding is one reason behind a verdict.
type Finding struct {
	// Rule names the kind of finding, such as check-failed.
	Rule     string `json:"rule"`
	Severity Result `json:"severity"`
	Message  string `json:"message"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
	// Detail is what the executor needs in order to act, such as a test's output.
	Detail   Digest   `json:"detail,omitempty"`
	Evidence []Digest `json:"evidence,omitempty"`
}

// CheckResult is what the verifier saw when it ran a check on a tree.
type CheckResult struct {
	Check    string  `json:"check"`
	Tree     string  `json:"tree"`
	Passed   bool    `json:"passed"`
	Exit     int     `json:"exit"`
	TimedOut bool    `json:"timed_out,omitempty"`
	Seconds  float64 `json:"seconds"`
	// Output holds the raw bytes: all of them, or the start and the end of a long output.
	Output Digest `json:"output,omitempty"`

	// Runners is empty when the exit code is the only evidence.
	Runners []string `json:"runners,omitempty"`
	Tests   Tally    `json:"tests,omitzero"`
	// Packages counts them for each package, if there are several.
	Packages []PackageTally `json:"packages,omitempty"`
	// Report holds each test's result.
	Report Digest `json:"report,omitempty"`

	// The rest is set in a verdict, where the run is compared with the base's.
	Shows Showing `json:"shows,omitempty"`
	// Fixed names the first few tests that fail on the base's code and pass now, and FixedCount counts them all.
	Fixed      []string `json:"fixed,omitempty"`
	FixedCount int      `json:"fixed_count,omitempty"`
	// Planted is true if a planted test failed beside every real one, as it must.
	Planted bool `json:"planted,omitempty"`
	// Inherited is true if the check only fails as it did at base. It then does not refuse the change, and has not passed.
	Inherited bool `json:"inherited,omitempty"`
	// Compared is what a comparison measured.
	Compared *Compared `json:"compared,omitempty"`
}

// Compared holds the medians of the numbers that a command printed without the change and with it.
type Compared struct {
	Before float64 `json:"before"`
	After  float64 `json:"after"`
	// Ratio is how many times better the change is.
	Ratio float64 `json:"ratio"`
	Runs  int     `json:"runs"`
}

// Showing is what a check that passes says about a change.
type Showing string

// The showings.
const (
	FailingToPassing Showing = "failing to passing"
	NoRegression     Showing = "no regression"
)

// Tally counts tests.
type Tally struct {
	Passed  int `json:"passed"`
	Failed  int `json:"failed"`
	Skipped int `json:"skipped"`
}

func (t Tally) String() string {
	s := fmt.Sprintf("%d passed, %d failed", t.Passed, t.Failed)
	if t.Skipped > 0 {
		s += fmt.Sprintf(", %d skipped", t.Skipped)
	}
	return s
}

// PackageTally counts the tests under one folder that has a manifest.
type PackageTally struct {
	Package string `json:"package"`
	Tests   Tally  `json:"tests"`
}
