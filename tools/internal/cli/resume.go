package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/mission/grant"
	"github.com/r1/r1/libs/project/shell"
	"github.com/r1/r1/libs/secret"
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
		if asked.Amendment, err = a.amendment(ctx, s, asked.Amendment); err != nil {
			return err
		}
		return a.resume(ctx, s, asked)
	})
	cmd.Long = "Continue a mission from its last recorded step.\n" +
		"A limit given here replaces the mission's total; what was spent stays spent.\n" +
		"--setup, --check, --env and --allow-host amend its contract, which the receipt then shows."
	cmd.Flags().StringVar(&asked.Answer, "answer", "", "`text` for the agent, such as the answer to what blocked it")
	registerAmendment(cmd.Flags(), &asked.Amendment)
	limits.register(cmd.Flags())
	a.attend.register(cmd)
	sandboxFlag(cmd, &a.attend.sandbox)
	return cmd
}

func registerAmendment(flags *pflag.FlagSet, given *contracts.Amendment) {
	flags.StringArrayVar(&given.Setup, "setup", nil,
		"`command` that replaces the mission's setup, or '' for none; repeatable")
	flags.StringArrayVar(&given.Checks, "check", nil,
		"shell `command` that replaces those given or detected as the mission's checks; repeatable")
	flags.StringArrayVar(&given.Env, grant.Variable.Flag, nil, grant.Variable.Usage+"; repeatable")
	flags.StringArrayVar(&given.Hosts, grant.Host.Flag, nil, grant.Host.Usage+"; repeatable")
}

// amendment vets what the flags say, and warns of a check that is unlikely to do what it seems to.
func (a *app) amendment(ctx context.Context, s *mission.State, given contracts.Amendment) (contracts.Amendment, error) {
	if _, err := (grantFlags{grant.Variable: &given.Env, grant.Host: &given.Hosts}).grants("."); err != nil {
		return given, err
	}
	given.Setup = slices.DeleteFunc(given.Setup, func(command string) bool { return command == "" })
	for _, command := range given.Checks {
		if strings.TrimSpace(command) == "" {
			return given, errEmptyCheck
		}
		if doubt := cmp.Or(shell.Vet(command), shell.Doubt(command)); doubt != nil && !errors.Is(doubt, shell.ErrSyntax) {
			a.warn(fmt.Sprintf("check `%s`: %v", secret.Mask(command), doubt))
		}
	}
	a.operator.PlaceAmendment(ctx, s, &given)
	return given, nil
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
		if s.Amends(asked.Amendment) {
			a.warn(fmt.Sprintf("the mission is %s, and was not amended", s.Status()))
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
