package bus

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/clock"
)

// queueStream holds the work that is due. Each ticket has a subject of its own, which holds one message until that is
// acknowledged. So the ledger can queue all due work again at any time, and none of it goes to a second worker.
var queueStream = jetstream.StreamConfig{
	Name:                 "R1_QUEUE",
	Subjects:             []string{"r1.queue.>"},
	Retention:            jetstream.WorkQueuePolicy,
	MaxMsgsPerSubject:    1,
	Discard:              jetstream.DiscardNew,
	DiscardNewPerSubject: true,
}

const (
	// ticketWait is how long a silent worker keeps a ticket.
	ticketWait = 20 * time.Second
	// fetchWait is how long one request waits for a ticket.
	fetchWait = 5 * time.Second
)

// Queue is where tickets wait for a worker. Only one of its fields is set.
type Queue struct {
	// Role names a queue that all the replicas of a service share.
	Role contracts.Role
	// Mission names the queue of a mission that a single process attends.
	Mission string
}

func (q Queue) name() string {
	if q.Mission != "" {
		return "mission-" + q.Mission
	}
	return string(q.Role)
}

func (q Queue) consumerConfig() jetstream.ConsumerConfig {
	config := jetstream.ConsumerConfig{
		Durable:       q.name(),
		FilterSubject: "r1.queue." + q.name() + ".>",
		AckPolicy:     jetstream.AckExplicitPolicy,
		AckWait:       ticketWait,
		MaxAckPending: -1,
	}
	if q.Mission != "" {
		config.InactiveThreshold = time.Minute
	}
	return config
}

// Ticket is one round of a piece of work.
type Ticket struct {
	Mission string `json:"mission"`
	Work    string `json:"work"`
	Round   int    `json:"round"`
}

// Offer queues a ticket, unless it is queued or held already.
func (c *Conn) Offer(q Queue, t Ticket) error {
	data, _ := json.Marshal(t) // Strings and numbers always encode.
	subject := fmt.Sprintf("r1.queue.%s.%s.%.32s", q.name(), t.Mission, contracts.DigestOf(data).Hex())
	return c.nc.Publish(subject, data)
}

// ensureQueueStream creates the stream of tickets. An embedded server keeps it in memory, as the log can rebuild it.
func (c *Conn) ensureQueueStream(ctx context.Context) error {
	config := queueStream
	if !c.Shared {
		config.Storage = jetstream.MemoryStorage
		config.MaxAge = 24 * time.Hour
	}
	return c.ensure(ctx, config)
}

// EnsureSharedQueues creates each role's queue if it does not exist. In a cluster only the ledger may do that.
func (c *Conn) EnsureSharedQueues(ctx context.Context) error {
	return c.retry(ctx, func(ctx context.Context) error {
		if err := c.ensureQueueStream(ctx); err != nil {
			return err
		}
		for _, role := range contracts.Workers() {
			q := Queue{Role: role}
			if _, err := c.js.Consumer(ctx, queueStream.Name, q.name()); err == nil {
				continue
			}
			if _, err := c.js.CreateOrUpdateConsumer(ctx, queueStream.Name, q.consumerConfig()); err != nil {
				return err
			}
		}
		return nil
	})
}

// Reclaim takes back at once the tickets that an earlier process held for a mission. The caller now attends it.
func (c *Conn) Reclaim(ctx context.Context, mission string) error {
	return c.retry(ctx, func(ctx context.Context) error {
		err := c.js.DeleteConsumer(ctx, queueStream.Name, Queue{Mission: mission}.name())
		if errors.Is(err, jetstream.ErrConsumerNotFound) {
			return nil
		}
		return err
	})
}

// consumer finds a queue. A mission's own is lost with the process that hosted the bus, so it is made and filled again.
func (c *Conn) consumer(ctx context.Context, q Queue) (jetstream.Consumer, error) {
	consumer, err := c.js.Consumer(ctx, queueStream.Name, q.name())
	if q.Mission == "" || !errors.Is(err, jetstream.ErrConsumerNotFound) {
		return consumer, err
	}
	if _, err := c.request(ctx, DispatchSubject, []byte(q.Mission)); err != nil {
		return nil, err
	}
	return c.js.CreateOrUpdateConsumer(ctx, queueStream.Name, q.consumerConfig())
}

// Held is a ticket that is kept from other workers until one of its functions is called.
type Held struct {
	Ticket
	// Done removes the ticket.
	Done func()
	// Return offers it again after a delay.
	Return func(time.Duration)
	// Forget stops keeping it, and says nothing.
	Forget func()
}

// Tickets returns a function that waits a while for a queue's next ticket, and returns nil if none comes.
// It fetches none in advance.
func (c *Conn) Tickets(q Queue) func(context.Context) (*Held, error) {
	var consumer jetstream.Consumer
	var foundOn context.Context
	return func(ctx context.Context) (*Held, error) {
		ctx, unlink := c.linked(ctx)
		defer unlink()
		ctx, cancel := context.WithTimeout(ctx, fetchWait)
		defer cancel()
		if link := c.current(); consumer == nil || foundOn != link {
			found, err := c.consumer(ctx, q)
			if err != nil {
				return nil, err
			}
			consumer, foundOn = found, link
		}
		msg, _ := consumer.Next(jetstream.FetchContext(ctx))
		if msg == nil {
			consumer = nil // Looking it up again tells a quiet queue from one that has gone.
			return nil, nil
		}
		return hold(msg), nil
	}
}

// hold sends heartbeats for a message. Losing one of those, or the acknowledgement, costs only a repeat.
func hold(msg jetstream.Msg) *Held {
	holding, forget := context.WithCancel(context.Background())
	go func() {
		for clock.Pause(holding, ticketWait/5) == nil {
			_ = msg.InProgress()
		}
	}()
	held := &Held{
		Forget: forget,
		Done: func() {
			forget()
			_ = msg.Ack()
		},
		Return: func(delay time.Duration) {
			forget()
			_ = msg.NakWithDelay(delay)
		},
	}
	_ = json.Unmarshal(msg.Data(), &held.Ticket) // A message that is no ticket names no work.
	return held
}

// Waiting counts the tickets in a queue that no worker has taken.
func (c *Conn) Waiting(ctx context.Context, q Queue) (uint64, error) {
	ctx, cancel := context.WithTimeout(ctx, c.attemptLimit)
	defer cancel()
	consumer, err := c.js.Consumer(ctx, queueStream.Name, q.name())
	if err != nil {
		return 0, err
	}
	return consumer.CachedInfo().NumPending, nil
}
