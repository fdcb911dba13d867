package ledger

import (
	"context"
	"encoding/json"
	"log/slog"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/evidence/canonical"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/journal/bus"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/receipt/envelope"
	"github.com/r1/r1/libs/telemetry"
)

// seal signs a receipt for an ending, enters it in the transparency log, and appends the event that names it.
func (l *ledger) seal(ctx context.Context, b *book, ending contracts.Ending) (err error) {
	ctx, span := telemetry.Start(telemetry.In(ctx, b.Mission, b.State.TraceParent), "seal "+string(ending.Status))
	defer func() { telemetry.End(span, err) }()
	statement, err := l.statement(ctx, b, ending)
	if err != nil {
		return err
	}
	payload, err := canonical.Marshal(statement)
	if err != nil {
		return err
	}
	var file envelope.File
	if file.Envelope, err = l.Signer.Seal(contracts.ReceiptPayloadType, payload); err != nil {
		return err
	}
	entry := contracts.ReceiptLogged{
		MissionSummary: b.State.Summary(), Checkout: mission.CheckoutID(b.State.Checkout),
		Commit: ending.Result.Commit, Tree: ending.Result.Tree,
		Events: b.State.Seq, Root: b.tree.Root(), Leaf: file.Leaf(),
	}
	entry.Status = ending.Status
	if _, err := l.withBook(ctx, contracts.ReceiptLog, func(log *book) (bus.Record, error) {
		return bus.Record{}, l.enter(ctx, log, file, &entry)
	}); err != nil {
		return err
	}
	if err := l.write(ctx, b, contracts.MissionSealed{Ending: ending, Receipt: entry.Receipt}); err != nil {
		return err
	}
	telemetry.Sealed.WithLabelValues(string(ending.Status)).Inc()
	slog.InfoContext(ctx, "sealed", "status", ending.Status, "receipt", entry.Receipt)
	return nil
}

// enter stores a receipt with its inclusion proof, and logs it.
func (l *ledger) enter(ctx context.Context, b *book, file envelope.File, entry *contracts.ReceiptLogged) (err error) {
	payload, _ := b.Last.Payload() // An empty log has none.
	if last, ok := payload.(contracts.ReceiptLogged); ok && last.Leaf == entry.Leaf {
		*entry = last // A crash came between the entry and the seal.
		return nil
	}
	if entry.Proof, err = b.prove(entry.Leaf, l.stream); err != nil {
		return err
	}
	file.Proof = entry.Proof
	data, err := json.Marshal(file)
	if err != nil {
		return err
	}
	if entry.Receipt, err = l.Blobs.Put(ctx, append(data, '\n')); err != nil {
		return storageError{err}
	}
	return l.write(ctx, b, *entry)
}

// write appends an event of the ledger's own.
func (l *ledger) write(ctx context.Context, b *book, p contracts.Payload) error {
	e, err := journal.NewEvent(ctx, l.Signer, b.Mission, b.State.TraceParent, journal.Lease{}, p)
	if err == nil {
		_, err = b.append(ctx, l.stream, e)
	}
	return err
}
