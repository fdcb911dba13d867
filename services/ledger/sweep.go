package ledger

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/journal/bus"
	"github.com/r1/r1/libs/mission"
)

const sweepRest = 5 * time.Second

// sweep queues the due work of every mission that a server runs, and seals any that a crash left without its receipt.
// Every worker asks for it, so it rests between rounds.
func (l *ledger) sweep(ctx context.Context) error {
	if !l.sweeping.TryLock() {
		return nil
	}
	defer l.sweeping.Unlock()
	if time.Since(l.swept) < sweepRest {
		return nil
	}
	if err := l.Bus.EnsureSharedQueues(ctx); err != nil {
		return err
	}
	ids, err := l.underWay(ctx)
	if err != nil {
		return err
	}
	for _, id := range ids { // One that another replica has sealed is let go of here.
		if _, err := l.withBook(ctx, id, func(b *book) (r bus.Record, err error) {
			if b.State.Spec.Served() {
				err = l.advance(ctx, b, nil)
			}
			return r, err
		}); err != nil {
			slog.ErrorContext(ctx, "a mission cannot go on", "mission", id, "error", err)
		}
	}
	l.swept = time.Now()
	return nil
}

// underWay lists the missions that this ledger has open, and any others that a server is running.
func (l *ledger) underWay(ctx context.Context) ([]string, error) {
	open := map[string]bool{}
	l.mu.Lock()
	for id := range l.books {
		if !mission.Named(id) {
			open[id] = true
		}
	}
	l.mu.Unlock()
	others, err := l.catalog.Except(ctx, open)
	ids := slices.Collect(maps.Keys(open))
	for _, m := range others {
		if m.Status == contracts.Running && m.Project != "" {
			ids = append(ids, m.Mission)
		}
	}
	return ids, err
}
