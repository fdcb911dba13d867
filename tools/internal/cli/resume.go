package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/mission"
)

func (a *app) resumeCommand() *cobra.Command {
	var limits limitFlags
	var sandboxName, answer string
	cmd := a.missionCommand("resume", "Continue a mission that was paused, interrupted or ended short of its goal", func(ctx context.Context, id string) error {
		raised, err := limits.file()
		if err = cmp.Or(err, a.notices.expect(a.env, "")); err != nil {
			return err
		}
		view := newProgress(a.stderr, a.env)
		j, err := a.site.Read(ctx, id, view.saw)
		if err != nil {
			return err
		}
		return a.resume(ctx, j, view, contracts.Resumption{Limits: raised.Limits, Answer: a.words(j.State(), answer)}, sandboxName)
	})
	cmd.Long = "Continue a mission from its last recorded step. A limit given here replaces the mission's total; what was spent stays spent."
	cmd.Flags().StringVar(&answer, "answer", "", "`text` for the agent, such as the answer to what blocked it")
	limits.register(cmd.Flags())
	a.attendFlags(cmd.Flags())
	sandboxFlag(cmd, &sandboxName)
	return cmd
}

func (a *app) resume(ctx context.Context, j *journal.Journal, view *progress, raised contracts.Resumption, sandboxName string) error {
	if j.State().Spec.Served() || a.server != nil {
		return a.rejoin(ctx, j, view, raised)
	}
	release, err := a.home.Attend(ctx, j.ID())
	if err != nil {
		return err
	}
	defer release()
	if err := j.Sync(ctx); err != nil {
		return err
	}
	s := j.State()
	budget := raised.Over(s.Budget)
	if !s.Resumable(budget) && s.Status() != contracts.Running {
		return a.decline(ctx, s, raised)
	}
	box, err := a.prepare(ctx, s.Spec, s.Checkout, sandboxName)
	if err != nil {
		return fmt.Errorf("%w; then run r1 resume %s", err, s.ID)
	}
	if err := a.drive(ctx, j, view, box, contracts.MissionResumed{By: a.env.Operator(), Budget: budget, Isolation: box.Isolation(), Answer: raised.Answer}, release); err != nil {
		return err
	}
	return a.finish(context.WithoutCancel(ctx), j.State())
}

// decline reports a mission that resuming would not change.
func (a *app) decline(ctx context.Context, s *mission.State, asked contracts.Resumption) error {
	if asked.Answer != "" {
		a.warn("your answer was not passed on, since the mission cannot go on as it is")
	}
	return a.conclude(ctx, s)
}
