package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/tools/internal/operator"
)

// missionFlags are those of r1 run.
type missionFlags struct {
	requestFlags
	noPlan, includeDirty, advisory, confirmPlan, gitInit bool
	tasksFrom, prose, issue, agent, url                  string
	parallel                                             int
}

func (a *app) runCommand() *cobra.Command {
	var f missionFlags
	cmd := &cobra.Command{
		Use:   "run [GOAL]",
		Short: "Start a mission on the repository around this directory",
		Long: "Start a mission from HEAD. The result arrives on the branch r1/ID, and your files are not touched.\n" +
			"Ctrl-C pauses the mission, and r1 resume continues it.",
		Example: `  r1 run "fix the failing tests"
  r1 run "add a --quiet flag" --check 'make test' --budget-usd 2
  r1 run -f mission.yaml`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 1 {
				return fmt.Errorf("%q follows the goal; put the goal, and each command, in quotes", args[1])
			}
			return nil
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		PreRunE: notEmpty(
			"file", "image", "tasks-from", "spec", "issue", "agent", "repo", "project", "idempotency-key",
		),
		RunE: func(cmd *cobra.Command, args []string) error {
			req, err := a.runRequest(cmd, &f, strings.Join(args, ""))
			if err != nil {
				return err
			}
			return a.run(cmd.Context(), &f, req)
		},
	}
	f.register(cmd)
	sandboxFlag(cmd, &a.attend.sandbox)
	a.attend.register(cmd)
	return cmd
}

func (f *missionFlags) register(cmd *cobra.Command) {
	f.requestFlags.register(cmd)
	gitInitFlag(cmd, &f.gitInit)
	flags := cmd.Flags()
	flags.BoolVar(&f.noPlan, "no-plan", false, "make the goal one task, with no planning call")
	flags.BoolVar(&f.includeDirty, "include-dirty", false, "start from your files as they are, and not from HEAD")
	flags.StringVar(&f.issue, "issue", "", "take the goal from the GitHub issue at this `URL`")
	flags.StringVar(&f.tasksFrom, "tasks-from", "", "make a task of each open item in this plan or spec `file`")
	flags.StringVar(&f.prose, "spec", "",
		"have the planner draw the items from this `file` of prose, even if it has a checklist")
	cmd.MarkFlagsMutuallyExclusive("tasks-from", "spec")
	flags.BoolVar(&f.confirmPlan, "confirm-plan", false,
		"start no work until you approve the plan (default: only for items drawn from prose)")
	flags.BoolVar(&f.advisory, "no-antitrunc-enforce", false,
		"record signs of unfinished work without acting on them; the checks still decide")
	flags.StringVar(&f.url, "repo", "", "start from this `URL[#BRANCH]` and not from the repository here")
	flags.IntVar(&f.parallel, "parallel", 0,
		"how many tasks may run at once (default 1, or 4 for tasks that the planner drafts)")
	f.limits.register(flags, " (default 10, or 2 a task)", " (default 200, or 40 a task)", " (default 1h, or 12m a task)")

	flags.StringVar(&f.agent, "agent", "",
		"have claude, codex, opencode or a `name` from agents.yaml do the work (default: $R1_AGENT, or r1's own agent)")
	flags.StringVar(&f.models.Model, "model", "",
		"the model that does the work, as `PROVIDER/NAME` (default: $R1_MODEL, or chosen by which key is set)")
	flags.StringArrayVar(&f.models.Fallbacks, "fallback", nil,
		"`model` that takes over when those before it are down; repeatable (default: $R1_FALLBACKS)")
	flags.StringVar(&f.models.Planner, "planner", "", "`model` that plans (default: as --model)")
	f.models.register(flags, "as --model")
}

func (a *app) runRequest(cmd *cobra.Command, f *missionFlags, goal string) (operator.Request, error) {
	req, err := a.request(&f.requestFlags, goal)
	if err != nil {
		return req, err
	}
	if cmd.Flags().Changed("parallel") && f.parallel < 1 {
		return req, errors.New("--parallel needs at least 1")
	}
	req.PlanFile = cmp.Or(f.tasksFrom, f.prose)
	if req.PlanFile != "" && req.Tasks != nil {
		return req, errors.New("the mission file lists tasks, so it cannot go with --tasks-from or --spec; " +
			"keep one of the two")
	}
	if cmd.Flags().Changed("confirm-plan") {
		req.ConfirmPlan = &f.confirmPlan
	}
	req.Prose = f.prose != ""
	req.NoPlan = f.noPlan
	req.IncludeDirty = f.includeDirty
	req.AdvisoryAntitrunc = f.advisory
	req.Parallel = cmp.Or(f.parallel, req.Parallel)
	req.Agent = cmp.Or(f.agent, req.Agent)
	req.Source.URL, req.Source.Base, _ = strings.Cut(f.url, "#")
	return req, nil
}

func (a *app) run(ctx context.Context, f *missionFlags, req operator.Request) error {
	if err := a.readIssue(ctx, f.issue, &req); err != nil {
		return err
	}
	err := a.start(ctx, req)
	if !errors.Is(err, git.ErrNoRepository) && !errors.Is(err, git.ErrNoCommit) {
		return err
	}
	if err := a.offerRepository(ctx, f.gitInit); err != nil {
		return err
	}
	return a.start(ctx, req)
}
