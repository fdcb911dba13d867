// Package invariant checks what must hold of a log after any faults. It is for the simulation
// and the chaos tests, and uses none of the mission rules, so that it does not share their mistakes.
package invariant

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/journal/bus"
)

// History is what happened.
type History struct {
	Missions []string
	// Log is the whole stream, and Acknowledged the records of which someone was told.
	Log          []journal.Entry
	Acknowledged []bus.Record
	// Bills has the provider's for each mission.
	Bills map[string]Bill
}

// Bill is the calls that reached a provider, and what it charged for them.
type Bill struct {
	Calls int
	USD   float64
}

// Charge adds a call to a mission's bill.
func (h History) Charge(id string, usd float64) {
	h.Bills[id] = Bill{h.Bills[id].Calls + 1, h.Bills[id].USD + usd}
}

func (h History) of(log string) []journal.Entry {
	var own []journal.Entry
	for i := range h.Log {
		if h.Log[i].Event.Mission == log {
			own = append(own, h.Log[i])
		}
	}
	return own
}

// Check returns every breach.
func (h History) Check() error {
	errs := []error{h.nothingLost()}
	for _, id := range h.Missions {
		errs = append(errs, h.verifiedByThree(id), h.withinBudget(id), h.callsReserved(id), h.fenced(id), h.ended(id))
	}
	return errors.Join(errs...)
}

func (h History) nothingLost() error {
	stored, last, at := map[string]bool{}, map[string]contracts.Digest{}, map[uint64][]byte{}
	for _, e := range h.Log {
		if stored[e.Event.ID] || e.Event.Prev != last[e.Event.Mission] {
			return fmt.Errorf("record %d repeats an event or breaks its chain", e.Position)
		}
		stored[e.Event.ID], last[e.Event.Mission], at[e.Position] = true, contracts.DigestOf(e.Data), e.Data
	}
	for _, a := range h.Acknowledged {
		if !bytes.Equal(at[a.Position], a.Data) {
			return fmt.Errorf("an acknowledged event is lost: %s", a.Data)
		}
	}
	return nil
}

func (h History) verifiedByThree(id string) error {
	type key struct {
		role contracts.Role
		tree string
	}
	verdicts, approved := map[key]contracts.Result{}, map[string]bool{}
	for _, e := range h.of(id) {
		switch p := e.Payload.(type) {
		case contracts.Verdict:
			if k := (key{e.Event.Role(), p.Tree}); p.Scope == contracts.MissionScope && verdicts[k] == "" {
				verdicts[k] = p.Result
			}
		case contracts.ReviewDecided:
			approved[p.Tree] = p.Approved
		case contracts.MissionSealed:
			for _, role := range []contracts.Role{contracts.Verifier, contracts.Antitrunc, contracts.Critic} {
				tree := p.Result.Tree
				given := verdicts[key{role, tree}]
				passed := given == contracts.Pass || given == contracts.Review && approved[tree]
				if p.Status == contracts.Verified && !passed {
					return fmt.Errorf("%s is verified on %s without the %s's verdict", id, tree, role)
				}
			}
		}
	}
	return nil
}

func (h History) withinBudget(id string) error {
	var budget contracts.Budget
	turns := 0
	for _, e := range h.of(id) {
		switch p := e.Payload.(type) {
		case contracts.MissionSubmitted:
			budget = p.Spec.Budget
		case contracts.MissionResumed: // One that comes late may lower it again, which takes nothing back.
			budget.USD, budget.Turns = max(budget.USD, p.Budget.USD), max(budget.Turns, p.Budget.Turns)
		case contracts.ModelReplied:
			if e.Event.Role() == contracts.Executor {
				turns++
			}
		}
	}
	if h.Bills[id].USD > budget.USD+1e-9 || turns > budget.Turns {
		const format = "%s exceeded its budget of $%.4f and %d turns, with $%.4f and %d"
		return fmt.Errorf(format, id, budget.USD, budget.Turns, h.Bills[id].USD, turns)
	}
	return nil
}

// callsReserved allows for a reservation whose worker was lost before it made the call.
func (h History) callsReserved(id string) error {
	reserved, replies := 0, 0
	for _, e := range h.of(id) {
		switch e.Payload.(type) {
		case contracts.ModelRequested:
			reserved++
		case contracts.ModelReplied, contracts.ModelConsulted:
			replies++
		}
	}
	if calls := h.Bills[id].Calls; calls > reserved {
		return fmt.Errorf("%s made a call with no reservation: %d calls, %d reserved", id, calls, reserved)
	} else if replies > calls {
		return fmt.Errorf("%s recorded a reply to no call: %d replies, %d calls", id, replies, calls)
	}
	return nil
}

func (h History) fenced(id string) error {
	leases := map[string]int{}
	for _, e := range h.of(id) {
		if _, starts := e.Payload.(contracts.WorkStarted); starts {
			leases[e.Event.Work]++
		}
		if e.Event.Epoch != leases[e.Event.Work] {
			return fmt.Errorf("record %d is from a worker that had lost its lease", e.Position)
		}
	}
	return nil
}

// Ending returns the seal with which a mission's log ends, if it does.
func (h History) Ending(id string) (seal contracts.MissionSealed) {
	for _, e := range h.of(id) {
		if _, word := e.Payload.(contracts.AgentSteered); !word {
			seal, _ = e.Payload.(contracts.MissionSealed)
		}
	}
	return seal
}

func (h History) ended(id string) error {
	seal := h.Ending(id)
	if !slices.ContainsFunc(h.of(contracts.ReceiptLog), func(e journal.Entry) bool {
		entry, is := e.Payload.(contracts.ReceiptLogged)
		return is && entry.Receipt == seal.Receipt && entry.Status == seal.Status
	}) {
		return fmt.Errorf("%s has not ended with a logged receipt", id)
	}
	return nil
}

func (h History) String() string {
	var lines []string
	for _, e := range h.Log {
		lines = append(lines, fmt.Sprintf("%3d %s %s %-20s %s#%d",
			e.Position, e.Event.Time.Format("15:04:05.000"), e.Event.Mission, e.Event.Type, e.Event.Work, e.Event.Epoch))
	}
	return strings.Join(lines, "\n")
}
