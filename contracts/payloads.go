package contracts

// MissionSubmitted starts a mission.
type MissionSubmitted struct {
	By   string `json:"by"`
	Spec Spec   `json:"spec"`
	// Checkout is where the result is delivered. It is not part of the contract.
	Checkout string `json:"checkout"`
	// Isolation is left out on a server, where each worker states its own.
	Isolation Isolation `json:"isolation,omitzero"`
	Skills    []Skill   `json:"skills,omitempty"`
	// Library holds the skills that an agent can load or run on demand.
	Library Digest `json:"library,omitempty"`
	// SkillDirs are the folders that the operator named for this mission.
	SkillDirs []string `json:"skill_dirs,omitempty"`
	// Request identifies a Submission, so that a repeat can be told from another under the same key.
	Request Digest `json:"request,omitempty" blob:"-"`
	// BaseFirst holds every model back until the checks have started on the base. Earlier releases did not.
	BaseFirst bool `json:"base_first,omitempty"`
}

// EventType implements Payload.
func (MissionSubmitted) EventType() string { return "r1.mission.submitted" }

// MissionPaused stops a mission and its clock.
type MissionPaused struct {
	By string `json:"by"`
}

// EventType implements Payload.
func (MissionPaused) EventType() string { return "r1.mission.paused" }

// MissionResumed continues a mission that was paused, interrupted or had ended short of its goal.
type MissionResumed struct {
	By string `json:"by"`
	// Budget replaces the mission's limits. What was spent stays spent.
	Budget    Budget    `json:"budget"`
	Isolation Isolation `json:"isolation,omitzero"`
	// Answer reaches the executors as an AgentSteered does.
	Answer string `json:"answer,omitempty"`
	// Amendment, if set, makes a new contract.
	Amendment *Amendment `json:"amendment,omitempty"`
}

// EventType implements Payload.
func (MissionResumed) EventType() string { return "r1.mission.resumed" }

// MissionCancelled ends a mission for good.
type MissionCancelled struct {
	By string `json:"by"`
}

// EventType implements Payload.
func (MissionCancelled) EventType() string { return "r1.mission.cancelled" }

// ReviewDecided is a person's answer to a mission that needs review.
type ReviewDecided struct {
	By       string `json:"by"`
	Approved bool   `json:"approved"`
	Contract Digest `json:"contract" blob:"-"`
	// Tree is empty if it was the plan that needed review.
	Tree   string `json:"tree"`
	Reason string `json:"reason,omitempty"`
}

// EventType implements Payload.
func (ReviewDecided) EventType() string { return "r1.review.decided" }

// SkillsChanged replaces the mission's skills from the next turn.
type SkillsChanged struct {
	By      string  `json:"by"`
	Skills  []Skill `json:"skills"`
	Library Digest  `json:"library,omitempty"`
}

// EventType implements Payload.
func (SkillsChanged) EventType() string { return "r1.skills.changed" }

// MissionSealed records an ending and its receipt.
type MissionSealed struct {
	Ending
	Receipt Digest `json:"receipt"`
}

// EventType implements Payload.
func (MissionSealed) EventType() string { return "r1.mission.sealed" }

// WorkStarted takes the lease on a piece of work. The ledger then refuses events from earlier epochs.
type WorkStarted struct {
	// Isolation is stated by the workers that run commands.
	Isolation Isolation `json:"isolation,omitzero"`
}

// EventType implements Payload.
func (WorkStarted) EventType() string { return "r1.work.started" }

// WorkFailed records a fault in r1 or its surroundings. The work is tried again a few times.
type WorkFailed struct {
	Reason string `json:"reason"`
}

// EventType implements Payload.
func (WorkFailed) EventType() string { return "r1.work.failed" }

// WorkStopped gives up a piece of work until an operator resumes the mission.
type WorkStopped struct {
	// Status is blocked, over_budget, rejected or failed.
	Status Status `json:"status"`
	Reason string `json:"reason"`
	// Call is the tool call that asked to stop, if one did.
	Call string `json:"call,omitempty"`
}

// EventType implements Payload.
func (WorkStopped) EventType() string { return "r1.work.stopped" }

// ModelRequested reserves money before a call.
type ModelRequested struct {
	Model      string  `json:"model"`
	ReserveUSD float64 `json:"reserve_usd"`
}

// EventType implements Payload.
func (ModelRequested) EventType() string { return "r1.model.requested" }

// ModelReplied records a reply, which is never requested again.
type ModelReplied struct {
	Model string `json:"model"`
	Cost  Cost   `json:"cost"`
	// Message is the whole reply in the object store, and Said is the start of its text.
	Message Digest `json:"message"`
	Said    string `json:"said,omitempty"`
	Calls   []Call `json:"calls,omitempty"`
	// Stop is end, length or refusal.
	Stop string `json:"stop"`
	// Prompt identifies the instructions and trimming that the reply was made under.
	Prompt Digest `json:"prompt" blob:"-"`
	// Estimate is r1's own count of the prompt's tokens, against which it calibrates.
	Estimate int `json:"estimate"`
}

// EventType implements Payload.
func (ModelReplied) EventType() string { return "r1.model.replied" }

// Call is a short account of a tool call.
type Call struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Preview string `json:"preview,omitempty"`
}

// ModelFailed releases a reservation.
type ModelFailed struct {
	Model  string `json:"model"`
	Cost   Cost   `json:"cost"`
	Reason string `json:"reason"`
	// Window is the context window to assume from now on, after an overflow.
	Window int `json:"window,omitempty"`
	// Fallback is the model that takes over, if this one now counts as down.
	Fallback string `json:"fallback,omitempty"`
}

// EventType implements Payload.
func (ModelFailed) EventType() string { return "r1.model.failed" }

// ToolRepeated precedes the one repeat of a call that a crash interrupted.
type ToolRepeated struct {
	Call string `json:"call"`
}

// EventType implements Payload.
func (ToolRepeated) EventType() string { return "r1.tool.repeated" }

// ToolFinished commits a step: its result, and the workspace if it changed.
type ToolFinished struct {
	Call string `json:"call"`
	// Output is what the model is shown, and Raw the original bytes where they differ.
	Output   Text      `json:"output"`
	Raw      Digest    `json:"raw,omitempty"`
	IsError  bool      `json:"is_error,omitempty"`
	Snapshot *Snapshot `json:"snapshot,omitempty"`
	// History is the agent's own index, commits, branches and stashes, if the step changed them.
	History Digest `json:"history,omitempty"`
	// LeftOut is all that the task's snapshots leave out, if the step changed that. It may be an empty list.
	LeftOut []LeftOut `json:"left_out,omitzero"`
}

// EventType implements Payload.
func (ToolFinished) EventType() string { return "r1.tool.finished" }

// AgentAdvised is a message from r1 to a model.
type AgentAdvised struct {
	Text Text `json:"text"`
	// Notes is true if it passes on the detector's notes.
	Notes bool `json:"notes,omitempty"`
	// Heard counts the words of operators that the model has had with this, if it passes any on.
	Heard int `json:"heard,omitempty"`
}

// EventType implements Payload.
func (AgentAdvised) EventType() string { return "r1.agent.advised" }

// PlanFrozen completes the contract.
type PlanFrozen struct {
	Plan Plan `json:"plan"`
	// Note says why the goal became one task although a model was asked to plan.
	Note string `json:"note,omitempty"`
}

// EventType implements Payload.
func (PlanFrozen) EventType() string { return "r1.plan.frozen" }

// TaskOpened adds a task that repairs a refused merged tree.
type TaskOpened struct {
	Task Task `json:"task"`
}

// EventType implements Payload.
func (TaskOpened) EventType() string { return "r1.task.opened" }

// TaskClaimed is an executor's word that a tree completes its task.
type TaskClaimed struct {
	// Call is the call to done, or empty if the model just stopped.
	Call     string   `json:"call,omitempty"`
	Summary  Text     `json:"summary"`
	Snapshot Snapshot `json:"snapshot"`
	// Caveats are what the executor says that it did not do or check.
	Caveats []string `json:"caveats,omitempty"`
	// LeftOut is what it made or changed, and the snapshot lacks.
	LeftOut []LeftOut `json:"left_out,omitempty"`
}

// EventType implements Payload.
func (TaskClaimed) EventType() string { return "r1.task.claimed" }

// TaskRebased sends a task back because it conflicts with tasks accepted meanwhile.
type TaskRebased struct {
	// Snapshot is the merge, with conflict markers, on top of the commit Onto.
	Onto     string   `json:"onto"`
	Snapshot Snapshot `json:"snapshot"`
	Message  Text     `json:"message"`
}

// EventType implements Payload.
func (TaskRebased) EventType() string { return "r1.task.rebased" }

// TaskAccepted moves the mission's branch from the commit Onto.
type TaskAccepted struct {
	Onto string   `json:"onto"`
	Head Snapshot `json:"head"`
}

// EventType implements Payload.
func (TaskAccepted) EventType() string { return "r1.task.accepted" }

// SetupProgressed says how far a command of setup, or the pull of an image, has got. It decides nothing.
type SetupProgressed struct {
	Step string `json:"step"`
	// Seconds is how long the step has run, and Line the latest that it printed. Both are left out at its start.
	Seconds float64 `json:"seconds,omitempty"`
	Line    string  `json:"line,omitempty"`
	Ended   bool    `json:"ended,omitempty"`
}

// EventType implements Payload.
func (SetupProgressed) EventType() string { return "r1.setup.progressed" }

// BaselineUnderWay says that the checks are known to start on the base, so that the work need not wait for their end.
type BaselineUnderWay struct {
	// Failing lists those that failed there in an earlier mission, if that is how it is known.
	Failing []FailingCheck `json:"failing,omitempty"`
}

// EventType implements Payload.
func (BaselineUnderWay) EventType() string { return "r1.baseline.underway" }

// BaselineRecorded says that setup has run and the checks have been tried on the base.
type BaselineRecorded struct {
	Notes []string `json:"notes,omitempty"`
	// SetupFailure says how a detected setup failed there, if it did.
	SetupFailure string `json:"setup_failure,omitempty"`
	// Failing lists the checks that fail there.
	Failing []FailingCheck `json:"failing,omitempty"`
}

// FailingCheck is a check that fails on the base.
type FailingCheck struct {
	// Says names the check, and the first few tests that fail or else how it ended.
	Says string `json:"says"`
	// Tests counts those that fail and must pass in the end.
	Tests int `json:"tests,omitempty"`
	// Excused is true if it may go on failing like this.
	Excused bool `json:"excused,omitempty"`
}

// EventType implements Payload.
func (BaselineRecorded) EventType() string { return "r1.baseline.recorded" }

// CheckFinished is evidence, reused for the same check and tree.
type CheckFinished struct {
	CheckResult
}

// EventType implements Payload.
func (CheckFinished) EventType() string { return "r1.check.finished" }

// ProbesWritten records the extra tests that a model wrote from the goal and the base alone.
type ProbesWritten struct {
	// Probes are the salted digests of hidden checks. With none, Note says why.
	Probes []Digest `json:"probes,omitempty"`
	Note   string   `json:"note,omitempty"`
}

// EventType implements Payload.
func (ProbesWritten) EventType() string { return "r1.probes.written" }

// ProbesRun records the probes that failed on a tree.
type ProbesRun struct {
	Failed []FailedProbe `json:"failed,omitempty"`
}

// EventType implements Payload.
func (ProbesRun) EventType() string { return "r1.probes.run" }

// FailedProbe holds the salted digests of a probe and of its output.
type FailedProbe struct {
	Probe  Digest `json:"probe"`
	Output Digest `json:"output"`
}

// StepsWatched holds the detector's notes that are open after a task's latest steps.
type StepsWatched struct {
	// Entries is how much of the conversation it has read, and Tree the files that it saw.
	Entries int       `json:"entries"`
	Tree    string    `json:"tree"`
	Notes   []Finding `json:"notes,omitempty"`
}

// EventType implements Payload.
func (StepsWatched) EventType() string { return "r1.steps.watched" }

// RuleFired is a supervisor's rule that a claim broke, with the evidence.
type RuleFired struct {
	// Rule is truncation-phrase, under-delivery or hidden-work.
	Rule    string `json:"rule"`
	Summary Text   `json:"summary"`
	// From and To are the trees before and after the task.
	From     string    `json:"from"`
	To       string    `json:"to"`
	Findings []Finding `json:"findings"`
}

// EventType implements Payload.
func (RuleFired) EventType() string { return "r1.rule.fired" }

// ClaimScreened lists the signs that a claim stops early.
type ClaimScreened struct {
	Findings []Finding `json:"findings,omitempty"`
}

// EventType implements Payload.
func (ClaimScreened) EventType() string { return "r1.claim.screened" }

// ClaimRefused hands the gate's reasons back to the executor.
type ClaimRefused struct {
	Message Text `json:"message"`
	// Gaps is true if nothing failed, and the claim goes back only for the tests that it lacks.
	Gaps bool `json:"gaps,omitempty"`
}

// EventType implements Payload.
func (ClaimRefused) EventType() string { return "r1.claim.refused" }
