package mission

import (
	"maps"
	"slices"

	"github.com/r1/r1/contracts"
)

// awaitsBase reports whether some work must wait for the checks on the base. A verdict needs their results. A model
// needs only to know that they start, so that none is paid on a machine where nothing could be verified.
func (s *State) awaitsBase(w Work) bool {
	if s.Baseline != nil {
		return false
	}
	paysModel := w.Kind == Implement || w.Kind == Replan || w.Kind == Plan && Planned(s.Spec)
	return w.Kind == Verify || w.Kind == Account || paysModel && s.baseFirst && s.baseUnderWay == nil
}

// forgetFaults drops the runs that failed, if the verifier had stopped for a fault of the machine, which an
// operator may have mended since.
func (s *State) forgetFaults() {
	for name, job := range s.jobs {
		if ParseWork(name).Kind.Role() == contracts.Verifier && job.stop != nil && job.stop.Status == contracts.Failed {
			maps.DeleteFunc(s.evidence, func(_ evidenceKey, r contracts.CheckResult) bool { return !r.Passed })
			s.baseUnderWay = nil
			if s.baseFirst { // An earlier release went on with the baseline that it had.
				s.Baseline = nil
			}
		}
	}
}

// BaseFaults lists what is known so far to be wrong before any change.
func (s *State) BaseFaults() (faults []string) {
	var failing []contracts.FailingCheck
	if s.Baseline != nil {
		faults, failing = slices.Clone(s.Baseline.Notes), s.Baseline.Failing
	} else if s.baseUnderWay != nil {
		failing = s.baseUnderWay.Failing
	}
	for _, f := range failing {
		faults = append(faults, DescribeFailing(f))
	}
	return faults
}

// DescribeFailing says how a check fails on the base.
func DescribeFailing(f contracts.FailingCheck) string {
	if f.Excused {
		return f.Says + " (it may go on failing so)"
	}
	return f.Says
}
