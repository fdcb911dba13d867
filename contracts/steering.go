package contracts

// AgentSteered is an operator's word to every model at work, from its next turn.
type AgentSteered struct {
	By   string `json:"by"`
	Text string `json:"text"`
	// Task is empty if it is for all.
	Task string `json:"task,omitempty"`
}

// EventType implements Payload.
func (AgentSteered) EventType() string { return "r1.agent.steered" }

// Word is something that an operator has told a mission: a steer, an answer, a hint or the reason for a decision.
type Word struct {
	AgentSteered
	// Heard is true once an executor has replied with it in its prompt.
	Heard bool `json:"heard,omitempty"`
}

// PlanEdited is an operator's new plan, and so a new contract. It is the only way in which scope is dropped.
type PlanEdited struct {
	By string `json:"by"`
	// Contract is the one that was edited.
	Contract Digest `json:"contract" blob:"-"`
	Plan     Plan   `json:"plan"`
}

// EventType implements Payload.
func (PlanEdited) EventType() string { return "r1.plan.edited" }

// PlanRevised is the planner's new way to a task that was given up. The task is tried afresh after the steps, with all
// that it asked for.
type PlanRevised struct {
	// Steps is empty if the planner sees no other way, and Note then says why.
	Steps []Task `json:"steps,omitempty"`
	Note  string `json:"note,omitempty"`
}

// EventType implements Payload.
func (PlanRevised) EventType() string { return "r1.plan.revised" }

// SessionSaved keeps another agent program's own record of its conversation, so that it can resume.
type SessionSaved struct {
	Session Digest `json:"session"`
}

// EventType implements Payload.
func (SessionSaved) EventType() string { return "r1.session.saved" }

// NoticeSent claims, for one replica, the notice of the transparency log's entry at a position.
type NoticeSent struct {
	// After is how many events the notice log had.
	After    int    `json:"after"`
	Position uint64 `json:"position"`
	// Open is true if the notice is still owed until a NoticeSettled names its position.
	Open bool `json:"open,omitempty"`
}

// EventType implements Payload.
func (NoticeSent) EventType() string { return "r1.notice.sent" }

// NoticeSettled says that a notice has been delivered, or given up.
type NoticeSettled struct {
	Position  uint64 `json:"position"`
	Delivered bool   `json:"delivered"`
}

// EventType implements Payload.
func (NoticeSettled) EventType() string { return "r1.notice.settled" }

// Agent is another agent program, as the executor.
type Agent struct {
	Name string `json:"name"`
	// Command starts it, and Resume continues its latest conversation. Both are shell text, and read the prompt on
	// standard input.
	Command string `json:"command"`
	Resume  string `json:"resume,omitempty"`
}

// Resumption asks for a mission to go on.
type Resumption struct {
	Limits
	// Answer is for an executor that was blocked.
	Answer string `json:"answer,omitempty"`
	Amendment
}

// Amendment is an operator's change to how a mission is set up and checked. Nothing that was run or signed before it
// counts afterwards.
type Amendment struct {
	// Setup replaces the commands of setup, unless it is left out. An empty list means that there is none.
	Setup []string `json:"setup,omitzero"`
	// Checks replace the commands that were given or detected for the whole mission. Every other check stays.
	Checks []string `json:"checks,omitempty"`
	// Env and Hosts add to the grants.
	Env   []string `json:"env,omitempty"`
	Hosts []string `json:"hosts,omitempty"`
}

// AmendedContract is what a receipt's honesty record says was overridden, once for each change by an Amendment.
const AmendedContract = "the contract"

// Steering asks for an AgentSteered.
type Steering struct {
	Text string `json:"text"`
	Task string `json:"task,omitempty"`
}

// PlanRequest is a plan as an operator edits it.
type PlanRequest struct {
	// Contract is the one that was read. If it is given and the mission has moved on, nothing is changed.
	Contract Digest         `json:"contract,omitempty"`
	Setup    []string       `json:"setup,omitempty"`
	Checks   []CheckRequest `json:"checks,omitempty"`
	Tasks    []TaskRequest  `json:"tasks"`
}

// Notice is what a webhook gets when a mission ends or has a question.
type Notice struct {
	// Type is r1.mission.ended, or r1.mission.asked if it waits for a person.
	Type      string  `json:"type"`
	Timestamp string  `json:"timestamp"`
	Data      Mission `json:"data"`
}
