package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/services/host"
)

func (a *app) runCommand() *cobra.Command {
	var c contractFlags
	var noPlan, includeDirty, advisory, confirm, gitInit bool
	var tasksFrom, prose, issue, agent string
	var parallel int
	cmd := &cobra.Command{
		Use:   "run [GOAL]",
		Short: "Start a mission on the repository around this directory",
		Long: "Start a mission from HEAD. The result arrives on the branch r1/ID, and your files are not touched.\n" +
			"Ctrl-C pauses the mission, and r1 resume continues it.",
		Example: "  r1 run \"fix the failing tests\"\n  r1 run \"add a --quiet flag\" --check 'make test' --budget-usd 2\n  r1 run -f mission.yaml",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 1 {
				return fmt.Errorf("%q follows the goal; put the goal, and each command, in quotes", args[1])
			}
			return nil
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			req, err := c.request(strings.Join(args, ""), a.warn)
			if err != nil {
				return err
			}
			if cmd.Flags().Changed("parallel") && parallel < 1 {
				return errors.New("--parallel needs at least 1")
			}
			req.TasksFrom, req.Prose, req.AdvisoryAntitrunc = cmp.Or(tasksFrom, prose), prose != "", advisory
			if req.TasksFrom != "" && req.Tasks != nil {
				return errors.New("the mission file lists tasks, so it cannot go with --tasks-from or --spec; keep one of the two")
			}
			if cmd.Flags().Changed("confirm-plan") {
				req.ConfirmPlan = &confirm
			}
			repo := a.warmUp(cmd.Context(), c.sandbox)
			if c.url == "" && repo == nil {
				if err := a.offerRepository(cmd.Context(), gitInit); err != nil {
					return err
				}
			}
			req.NoPlan, req.IncludeDirty, req.Parallel = noPlan, includeDirty, cmp.Or(parallel, req.Parallel)
			req.Agent = cmp.Or(agent, req.Agent, a.env.Get("R1_AGENT"))
			if req.Agent == ownAgent {
				req.Agent = ""
			}
			if err := cmp.Or(a.notices.expect(a.env, req.Notify), a.readIssue(cmd.Context(), issue, &req)); err != nil {
				return err
			}
			if a.serverURL != "" {
				return a.submit(cmd.Context(), &c, req, nil)
			}
			return a.run(cmd.Context(), &c, req, repo)
		},
	}
	c.register(cmd)
	cmd.PreRunE = notEmpty("file", "tasks-from", "spec", "issue", "agent", "repo", "project", "idempotency-key")
	flags := cmd.Flags()
	flags.BoolVar(&noPlan, "no-plan", false, "make the goal one task, with no planning call")
	flags.StringVar(&tasksFrom, "tasks-from", "", "make a task of each open item in this plan or spec `file`")
	flags.StringVar(&prose, "spec", "", "have the planner draw the items from this `file` of prose, even if it has a checklist")
	cmd.MarkFlagsMutuallyExclusive("tasks-from", "spec")
	flags.BoolVar(&confirm, "confirm-plan", false, "start no work until you approve the plan (default: only for items drawn from prose)")
	gitInitFlag(cmd, &gitInit)
	flags.BoolVar(&advisory, "no-antitrunc-enforce", false, "record signs of unfinished work without acting on them; the checks still decide")
	flags.BoolVar(&includeDirty, "include-dirty", false, "start from your files as they are, and not from HEAD")
	flags.StringVar(&issue, "issue", "", "take the goal from the GitHub issue at this `URL`")
	a.attendFlags(flags)
	flags.StringVar(&agent, "agent", "", "the implementer: claude, codex, opencode, or a `name` from agents.yaml (default: $R1_AGENT, or r1's own)")
	flags.StringVar(&c.url, "repo", "", "on a server, start from this `URL[#BRANCH]` and not from the repository here")
	flags.IntVar(&parallel, "parallel", 0, "how many tasks may run at once (default 1, or 4 for tasks that the planner drafts)")
	flags.StringVar(&c.models.Model, "model", "", "the implementer's model, as `PROVIDER/NAME` (default: $R1_MODEL, or chosen by which key is set)")
	flags.StringArrayVar(&c.models.Fallbacks, "fallback", nil, "`model` that takes over when those before it are down; repeatable (default: $R1_FALLBACKS)")
	flags.StringVar(&c.models.Planner, "planner", "", "model that plans (default: the implementer)")
	c.models.register(flags, "the implementer")
	c.limits.register(flags, " (default 10, or 2 a task)", " (default 200, or 40 a task)", " (default 1h, or 12m a task)")
	return cmd
}

// warmUp starts, side by side, what a mission on this machine would wait for one after another. It returns the
// repository if that has a commit.
func (a *app) warmUp(ctx context.Context, sandboxName string) *git.Repository {
	if a.serverURL != "" {
		return nil
	}
	a.probing.Go(func() { _, _ = a.sandbox(ctx, sandboxName) })
	repo, err := a.repository(ctx)
	if err == nil {
		repo = repo.ReadAhead(ctx)
		_, err = repo.Resolve(ctx, "HEAD")
	}
	if err != nil {
		return nil
	}
	return repo
}

func (a *app) run(ctx context.Context, c *contractFlags, req host.Request, repo *git.Repository) (err error) {
	if repo == nil {
		repo, err = a.repository(ctx)
	}
	if err = cmp.Or(c.checkLocal(), err); err != nil {
		return err
	}
	home, err := a.openFor(ctx, &c.models)
	if err != nil {
		return err
	}
	home.LookAhead()
	req.NamedModels = c.models.Model != "" || cmp.Or(c.models.Critic, llm.ByRule) != llm.ByRule
	a.warn(c.models.suit(a.env, &req)...)
	req.Models, req.NoModel = c.models.resolve(a.env.Get)
	a.warn(c.models.pricedAlike(req.Models)...)
	draft, err := home.Compose(ctx, repo, req)
	if err != nil {
		return err
	}
	return a.start(ctx, draft, c.sandbox)
}

// ownAgent is the name of r1's own implementer.
const ownAgent = "r1"
