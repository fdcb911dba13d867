package contracts

import (
	"bytes"
	"encoding/json"
	"time"
)

// Submission asks for a mission. Most of its keys are those of a mission file, and what it leaves out comes from the
// repository's r1.yaml.
type Submission struct {
	// Project is by default the token's only one, or else the repository's name.
	Project string `json:"project,omitempty"`
	Source  Source `json:"source,omitzero"`

	// Goal may be left out for a change to judge. The only claim is then that nothing got worse.
	Goal string `json:"goal,omitempty"`
	// Refactor is the submitter's word that behaviour should not change, so that no test need show the goal.
	Refactor bool `json:"refactor,omitempty"`
	// Image is the sandbox's root file system, or "none" for the host's. It is by default the devcontainer's.
	Image string `json:"image,omitempty"`
	// Setup and Checks are detected if they are left out, and not if they are empty.
	Setup         []string        `json:"setup,omitzero"`
	Checks        []CheckRequest  `json:"checks,omitzero"`
	HiddenChecks  []HiddenRequest `json:"hidden_checks,omitempty"`
	Tasks         []TaskRequest   `json:"tasks,omitempty"`
	KnownFailures []string        `json:"known_failures,omitzero"`
	MayChange     []string        `json:"may_change,omitzero"`
	Protected     []string        `json:"protected,omitempty"`
	// Grants are the server's, among those that its policy lists.
	Grants
	NoPublicRegistries bool      `json:"no_public_registries,omitempty"`
	Services           []Service `json:"services,omitzero"`

	Packs    []string `json:"packs,omitzero"`
	Budget   Limits   `json:"budget,omitzero"`
	Parallel int      `json:"parallel,omitempty"`

	// Issue is the URL that the goal was taken from, and Agent one of the server's.
	Issue  string `json:"issue,omitempty"`
	Agent  string `json:"agent,omitempty"`
	NoPlan bool   `json:"no_plan,omitempty"`
	// TasksFrom is a plan whose open items are to be the tasks. Its path is absolute if it lies outside the repository.
	TasksFrom         *File `json:"tasks_from,omitempty"`
	AdvisoryAntitrunc bool  `json:"advisory_antitrunc,omitempty"`
	// Prose has the planner find the items of TasksFrom, even if it has a checklist.
	Prose bool `json:"prose,omitempty"`
	// ConfirmPlan is by default true for prose, and else false.
	ConfirmPlan *bool `json:"confirm_plan,omitempty"`
	// Skills are the files of further skills. The server's own win over them.
	Skills []File `json:"skills,omitempty"`

	ModelChoice
}

// Source says which code a mission starts from: that of the git bundle sent with it, or that at a URL.
type Source struct {
	URL string `json:"url,omitempty"`
	// Base is a branch, a tag or a commit, by default HEAD. With a Change, the mission only judges the difference.
	Base   string `json:"base,omitempty"`
	Change string `json:"change,omitempty"`
	// Name, Remote, Author and Uncommitted are the submitter's word for the fields of a Spec.
	Name        string `json:"name,omitempty"`
	Remote      string `json:"remote,omitempty"`
	Author      string `json:"author,omitempty"`
	Uncommitted string `json:"uncommitted,omitempty"`
	// Folder is the package that the mission is about.
	Folder string `json:"folder,omitempty"`
	// Filters is as in a Spec.
	Filters Filters `json:"filters,omitzero"`
}

// ModelChoice names models as PROVIDER/NAME. The planner and the critic are by default the executor.
type ModelChoice struct {
	Model   string `json:"model,omitempty"`
	Planner string `json:"planner,omitempty"`
	// Critic may be "rules".
	Critic    string   `json:"critic,omitempty"`
	Fallbacks []string `json:"fallbacks,omitempty"`
	// Price is "IN,OUT" or "IN,OUT,CACHED" in dollars per million tokens. It and the rest describe the main model, and
	// any that is not known.
	Price     string `json:"price,omitempty"`
	Window    int    `json:"context_window,omitempty"`
	MaxOutput int    `json:"max_output,omitempty"`
	Effort    string `json:"effort,omitempty"`
}

// Limits is a Budget, of which any part may be left out.
type Limits struct {
	USD     *float64 `json:"usd,omitempty"`
	Minutes float64  `json:"minutes,omitempty"`
	Turns   int      `json:"turns,omitempty"`
}

// Over returns a budget with the limits that are given.
func (l Limits) Over(b Budget) Budget {
	if l.USD != nil {
		b.USD = *l.USD
	}
	if l.Minutes != 0 {
		b.Minutes = l.Minutes
	}
	if l.Turns != 0 {
		b.Turns = l.Turns
	}
	return b
}

// CheckRequest asks for a Check. In JSON a plain string will do, for a shell command.
type CheckRequest struct {
	Kind    CheckKind `json:"kind,omitempty"`
	Command string    `json:"command,omitempty"`
	Path    string    `json:"path,omitempty"`
	Pattern string    `json:"pattern,omitempty"`
	Skill   string    `json:"skill,omitempty"`
	// Input is the skill's.
	Input    json.RawMessage `json:"input,omitempty"`
	Seconds  float64         `json:"seconds,omitempty"`
	Advisory bool            `json:"advisory,omitempty"`
	NoWorse  bool            `json:"no_worse,omitempty"`
	// Ratio, Better and Runs are for a comparison. Better is "lower", which is the default, or "higher".
	Ratio  float64 `json:"ratio,omitempty"`
	Better string  `json:"better,omitempty"`
	Runs   *int    `json:"runs,omitempty"`
	// Origin is for a check that is carried over from an earlier mission, and that was not the user's own there.
	Origin Origin `json:"origin,omitempty"`
}

// UnmarshalJSON refuses an unknown key, since a misspelt one would weaken the check.
func (c *CheckRequest) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte(`"`)) {
		return json.Unmarshal(data, &c.Command)
	}
	type object CheckRequest
	in := json.NewDecoder(bytes.NewReader(data))
	in.DisallowUnknownFields()
	return in.Decode((*object)(c))
}

// HiddenRequest asks for a check that the executor cannot read.
type HiddenRequest struct {
	Check CheckRequest `json:"check"`
	// Files go into the checkout. Outside holds those under the absolute paths that the command names, which Named lists.
	Files   []File   `json:"files,omitempty"`
	Outside []File   `json:"outside,omitempty"`
	Named   []string `json:"named,omitempty"`
}

// TaskRequest asks for a Task.
type TaskRequest struct {
	ID     string          `json:"id,omitempty"`
	Goal   string          `json:"goal,omitempty"`
	After  []string        `json:"after,omitempty"`
	Checks []CheckRequest  `json:"checks,omitempty"`
	Tests  []string        `json:"tests,omitempty"`
	Files  []string        `json:"files,omitempty"`
	Skill  string          `json:"skill,omitempty"`
	Input  json.RawMessage `json:"input,omitempty"`
}

// File is a file's path and content.
type File struct {
	Path    string `json:"path"`
	Content []byte `json:"content"`
}

// MissionSummary is a mission as a list shows it.
type MissionSummary struct {
	Mission string `json:"mission"`
	Status  Status `json:"status"`
	Cost    Cost   `json:"cost"`
	// Goal is the start of the goal.
	Goal       string `json:"goal"`
	Repository string `json:"repository"`
	// Project is empty for a mission that no server runs.
	Project string    `json:"project,omitempty"`
	By      string    `json:"by"`
	Started time.Time `json:"started"`
}

// MissionPage is part of a list, the newest first. Next is the value of after for the rest.
type MissionPage struct {
	Missions []MissionSummary `json:"missions"`
	Next     string           `json:"next,omitempty"`
}

// Mission is where a mission stands.
type Mission struct {
	MissionSummary
	Reasons []string `json:"reasons"`
	Branch  string   `json:"branch"`
	Commit  string   `json:"commit"`
	// Receipt is a route in the API, and a file on the command line.
	Receipt string `json:"receipt"`
	// Proof is what the result rests on. A mission of format 1 has none.
	Proof *Proof `json:"proof,omitempty"`

	Base string `json:"base"`
	Tree string `json:"tree,omitempty"`
	// Contract is empty until it is frozen.
	Contract Digest `json:"contract,omitempty"`
	// AwaitsPlan is true while it is the plan that needs review, and no work has been done.
	AwaitsPlan bool `json:"awaits_plan,omitempty"`
	// AttemptBranches hold unaccepted work that Branch does not.
	AttemptBranches []string        `json:"attempt_branches,omitempty"`
	Uncommitted     string          `json:"uncommitted,omitempty"`
	Seconds         float64         `json:"seconds"`
	Turns           int             `json:"turns"`
	Budget          Budget          `json:"budget"`
	Isolation       Isolation       `json:"isolation"`
	Image           string          `json:"image,omitempty"`
	Tasks           []TaskState     `json:"tasks"`
	Checks          []CheckState    `json:"checks"`
	Findings        []Finding       `json:"findings"`
	Decisions       []ReviewDecided `json:"decisions,omitempty"`

	TraceID  string `json:"trace_id"`
	TraceURL string `json:"trace_url,omitempty"`
	// Warnings come only in the answer to a submission.
	Warnings []string `json:"warnings,omitempty"`
}

// TaskState is how far a task has got.
type TaskState struct {
	ID   string `json:"id"`
	Goal string `json:"goal"`
	// State is waiting, started or accepted.
	State string `json:"state"`
	// Evidence is checked, touched or unproven for an accepted task, and else open. Why explains all but the first.
	Evidence string   `json:"evidence"`
	Why      string   `json:"why,omitempty"`
	After    []string `json:"after,omitempty"`
	Tests    []string `json:"tests,omitempty"`
	// Claim is the executor's own account, which decides nothing.
	Claim string `json:"claim,omitempty"`
}

// CheckState is a check, with what the verifier saw on the mission's tree if it ran the check there.
type CheckState struct {
	Check
	Result *CheckResult `json:"result,omitempty"`
}

// Decision approves or rejects a mission that needs review.
type Decision struct {
	Reason string `json:"reason,omitempty"`
	// Tree and Contract are those that were read. If one is given and the mission has moved on, nothing is decided.
	// A contract with no tree decides only on the plan.
	Tree     string `json:"tree,omitempty"`
	Contract Digest `json:"contract,omitempty"`
}

// ReceiptSummary is a receipt as a list shows it.
type ReceiptSummary struct {
	Mission    string    `json:"mission"`
	Status     Status    `json:"status"`
	Sealed     time.Time `json:"sealed"`
	Repository string    `json:"repository"`
	Commit     string    `json:"commit"`
	Tree       string    `json:"tree"`
	Digest     Digest    `json:"digest"`
}

// ReceiptPage is part of a list, the newest first. Next is the value of after for the rest.
type ReceiptPage struct {
	Receipts []ReceiptSummary `json:"receipts"`
	Next     string           `json:"next,omitempty"`
}

// ServerInfo is what a server tells a caller about itself.
type ServerInfo struct {
	Version string `json:"version"`
	Caller  Caller `json:"caller"`
	// Models are those that the policy allows. With none listed, it allows any.
	Models       []Model `json:"models"`
	DefaultModel string  `json:"default_model,omitempty"`
	// JaegerURL is where traces are shown.
	JaegerURL string `json:"jaeger_url,omitempty"`
	// Spending has the caps that bind the caller this month.
	Spending []Allowance `json:"spending"`
}

// Allowance is a monthly cap, and how much of it is spent or is held for missions under way.
type Allowance struct {
	// Of is "person NAME", "project NAME" or "the server".
	Of      string  `json:"of"`
	CapUSD  float64 `json:"cap_usd"`
	UsedUSD float64 `json:"used_usd"`
}

// Failure is the body of every error.
type Failure struct {
	Error string `json:"error"`
}
