package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/r1/r1/libs/clock"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/missions"
	"github.com/r1/r1/tools/internal/operator"
)

func (a *app) attachCommand() *cobra.Command {
	return a.missionCommand("attach", "Follow a mission until it ends; Ctrl-C leaves it running", a.attach)
}

func (a *app) attach(ctx context.Context, id string) error {
	view := a.startProgress(0)
	j, err := missions.Read(ctx, a.operator.Missions, id, view.saw)
	if err == nil {
		err = a.awaitEnd(ctx, j)
	}
	view.stop()
	if errors.Is(err, context.Canceled) {
		return a.detached(a.operator.Lingering(ctx), id)
	}
	if err != nil {
		return err
	}
	return a.finish(ctx, j.State())
}

// awaitEnd returns once a mission is no longer running, or nothing is working on it.
func (a *app) awaitEnd(ctx context.Context, j *journal.Journal) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		for clock.Pause(ctx, time.Second) == nil {
			if a.operator.Stranded(j.State()) && j.Sync(ctx) == nil && a.operator.Stranded(j.State()) {
				cancel(fmt.Errorf("nothing is working on mission %s; continue it with r1 resume %[1]s", j.ID()))
			}
		}
	}()
	return j.Await(ctx, operator.NotRunning)
}
