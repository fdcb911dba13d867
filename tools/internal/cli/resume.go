package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/tools/internal/operator"
)

func (a *app) resumeCommand() *cobra.Command {
	var limits limitFlags
	var asked contracts.Resumption
	const short = "Continue a mission that was paused, interrupted or ended short of its goal"
	cmd := a.stateCommand("resume", short, func(ctx context.Context, s *mission.State) (err error) {
		if asked.Limits, err = limits.given(); err != nil {
			return err
		}
		return a.resume(ctx, s, asked)
	})
	cmd.Long = "Continue a mission from its last recorded step.\n" +
		"A limit given here replaces the mission's total; what was spent stays spent."
	cmd.Flags().StringVar(&asked.Answer, "answer", "", "`text` for the agent, such as the answer to what blocked it")
	limits.register(cmd.Flags())
	a.attend.register(cmd)
	sandboxFlag(cmd, &a.attend.sandbox)
	return cmd
}

func (a *app) resume(ctx context.Context, s *mission.State, asked contracts.Resumption) error {
	if err := a.operator.CheckNotices(); err != nil {
		return err
	}
	err := a.operator.Resume(ctx, s, asked, a.attend.sandbox)
	if errors.Is(err, operator.ErrSettled) {
		if asked.Answer != "" {
			a.warn("your answer was not passed on, since " + err.Error())
		}
		return a.conclude(ctx, s)
	}
	if err != nil {
		return err
	}
	if err := a.operator.KeepNotice(s.ID, a.attend.notify); err != nil {
		return err
	}
	return a.seeThrough(ctx, s.ID, s.Seq)
}
