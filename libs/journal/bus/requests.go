package bus

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/nats-io/nats.go"
)

// Subjects on which the ledger answers.
const (
	// AppendSubject takes a signed event.
	AppendSubject = "r1.ledger.append"
	// DispatchSubject takes a mission's ID, and queues its due work again. With none, it does so for all of a server's.
	DispatchSubject = "r1.ledger.dispatch"
)

// Answer is the ledger's reply. It travels as a line of JSON, and then the record's own bytes.
type Answer struct {
	Record Record `json:"record"`
	Error  string `json:"error,omitempty"`
	// Code tells apart the refusals that a caller can act on.
	Code string `json:"code,omitempty"`
}

// The codes of an Answer.
const (
	CodeStale  = "stale"
	CodeBudget = "budget"
	// CodeRetry is a fault in storage, after which the same request is safe.
	CodeRetry = "retry"
)

// Ask sends an idempotent request to the ledger.
func (c *Conn) Ask(ctx context.Context, subject string, data []byte) (a Answer, err error) {
	err = c.retry(ctx, func(ctx context.Context) error {
		a, err = c.request(ctx, subject, data)
		if err != nil || a.Code != CodeRetry {
			return err
		}
		return fmt.Errorf("%s: %w", a.Error, nats.ErrTimeout)
	})
	return a, err
}

func (c *Conn) request(ctx context.Context, subject string, data []byte) (a Answer, err error) {
	if limit := c.nc.MaxPayload(); int64(len(data)) > limit {
		return a, fmt.Errorf("an event of %d bytes is over the limit of %d; split the mission", len(data), limit)
	}
	msg, err := c.nc.RequestWithContext(ctx, subject, data)
	if err != nil {
		return a, err
	}
	outline, record, _ := bytes.Cut(msg.Data, []byte("\n"))
	err = json.Unmarshal(outline, &a)
	a.Record.Data = record
	return a, err
}

// Answer serves a subject, with as many requests at once as come. Stop waits for those under way.
func (c *Conn) Answer(subject string, handle func(data []byte) Answer) (stop func(), err error) {
	var answering sync.RWMutex
	sub, err := c.nc.QueueSubscribe(subject, "ledger", func(msg *nats.Msg) {
		if !answering.TryRLock() {
			return // This is stopping, and the caller asks again.
		}
		go func() {
			defer answering.RUnlock()
			c.reply(msg, handle(msg.Data))
		}()
	})
	if err != nil {
		return nil, err
	}
	stop = func() {
		_ = sub.Unsubscribe()
		answering.Lock()
	}
	return stop, c.nc.Flush()
}

func (c *Conn) reply(to *nats.Msg, a Answer) {
	record := a.Record.Data
	a.Record.Data = nil
	data, _ := json.Marshal(a)
	if int64(len(data)+len(record)) < c.nc.MaxPayload() { // Otherwise the caller reads the record from the log.
		data = append(append(data, '\n'), record...)
	}
	_ = to.Respond(data) // A caller that hears nothing asks again.
}
