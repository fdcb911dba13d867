// Package bus connects r1's services through NATS JetStream: the log, the
// requests to the ledger, the work queues, and the server that a laptop embeds.
package bus

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Conn is a connection that rides out the loss of its server.
type Conn struct {
	nc *nats.Conn
	js jetstream.JetStream
	// Shared is true if the server runs apart from r1, so that several ledgers may write at once.
	Shared       bool
	replicas     int
	attemptLimit time.Duration
	writer       writer

	mu sync.Mutex
	// link ends whenever the connection drops or returns.
	link    context.Context
	endLink context.CancelFunc
	log     jetstream.Stream
	onClose func()
	// Hosting reports whether this process runs the server.
	Hosting func() bool
}

func connect(url string, options ...nats.Option) (*Conn, error) {
	c := &Conn{attemptLimit: 15 * time.Second, Hosting: func() bool { return false }}
	c.relink()
	options = append([]nats.Option{
		nats.MaxReconnects(-1), nats.CustomReconnectDelay(func(int) time.Duration { return 10 * time.Millisecond }),
		nats.DisconnectErrHandler(func(*nats.Conn, error) { c.relink() }),
		nats.ReconnectHandler(func(*nats.Conn) { c.relink() }),
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}), // A dropped nudge is made up for by polling.
	}, options...)
	var err error
	if c.nc, err = nats.Connect(url, options...); err != nil {
		return nil, err
	}
	c.js, err = jetstream.New(c.nc)
	return c, err
}

func (c *Conn) relink() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.endLink != nil {
		c.endLink()
	}
	c.link, c.endLink = context.WithCancel(context.Background())
}

// current returns the link.
func (c *Conn) current() context.Context {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.link
}

// linked returns a context that also ends when the connection changes, since
// a reply that was on its way is then lost.
func (c *Conn) linked(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(c.current(), cancel)
	return ctx, func() { stop(); cancel() }
}

// Close ends the connection and, if this process hosts the bus, hands it over.
func (c *Conn) Close() {
	c.nc.Close()
	if c.onClose != nil {
		c.onClose()
	}
}

const patience = 45 * time.Second

// ErrUnreachable is the error for a request that got no answer, and may or may not have been carried out.
var ErrUnreachable = errors.New("the bus does not answer")

// retry repeats an idempotent request for as long as it goes unanswered.
func (c *Conn) retry(ctx context.Context, request func(context.Context) error) error {
	var waited time.Duration
	for start := time.Now(); ; time.Sleep(min(2*time.Millisecond+time.Since(start)/8, 250*time.Millisecond)) {
		attempt, unlink := c.linked(ctx)
		attempt, cancel := context.WithTimeout(attempt, c.attemptLimit)
		began := time.Now()
		err := request(attempt)
		cancel()
		unlink()
		// Any time beyond the attempt's limit and the pause was the machine's sleep.
		waited += min(time.Since(began), c.attemptLimit) + min(time.Since(start)/8, 250*time.Millisecond)
		switch {
		case !unanswered(err):
			return err
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case waited > patience && c.Shared:
			return fmt.Errorf("%w (%w); check NATS, the ledger and the object store", ErrUnreachable, err)
		case waited > patience:
			return fmt.Errorf("%w (%w); check for a full disk, or another r1 that is frozen", ErrUnreachable, err)
		}
	}
}

// silences are the errors for a request that nobody answered.
var silences = []error{
	context.Canceled, context.DeadlineExceeded, jetstream.ErrNoStreamResponse,
	nats.ErrTimeout, nats.ErrNoResponders, nats.ErrConnectionReconnecting, nats.ErrDisconnected,
	nats.ErrReconnectBufExceeded,
}

func unanswered(err error) bool {
	if slices.ContainsFunc(silences, func(silence error) bool { return errors.Is(err, silence) }) {
		return true
	}
	api, ok := errors.AsType[*jetstream.APIError](err)
	return ok && (api.Code == 503 || api.Code == 429 || api.ErrorCode == notLeader || api.ErrorCode == streamOffline)
}

// JetStream's codes for an election, and for a write that another has overtaken in a cluster.
const (
	notLeader     jetstream.ErrorCode = 10009
	streamOffline jetstream.ErrorCode = 10118
	overtaken     jetstream.ErrorCode = 10164
)

func isConflict(err error) bool {
	api, ok := errors.AsType[*jetstream.APIError](err)
	return ok && (api.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence || api.ErrorCode == overtaken)
}
