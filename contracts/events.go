package contracts

import "slices"

// EventKind says what one type of event carries, and who may emit it.
type EventKind struct {
	// Data is the zero value of the event's payload, which gives the type its name.
	Data Payload
	// Work lists the kinds of work that may emit it in a mission's log. The role that does that work must sign it.
	Work []string
	// Role may emit it outside any work.
	Role Role
	// Log is the named log in which Role emits it. It is empty for a mission's log.
	Log string
}

// The kinds of work that hold a conversation with a model, those that take a lease, and all of them.
var (
	conversing = []string{"plan", "replan", "implement", "probe", "critique"}
	leased     = slices.Concat(conversing, []string{"baseline", "verify"})
	anyWork    = slices.Concat(leased, []string{"watch", "screen", "account", "merge", "repair"})
)

// EventKinds is the table of events. Decoding, the ledger's check of who may emit what, the JSON Schemas and the
// AsyncAPI document all follow from it. After adding a row, run go test ./contracts -update.
var EventKinds = []EventKind{
	// An operator's orders, and the seal.
	{Data: MissionSubmitted{}, Role: Operator},
	{Data: MissionPaused{}, Role: Operator},
	{Data: MissionResumed{}, Role: Operator},
	{Data: MissionCancelled{}, Role: Operator},
	{Data: MissionCollected{}, Role: Operator},
	{Data: ReviewDecided{}, Role: Operator},
	{Data: SkillsChanged{}, Role: Operator},
	{Data: AgentSteered{}, Role: Operator},
	{Data: PlanEdited{}, Role: Operator},
	{Data: MissionSealed{}, Role: Ledger},

	// Leases.
	{Data: WorkStarted{}, Work: leased},
	{Data: WorkFailed{}, Work: anyWork},
	{Data: WorkStopped{}, Work: anyWork},
	{Data: SetupProgressed{}, Work: []string{"implement", "baseline", "verify"}},

	// A conversation with a model.
	{Data: ModelRequested{}, Work: conversing},
	{Data: ModelReplied{}, Work: conversing},
	{Data: ModelFailed{}, Work: conversing},
	{Data: ToolRepeated{}, Work: conversing},
	{Data: ToolFinished{}, Work: conversing},
	{Data: AgentAdvised{}, Work: conversing},

	// The planner's events.
	{Data: PlanFrozen{}, Work: []string{"plan"}},
	{Data: PlanRevised{}, Work: []string{"replan"}},
	{Data: TaskOpened{}, Work: []string{"repair"}},
	{Data: TaskAccepted{}, Work: []string{"merge"}},
	{Data: TaskRebased{}, Work: []string{"merge"}},

	// The executor's events.
	{Data: TaskClaimed{}, Work: []string{"implement"}},
	{Data: ClaimRefused{}, Work: []string{"implement"}},
	{Data: SessionSaved{}, Work: []string{"implement"}},
	{Data: ModelConsulted{}, Work: []string{"implement"}},

	// The gate.
	{Data: StepsWatched{}, Work: []string{"watch"}},
	{Data: ClaimScreened{}, Work: []string{"screen"}},
	{Data: RuleFired{}, Work: []string{"screen"}},
	{Data: BaselineUnderWay{}, Work: []string{"baseline"}},
	{Data: BaselineRecorded{}, Work: []string{"baseline"}},
	{Data: CheckFinished{}, Work: []string{"baseline", "verify"}},
	{Data: ProbesWritten{}, Work: []string{"probe"}},
	{Data: ProbesRun{}, Work: []string{"probe"}},
	{Data: Verdict{}, Work: []string{"verify", "account", "critique"}},

	// A deterministic skill runs in a mission, or by itself.
	{Data: SkillInvoked{}, Work: []string{"implement", "baseline", "verify"}, Role: Operator, Log: SkillLog},
	{Data: SkillNoted{}, Work: []string{"implement"}, Role: Operator, Log: SkillLog},

	// The logs that belong to no mission.
	{Data: ReceiptLogged{}, Role: Ledger, Log: ReceiptLog},
	{Data: PackPublished{}, Role: PackRegistry, Log: ReceiptLog},
	{Data: PackRevoked{}, Role: PackRegistry, Log: ReceiptLog},
	{Data: KeysRotated{}, Role: Operator, Log: AuditLog},
	{Data: LossAccepted{}, Role: Operator, Log: AuditLog},
	{Data: SkillAccepted{}, Role: Operator, Log: AuditLog},
	{Data: TokenIssued{}, Role: Operator, Log: TokenLog},
	{Data: TokenRevoked{}, Role: Operator, Log: TokenLog},
	{Data: FundsHeld{}, Role: Operator, Log: FundsLog},
	{Data: NoticeSent{}, Role: Operator, Log: NoticeLog},
	{Data: NoticeSettled{}, Role: Operator, Log: NoticeLog},
}

// KindOf returns the table's row for a type of event.
func KindOf(eventType string) (EventKind, bool) {
	for _, kind := range EventKinds {
		if kind.Data.EventType() == eventType {
			return kind, true
		}
	}
	return EventKind{}, false
}

// EventTypes lists every type of event.
func EventTypes() []string {
	var types []string
	for _, kind := range EventKinds {
		types = append(types, kind.Data.EventType())
	}
	return types
}

// InMissions reports whether a mission's log can hold such events.
func (k EventKind) InMissions() bool { return k.Work != nil || k.Log == "" }
