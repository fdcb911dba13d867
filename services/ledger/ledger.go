// Package ledger is the log's only writer. It admits the events that the rules
// allow, chains them, queues the work that they make due, and seals each ending
// with a receipt.
package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"go.opentelemetry.io/otel/trace"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/evidence/attest"
	"github.com/r1/r1/libs/journal/bus"
	"github.com/r1/r1/libs/journal/catalog"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/telemetry"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/services/ledger/head"
)

// Bus is what the ledger needs of a bus.Conn.
type Bus interface {
	bus.Log
	Store(ctx context.Context, log string, data []byte, last uint64) (bus.Record, error)
	Answer(subject string, handle func(data []byte) bus.Answer) (stop func(), err error)
	Offer(bus.Queue, bus.Ticket) error
	EnsureSharedQueues(context.Context) error
}

// Config is what a replica is given.
type Config struct {
	Bus Bus
	// Shared is true if other replicas may be writing.
	Shared bool
	Blobs  blob.Store
	Head   head.Place
	Signer attest.Signer
	// Trust holds every role's keys. Those that are retired sign nothing new.
	Trust attest.Trust
	// Alone is true if this process holds no key but the ledger's.
	Alone bool
	// Catalog is the file for a cache of the list of missions.
	Catalog string
}

type ledger struct {
	*stream
	current attest.Trust
	catalog *catalog.Catalog

	mu    sync.Mutex
	books map[string]*book

	sweeping sync.Mutex
	swept    time.Time
}

// Start serves the ledger until stop is called. If the stream has lost records, it refuses every event and says why.
// Any number of replicas may run, since each append names the record that it expects to follow.
func Start(c Config) (stop func(), err error) {
	l := &ledger{stream: &stream{Config: c}, current: c.Trust.Current(), books: map[string]*book{}}
	l.catalog = catalog.New(c.Bus, c.Catalog)
	ctx := telemetry.As(context.Background(), string(contracts.Ledger))
	if err := l.check(ctx); err != nil {
		return nil, err
	}
	stopAppends, err := c.Bus.Answer(bus.AppendSubject, func(data []byte) bus.Answer { return l.append(ctx, data) })
	if err != nil {
		return nil, err
	}
	life, end := context.WithCancel(ctx)
	dispatch := func(id []byte) bus.Answer { return l.dispatch(ctx, life, string(id)) }
	stopDispatches, err := c.Bus.Answer(bus.DispatchSubject, dispatch)
	if err != nil {
		end()
		stopAppends()
		return nil, err
	}
	var tending sync.WaitGroup
	if c.Shared {
		tending.Go(func() { l.tend(life) })
	}
	return func() { stopAppends(); end(); stopDispatches(); tending.Wait() }, nil
}

func (l *ledger) append(ctx context.Context, data []byte) bus.Answer {
	var e contracts.Event
	start, record := time.Now(), bus.Record{}
	err := json.Unmarshal(data, &e)
	if err == nil {
		err = l.current.VerifyEvent(e)
	}
	if err == nil {
		ctx = telemetry.In(ctx, e.Mission, e.TraceParent)
		record, err = l.admit(ctx, e)
	}
	a := answer(record, err)
	outcome := "stored"
	if err != nil {
		outcome = cmp.Or(a.Code, "refused")
		if a.Code == "" {
			slog.WarnContext(ctx, "an event was refused",
				"type", text.Line(e.Type, 100), "source", text.Line(e.Source, 100), "error", text.Line(a.Error, 500))
		}
	}
	telemetry.Appends.WithLabelValues(outcome).Inc()
	telemetry.AppendSeconds.WithLabelValues().Observe(time.Since(start).Seconds())
	return a
}

func (l *ledger) admit(ctx context.Context, e contracts.Event) (bus.Record, error) {
	start := time.Now()
	return l.withBook(ctx, e.Mission, func(b *book) (bus.Record, error) {
		wasDue := b.State.Due()
		if _, repeat := b.positions[e.ID]; repeat {
			wasDue = nil // The first try may have ended before it queued anything.
		}
		record, err := b.append(ctx, l.stream, e)
		if err != nil || mission.Named(e.Mission) {
			return record, err
		}
		_, span := telemetry.Start(ctx, "append "+strings.TrimPrefix(e.Type, "r1."), trace.WithTimestamp(start))
		span.End()
		return record, l.advance(ctx, b, wasDue)
	})
}

// dispatch queues the due work of one mission, or of all that a server runs. The latter is cut short when life ends.
func (l *ledger) dispatch(ctx, life context.Context, id string) bus.Answer {
	if id == "" {
		return answer(bus.Record{}, l.sweep(life))
	}
	return answer(l.withBook(ctx, id, func(b *book) (bus.Record, error) { return bus.Record{}, l.advance(ctx, b, nil) }))
}

// advance queues the work that has become due, or seals a mission that has none.
func (l *ledger) advance(ctx context.Context, b *book, wasDue []mission.Work) error {
	due := b.State.Due()
	for _, w := range due {
		if slices.Contains(wasDue, w) {
			continue
		}
		ticket := bus.Ticket{Mission: b.Mission, Work: w.String(), Round: b.State.Round(w)}
		if err := l.Bus.Offer(queueFor(&b.State, w), ticket); err != nil {
			return storageError{err}
		}
	}
	if len(due) > 0 {
		return nil
	}
	if ending, over := b.State.Outcome(); over {
		return l.seal(ctx, b, ending)
	}
	return nil
}

// queueFor returns the queue whose workers can do a piece of work.
func queueFor(s *mission.State, w mission.Work) bus.Queue {
	if s.Spec.Served() {
		return bus.Queue{Role: w.Kind.Role()}
	}
	return bus.Queue{Mission: s.ID}
}

// withBook gives use sole access to a log. Only running missions stay in memory.
func (l *ledger) withBook(ctx context.Context, id string, use func(*book) (bus.Record, error)) (bus.Record, error) {
	if !mission.ValidMissionID(strings.TrimPrefix(id, "@")) {
		return bus.Record{}, fmt.Errorf("%q is not a mission ID", id)
	}
	l.mu.Lock()
	b := l.books[id]
	if b == nil {
		b = newBook(id)
		l.books[id] = b
	}
	b.users++
	l.mu.Unlock()

	b.mu.Lock()
	defer b.mu.Unlock()
	defer func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		b.users--
		if b.users == 0 && (b.State.Seq == 0 || mission.Named(id) || b.State.Status() != contracts.Running) {
			delete(l.books, id)
		}
	}()
	if !b.current || l.Shared { // Another replica may have written since.
		if err := b.load(ctx, l.Bus, l.Trust); err != nil {
			return bus.Record{}, err
		}
	}
	return use(b)
}

// storageError is a fault after which the caller should send the same request again.
type storageError struct{ error }

func answer(r bus.Record, err error) bus.Answer {
	if err == nil {
		return bus.Answer{Record: r}
	}
	a := bus.Answer{Error: err.Error()}
	switch {
	case errors.Is(err, mission.ErrStale):
		a.Code = bus.CodeStale
	case errors.Is(err, mission.ErrBudget):
		a.Code = bus.CodeBudget
	case errors.As(err, &storageError{}), errors.Is(err, context.Canceled),
		errors.Is(err, bus.ErrUnreachable), errors.Is(err, blob.ErrUnreachable):
		a.Code = bus.CodeRetry
	}
	return a
}
