package mission

import "github.com/r1/r1/contracts"

// awaitsBase reports whether some work must wait for the checks on the base. A verdict needs their results. A model
// needs only to know that they start, so that none is paid on a machine where nothing could be verified.
func (s *State) awaitsBase(w Work) bool {
	if s.Baseline != nil {
		return false
	}
	paysModel := w.Kind == Implement || w.Kind == Replan || w.Kind == Plan && Planned(s.Spec)
	return w.Kind == Verify || paysModel && s.baseFirst && !s.baseUnderWay
}

// forgetFaults drops the recorded runs if the verifier had stopped for a fault of the machine, which an operator may
// have mended since.
func (s *State) forgetFaults() {
	for name, job := range s.jobs {
		if ParseWork(name).Kind.Role() == contracts.Verifier && job.stop != nil && job.stop.Status == contracts.Failed {
			clear(s.evidence)
			s.baseUnderWay = false
		}
	}
}

// DescribeFailing says how a check fails on the base.
func DescribeFailing(f contracts.FailingCheck) string {
	if f.Excused {
		return f.Says + " (it may go on failing so)"
	}
	return f.Says
}
