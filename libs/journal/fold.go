package journal

import (
	"context"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/evidence/attest"
	"github.com/r1/r1/libs/journal/bus"
	"github.com/r1/r1/libs/mission"
)

// Fold reads one mission's log in order, and checks its chain. It is not safe for concurrent use.
type Fold struct {
	Mission string
	State   mission.State
	// Position and Digest identify the last record folded.
	Position uint64
	Digest   contracts.Digest
	Last     contracts.Event
	// Saw, if set, is called after each event is folded.
	Saw func(Entry)
}

// Entry is a record, decoded.
type Entry struct {
	bus.Record
	Event   contracts.Event
	Payload contracts.Payload
}

// Decode reads a record, and checks nothing.
func Decode(r bus.Record) (e Entry, err error) {
	e.Record = r
	err = json.Unmarshal(r.Data, &e.Event)
	if err == nil {
		e.Payload, err = e.Event.Payload()
	}
	return e, err
}

// Add folds the next record.
func (f *Fold) Add(r bus.Record) error {
	entry, err := Decode(r)
	if err != nil {
		return fmt.Errorf("read event %d of mission %s: %w", f.State.Seq+1, f.Mission, err)
	}
	return f.AddEntry(entry)
}

// AddEntry is Add for a record that has been decoded.
func (f *Fold) AddEntry(entry Entry) error {
	if e := entry.Event; e.Seq != f.State.Seq+1 || e.Prev != f.Digest || e.Mission != f.Mission {
		const format = "the log of mission %s is damaged after event %d; r1 ledger verify says where"
		return fmt.Errorf(format, f.Mission, f.State.Seq)
	}
	f.State.Apply(entry.Event, entry.Payload)
	f.Last = entry.Event
	f.Position, f.Digest = entry.Position, contracts.DigestOf(entry.Data)
	if f.Saw != nil {
		f.Saw(entry)
	}
	return nil
}

// Skip goes straight to the last record, for a log whose state nobody needs.
func (f *Fold) Skip(ctx context.Context, log bus.Log) error {
	r, found, err := log.Last(ctx, f.Mission)
	if !found && err == nil { // The last record may be damaged, so look for the last that is not.
		err = log.Read(ctx, f.Mission, 0, func(next bus.Record) error { r, found = next, true; return nil })
	}
	if !found || err != nil || r.Position == f.Position {
		return err
	}
	var e contracts.Event
	_ = json.Unmarshal(r.Data, &e) // Add reports it.
	f.State.Seq, f.Digest = e.Seq-1, e.Prev
	return f.Add(r)
}

// Authentic returns nil if the ledger signed the last record, whose chain covers the others.
func (f *Fold) Authentic(trust attest.Trust) error {
	if f.State.Seq > 0 && trust.VerifyEntry(f.Last) != nil {
		const format = "the log of %s does not bear the ledger's signature; r1 ledger verify says where it is damaged"
		return fmt.Errorf(format, f.Mission)
	}
	return nil
}

// CatchUp folds every record stored since the last.
func (f *Fold) CatchUp(ctx context.Context, from Reader) error {
	return from.Read(ctx, f.Mission, f.Position, f.Add)
}
