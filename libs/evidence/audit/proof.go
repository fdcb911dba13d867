package audit

import (
	"errors"
	"fmt"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/receipt/envelope"
)

// folded follows a mission's state, so that what its receipts rest on can be worked out again from its log. A mission
// of format 1 states no such thing, and is not followed.
type folded struct {
	state *mission.State
	// broken is why the state could not be followed any further.
	broken error
}

// add takes the next event of an undamaged log.
func (f *folded) add(e contracts.Event, payload contracts.Payload) {
	if submitted, ok := payload.(contracts.MissionSubmitted); ok && e.Seq == 1 && submitted.Spec.Aim != "" {
		f.state = &mission.State{}
	}
	if f.state == nil {
		return
	}
	// A seal is held to its receipt and not to the rules, whose wording of the reasons may change between releases.
	if _, seal := payload.(contracts.MissionSealed); !seal {
		if err := f.state.Admit(e, payload); err != nil {
			*f = folded{broken: fmt.Errorf("event %d breaks the mission's rules: %w", e.Seq, err)}
			return
		}
	}
	f.state.Apply(e, payload)
}

// agrees returns an error unless the receipt that was just sealed rests on what the log shows.
func (f *folded) agrees(r envelope.Receipt) error {
	state := f.state
	if state == nil {
		return f.broken
	}
	if status := state.Status(); status == contracts.Verified || status == contracts.Cancelled {
		f.state = nil // No receipt follows a final one, and an audit may read very many missions.
	}
	if !r.RestsOn(state.RestsOn(r.Tree())) {
		return errors.New("what its receipt rests on is not what the log shows")
	}
	return nil
}
