// Package audit checks stored evidence with nothing but public keys: each
// record's signatures and place, each blob that a record names, each receipt,
// and the transparency log. It shares no state with the ledger that wrote them.
package audit

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/evidence/attest"
	"github.com/r1/r1/libs/evidence/canonical"
	"github.com/r1/r1/libs/evidence/tlog"
	"github.com/r1/r1/libs/journal/bus"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/receipt/envelope"
	"github.com/r1/r1/libs/text"
)

// Damage is something wrong with a record, or with what it names.
type Damage struct {
	// Record counts through the stream, and Event through one log.
	Record  uint64 `json:"record,omitempty"`
	Log     string `json:"log,omitempty"`
	Event   int    `json:"event,omitempty"`
	Problem string `json:"problem"`
}

func (d Damage) String() string {
	switch {
	case d.Record == 0:
		return d.Problem
	case d.Log == "":
		return fmt.Sprintf("record %d: %s", d.Record, d.Problem)
	}
	return fmt.Sprintf("record %d (event %d of %s): %s", d.Record, d.Event, d.Log, d.Problem)
}

// Line returns the damage as a LossAccepted lists it.
func (d Damage) Line() string { return text.Line(d.String(), 1000) + "\n" }

// Report is what an audit found.
type Report struct {
	Events   int `json:"events"`
	Missions int `json:"missions"`
	Receipts int `json:"receipts"`
	Blobs    int `json:"blobs"`
	// Absent counts the blobs that are gone with good reason.
	Absent int `json:"absent_blobs"`
	// Damage is in the order of the stream.
	Damage []Damage `json:"damage"`
	// Accepted is the damage that an operator has since accepted.
	Accepted []Damage `json:"accepted,omitempty"`
}

// Auditor takes records in order. Set its fields before the first.
type Auditor struct {
	Trust attest.Trust
	Blobs blob.Store
	// Excerpt is true for one mission's log without the rest, in which the blobs that Withheld lists may be absent.
	Excerpt  bool
	Withheld []contracts.Digest

	report Report
	last   uint64
	logs   map[string]*chain
	named  map[contracts.Digest][]Damage
	// receipts is the transparency log so far, and logged its entries by receipt.
	receipts  tlog.Log
	logged    map[contracts.Digest]bool
	published map[string]bool
	// accepted holds who accepted each fault.
	accepted map[string]string
	// gap is true after a record that cannot be read, so that a run of them is reported once.
	gap bool
}

type chain struct {
	seq       int
	last      contracts.Digest
	tree      tlog.Edge
	collected bool
	folded    folded
}

// Add checks the next record.
func (a *Auditor) Add(ctx context.Context, r bus.Record) {
	if a.logs == nil {
		a.accepted, a.published = map[string]string{}, map[string]bool{}
		a.logs, a.named, a.logged = map[string]*chain{}, map[contracts.Digest][]Damage{}, map[contracts.Digest]bool{}
	}
	at, skipped := Damage{Record: a.last + 1}, r.Position != a.last+1
	a.last = r.Position
	if skipped || r.Data == nil {
		if !a.gap {
			a.fault(at, errors.New("it is lost, or cannot be read"))
		}
		a.gap = true
		if r.Data == nil {
			return
		}
	}
	var e contracts.Event
	at.Record, a.gap = r.Position, false
	if json.Unmarshal(r.Data, &e) != nil {
		a.fault(at, errors.New("it is not an event"))
		return
	}
	at.Log, at.Event = e.Mission, e.Seq
	c := a.logs[e.Mission]
	if c == nil {
		c = &chain{}
		a.logs[e.Mission] = c
		if !mission.Named(e.Mission) {
			a.report.Missions++
		}
	}
	payload, err := a.authentic(e, r.Data)
	if err == nil && (e.Seq != c.seq+1 || e.Prev != c.last) {
		err = fmt.Errorf("it does not follow event %d: a record before it was changed, dropped or moved", c.seq)
	}
	if err == nil {
		c.folded.add(e, payload)
		err = a.follow(ctx, c, e, payload)
	} else {
		c.folded = folded{} // The damage is reported, and what follows it cannot be folded.
	}
	a.fault(at, err)
	for _, d := range blob.Named(payload) {
		if users := a.named[d]; !slices.ContainsFunc(users, func(user Damage) bool { return user.Log == at.Log }) {
			a.named[d] = append(users, at)
		}
	}
	c.seq, c.last, c.tree = e.Seq, contracts.DigestOf(r.Data), c.tree.Add(r.Data)
	a.report.Events++
}

func (a *Auditor) fault(at Damage, err error) {
	if err != nil {
		at.Problem = err.Error()
		a.report.Damage = append(a.report.Damage, at)
	}
}

func (a *Auditor) authentic(e contracts.Event, data []byte) (contracts.Payload, error) {
	if again, _ := canonical.Marshal(e); !bytes.Equal(again, data) {
		return nil, errors.New("its bytes were changed")
	}
	if err := a.Trust.VerifyEvent(e); err != nil {
		return nil, errors.Unwrap(err)
	}
	if err := a.Trust.VerifyEntry(e); err != nil {
		return nil, errors.Unwrap(err)
	}
	payload, err := e.Payload()
	if err != nil {
		return nil, err
	}
	return payload, mission.MayEmit(e, payload)
}

// Copy takes a receipt that is kept apart, after the last record. If these keys signed it, a record must name it.
func (a *Auditor) Copy(name string, receipt []byte) {
	if a.Names(contracts.DigestOf(receipt)) {
		return
	}
	if _, err := envelope.Open(receipt, a.Trust); err == nil {
		a.fault(Damage{}, fmt.Errorf("the receipt %s was sealed here, and the records that it came from are lost", name))
	}
}

// Names reports whether any record names a blob.
func (a *Auditor) Names(d contracts.Digest) bool { return a.named[d] != nil }

// Finish checks the blobs, and returns the report.
func (a *Auditor) Finish(ctx context.Context) Report {
	for d, users := range a.named {
		err := a.Blobs.Check(ctx, d)
		needs := slices.IndexFunc(users, func(user Damage) bool { return !a.logs[user.Log].collected })
		switch {
		case err == nil:
			a.report.Blobs++
		case errors.Is(err, blob.ErrMissing) && (needs < 0 || slices.Contains(a.Withheld, d)):
			a.report.Absent++
		default:
			a.fault(users[max(0, needs)], err)
		}
	}
	slices.SortFunc(a.report.Damage, func(x, y Damage) int {
		return cmp.Or(cmp.Compare(x.Record, y.Record), cmp.Compare(x.Problem, y.Problem))
	})
	found := slices.Compact(a.report.Damage)
	a.report.Damage = []Damage{}
	for _, d := range found {
		if by := a.accepted[d.Line()]; by == "" {
			a.report.Damage = append(a.report.Damage, d)
		} else {
			d.Problem += "; accepted by " + by
			a.report.Accepted = append(a.report.Accepted, d)
		}
	}
	return a.report
}
