// Package clock measures time without the spells in which the machine slept or
// the process was stopped. The monotonic clock is not enough: in a virtual
// machine it runs on while the laptop sleeps.
package clock

import (
	"context"
	"sync"
	"time"
)

// step is the most that one sleep can count for.
const step = 250 * time.Millisecond

// Timer is a time.Timer that counts only the steps that it lived through.
type Timer struct {
	mu    sync.Mutex
	left  time.Duration
	timer *time.Timer
}

// AfterFunc calls f once d has passed awake.
func AfterFunc(d time.Duration, f func()) *Timer {
	t := &Timer{}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.timer = time.AfterFunc(time.Hour, func() {
		t.mu.Lock()
		due := t.left == 0
		if t.left > 0 {
			t.wind(t.left)
		}
		t.mu.Unlock()
		if due {
			f()
		}
	})
	t.wind(d)
	return t
}

func (t *Timer) wind(d time.Duration) {
	t.left = max(0, d-step)
	t.timer.Reset(min(d, step))
}

// Reset starts the wait again.
func (t *Timer) Reset(d time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.wind(d)
}

// Stop ends the wait.
func (t *Timer) Stop() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.left = -1
	t.timer.Stop()
}

// WithTimeout returns a context that ends with a cause once d has passed awake.
func WithTimeout(ctx context.Context, d time.Duration, cause error) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	if d <= 0 {
		cancel(cause)
	}
	t := AfterFunc(d, func() { cancel(cause) })
	return ctx, func() { t.Stop(); cancel(nil) }
}

// Pause waits for a while by the ordinary clock, unless ctx ends first.
func Pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Watch notices sleep. The nil Watch notices none.
type Watch struct {
	mu   sync.Mutex
	seen time.Time
	// spells holds when each sleep began and ended.
	spells [][2]time.Time
}

// shortest is far longer than a busy machine keeps a process waiting.
const shortest = 2 * time.Second

// Start returns a Watch that works until ctx ends.
func Start(ctx context.Context) *Watch {
	w := &Watch{seen: time.Now().Round(0)}
	go func() {
		for ; ctx.Err() == nil; time.Sleep(step) {
			w.Slept(time.Now())
		}
	}()
	return w
}

// Slept returns how much of the wall clock's time since a moment was sleep.
func (w *Watch) Slept(since time.Time) (slept time.Duration) {
	if w == nil {
		return 0
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	now := time.Now().Round(0)
	if now.Sub(w.seen) > shortest {
		w.spells = append(w.spells, [2]time.Time{w.seen, now})
	}
	w.seen = now
	for _, s := range w.spells {
		slept += max(0, min(s[1].Sub(s[0]), s[1].Sub(since.Round(0))))
	}
	return slept
}
