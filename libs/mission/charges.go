package mission

import (
	"maps"
	"slices"
	"time"

	"github.com/r1/r1/contracts"
)

// Charge is one call of a model.
type Charge struct {
	At time.Time
	contracts.Spend
}

func (s *State) charge(at time.Time, w Work, call contracts.Spend) {
	call.Task, call.Role, call.Calls = w.Task, w.Kind.Role(), 1
	s.Charges = append(s.Charges, Charge{at, call})
	s.Cost = addCost(s.Cost, call.Cost)
}

func addCost(a, b contracts.Cost) contracts.Cost {
	return contracts.Cost{USD: a.USD + b.USD, Usage: a.Add(b.Usage)}
}

// forfeit counts a call whose reply will never be recorded at its reservation.
func (s *State) forfeit(job *Job) {
	if job.Call != nil {
		reserved := contracts.Cost{USD: job.Call.ReserveUSD}
		s.charge(job.called, job.work, contracts.Spend{Model: job.Call.Model, Lost: 1, Cost: reserved})
		job.Call = nil
	}
}

// Abandoned returns the state with every call in flight counted as lost, as it will be when nobody is waiting for them.
func (s *State) Abandoned() *State {
	c := s.Clone()
	c.Charges = slices.Clip(c.Charges)
	for _, name := range slices.Sorted(maps.Keys(c.jobs)) {
		c.forfeit(new(c.jobs[name]))
	}
	return c
}

// Sum adds up charges, with a line for each task, role and model that key keeps apart, in order of first use.
func Sum(charges []Charge, key func(contracts.Spend) contracts.Spend) []contracts.Spend {
	lines, index := []contracts.Spend{}, map[contracts.Spend]int{}
	for _, c := range charges {
		k := key(contracts.Spend{Task: c.Task, Role: c.Role, Model: c.Model})
		if _, seen := index[k]; !seen {
			index[k], lines = len(lines), append(lines, k)
		}
		line := &lines[index[k]]
		line.Calls += c.Calls
		line.Failed += c.Failed
		line.Lost += c.Lost
		line.Cost = addCost(line.Cost, c.Cost)
	}
	return lines
}

// Spend returns the mission's cost by task, role and model.
func (s *State) Spend() []contracts.Spend {
	return Sum(s.Charges, func(key contracts.Spend) contracts.Spend { return key })
}
