package bus

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"sync"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/r1/r1/contracts"
)

// A lone server syncs once for each message, one after another, but only a few times for a batch of any size. A cluster
// groups its own syncs.
const (
	minBatch = 8
	maxBatch = 500
	// maxBatched is the size of the largest record that joins a batch.
	maxBatched = 64 << 10
)

const batchHeader = "Nats-Batch-Id"

// write is a record on its way to the stream.
type write struct {
	log  string
	data []byte
	last uint64
	done chan stored
}

type stored struct {
	position uint64
	err      error
}

// writer gathers the writes that arrive while others are under way.
type writer struct {
	mu      sync.Mutex
	busy    bool
	waiting []write
}

// Conflict is the error for a log whose last record is at another position than was thought.
type Conflict struct{ Last uint64 }

func (c *Conflict) Error() string { return fmt.Sprintf("the log has moved on to record %d", c.Last) }

// Store appends a record if the log's last record is still at the given position, and returns once it is on
// disk. Only the ledger calls it. After an error the record may or may not be stored.
func (c *Conn) Store(ctx context.Context, log string, data []byte, last uint64) (Record, error) {
	w := write{log, data, last, make(chan stored, 1)}
	if c.Shared || len(data) > maxBatched {
		c.storeOne(ctx, w)
	} else if c.writer.join(w) {
		c.storeWaiting()
	}
	s := <-w.done
	return Record{data, s.position}, s.err
}

// join adds a write, and reports whether nobody is storing them yet.
func (w *writer) join(next write) (first bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.waiting = append(w.waiting, next)
	first, w.busy = !w.busy, true
	return first
}

func (w *writer) take() (writes []write) {
	w.mu.Lock()
	defer w.mu.Unlock()
	n := min(len(w.waiting), maxBatch)
	writes, w.waiting = w.waiting[:n], w.waiting[n:]
	return writes
}

// more reports whether writes are waiting. If none is, the next to join stores its own.
func (w *writer) more() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.busy = len(w.waiting) > 0
	return w.busy
}

func (c *Conn) storeWaiting() {
	if writes := c.writer.take(); len(writes) < minBatch || c.storeBatch(writes) != nil {
		var singly sync.WaitGroup // If a batch was stored without a word, each now meets a conflict.
		for _, w := range writes[1:] {
			singly.Go(func() { c.storeOne(context.Background(), w) })
		}
		c.storeOne(context.Background(), writes[0])
		singly.Wait()
	}
	if c.writer.more() {
		go c.storeWaiting()
	}
}

func (c *Conn) storeOne(ctx context.Context, w write) {
	ctx, cancel := context.WithTimeout(ctx, c.attemptLimit)
	defer cancel()
	ack, err := c.js.Publish(ctx, contracts.LogSubject(w.log), w.data, jetstream.WithExpectLastSequencePerSubject(w.last))
	if api, ok := errors.AsType[*jetstream.APIError](err); ok && isConflict(err) {
		conflict := &Conflict{}
		_, _ = fmt.Sscanf(api.Description, "wrong last sequence: %d", &conflict.Last) // It is a conflict all the same.
		w.done <- stored{err: conflict}
	} else if err != nil {
		w.done <- stored{err: err}
	} else {
		w.done <- stored{position: ack.Sequence}
	}
}

// storeBatch stores all the writes or none, in JetStream's atomic batch.
func (c *Conn) storeBatch(writes []write) (err error) {
	id := rand.Text()
	var ack *jetstream.PubAck
	for i, w := range writes {
		msg := &nats.Msg{Subject: contracts.LogSubject(w.log), Data: w.data, Header: nats.Header{
			batchHeader:                         {id},
			"Nats-Batch-Sequence":               {strconv.Itoa(i + 1)},
			jetstream.ExpectedLastSubjSeqHeader: {strconv.FormatUint(w.last, 10)},
		}}
		if i < len(writes)-1 {
			err = c.nc.PublishMsg(msg)
		} else {
			ctx, cancel := context.WithTimeout(context.Background(), c.attemptLimit)
			msg.Header.Set("Nats-Batch-Commit", "1")
			ack, err = c.js.PublishMsg(ctx, msg)
			cancel()
		}
		if err != nil {
			return err
		}
	}
	for i, w := range writes {
		w.done <- stored{position: ack.Sequence - uint64(len(writes)-1-i)}
	}
	return nil
}
