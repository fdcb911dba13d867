// Package journal is a process's view of one mission's log: it reads the state,
// waits for changes, and asks the ledger to append.
package journal

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/r1/r1/libs/clock"
	"github.com/r1/r1/libs/evidence/attest"
	"github.com/r1/r1/libs/journal/bus"
	"github.com/r1/r1/libs/mission"
)

// Journal is safe for concurrent use.
type Journal struct {
	source Source
	// ledger is nil if the journal can only be read.
	ledger Ledger

	mu   sync.Mutex
	fold Fold
	copy *mission.State
	// positions has that of each event.
	positions []uint64
	changed   chan struct{}
	sleep     atomic.Pointer[clock.Watch]
}

// Observer gets every event of a log in order, old and new, with the state after it. It must neither keep that state
// nor use the journal.
type Observer func(Entry, *mission.State)

// Open reads a mission's log. Saw may be nil.
func Open(ctx context.Context, source Source, id string, saw Observer) (*Journal, error) {
	j := &Journal{source: source, fold: Fold{Mission: id}, changed: make(chan struct{})}
	j.ledger, _ = source.(Ledger)
	j.fold.Saw = func(e Entry) {
		close(j.changed)
		j.copy, j.changed = nil, make(chan struct{})
		j.positions = append(j.positions, e.Position)
		if saw != nil {
			saw(e, &j.fold.State)
		}
	}
	return j, j.Sync(ctx)
}

// NoteSleep has the mission's clock leave out this machine's sleep, until ctx ends.
func (j *Journal) NoteSleep(ctx context.Context) {
	j.sleep.Store(clock.Start(ctx))
	context.AfterFunc(ctx, func() { j.sleep.Store(nil) })
}

// TimeLeft returns how long a running mission may go on.
func (j *Journal) TimeLeft() time.Duration {
	s := j.State()
	return s.TimeLeft(time.Now()) + j.sleep.Load().Slept(s.Last)
}

// ID returns the mission's ID.
func (j *Journal) ID() string { return j.fold.Mission }

// Sync reads what others have appended.
func (j *Journal) Sync(ctx context.Context) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.fold.CatchUp(ctx, j.source)
}

// PositionOf returns the position of an event that has been read, by its number. That of 0 is 0.
func (j *Journal) PositionOf(seq int) uint64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	if seq == 0 {
		return 0
	}
	return j.positions[seq-1]
}

// Authentic returns nil if a trusted ledger wrote the log as last read.
func (j *Journal) Authentic(trust attest.Trust) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.fold.Authentic(trust)
}

// State returns the state as last read. Callers must not change it.
func (j *Journal) State() *mission.State {
	s, _ := j.watch()
	return s
}

func (j *Journal) watch() (*mission.State, <-chan struct{}) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.copy == nil {
		j.copy = j.fold.State.Clone()
	}
	return j.copy, j.changed
}

// Wait returns the first state for which holds is true. It sees other
// processes' events only while Follow runs.
func (j *Journal) Wait(ctx context.Context, holds func(*mission.State) bool) (*mission.State, error) {
	for {
		s, changed := j.watch()
		if holds(s) {
			return s, nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return s, context.Cause(ctx)
		}
	}
}

// Follow keeps the journal up to date until ctx ends.
func (j *Journal) Follow(ctx context.Context) error {
	at := func() uint64 {
		j.mu.Lock()
		defer j.mu.Unlock()
		return j.fold.Position
	}
	return j.source.Follow(ctx, j.ID(), at, func(r bus.Record) error {
		j.mu.Lock()
		defer j.mu.Unlock()
		if r.Position <= j.fold.Position {
			return nil
		}
		return j.fold.Add(r)
	})
}

// Await follows the log until something holds of it.
func (j *Journal) Await(ctx context.Context, holds func(*mission.State) bool) error {
	following, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() { stop(j.Follow(following)) }()
	_, err := j.Wait(following, holds)
	return err
}
