package contracts

// Aim says what the evidence for a mission must show. It is empty in a mission
// of format 1, whose rules asked only that the checks pass.
type Aim string

// The aims.
const (
	// AimGoal asks for evidence that shows the goal.
	AimGoal Aim = "goal"
	// AimRefactor is the operator's word that behaviour should not change.
	AimRefactor Aim = "refactor"
	// AimNone is for a change that was handed in with no goal.
	AimNone Aim = "none"
)

// GoalProof says whether the evidence shows the goal.
type GoalProof string

// The answers.
const (
	GoalShown    GoalProof = "shown"
	GoalNotShown GoalProof = "not_shown"
	// GoalNone means that the only claim is that nothing got worse.
	GoalNone GoalProof = "none"
)

// Findings of the verifier that mean evidence is missing, and that more tests could supply it.
const (
	RuleGoalNotShown = "goal-not-shown"
	RuleNotRun       = "not-run"
)

// Shown is what the verifier found out about a change, beyond whether its checks pass.
type Shown struct {
	Goal GoalProof `json:"goal"`
	// Tests names the first few tests that show the goal, and TestCount counts them all.
	Tests     []string `json:"tests,omitempty"`
	TestCount int      `json:"test_count,omitempty"`
	// Checks names the operator's checks that show the goal.
	Checks []string `json:"checks,omitempty"`

	// Measured is false if the change was refused before r1 looked at which of its statements run.
	Measured bool `json:"measured"`
	// CodeChanged is true if any product source differs by more than comments and layout.
	CodeChanged bool `json:"code_changed,omitempty"`
	// Statements counts the changed statements that a test must run, and Run those that one does run.
	Statements int `json:"statements"`
	Run        int `json:"run"`
	// NotRun lists the first 500 lines that no passing test runs.
	NotRun []Place `json:"not_run"`
	// Unknown lists the first 100 lines of which r1 could not tell.
	Unknown []Place `json:"unknown,omitempty"`
	// Unmeasured names the first 50 changed files that no runner can measure, and UnmeasuredCount counts them all.
	Unmeasured      []string `json:"unmeasured,omitempty"`
	UnmeasuredCount int      `json:"unmeasured_count,omitempty"`
}

// Place is a line of a file in the change.
type Place struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

// Proof is what a result rests on.
type Proof struct {
	// Summary says it in one line.
	Summary string `json:"summary"`
	Shown
	// Examined is true if a model that never saw the change wrote tests for it, and a model reviewed it.
	Examined bool `json:"examined"`
	// Caveats are the executor's own words on what it did not do or check.
	Caveats []string `json:"caveats,omitempty"`
	// LeftOut is what the executor made or changed, and the result lacks.
	LeftOut []LeftOut `json:"left_out,omitempty"`
}
