package contracts

// Contract is what a mission must achieve, frozen before work starts. The
// operator signs the Spec and the planner the Plan, which can only add to it.
type Contract struct {
	Spec Spec `json:"spec"`
	Plan Plan `json:"plan"`
}

// Spec is what the operator asked for.
type Spec struct {
	Goal Text `json:"goal"`
	Aim  Aim  `json:"aim,omitempty"`
	// Issue is the URL that the goal was taken from.
	Issue string `json:"issue,omitempty"`
	// Project is set if a server runs the mission.
	Project string `json:"project,omitempty"`
	// Repository is the name of the repository's folder, and Remote its origin as HOST/PATH.
	Repository string   `json:"repository"`
	Remote     string   `json:"remote,omitempty"`
	Base       Snapshot `json:"base"`
	// BaseParts are further packs, which have the trees and files that the base's own pack lacks.
	BaseParts []Digest `json:"base_parts,omitempty"`
	// Filters helps to tell which files the operator's git would encrypt, so that none is committed in plain text.
	Filters Filters `json:"filters,omitzero"`
	// Uncommitted is "included" or "left out" when the checkout had such changes.
	Uncommitted string `json:"uncommitted,omitempty"`
	// Author signs the mission's commits, as "Name <address>".
	Author string `json:"author"`
	// Change is work done elsewhere. A mission that has one only judges it.
	Change *Snapshot `json:"change,omitempty"`
	Fork   *Fork     `json:"fork,omitempty"`
	// Folder is the package that the operator was in, unless that was the repository's root.
	Folder string `json:"folder,omitempty"`
	// Scaffold is true if the base holds no project yet, so that setup need not work there.
	Scaffold bool `json:"scaffold,omitempty"`

	// Image is the root file system of every sandbox, by a name that ends in a digest. With none, that is the host's.
	Image string `json:"image,omitempty"`
	// Versions choose among the host's toolchains.
	Versions []Versions `json:"versions,omitempty"`

	Setup  Setup   `json:"setup"`
	Checks []Check `json:"checks,omitempty"`
	// LeftOut says what the project's CI does and the detected checks do not.
	LeftOut []string `json:"left_out,omitempty"`
	// Tasks is empty when a model is to draft them.
	Tasks []Task `json:"tasks,omitempty"`
	// PlanFile is set if they are a plan's items, to which a planner may add checks.
	PlanFile *PlanFile `json:"plan_file,omitempty"`
	// ConfirmPlan holds the work back until an operator approves the plan.
	ConfirmPlan bool `json:"confirm_plan,omitempty"`
	// AdvisoryAntitrunc makes the findings of antitrunc decide nothing.
	AdvisoryAntitrunc bool `json:"advisory_antitrunc,omitempty"`

	KnownFailures []string `json:"known_failures,omitempty"`
	MayChange     []string `json:"may_change,omitempty"`
	Protected     []string `json:"protected,omitempty"`
	Grants
	// NoPublicRegistries leaves setup and the executor only the hosts that are granted.
	NoPublicRegistries bool      `json:"no_public_registries,omitempty"`
	Services           []Service `json:"services,omitempty"`
	// Packs are all those whose skills the mission has.
	Packs []Pack `json:"packs,omitempty"`
	// MCPServers names the operator's servers whose tools the executor gets. They run outside the sandbox.
	MCPServers []string `json:"mcp_servers,omitempty"`

	Budget Budget `json:"budget"`
	// Growth scales to the plan those limits that the operator did not give.
	Growth Growth `json:"growth,omitzero"`
	Models Models `json:"models"`
	// Agent is the executor, if that is not r1's own.
	Agent *Agent `json:"agent,omitempty"`
	// Parallel is how many tasks may be under way at once.
	Parallel int `json:"parallel"`
}

// Served reports whether a server's workers run the mission. Any other is run by the one process that attends it, on
// the machine that has its checkout.
func (s Spec) Served() bool { return s.Project != "" }

// Setup says how the base gets its dependencies.
type Setup struct {
	// Commands can reach the allowed hosts.
	Commands []string `json:"commands,omitempty"`
	// Detected commands are r1's guess, which it makes again for a tree with other dependencies. The mission goes on if
	// they fail on the base.
	Detected bool `json:"detected,omitempty"`
	// Fixed is true if a server's policy lets no plan bring a setup in the place of this one.
	Fixed bool `json:"fixed,omitempty"`
	// Borrowed names ignored folders, such as node_modules, copied from the checkout.
	Borrowed []string `json:"borrowed,omitempty"`
	// From lists the files that detected commands were learnt from.
	From []string `json:"from,omitempty"`
}

// Plan is the tasks of a mission, and any checks that the planner added to the whole.
type Plan struct {
	Tasks  []Task  `json:"tasks,omitempty"`
	Checks []Check `json:"checks,omitempty"`
	// Setup takes the place of a detected one in a new project.
	Setup []string `json:"setup,omitempty"`
	// Background holds the sentences of a prose spec that the planner took to ask for nothing.
	Background Text `json:"background,omitzero"`
}

// Task is a part of the goal that one agent works on.
type Task struct {
	ID     string   `json:"id"`
	Goal   Text     `json:"goal"`
	After  []string `json:"after,omitempty"`
	Checks []Check  `json:"checks,omitempty"`
	// Tests must pass, in any of the mission's checks. Without checks or tests, one of Files must change.
	Tests []string `json:"tests,omitempty"`
	Files []string `json:"files,omitempty"`
	// Skill does the task, in the place of a model.
	Skill SkillCall `json:"skill,omitzero"`
}

// PlanFile is the plan that a mission's tasks come from.
type PlanFile struct {
	Name string `json:"name"`
	// Path is empty if it lies outside the repository.
	Path string `json:"path,omitempty"`
	// Ticked and Optional count the items that were left out.
	Ticked   int `json:"ticked,omitempty"`
	Optional int `json:"optional,omitempty"`
	// Prose is its text, if it has no items and the planner is to find them.
	Prose Digest `json:"prose,omitempty"`
}

// Origin says who asked for a check.
type Origin string

// The origins of a check.
const (
	FromUser    Origin = "user"
	FromR1      Origin = "detected"
	FromPlanner Origin = "planner"
	// FromPolicy is a server's demand on every mission, which says nothing of this one's goal.
	FromPolicy Origin = "policy"
)

// CheckKind says how a check is decided.
type CheckKind string

// The kinds of check.
const (
	// ShellCheck passes when Command exits 0 and any tests that it runs pass.
	ShellCheck CheckKind = "shell"
	// TestsCheck is a ShellCheck that must also run at least one test.
	TestsCheck CheckKind = "tests"
	// BuildCheck passes when Command exits 0.
	BuildCheck CheckKind = "build"
	// LintCheck passes when Command exits 0. One that fails at base too decides nothing, and none shows the goal.
	LintCheck CheckKind = "lint"
	// FileCheck passes when Path exists.
	FileCheck CheckKind = "file_exists"
	// ContentCheck passes when the regular expression Pattern matches the file at Path.
	ContentCheck CheckKind = "content_match"
	// SkillCheck passes when Skill runs to its end, and its result is not false.
	SkillCheck CheckKind = "skill"
	// CompareCheck passes when the number that Command prints is at least Ratio times better with the change than
	// without.
	CompareCheck CheckKind = "compare"
	// HiddenCheck is one of the others, which only the verifier and the operator can read.
	HiddenCheck CheckKind = "hidden"
)

// Check is a condition on a tree that compiled code decides.
type Check struct {
	// ID is unique within a contract.
	ID      string    `json:"id"`
	Kind    CheckKind `json:"kind"`
	Origin  Origin    `json:"origin"`
	Command string    `json:"command,omitempty"`
	Path    string    `json:"path,omitempty"`
	Pattern string    `json:"pattern,omitempty"`
	Skill   SkillCall `json:"skill,omitzero"`
	// From is the file that a detected check was learnt from, unless it is the ecosystem's usual one.
	From string `json:"from,omitempty"`
	// Ratio is what a comparison requires. A lower number is the better one, unless Higher is set.
	Ratio  float64 `json:"ratio,omitempty"`
	Higher bool    `json:"higher,omitempty"`
	// Runs is how often a comparison runs on each side. Zero means the default.
	Runs int `json:"runs,omitempty"`
	// Secret is the salted digest of a hidden check.
	Secret Digest `json:"secret,omitempty"`
	// Seconds limits one run. Zero means the default.
	Seconds float64 `json:"seconds,omitempty"`
	// Advisory checks are reported, and decide nothing.
	Advisory bool `json:"advisory,omitempty"`
	// NoWorse checks may go on failing as they do at base.
	NoWorse bool `json:"no_worse,omitempty"`
}

// Budget limits a mission. Minutes count only while it runs, and Turns are the executor's.
type Budget struct {
	USD     float64 `json:"usd"`
	Minutes float64 `json:"minutes"`
	Turns   int     `json:"turns"`
}

// Growth raises each limit of a budget to PerTask for every task of the plan, up to Most.
type Growth struct {
	PerTask Budget `json:"per_task"`
	Most    Budget `json:"most"`
}

// Models gives each role its model. A role without one works by rule.
type Models struct {
	Planner     *Model `json:"planner,omitempty"`
	Implementer *Model `json:"implementer,omitempty"`
	Critic      *Model `json:"critic,omitempty"`
	// Fallbacks take over, in order, from a model that is down.
	Fallbacks []Model `json:"fallbacks,omitempty"`
	// FixedCritic is true if a policy has named the critic's model, so that none may take over from it.
	FixedCritic bool `json:"fixed_critic,omitempty"`
}
