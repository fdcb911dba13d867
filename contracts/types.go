package contracts

// EventType implements Payload.
func (MissionSubmitted) EventType() string { return "r1.mission.submitted" }

// EventType implements Payload.
func (MissionPaused) EventType() string { return "r1.mission.paused" }

// EventType implements Payload.
func (MissionResumed) EventType() string { return "r1.mission.resumed" }

// EventType implements Payload.
func (MissionCancelled) EventType() string { return "r1.mission.cancelled" }

// EventType implements Payload.
func (ReviewDecided) EventType() string { return "r1.review.decided" }

// EventType implements Payload.
func (SkillsChanged) EventType() string { return "r1.skills.changed" }

// EventType implements Payload.
func (MissionSealed) EventType() string { return "r1.mission.sealed" }

// EventType implements Payload.
func (WorkStarted) EventType() string { return "r1.work.started" }

// EventType implements Payload.
func (WorkFailed) EventType() string { return "r1.work.failed" }

// EventType implements Payload.
func (WorkStopped) EventType() string { return "r1.work.stopped" }

// EventType implements Payload.
func (ModelRequested) EventType() string { return "r1.model.requested" }

// EventType implements Payload.
func (ModelReplied) EventType() string { return "r1.model.replied" }

// EventType implements Payload.
func (ModelFailed) EventType() string { return "r1.model.failed" }

// EventType implements Payload.
func (ToolRepeated) EventType() string { return "r1.tool.repeated" }

// EventType implements Payload.
func (ToolFinished) EventType() string { return "r1.tool.finished" }

// EventType implements Payload.
func (AgentAdvised) EventType() string { return "r1.agent.advised" }

// EventType implements Payload.
func (PlanFrozen) EventType() string { return "r1.plan.frozen" }

// EventType implements Payload.
func (TaskOpened) EventType() string { return "r1.task.opened" }

// EventType implements Payload.
func (TaskClaimed) EventType() string { return "r1.task.claimed" }

// EventType implements Payload.
func (TaskRebased) EventType() string { return "r1.task.rebased" }

// EventType implements Payload.
func (TaskAccepted) EventType() string { return "r1.task.accepted" }

// EventType implements Payload.
func (BaselineRecorded) EventType() string { return "r1.baseline.recorded" }

// EventType implements Payload.
func (CheckFinished) EventType() string { return "r1.check.finished" }

// EventType implements Payload.
func (ProbesWritten) EventType() string { return "r1.probes.written" }

// EventType implements Payload.
func (ProbesRun) EventType() string { return "r1.probes.run" }

// EventType implements Payload.
func (ClaimScreened) EventType() string { return "r1.claim.screened" }

// EventType implements Payload.
func (ClaimRefused) EventType() string { return "r1.claim.refused" }

// EventType implements Payload.
func (Verdict) EventType() string { return "r1.verdict.signed" }

// EventType implements Payload.
func (MissionCollected) EventType() string { return "r1.mission.collected" }

// EventType implements Payload.
func (ReceiptLogged) EventType() string { return "r1.receipt.logged" }

// EventType implements Payload.
func (KeysRotated) EventType() string { return "r1.keys.rotated" }

// EventType implements Payload.
func (LossAccepted) EventType() string { return "r1.loss.accepted" }

// EventType implements Payload.
func (StepsWatched) EventType() string { return "r1.steps.watched" }

// EventType implements Payload.
func (RuleFired) EventType() string { return "r1.rule.fired" }

// EventType implements Payload.
func (AgentSteered) EventType() string { return "r1.agent.steered" }

// EventType implements Payload.
func (PlanEdited) EventType() string { return "r1.plan.edited" }

// EventType implements Payload.
func (PlanRevised) EventType() string { return "r1.plan.revised" }

// EventType implements Payload.
func (SessionSaved) EventType() string { return "r1.session.saved" }

// EventType implements Payload.
func (NoticeSent) EventType() string { return "r1.notice.sent" }

// EventType implements Payload.
func (NoticeSettled) EventType() string { return "r1.notice.settled" }
