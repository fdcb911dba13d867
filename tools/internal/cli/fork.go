package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/r1/r1/services/gateway/compose"
)

type forkFlags struct {
	step      int
	hint      string
	skillDirs []string
	models    modelFlags
	limits    limitFlags
}

func (a *app) forkCommand() *cobra.Command {
	var f forkFlags
	const short = "Start a new mission from a step of an earlier one, with another model, skill or hint"
	cmd := a.missionCommand("fork", short, func(ctx context.Context, id string) error {
		draft, err := a.composeFork(ctx, id, f)
		if err != nil {
			return err
		}
		forked, err := a.operator.SubmitDraft(ctx, draft, a.attend.sandbox)
		if err != nil {
			return err
		}
		return a.seeThrough(ctx, forked, 0)
	})
	cmd.PreRunE = a.notOnServer
	cmd.Example = "  r1 fork latest --at 12 --hint 'the bug is in the parser' --model anthropic/claude-opus-5-5"
	flags := cmd.Flags()
	flags.IntVar(&f.step, "at", -1, "the last `step` to keep; 0 keeps only the plan")
	flags.Lookup("at").DefValue = "0" // So that help shows no default.
	flags.StringVar(&f.hint, "hint", "", "what to tell the agent")
	flags.StringVar(&f.models.Model, "model", "", "the model that does the work, as `PROVIDER/NAME` (default: as before)")
	flags.StringArrayVar(&f.skillDirs, "skills", nil, "`folder` of NAME/SKILL.md files to add or override; repeatable")
	f.models.register(flags, "as before")
	f.limits.register(flags)
	sandboxFlag(cmd, &a.attend.sandbox)
	return cmd
}

func (a *app) composeFork(ctx context.Context, id string, f forkFlags) (*compose.Draft, error) {
	if f.step < 0 {
		return nil, fmt.Errorf("say which step to go on from with --at; r1 diff %s --steps lists them", id)
	}
	limits, err := f.limits.given()
	if err != nil {
		return nil, err
	}
	fork := compose.Fork{Files: a.home.Files(), Step: f.step, Hint: f.hint}
	if fork.SkillDirs, err = skillFolders(f.skillDirs); err != nil {
		return nil, err
	}
	if fork.Log, fork.Latest, err = a.operator.Log(ctx, id); err != nil {
		return nil, err
	}
	draft, err := a.home.Composer().Fork(ctx, fork)
	if err != nil {
		return nil, err
	}
	draft.Spec.Budget = limits.Over(draft.Spec.Budget)
	if f.models.table, err = a.home.Prices(); err != nil {
		return nil, err
	}
	draft.Spec.Models, err = f.models.over(draft.Spec.Models)
	return draft, err
}
