// Package head keeps a signed note of how far the stream has got, outside the
// stream. JetStream can lose records without noticing, and would then reuse their places.
package head

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/evidence/attest"
	"github.com/r1/r1/libs/journal/bus"
	"github.com/r1/r1/libs/text"
)

// Head is the last record that the ledger acknowledged.
type Head struct {
	Position uint64
	// Accepted is the record by which an operator last accepted a loss, and Lost how many the stream then lacked.
	Accepted, Lost uint64
	// Era grows with each acceptance, after which positions may start lower again.
	Era    uint64
	Digest contracts.Digest
}

// The numbers have a fixed width, so that each note overwrites the whole of the last.
const format = "r1/head/v1\n%020d\n%020d\n%020d\n%020d\n%s\n"

// Place is where a head is kept.
type Place interface {
	fmt.Stringer
	// Load returns fs.ErrNotExist if nothing was ever saved.
	Load(ctx context.Context) ([]byte, error)
	// Save may leave the old note after a power cut, unless it is to be durable. That is older than the log, and so never
	// accuses it falsely.
	Save(ctx context.Context, note []byte, durable bool) error
}

type loss struct{ error }

func lost(format string, args ...any) error { return loss{fmt.Errorf(format, args...)} }

// IsLoss reports whether an error is a finding, and not a failure to look.
func IsLoss(err error) bool { return errors.As(err, &loss{}) }

// Read returns the head, which is zero if there is none.
func Read(ctx context.Context, from Place, trust attest.Trust) (h Head, err error) {
	for range 3 { // The ledger may be writing it.
		var data []byte
		var note string
		data, err = from.Load(ctx)
		if errors.Is(err, fs.ErrNotExist) {
			return h, nil
		}
		if err != nil {
			return h, err
		}
		note, err = trust.OpenNote(string(data))
		if err == nil {
			unpadded := strings.ReplaceAll(format, "%020d", "%d")
			_, err = fmt.Sscanf(note, unpadded, &h.Position, &h.Accepted, &h.Lost, &h.Era, &h.Digest)
			return h, err
		}
	}
	return h, lost("the signed head %s is damaged: %w", from, err)
}

// Write replaces the head.
func Write(ctx context.Context, to Place, h Head, signer attest.Signer, durable bool) error {
	if h.Digest == "" {
		h.Digest = contracts.DigestOf(nil)
	}
	note, err := signer.SignNote(fmt.Sprintf(format, h.Position, h.Accepted, h.Lost, h.Era, h.Digest))
	if err != nil {
		return err
	}
	return to.Save(ctx, []byte(note), durable)
}

// tail is how many records are read in a check. JetStream notices damage to one only when it is read.
const tail = 16

// Check compares the stream with the head, and says what it has lost.
func Check(ctx context.Context, place Place, conn bus.Log, trust attest.Trust) (Head, error) {
	h, err := Read(ctx, place, trust)
	if err != nil {
		return h, err
	}
	extent, err := conn.Extent(ctx)
	switch missing := extent.Last - extent.Records; {
	case err != nil:
		return h, err
	case h.Digest == "" && extent.Last > 0:
		return h, lost("the signed head %s is missing, so there is no telling whether the log is whole", place)
	case extent.Last < h.Position:
		const why = "the log has lost its tail: it ends at record %d, and the ledger had written %d"
		return h, lost(why, extent.Last, h.Position)
	case missing > h.Lost:
		return h, lost("the log has lost %s", text.Count(int(missing-h.Lost), "record"))
	case h.Position == 0:
		return h, nil
	}
	if r, _, err := conn.At(ctx, h.Position); err != nil {
		return h, err
	} else if contracts.DigestOf(r.Data) != h.Digest {
		return h, lost("record %d, the last that the ledger wrote, is damaged or was replaced", h.Position)
	}
	for at := h.Position - 1; at > h.Accepted && at+tail > h.Position; at-- {
		if _, found, err := conn.At(ctx, at); err != nil {
			return h, err
		} else if !found {
			return h, lost("record %d, near the end of the log, is damaged", at)
		}
	}
	return h, nil
}
