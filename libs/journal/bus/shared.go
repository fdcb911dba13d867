package bus

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/r1/r1/contracts"
)

// sharedQueue holds the work of a server's missions. A ticket has a subject of its own, which holds one message until
// that is acknowledged. So the ledger can queue all due work again at any time, and none goes to a second worker.
var sharedQueue = jetstream.StreamConfig{
	Name: "R1_QUEUE", Subjects: []string{"r1.queue.>"}, Retention: jetstream.WorkQueuePolicy,
	MaxMsgsPerSubject: 1, Discard: jetstream.DiscardNew, DiscardNewPerSubject: true,
}

const (
	// ticketWait is how long a silent worker keeps a ticket.
	ticketWait = 20 * time.Second
	fetchWait  = 5 * time.Second
)

// Ticket is one round of a piece of work.
type Ticket struct {
	Mission string `json:"mission"`
	Work    string `json:"work"`
	Round   int    `json:"round"`
}

// Offer queues a ticket for any replica of a role, unless it is queued or held already.
func (c *Conn) Offer(role contracts.Role, t Ticket) error {
	data, _ := json.Marshal(t) // Strings and numbers encode.
	return c.nc.Publish(fmt.Sprintf("r1.queue.%s.%s.%.32s", role, t.Mission, contracts.DigestOf(data).Hex()), data)
}

// EnsureSharedQueue creates the queue and each role's consumer if they do not exist.
func (c *Conn) EnsureSharedQueue(ctx context.Context) error {
	config := sharedQueue
	if !c.Shared {
		config.Storage = jetstream.MemoryStorage
	}
	return c.retry(ctx, func(ctx context.Context) error {
		err := c.ensure(ctx, config)
		for _, role := range []contracts.Role{contracts.Planner, contracts.Executor, contracts.Antitrunc, contracts.Verifier, contracts.Critic} {
			if err != nil {
				break
			}
			if _, absent := c.js.Consumer(ctx, config.Name, string(role)); absent != nil {
				_, err = c.js.CreateOrUpdateConsumer(ctx, config.Name, jetstream.ConsumerConfig{
					Durable: string(role), FilterSubject: "r1.queue." + string(role) + ".>", AckPolicy: jetstream.AckExplicitPolicy, AckWait: ticketWait, MaxAckPending: -1,
				})
			}
		}
		return err
	})
}

// Held is a ticket that is kept from other workers until one of its functions is called.
type Held struct {
	Ticket
	// Forget stops keeping it, and says nothing.
	Done, Forget func()
	// Return offers it again after a delay.
	Return func(time.Duration)
}

// Tickets returns a function for one of a role's replicas. It waits a while for one ticket, and prefetches none. If it
// gets none it returns nil.
func (c *Conn) Tickets(role contracts.Role) func(context.Context) (*Held, error) {
	var consumer jetstream.Consumer
	return func(ctx context.Context) (*Held, error) {
		fetch, unlink := c.linked(ctx)
		defer unlink()
		fetch, cancel := context.WithTimeout(fetch, fetchWait)
		defer cancel()
		if consumer == nil {
			found, err := c.js.Consumer(fetch, sharedQueue.Name, string(role))
			if err != nil {
				return nil, err
			}
			consumer = found
		}
		msg, _ := consumer.Next(jetstream.FetchContext(fetch))
		if msg == nil {
			consumer = nil // Looking it up again tells a quiet queue from one that has gone.
			return nil, nil
		}
		stop := keepAlive(msg, ticketWait/5)
		held := &Held{Forget: stop, Done: func() { stop(); _ = msg.Ack() }, Return: func(delay time.Duration) { stop(); _ = msg.NakWithDelay(delay) }}
		_ = json.Unmarshal(msg.Data(), &held.Ticket) // What is no ticket names no work.
		return held, nil
	}
}

// Waiting counts a role's tickets that no replica has taken.
func (c *Conn) Waiting(ctx context.Context, role contracts.Role) (uint64, error) {
	ctx, cancel := context.WithTimeout(ctx, c.attemptLimit)
	defer cancel()
	consumer, err := c.js.Consumer(ctx, sharedQueue.Name, string(role))
	if err != nil {
		return 0, err
	}
	return consumer.CachedInfo().NumPending, nil
}
