package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/mission"
)

func (a *app) attachCommand() *cobra.Command {
	return a.missionCommand("attach", "Follow a mission until it ends; Ctrl-C leaves it running", func(ctx context.Context, id string) error {
		view := newProgress(a.stderr, a.env)
		stop := view.start()
		j, err := a.site.Read(ctx, id, view.saw)
		if err == nil {
			err = a.awaitEnd(ctx, j)
		}
		stop()
		if errors.Is(err, context.Canceled) && j != nil {
			return a.detached(a.lingering(ctx), id)
		}
		if err != nil {
			return err
		}
		return a.finish(ctx, j.State())
	})
}

// awaitEnd returns once a mission is no longer running, or nothing is working on it.
func (a *app) awaitEnd(ctx context.Context, j *journal.Journal) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		for ctx.Err() == nil {
			time.Sleep(time.Second)
			if !a.attended(j.State()) && j.Sync(ctx) == nil && j.State().Status() == contracts.Running {
				cancel(fmt.Errorf("nothing is working on mission %s; continue it with r1 resume %[1]s", j.ID()))
			}
		}
	}()
	return await(ctx, j, func(s *mission.State) bool { return s.Status() != contracts.Running })
}
