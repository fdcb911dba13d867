package journal

import (
	"context"

	"github.com/r1/r1/libs/journal/bus"
)

// Reader is where logs are read from: the bus, or a server.
type Reader interface {
	// Read visits the records that a log has after a position.
	Read(ctx context.Context, log string, after uint64, visit func(bus.Record) error) error
}

// Source is a Reader that can wait for more.
type Source interface {
	Reader
	// Follow is Read, and goes on until ctx ends. It may skip to the position that at returns.
	Follow(ctx context.Context, log string, at func() uint64, visit func(bus.Record) error) error
}

// Ledger takes the requests that bus.Conn.Ask describes.
type Ledger interface {
	Ask(ctx context.Context, subject string, data []byte) (bus.Answer, error)
}
