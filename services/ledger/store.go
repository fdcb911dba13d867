package ledger

import (
	"context"
	"errors"
	"fmt"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/evidence/attest"
	"github.com/r1/r1/libs/evidence/tlog"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/journal/bus"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/services/ledger/head"
)

// Store is all that the ledger keeps, as an operator reads and maintains it.
type Store struct {
	Bus   *bus.Conn
	Head  head.Place
	Trust attest.Trust
	// Blobs reads every blob, hidden ones and packs too. Keepers hold those that may be dropped.
	Blobs   blob.Store
	Keepers []blob.Keeper
	// Operator is the person whose orders Signer signs.
	Operator string
	Signer   attest.Signer
}

// Read returns a log that the ledger's signature vouches for. Saw may be nil.
func (s Store) Read(ctx context.Context, id string, saw journal.Observer) (*journal.Journal, error) {
	j, err := journal.Open(ctx, s.Bus, id, saw)
	if err != nil {
		return j, err
	}
	return j, j.Authentic(s.Trust)
}

// Log returns every event of a log, and the state after them.
func (s Store) Log(ctx context.Context, id string) (log []journal.Entry, _ *mission.State, _ error) {
	j, err := s.Read(ctx, id, func(e journal.Entry, _ *mission.State) { log = append(log, e) })
	return log, j.State(), err
}

// Each visits every event that can be read, in the order of the stream. It counts the others, unless their loss was
// accepted.
func (s Store) Each(ctx context.Context, visit func(journal.Entry) error) (unreadable int, err error) {
	known, _ := head.Read(ctx, s.Head, s.Trust) // Without a head, no loss was accepted.
	err = s.Bus.Scan(ctx, func(r bus.Record) error {
		e, err := journal.Decode(r)
		if err == nil {
			return visit(e)
		}
		if r.Position > known.Accepted {
			unreadable++
		}
		return nil
	})
	return unreadable, err
}

// Loss says what the stream has lost since the ledger last wrote, or returns nil.
func (s Store) Loss(ctx context.Context) error {
	_, err := head.Check(ctx, s.Head, s.Bus, s.Trust)
	return err
}

// Note appends an operator's event to the audit log.
func (s Store) Note(ctx context.Context, p contracts.Payload) error {
	return journal.Post(ctx, s.Bus, s.Signer, contracts.AuditLog, p)
}

// ErrNoCheckpoint means that nothing has been logged.
var ErrNoCheckpoint = errors.New("the transparency log is empty")

// Checkpoint returns the transparency log's latest checkpoint, and its tree.
func (s Store) Checkpoint(ctx context.Context) (tlog.Checkpoint, *tlog.Tree, error) {
	if err := s.Loss(ctx); err != nil {
		return tlog.Checkpoint{}, nil, fmt.Errorf("%w; see r1 ledger verify", err)
	}
	var tree tlog.Tree
	var leaf, proof string
	err := s.Bus.Read(ctx, contracts.ReceiptLog, 0, func(r bus.Record) error {
		if e, err := journal.Decode(r); err == nil { // An audit reports a damaged record.
			leaf, proof = tlog.Entry(e.Event, e.Payload)
			tree.Add([]byte(leaf))
		}
		return nil
	})
	if err != nil {
		return tlog.Checkpoint{}, nil, err
	}
	if leaf == "" {
		return tlog.Checkpoint{}, nil, ErrNoCheckpoint
	}
	log, err := tlog.Included(leaf, proof, s.Trust)
	return log.Checkpoint, &tree, err
}
