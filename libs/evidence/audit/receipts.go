package audit

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/evidence/tlog"
	"github.com/r1/r1/libs/receipt/envelope"
)

// follow checks what an authentic event says of the records before it.
func (a *Auditor) follow(ctx context.Context, c *chain, e contracts.Event, payload contracts.Payload) error {
	switch p := payload.(type) {
	case contracts.MissionCollected:
		c.collected = true
	case contracts.LossAccepted:
		lines, err := a.Blobs.GetText(ctx, p.Damage)
		for line := range strings.Lines(lines) {
			a.accepted[line] = p.By + ": " + p.Reason
		}
		return err
	case contracts.ReceiptLogged:
		if err := a.entered(e, p); err != nil {
			return err
		}
		if c := a.logs[p.Mission]; c == nil || c.seq != p.Events || c.tree.Root() != p.Root {
			return fmt.Errorf("the log of mission %s is not the one that was sealed", p.Mission)
		}
	case contracts.PackPublished:
		again := a.published[p.String()]
		a.published[p.String()] = true
		if again {
			return errors.Join(fmt.Errorf("%s was published twice", p.Pack), a.entered(e, p))
		}
		return a.entered(e, p)
	case contracts.PackRevoked:
		return a.entered(e, p)
	case contracts.MissionSealed:
		data, err := a.Blobs.Get(ctx, p.Receipt)
		if err != nil {
			return err
		}
		r, err := envelope.Open(data, a.Trust)
		said := r.Predicate
		sameLog := said.Mission == e.Mission && said.Events == c.seq && said.Root == c.tree.Root()
		switch {
		case err != nil:
			return fmt.Errorf("its receipt: %w", err)
		case !sameLog || said.Status != p.Status || r.Tree() != p.Result.Tree:
			return errors.New("its receipt is not for this log and ending")
		case !a.Excerpt && !a.logged[p.Receipt]:
			return errors.New("its receipt is not in the transparency log")
		}
		if err := c.folded.agrees(r); err != nil {
			return err
		}
		a.report.Receipts++
	}
	return nil
}

// entered checks that an entry's checkpoint extends the last.
func (a *Auditor) entered(e contracts.Event, payload contracts.Payload) error {
	leaf, proof := tlog.Entry(e, payload)
	log, err := tlog.Included(leaf, proof, a.Trust)
	if err != nil {
		return err
	}
	if receipt, ok := payload.(contracts.ReceiptLogged); ok {
		a.logged[receipt.Receipt] = true
	}
	before := a.receipts
	a.receipts = log
	if !log.Follows(before, leaf) {
		return errors.New("its checkpoint does not extend the one before")
	}
	return nil
}
