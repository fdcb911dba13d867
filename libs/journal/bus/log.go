package bus

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/r1/r1/contracts"
)

// Record is a stored event and its place in the stream.
type Record struct {
	Data     []byte `json:"data"`
	Position uint64 `json:"position"`
}

// Log is the stream as its readers see it. A Conn is one.
type Log interface {
	Read(ctx context.Context, log string, after uint64, visit func(Record) error) error
	Last(ctx context.Context, log string) (Record, bool, error)
	At(ctx context.Context, position uint64) (Record, bool, error)
	Extent(ctx context.Context) (Extent, error)
	Lengths(ctx context.Context) (map[string]int, error)
}

var logStream = jetstream.StreamConfig{
	Name: contracts.LogStream, Subjects: []string{contracts.LogSubject("*"), contracts.LogSubject("@*")},
	Storage: jetstream.FileStorage, Discard: jetstream.DiscardNew,
	DenyDelete: true, DenyPurge: true, AllowAtomicPublish: true,
	// No record has a message ID, and a server reads as far back as this when it starts.
	Duplicates: 100 * time.Millisecond,
	RePublish: &jetstream.RePublish{
		Source: contracts.LogSubject("*"), Destination: contracts.LiveSubject("{{wildcard(1)}}"),
	},
}

// ensure creates a stream if it does not exist.
func (c *Conn) ensure(ctx context.Context, config jetstream.StreamConfig) error {
	_, err := c.js.Stream(ctx, config.Name)
	config.Replicas = c.replicas
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		_, err = c.js.CreateStream(ctx, config)
	}
	return err
}

func (c *Conn) withLog(ctx context.Context, use func(context.Context, jetstream.Stream) error) error {
	return c.retry(ctx, func(ctx context.Context) (err error) {
		c.mu.Lock()
		log := c.log
		c.mu.Unlock()
		if log == nil {
			if log, err = c.js.Stream(ctx, contracts.LogStream); err != nil {
				return err
			}
			c.mu.Lock()
			c.log = log
			c.mu.Unlock()
		}
		return use(ctx, log)
	})
}

// Next returns a mission's first record after a position, as the stream's leader has it.
func (c *Conn) Next(ctx context.Context, mission string, after uint64) (Record, bool, error) {
	return c.get(ctx, func(ctx context.Context, log jetstream.Stream) (*jetstream.RawStreamMsg, error) {
		return log.GetMsg(ctx, after+1, jetstream.WithGetMsgSubject(contracts.LogSubject(mission)))
	})
}

// Last returns a log's last record.
func (c *Conn) Last(ctx context.Context, name string) (Record, bool, error) {
	return c.get(ctx, func(ctx context.Context, log jetstream.Stream) (*jetstream.RawStreamMsg, error) {
		return log.GetLastMsgForSubject(ctx, contracts.LogSubject(name))
	})
}

// At returns the record at a position, whichever log it is in. One that is damaged is not found.
func (c *Conn) At(ctx context.Context, position uint64) (Record, bool, error) {
	r, found, err := c.get(ctx, func(ctx context.Context, log jetstream.Stream) (*jetstream.RawStreamMsg, error) {
		return log.GetMsg(ctx, position)
	})
	if errors.As(err, new(*jetstream.APIError)) && !errors.Is(err, ErrUnreachable) {
		err = nil
	}
	return r, found, err
}

// Read visits the records that a log has after a position. The log "*" is every mission's.
func (c *Conn) Read(ctx context.Context, log string, after uint64, visit func(Record) error) error {
	for {
		r, found, err := c.Next(ctx, log, after)
		if !found {
			return err
		}
		if err := visit(r); err != nil {
			return err
		}
		after = r.Position
	}
}

type fetcher func(context.Context, jetstream.Stream) (*jetstream.RawStreamMsg, error)

func (c *Conn) get(ctx context.Context, fetch fetcher) (r Record, found bool, err error) {
	err = c.withLog(ctx, func(ctx context.Context, log jetstream.Stream) error {
		msg, err := fetch(ctx, log)
		found = err == nil
		if found {
			r = Record{msg.Data, msg.Sequence}
		} else if !errors.Is(err, jetstream.ErrMsgNotFound) {
			return err
		}
		return nil
	})
	return r, found, err
}

// Extent is how far the stream has got. Since nothing is ever deleted, it holds as many records as its last position.
type Extent struct{ Last, Records uint64 }

// Extent returns how far the stream has got.
func (c *Conn) Extent(ctx context.Context) (e Extent, err error) {
	err = c.retry(ctx, func(ctx context.Context) error {
		log, err := c.js.Stream(ctx, contracts.LogStream)
		if err == nil {
			e = Extent{log.CachedInfo().State.LastSeq, log.CachedInfo().State.Msgs}
		}
		return err
	})
	return e, err
}

// Scan visits every position up to the stream's end. A record that is lost or unreadable has no data.
func (c *Conn) Scan(ctx context.Context, visit func(Record) error) error {
	extent, err := c.Extent(ctx)
	for position := uint64(1); position <= extent.Last && err == nil; position++ {
		var r Record
		r, _, err = c.At(ctx, position)
		if err == nil {
			err = visit(Record{r.Data, position})
		}
	}
	return err
}

// Missions lists the ID of every mission in the log.
func (c *Conn) Missions(ctx context.Context) ([]string, error) {
	lengths, err := c.Lengths(ctx)
	return slices.Sorted(maps.Keys(lengths)), err
}

// Lengths returns how many events each mission has.
func (c *Conn) Lengths(ctx context.Context) (map[string]int, error) {
	lengths := map[string]int{}
	return lengths, c.retry(ctx, func(ctx context.Context) error {
		log, err := c.js.Stream(ctx, contracts.LogStream) // Info changes a handle, so it gets its own.
		if err != nil {
			return err
		}
		info, err := log.Info(ctx, jetstream.WithSubjectFilter(contracts.LogSubject("*")))
		if err != nil {
			return err
		}
		for subject, n := range info.State.Subjects {
			lengths[strings.TrimPrefix(subject, contracts.LogSubject(""))] = int(n)
		}
		return nil
	})
}
