package bus

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/r1/r1/contracts"
)

// The work queue lives in memory because the log can rebuild it: an item only
// tells a service to look at the log.
var workQueue = jetstream.StreamConfig{
	Name: "R1_WORK", Subjects: []string{"r1.work.*.*"},
	Storage: jetstream.MemoryStorage, Retention: jetstream.WorkQueuePolicy, MaxAge: 24 * time.Hour,
}

const (
	ackWait = 30 * time.Second
	// idleWait is how long an empty queue is waited on before it is rebuilt.
	idleWait = 20 * time.Second
)

func workSubject(role contracts.Role, mission string) string {
	return "r1.work." + string(role) + "." + mission
}

// Enqueue tells a role that a piece of work is due.
func (c *Conn) Enqueue(role contracts.Role, mission, work string) error {
	return c.nc.Publish(workSubject(role, mission), []byte(work))
}

// Queue delivers one role's work on one mission.
type Queue struct {
	conn     *Conn
	role     contracts.Role
	mission  string
	consumer jetstream.Consumer
	// link is the connection on which the consumer was made.
	link context.Context
}

// Queue returns a role's queue for a mission.
func (c *Conn) Queue(role contracts.Role, mission string) *Queue {
	return &Queue{conn: c, role: role, mission: mission}
}

// Item is a piece of work that was due when it was queued.
type Item struct {
	Work string
	// Done acknowledges the item. Until then it is kept from other workers.
	Done func()
}

// Next waits for one item, and prefetches none. After a new server or a quiet
// spell it has the ledger queue the due work again, so items may repeat.
func (q *Queue) Next(ctx context.Context) (Item, error) {
	for {
		if q.consumer == nil || q.link.Err() != nil {
			if err := q.attach(ctx); err != nil {
				return Item{}, err
			}
		}
		fetch, cancel := context.WithTimeout(ctx, idleWait)
		unlink := context.AfterFunc(q.link, cancel)
		msg, err := q.consumer.Next(jetstream.FetchContext(fetch))
		unlink()
		cancel()
		if err == nil {
			stop := keepAlive(msg, ackWait/3)
			return Item{string(msg.Data()), func() { stop(); _ = msg.Ack() }}, nil
		}
		if ctx.Err() != nil || errors.Is(err, nats.ErrConnectionClosed) {
			return Item{}, err
		}
		q.consumer = nil
	}
}

func (q *Queue) attach(ctx context.Context) error {
	err := q.conn.retry(ctx, func(ctx context.Context) (err error) {
		q.link = q.conn.current()
		subject := workSubject(q.role, q.mission)
		q.consumer, err = q.conn.js.CreateOrUpdateConsumer(ctx, workQueue.Name, jetstream.ConsumerConfig{
			Durable: strings.ReplaceAll(subject, ".", "-"), FilterSubject: subject,
			AckPolicy: jetstream.AckExplicitPolicy, AckWait: ackWait, InactiveThreshold: 2 * ackWait,
		})
		return err
	})
	if err != nil {
		return err
	}
	answer, err := q.conn.Ask(ctx, DispatchSubject, []byte(q.mission))
	if answer.Error != "" {
		return errors.New(answer.Error)
	}
	return err
}

// keepAlive sends heartbeats for a message. Losing one, or the acknowledgement, costs only a repeat.
func keepAlive(msg jetstream.Msg, every time.Duration) (stop func()) {
	done := make(chan struct{})
	go func() {
		for beat := time.Tick(every); ; {
			select {
			case <-beat:
				_ = msg.InProgress()
			case <-done:
				return
			}
		}
	}()
	return func() { close(done) }
}
