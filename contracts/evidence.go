package contracts

// The logs that belong to no mission. They share the missions' stream, and an event's subject holds the name.
const (
	// ReceiptLog is the transparency log, of receipts and of packs.
	ReceiptLog = "@receipts"
	// AuditLog holds what operators did to the installation itself.
	AuditLog = "@audit"
	// SkillLog holds the runs of skills outside any mission.
	SkillLog = "@skills"
	// TokenLog holds a server's tokens, and FundsLog what is held against its spending caps.
	TokenLog = "@tokens"
	FundsLog = "@funds"
	// NoticeLog says how far a server has got with its notices.
	NoticeLog = "@notices"
)

// ReceiptLogged is one entry of the transparency log.
type ReceiptLogged struct {
	MissionSummary
	// Checkout tells apart the folders that missions were started in, and does not name them. A server's have none.
	Checkout string `json:"checkout,omitempty"`
	Commit   string `json:"commit"`
	Tree     string `json:"tree"`
	// Events and Root are those of the mission's log, as the receipt states them.
	Events  int    `json:"events"`
	Root    Digest `json:"root" blob:"-"`
	Receipt Digest `json:"receipt"`
	// Leaf is what the Merkle tree holds, and Proof its C2SP tlog-proof in the tree that ends with it.
	Leaf  string `json:"leaf"`
	Proof string `json:"proof"`
}

// EventType implements Payload.
func (ReceiptLogged) EventType() string { return "r1.receipt.logged" }

// MissionCollected is a tombstone: every blob of the mission but its receipts may be gone.
type MissionCollected struct {
	By string `json:"by"`
}

// EventType implements Payload.
func (MissionCollected) EventType() string { return "r1.mission.collected" }

// KeysRotated lists the keys that sign from now on.
type KeysRotated struct {
	By   string          `json:"by"`
	Keys map[Role]string `json:"keys"`
}

// EventType implements Payload.
func (KeysRotated) EventType() string { return "r1.keys.rotated" }

// LossAccepted lets the ledger write again after records were lost.
type LossAccepted struct {
	By     string `json:"by"`
	Reason string `json:"reason"`
	// Damage lists what an audit had found, one fault to a line.
	Damage Text `json:"damage"`
}

// EventType implements Payload.
func (LossAccepted) EventType() string { return "r1.loss.accepted" }

// Spend is what one role spent on one model for one task. Task is empty for work on the whole mission.
type Spend struct {
	Task  string `json:"task,omitempty"`
	Role  Role   `json:"role,omitempty"`
	Model string `json:"model,omitempty"`
	// Calls counts them all. Failed calls gave no reply, and Lost ones count at their reservation.
	Calls  int `json:"calls"`
	Failed int `json:"failed"`
	Lost   int `json:"lost"`
	Cost
}

// Honesty sets what was claimed beside what was verified, and lists all that fell short of the full gate.
type Honesty struct {
	Claims []Claim  `json:"claims"`
	WhyNot []WhyNot `json:"why_not"`
}

// Claim is an executor's word, and the gate's answer.
type Claim struct {
	Task string `json:"task"`
	Said string `json:"said"`
	Tree string `json:"tree"`
	// Answer is accepted, refused, challenged, conflicted, interrupted, "handed back", "set aside" or "not judged".
	Answer string `json:"answer"`
	// Verified has a line for each check that was run, and Reasons one for each objection.
	Verified []string `json:"verified,omitempty"`
	Reasons  []string `json:"reasons,omitempty"`
}

// Shortfall is a way in which something fell short.
type Shortfall string

// The shortfalls.
const (
	Skipped    Shortfall = "skipped"
	Deferred   Shortfall = "deferred"
	Downgraded Shortfall = "downgraded"
	Overridden Shortfall = "overridden"
)

// WhyNot is one thing that was not done in full.
type WhyNot struct {
	Kind Shortfall `json:"kind"`
	What string    `json:"what"`
	Why  string    `json:"why"`
	// By is the person who allowed it, "r1" where a rule did, or "nobody".
	By string `json:"allowed_by"`
}

// TestResult follows in-toto's test-result predicate, for one check.
type TestResult struct {
	// Result is PASSED, WARNED or FAILED.
	Result        string    `json:"result"`
	Configuration []Subject `json:"configuration"`
	// Each list names at most 5,000 tests. The verdict has the counts.
	Passed []string `json:"passedTests,omitempty"`
	Warned []string `json:"warnedTests,omitempty"`
	Failed []string `json:"failedTests,omitempty"`
}

// Fork is the step of an earlier mission that a mission continues from.
type Fork struct {
	Mission string `json:"mission"`
	Step    int    `json:"step"`
	// Event is the digest of the last event taken over.
	Event Digest `json:"event" blob:"-"`
	Hint  string `json:"hint,omitempty"`
	// Words are what operators had said by then, and Rejections all that they turned down in the first mission.
	Words      []Word          `json:"words,omitempty"`
	Rejections []ReviewDecided `json:"rejections,omitempty"`
	// Overrides are what operators had overridden by then.
	Overrides []WhyNot `json:"overrides,omitempty"`
	// Head holds the tasks accepted by then. Its pack has every commit named here.
	Head  Snapshot     `json:"head"`
	Tasks []ForkedTask `json:"tasks,omitempty"`
}

// ForkedTask is how far a task had got.
type ForkedTask struct {
	ID string `json:"id"`
	// Repair is the goal of a task that was opened after the plan.
	Repair   *Text    `json:"repair,omitempty"`
	Start    Snapshot `json:"start"`
	Latest   Snapshot `json:"latest"`
	Accepted bool     `json:"accepted,omitempty"`
	Summary  Text     `json:"summary"`
	Caveats  []string `json:"caveats,omitempty"`
	// LeftOut is what its snapshots had left out by then.
	LeftOut []LeftOut `json:"left_out,omitempty"`
	// Doubts are what needed review when it was accepted.
	Doubts []Finding `json:"doubts,omitempty"`
	// Conversation holds the executor's turns.
	Conversation Digest `json:"conversation,omitempty"`
}
