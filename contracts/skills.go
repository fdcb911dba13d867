package contracts

// SkillCall is a deterministic skill and its input, as a contract freezes them.
type SkillCall struct {
	Name string `json:"name"`
	// Input is JSON.
	Input string `json:"input"`
	// Library holds the skill, those that it calls, and the constitution.
	Library Digest `json:"library"`
}

// SkillInvoked records a run of a deterministic skill, or the loading of a Markdown one.
type SkillInvoked struct {
	// By is an operator, or else the role at work.
	By            string `json:"by"`
	Skill         Skill  `json:"skill"`
	Version       string `json:"version,omitempty"`
	Deterministic bool   `json:"deterministic"`
	// Mission is the one that a caller outside it named.
	Mission    string `json:"mission,omitempty"`
	Input      Text   `json:"input"`
	InputBytes int    `json:"input_bytes"`
	Output     Text   `json:"output"`
	Error      string `json:"error,omitempty"`
	// Recording holds its effects, and Emitted its artifacts and annotations.
	Recording Digest `json:"recording,omitempty"`
	Emitted   Digest `json:"emitted,omitempty"`
	// Effects counts them all, and Cached those that came from the cache or a recording.
	Effects int     `json:"effects"`
	Cached  int     `json:"cached"`
	Cost    Cost    `json:"cost"`
	Seconds float64 `json:"seconds"`
}

// EventType implements Payload.
func (SkillInvoked) EventType() string { return "r1.skill.invoked" }

// SkillNoted is a record that a skill wrote. No rule reads it.
type SkillNoted struct {
	Skill   string `json:"skill"`
	Type    string `json:"type"`
	Content Text   `json:"content"`
}

// EventType implements Payload.
func (SkillNoted) EventType() string { return "r1.skill.noted" }

// SkillAccepted records that a person let a model's draft into their library.
type SkillAccepted struct {
	By    string `json:"by"`
	Skill Skill  `json:"skill"`
}

// EventType implements Payload.
func (SkillAccepted) EventType() string { return "r1.skill.accepted" }

// ModelConsulted settles the reservation for a call that is no part of any conversation: a skill's own, or with no
// Skill, another agent program's errand.
type ModelConsulted struct {
	Skill string `json:"skill"`
	Model string `json:"model"`
	Cost  Cost   `json:"cost"`
	// Message is the reply to an errand.
	Message Digest `json:"message,omitempty"`
}

// EventType implements Payload.
func (ModelConsulted) EventType() string { return "r1.model.consulted" }
