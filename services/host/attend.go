package host

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/clock"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/journal/bus"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/sandbox"
	"github.com/r1/r1/services/gateway/compose"
	"github.com/r1/r1/services/gateway/grants"
	"github.com/r1/r1/services/internal/worker"
)

// A mission on a checkout is run by one process, which attends it. That process holds the mission's lock.

func (h *Home) lockOf(id string) *flock.Flock { return flock.New(h.path("locks", id)) }

// Attended reports whether any process is working on a mission.
func (h *Home) Attended(id string) bool {
	lock := h.lockOf(id)
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

// AwaitRelease waits until no process attends a mission, by when its commands are gone. It reports whether that came
// within the time given.
func (h *Home) AwaitRelease(ctx context.Context, id string, patience time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for h.Attended(id) {
		if clock.Pause(ctx, 20*time.Millisecond) != nil {
			return false
		}
	}
	return true
}

// AlreadyAttended returns the error for a mission that another process is working on.
func AlreadyAttended(id string) error {
	return fmt.Errorf("another r1 is running mission %s; follow it with r1 attach %[1]s", id)
}

// Attend works on a mission until it ends, and returns its state then. If ctx ends first, it pauses the mission.
func (h *Home) Attend(
	ctx context.Context, id string, box *sandbox.Sandbox, saw journal.Observer,
) (*mission.State, error) {
	if err := os.MkdirAll(h.path("locks"), 0o700); err != nil {
		return nil, err
	}
	calm := context.WithoutCancel(ctx)
	lock := h.lockOf(id)
	defer lock.Close()
	brief, cancel := context.WithTimeout(calm, time.Second) // Attended holds the lock for a moment.
	defer cancel()
	if _, err := lock.TryLockContext(brief, 10*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return nil, AlreadyAttended(id)
	} else if err != nil {
		return nil, err
	}

	j, err := h.Ledger().Read(calm, id, saw)
	if err != nil {
		return nil, err
	}
	if err := h.work(ctx, j, box); err != nil {
		return nil, fmt.Errorf("%w; continue with r1 resume %s", err, id)
	}
	return j.State(), nil
}

// work runs every service on one mission until that is no longer running. If ctx ends first, it pauses the mission.
func (h *Home) work(ctx context.Context, j *journal.Journal, box *sandbox.Sandbox) error {
	env, release, err := h.attendedEnv(j, box)
	if err != nil {
		return err
	}
	defer release()
	var running sync.WaitGroup
	defer running.Wait()
	working, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	defer stop(nil)

	if err := h.Bus.Reclaim(working, j.ID()); err != nil {
		return err
	}
	j.NoteSleep(working)
	own := &worker.Worker{
		Bus:      h.Bus,
		Queue:    bus.Queue{Mission: j.ID()},
		Services: slices.Collect(maps.Values(h.Services)),
		Join:     func(context.Context, string) (*worker.Env, func(), error) { return env, func() {}, nil },
		Slots:    math.MaxInt, // The rules bound how much of a mission's work is due at once.
		Stalled:  stop,
	}
	running.Go(func() { own.Run(working) })
	running.Go(func() { stop(j.Follow(working)) })

	forget := context.AfterFunc(ctx, func() {
		err := h.Order(working, j, contracts.MissionPaused{By: h.Env.Operator()})
		if err != nil && j.State().Status() == contracts.Running {
			stop(err)
		}
	})
	defer forget()
	_, err = j.Wait(working, func(s *mission.State) bool { return s.Status() != contracts.Running })
	return err
}

// attendedEnv returns the Env of a mission that this process attends. Its skills follow the operator's edits, unless
// it is a replay.
func (h *Home) attendedEnv(j *journal.Journal, box *sandbox.Sandbox) (_ *worker.Env, release func(), _ error) {
	if !h.temporary {
		if err := grants.KeepFingerprints(h.Env, j.State()); err != nil {
			return nil, nil, err
		}
	}
	env, release, err := h.missionEnv(j, box, h.path("work", j.ID()))
	if err != nil {
		return nil, nil, err
	}
	if h.recording != nil {
		env.Model = h.recording.Model
		env.Outside = h.recording.Outside
		env.Recorded = h.recording.Effects
		return env, release, nil
	}
	skills := &compose.SkillWatcher{
		Composer: h.Composer(),
		Base:     env.Workspaces.Base,
		Record:   func(ctx context.Context, p contracts.Payload) error { return h.Order(ctx, j, p) },
	}
	skills.Blobs = env.Blobs
	env.BeforeTurn = func(ctx context.Context) error { return skills.Refresh(ctx, j) }
	return env, release, nil
}

// RemoveCheckouts deletes those that a killed process left behind for a mission.
func (h *Home) RemoveCheckouts(id string) {
	lock := h.lockOf(id)
	defer lock.Close()
	if mine, _ := lock.TryLock(); mine {
		_ = disk.Remove(h.path("work", id)) // They are only a waste of space.
	}
}
