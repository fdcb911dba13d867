package mission

import (
	"time"

	"github.com/r1/r1/contracts"
)

// Shift is one worker's time on a job.
type Shift struct {
	TraceParent string
	// Last is the time of its latest event.
	Started, Last time.Time
}

// trackShift notes whether a job's worker has finished its shift, and how many in a row have got nowhere.
func (j *Job) trackShift(e contracts.Event, payload contracts.Payload) {
	switch payload.(type) {
	case contracts.WorkStarted:
		j.Relieved, j.Open = j.Open.TraceParent, Shift{TraceParent: e.TraceParent, Started: e.Time}
		j.Starts++
	case contracts.WorkFailed, contracts.WorkStopped, contracts.PlanFrozen, contracts.PlanRevised,
		contracts.TaskClaimed, contracts.BaselineRecorded, contracts.ProbesRun, contracts.Verdict:
		j.Open, j.Starts = Shift{}, 0
	case contracts.ModelReplied, contracts.ToolFinished:
		j.Starts = 0
	}
	j.Open.Last = e.Time
	if j.stop != nil {
		j.Open = Shift{}
	}
}

// onShift reports whether any worker has a shift that it has not finished.
func (s *State) onShift() bool {
	for _, job := range s.jobs {
		if !job.Open.Started.IsZero() {
			return true
		}
	}
	return false
}
