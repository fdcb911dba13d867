package journal

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"strings"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/evidence/attest"
	"github.com/r1/r1/libs/journal/bus"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/telemetry"
)

// Lease names the work that an event belongs to. It is zero for an operator's event.
type Lease struct {
	Work  string
	Epoch int
	slept time.Duration
}

// NewEvent returns a signed event. It names the current span if that is in the log's trace, and else that trace's root.
func NewEvent(
	ctx context.Context, signer attest.Signer, id, root string, lease Lease, p contracts.Payload,
) (contracts.Event, error) {
	data, err := json.Marshal(p)
	if err != nil {
		return contracts.Event{}, err
	}
	span := telemetry.Parent(ctx)
	if root != "" && contracts.TraceID(span) != contracts.TraceID(root) {
		span = root
	} else if span == "" {
		span = "00-" + RandomID(16) + "-" + RandomID(8) + "-01"
	}
	e := contracts.Event{
		SpecVersion: "1.0", ID: RandomID(16), Type: p.EventType(), Mission: id, Time: time.Now().UTC(),
		ContentType: "application/json", TraceParent: span, Data: data,
		Work: lease.Work, Epoch: lease.Epoch, Slept: int(min(lease.slept.Milliseconds(), math.MaxInt32)),
	}
	return e, signer.SignEvent(&e)
}

// RandomID returns n random bytes in hexadecimal.
func RandomID(n int) string {
	id := make([]byte, n)
	_, _ = rand.Read(id) // It cannot fail.
	return hex.EncodeToString(id)
}

// Append returns once the ledger has made the event durable, and the journal
// holds it. A refusal may wrap mission.ErrStale or mission.ErrBudget.
func (j *Journal) Append(ctx context.Context, signer attest.Signer, lease Lease, p contracts.Payload) error {
	s := j.State()
	lease.slept = j.sleep.Load().Slept(s.Last)
	answer, err := ask(ctx, j.ledger, signer, j.ID(), s.TraceParent, lease, p)
	if err != nil {
		return err
	}
	// The event is stored, so the caller learns of it even if ctx has just ended.
	ctx = context.WithoutCancel(ctx)
	if answer.Error != "" {
		return errors.Join(refusal(answer), j.Sync(ctx))
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if answer.Record.Position <= j.fold.Position || j.fold.Add(answer.Record) == nil {
		return nil
	}
	return j.fold.CatchUp(ctx, j.source) // Others appended first.
}

// Order appends an operator's event, in a span of the mission's trace. A submission starts that trace, unless the
// caller has.
func (j *Journal) Order(ctx context.Context, signer attest.Signer, p contracts.Payload) (err error) {
	if root := j.State().TraceParent; root != "" || telemetry.Parent(ctx) == "" {
		var span trace.Span
		ctx, span = telemetry.Start(telemetry.In(ctx, j.ID(), root), strings.TrimPrefix(p.EventType(), "r1."))
		defer func() { telemetry.End(span, err) }()
	}
	if err := j.Append(ctx, signer, Lease{}, p); err != nil {
		return err
	}
	slog.InfoContext(ctx, "ordered", "type", p.EventType())
	return j.Sync(context.WithoutCancel(ctx)) // The ledger may have sealed the mission in answer.
}

// Post appends an event to a named log, without reading that log.
func Post(ctx context.Context, ledger Ledger, signer attest.Signer, log string, p contracts.Payload) error {
	answer, err := ask(ctx, ledger, signer, log, "", Lease{}, p)
	if answer.Error != "" {
		return refusal(answer)
	}
	return err
}

func ask(
	ctx context.Context, ledger Ledger, signer attest.Signer, log, traceParent string, lease Lease, p contracts.Payload,
) (bus.Answer, error) {
	e, err := NewEvent(ctx, signer, log, traceParent, lease, p)
	if err != nil {
		return bus.Answer{}, err
	}
	data, err := json.Marshal(e)
	if err != nil {
		return bus.Answer{}, err
	}
	return ledger.Ask(ctx, bus.AppendSubject, data)
}

func refusal(a bus.Answer) error {
	switch a.Code {
	case bus.CodeStale:
		return fmt.Errorf("%w (%s)", mission.ErrStale, a.Error)
	case bus.CodeBudget:
		return fmt.Errorf("%w (%s)", mission.ErrBudget, a.Error)
	}
	return Refusal(a.Error)
}

// Refusal is the ledger's reason for not admitting an event.
type Refusal string

func (r Refusal) Error() string { return string(r) }
