package host

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/evidence/attest"
	"github.com/r1/r1/libs/evidence/audit"
	"github.com/r1/r1/libs/evidence/tlog"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/journal/bus"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/result"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/services/ledger/head"
)

// allBlobs reads both the shared store and the hidden one.
func (h *Home) allBlobs() blob.Store {
	return blob.Store{Backend: blob.Layers{h.Blobs.Backend, h.Hidden.Blobs.Backend}}
}

// Read returns a log that the ledger's signature vouches for. Saw is as for journal.Open.
func (h *Home) Read(ctx context.Context, id string, saw func(journal.Entry, *mission.State)) (*journal.Journal, error) {
	j, err := journal.Open(ctx, h.Bus, id, saw)
	if err == nil {
		err = j.Authentic(h.Trust)
	}
	return j, err
}

// Log returns every event of a log, and the state after them.
func (h *Home) Log(ctx context.Context, id string) (log []journal.Entry, s *mission.State, err error) {
	j, err := h.Read(ctx, id, func(e journal.Entry, _ *mission.State) { log = append(log, e) })
	return log, j.State(), err
}

// Each visits every event that can be read, in the order of the stream. It counts the others, unless their loss was
// accepted.
func (h *Home) Each(ctx context.Context, visit func(journal.Entry) error) (unreadable int, err error) {
	known, _ := head.Read(ctx, h.Head, h.Trust) // Without a head, no loss was accepted.
	err = h.Bus.Scan(ctx, func(r bus.Record) error {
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
func (h *Home) Loss(ctx context.Context) error {
	_, err := head.Check(ctx, h.Head, h.Bus, h.Trust)
	return err
}

// Audit checks everything that is stored.
func (h *Home) Audit(ctx context.Context) (audit.Report, error) {
	loss := h.Loss(ctx)
	if loss != nil && !head.IsLoss(loss) {
		return audit.Report{}, loss
	}
	auditor := audit.Auditor{Trust: h.Trust, Blobs: blob.Store{Backend: blob.Layers{h.allBlobs().Backend, h.Archives()}}}
	copies, _ := os.ReadDir(h.path("receipts")) // There may be none. One that comes during the scan is not judged by it.
	if err := h.Bus.Scan(ctx, func(r bus.Record) error { auditor.Add(ctx, r); return nil }); err != nil {
		return audit.Report{}, err
	}
	var altered []audit.Damage
	for _, file := range copies {
		path, m := h.path("receipts", file.Name()), result.ReceiptName.FindStringSubmatch(file.Name())
		if m == nil {
			continue
		}
		if data, _ := os.ReadFile(path); strings.HasPrefix(contracts.DigestOf(data).Hex(), m[1]) {
			auditor.Copy(file.Name(), data)
		} else {
			altered = append(altered, audit.Damage{Problem: path + " is not the receipt that was sealed; delete it, and r1 status writes it again"})
		}
	}
	report := auditor.Finish(ctx)
	if loss != nil {
		report.Damage = append(report.Damage, audit.Damage{Problem: loss.Error()})
	}
	for _, keeper := range h.keepers { // A blob that nothing names yet may be named later.
		_ = keeper.Each(ctx, func(item blob.Item) error {
			if !auditor.Names(item.Digest) {
				if err := (blob.Store{Backend: keeper}).Check(ctx, item.Digest); err != nil {
					report.Damage = append(report.Damage, audit.Damage{Problem: err.Error()})
				}
			}
			return nil
		})
	}
	report.Damage = append(report.Damage, altered...)
	return report, nil
}

// transparent visits the transparency log's entries. It passes over any that is lost, which Audit reports.
func (h *Home) transparent(ctx context.Context, visit func(journal.Entry)) error {
	for position := uint64(0); ; {
		r, found, err := h.Bus.Next(ctx, contracts.ReceiptLog, position)
		if !found {
			return err
		}
		if e, err := journal.Decode(r); err == nil {
			visit(e)
		}
		position = r.Position
	}
}

// AcceptLoss puts on the record all the damage that an audit finds, so that the ledger writes again.
func (h *Home) AcceptLoss(ctx context.Context, reason string) (faults int, err error) {
	report, err := h.Audit(ctx)
	if err != nil || len(report.Damage) == 0 {
		return 0, err
	}
	var lines strings.Builder
	for _, d := range report.Damage {
		lines.WriteString(d.Line())
	}
	accepted := contracts.LossAccepted{By: h.Env.Operator(), Reason: text.Line(h.Blobs.Held.RedactText(reason), 2000)}
	if accepted.Damage, err = h.Blobs.PutText(ctx, lines.String()); err != nil {
		return 0, err
	}
	return len(report.Damage), h.Note(ctx, accepted)
}

// ErrNoCheckpoint means that nothing has been logged.
var ErrNoCheckpoint = errors.New("the transparency log is empty")

// Checkpoint returns the transparency log's latest checkpoint, and its tree.
func (h *Home) Checkpoint(ctx context.Context) (tlog.Checkpoint, *tlog.Tree, error) {
	var tree tlog.Tree
	var leaf, proof string
	if err := h.Loss(ctx); err != nil {
		return tlog.Checkpoint{}, nil, fmt.Errorf("%w; see r1 ledger verify", err)
	}
	if err := h.transparent(ctx, func(e journal.Entry) { leaf, proof = tlog.Entry(e.Event, e.Payload); tree.Add([]byte(leaf)) }); err != nil {
		return tlog.Checkpoint{}, nil, err
	}
	if leaf == "" {
		return tlog.Checkpoint{}, nil, ErrNoCheckpoint
	}
	log, err := tlog.Included(leaf, proof, h.Trust)
	return log.Checkpoint, &tree, err
}

// Note appends an operator's event to the audit log.
func (h *Home) Note(ctx context.Context, p contracts.Payload) error {
	return journal.Post(ctx, h.Bus, h.Keys[contracts.Operator], contracts.AuditLog, p)
}

// Rotate replaces the keys of some roles, or of all, and returns the new keys' IDs.
func (h *Home) Rotate(ctx context.Context, roles []contracts.Role) (map[contracts.Role]string, error) {
	if h.Env.Shared() {
		return nil, errors.New("each service holds its own key here; raise its number under keyGenerations in the chart, or with r1 provision secrets --generation")
	}
	locks, _ := os.ReadDir(h.path("locks"))
	if !h.Bus.Hosting() || slices.ContainsFunc(locks, func(lock os.DirEntry) bool { return h.Attended(lock.Name()) }) {
		return nil, errors.New("another r1 is using the keys; wait for it to end, or pause it")
	}
	if err := h.Loss(ctx); err != nil {
		return nil, fmt.Errorf("%w; see r1 ledger verify", err)
	}
	ring, err := attest.Rotate(h.path("keys"), roles)
	if err != nil {
		return nil, err
	}
	rotated := contracts.KeysRotated{By: h.Env.Operator(), Keys: map[contracts.Role]string{}}
	for role, key := range ring {
		if key.ID != h.Keys[role].ID {
			rotated.Keys[role] = key.ID
		}
	}
	return rotated.Keys, h.Note(ctx, rotated) // The old keys' last act is to vouch for the new.
}
