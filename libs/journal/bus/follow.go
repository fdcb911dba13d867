package bus

import (
	"context"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/r1/r1/contracts"
)

// nudge is a record as the stream repeated it, with the position of the one before it in its log.
type nudge struct {
	Record
	follows uint64
	// unsynced is true for one of a batch, which is repeated before it is on disk. A read waits for that.
	unsynced bool
}

func nudgeOf(msg *nats.Msg) (n nudge) {
	n.Data, n.unsynced = msg.Data, msg.Header.Get(batchHeader) != ""
	n.Position, _ = strconv.ParseUint(msg.Header.Get(jetstream.SequenceHeader), 10, 64) // Without them, the log is read.
	n.follows, _ = strconv.ParseUint(msg.Header.Get(jetstream.LastSequenceHeader), 10, 64)
	return n
}

// Follow reads a mission's log, from the position that at returns, whenever it grows and until ctx ends. The
// reader pulls, so a slow one holds up nobody.
func (c *Conn) Follow(ctx context.Context, mission string, at func() uint64, visit func(Record) error) error {
	latest := make(chan nudge, 1)
	sub, err := c.nc.Subscribe(contracts.LiveSubject(mission), func(msg *nats.Msg) {
		select {
		case <-latest:
		default:
		}
		latest <- nudgeOf(msg)
	})
	if err != nil {
		return err
	}
	defer func() { _ = sub.Unsubscribe() }()
	rest := 5 * time.Second
	if c.Shared { // A cluster drops a nudge without dropping the connection.
		rest = time.Second
	}
	var soon <-chan time.Time
	var position uint64
	link, err := c.current(), c.Read(ctx, mission, at(), visit)
	for poll := time.Tick(rest); err == nil; {
		select {
		case n := <-latest:
			switch from := at(); {
			case n.Position != 0 && n.Position <= from:
			case n.unsynced: // If this process wrote the record, it will have it by then.
				position = n.Position
				if soon == nil {
					soon = time.After(50 * time.Millisecond)
				}
			case n.follows == from && n.Position != 0 && !c.Shared && mission != "*": // A cluster's nudge is not trusted.
				err = visit(n.Record)
			default:
				err = c.Read(ctx, mission, from, visit)
			}
		case <-soon:
			soon = nil
			if position > at() {
				err = c.Read(ctx, mission, at(), visit)
			}
		case <-poll:
			err = c.Read(ctx, mission, at(), visit)
		case <-link.Done():
			link = c.current()
			err = c.Read(ctx, mission, at(), visit)
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
	}
	return err
}
