package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/client"
	"github.com/r1/r1/libs/text"
)

// missionCommand returns a command that takes a mission's ID, a unique prefix of it, or "latest".
func (a *app) missionCommand(name, short string, run func(ctx context.Context, id string) error) *cobra.Command {
	return &cobra.Command{
		Use: name + " ID", Short: short, ValidArgsFunction: a.completeID,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("give one mission's ID, or latest, as in %s latest", cmd.CommandPath())
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			id, err := a.find(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			return run(cmd.Context(), id)
		},
	}
}

func (a *app) completeID(cmd *cobra.Command, args []string, _ string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
	if ctx := cmd.Context(); len(args) == 0 && a.connect(ctx) == nil {
		all, _ := a.summaries(ctx, client.Filter{})
		ids = append(ids, "latest")
		for _, m := range all {
			ids = append(ids, cobra.CompletionWithDesc(text.Line(m.Mission, 64), text.Line(m.Goal, 60)))
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

func (a *app) statusCommand() *cobra.Command {
	cmd := a.missionCommand("status", "Show where a mission stands", func(ctx context.Context, id string) error {
		j, err := a.read(ctx, id)
		if err != nil {
			return err
		}
		return a.show(ctx, j.State())
	})
	a.exports.register(cmd.Flags())
	return cmd
}

func (a *app) cancelCommand() *cobra.Command {
	return a.missionCommand("cancel", "End a mission for good, keeping its work on a branch", func(ctx context.Context, id string) error {
		j, err := a.read(ctx, id)
		if err == nil && j.State().Status() != contracts.Cancelled {
			err = a.order(ctx, j, contracts.MissionCancelled{By: a.env.Operator()})
		}
		if err != nil {
			return fmt.Errorf("cannot cancel: %w", err)
		}
		if a.server == nil {
			a.home.Sweep(id)
		}
		err = a.conclude(ctx, j.State())
		a.exit = exitOK
		return err
	})
}

func (a *app) fetchCommand() *cobra.Command {
	return a.missionCommand("fetch", "Make an ended mission's branch in the repository around this directory", func(ctx context.Context, id string) error {
		j, err := a.read(ctx, id)
		if err != nil {
			return err
		}
		s := j.State()
		branch, _ := s.Branches()
		if branch == "" {
			return refusal{fmt.Errorf("mission %s is %s, and has no branch", id, s.Status())}
		}
		repo, err := a.repository(ctx)
		if err = cmp.Or(err, s.Kept()); err != nil {
			return err
		}
		if s.Spec.Uncommitted != "included" && !repo.Has(ctx, s.Spec.Base.Commit) {
			return fmt.Errorf("%s lacks the commit that mission %s started from; fetch %s first", repo.Root, id, s.Spec.Base.Commit)
		}
		if err := a.site.Files(id).Deliver(ctx, s, repo.Root); err != nil {
			return err
		}
		return a.say(fmt.Sprintf("The branch %s holds the result, which is %s.", branch, s.Status()))
	})
}
