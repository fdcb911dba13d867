package ledger

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/evidence/attest"
	"github.com/r1/r1/libs/evidence/canonical"
	"github.com/r1/r1/libs/evidence/tlog"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/journal/bus"
	"github.com/r1/r1/libs/mission"
)

// book is one log as the ledger holds it.
type book struct {
	mu sync.Mutex
	// users is guarded by the ledger's lock.
	users int

	journal.Fold
	// current is false until the stream has been read, and again after a failed write.
	current bool
	tree    tlog.Edge
	links   mission.Links
	// positions finds an event by its ID, so that a repeated request stores nothing.
	positions map[string]uint64
}

func newBook(id string) *book {
	b := &book{Fold: journal.Fold{Mission: id}, positions: map[string]uint64{}}
	b.Saw = func(e journal.Entry) {
		b.tree, b.positions[e.Event.ID] = b.tree.Add(e.Data), e.Position
		b.links.Note(e.Event, e.Payload, b.Digest)
	}
	return b
}

// load reads what the stream holds. Of a named log, only the end matters.
func (b *book) load(ctx context.Context, log bus.Log, trust attest.Trust) (err error) {
	checked := b.Position
	if mission.Named(b.Mission) {
		err = b.Skip(ctx, log)
	} else {
		err = b.CatchUp(ctx, log)
	}
	if err == nil && (!b.current || b.Position != checked) {
		err = b.Authentic(trust)
	}
	b.current = err == nil
	return err
}

// append stores an event whose signature has been checked.
func (b *book) append(ctx context.Context, to *stream, e contracts.Event) (bus.Record, error) {
	if position, ok := b.positions[e.ID]; ok {
		record, _, err := to.Bus.At(ctx, position)
		return record, err
	}
	e.Data, _ = canonical.Form(e.Data) // The rules must judge the very bytes that others will read.
	payload, err := e.Payload()
	if err == nil {
		err = b.admit(e, payload)
	}
	_, accepts := payload.(contracts.LossAccepted)
	if err == nil && !accepts {
		err = to.whole()
	}
	if err != nil {
		return bus.Record{}, err
	}
	e.Entry = b.links.For(&b.State, e, payload)
	e.Seq, e.Prev = b.State.Seq+1, b.Digest
	if leaf, _ := tlog.Entry(e, payload); leaf != "" && e.Role() != contracts.Ledger {
		proof, err := b.prove(leaf, to)
		e.Inclusion = base64.StdEncoding.EncodeToString([]byte(proof))
		if err != nil {
			return bus.Record{}, err
		}
	}
	data, err := to.Signer.Countersign(&e)
	if err != nil {
		return bus.Record{}, err
	}
	record, err := to.store(ctx, b.Mission, data, b.Position, accepts)
	if err != nil {
		b.current = false
		if loss := to.whole(); loss != nil {
			return record, loss
		}
		return record, storageError{fmt.Errorf("write to the log: %w", err)}
	}
	return record, b.AddEntry(journal.Entry{Record: record, Event: e, Payload: payload})
}

func (b *book) admit(e contracts.Event, payload contracts.Payload) error {
	if e.SpecVersion != "1.0" || e.ID == "" || e.Time.IsZero() {
		return errors.New("an event needs CloudEvents version 1.0, an ID and a time")
	}
	if !mission.Named(b.Mission) {
		return b.State.Admit(e, payload)
	}
	if time.Since(e.Time).Abs() > maxSkew { // Only such a log's last event is known, so an old one could be sent again.
		return fmt.Errorf("the event was signed at %s; check the clocks", e.Time.Format(time.RFC3339))
	}
	return b.State.AdmitNamed(e, payload)
}

const maxSkew = 10 * time.Minute

// prove returns the inclusion proof of the transparency log's next leaf. The last entry's proof is all that this needs
// of the log.
func (b *book) prove(leaf string, to *stream) (proof string, err error) {
	var log tlog.Log
	payload, _ := b.Last.Payload() // An empty log has none.
	if last, proof := tlog.Entry(b.Last, payload); last != "" {
		if log, err = tlog.Included(last, proof, to.Trust); err != nil {
			return "", err
		}
	}
	_, proof, err = log.Append(leaf, to.Signer)
	return proof, err
}
