package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/missions"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/tools/internal/terminal"
)

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "r1",
		Short: "Run a coding agent unattended, and get a verified branch or a plain account of why not",
		Long: "r1 runs a coding agent unattended. The model attempts the work, compiled code decides\n" +
			"whether it is done, and a signed receipt proves it.\n\n" +
			"Exit codes: 0 verified or success, 1 a clear no, 2 could not run, 3 needs review.",
		Example:       `  r1 run "fix the failing tests"`,
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	flags := root.PersistentFlags()
	flags.BoolVar(&a.json, "json", false, "print one JSON value on standard output")
	flags.StringVar(&a.serverURL, "server", a.env.Get("R1_SERVER"),
		"use the team's server at this `URL`, with the token in $R1_TOKEN (default: $R1_SERVER)")
	flags.Lookup("server").DefValue = ""
	root.SetFlagErrorFunc(terminal.FlagError)
	listFlagsInSections(root)

	cobra.EnableCommandSorting = false
	section := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	section("Everyday commands",
		a.runCommand(),
		a.verifyCommand(),
		a.statusCommand(),
		a.listCommand(),
		a.diffCommand(),
		a.applyCommand(),
		a.prCommand(),
		a.uiCommand(),
	)
	section("Guide a mission",
		a.attachCommand(),
		a.steerCommand(),
		a.pauseCommand(),
		a.resumeCommand(),
		a.planCommand(),
		a.approveCommand(),
		a.rejectCommand(),
		a.cancelCommand(),
	)
	section("Look back at a mission",
		a.fetchCommand(),
		a.reportCommand(),
		a.costCommand(),
		a.honestyCommand(),
		a.hiddenCommand(),
		a.eventsCommand(),
		a.replayCommand(),
		a.forkCommand(),
	)
	section("Set up a project",
		a.initCommand(),
		a.doctorCommand(),
		a.allowCommand(),
	)
	section("Skills, and r1 inside other agents",
		a.skillsCommand(),
		a.trustCommand(),
		a.mcpCommand(),
		a.antitruncCommand(),
	)
	section("Evidence and storage",
		a.receiptCommand(),
		a.ledgerCommand(),
		a.keysCommand(),
		a.gcCommand(),
	)
	section("Run a server",
		a.serveCommand(),
		a.tokenCommand(),
		a.provisionCommand(),
	)
	root.AddCommand(a.attendCommand())
	return root
}

// anyNumber is the count of arguments for a command that checks them itself.
const anyNumber = -1

// command returns a command that takes some number of arguments, and has no action yet.
func command(use string, arguments int, short string) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: exactly(arguments)}
}

// leaf is command with an action.
func leaf(use string, arguments int, short string, run func(context.Context, []string) error) *cobra.Command {
	cmd := command(use, arguments, short)
	cmd.RunE = action(run)
	return cmd
}

// action adapts a function that needs only the context and the arguments.
func action(run func(context.Context, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error { return run(cmd.Context(), args) }
}

// group returns a command that only holds others.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, RunE: func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			return fmt.Errorf("unknown command %q; see %s --help", args[0], cmd.CommandPath())
		}
		return cmd.Help()
	}}
	cmd.AddCommand(commands...)
	return cmd
}

// missionCommand returns a command that takes a mission's ID, a unique prefix of it, or "latest".
func (a *app) missionCommand(name, short string, run func(ctx context.Context, id string) error) *cobra.Command {
	return &cobra.Command{
		Use:               name + " ID",
		Short:             short,
		ValidArgsFunction: a.completeID,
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

// stateCommand is missionCommand for a command that starts by reading the mission.
func (a *app) stateCommand(name, short string, run func(context.Context, *mission.State) error) *cobra.Command {
	return a.missionCommand(name, short, func(ctx context.Context, id string) error {
		s, err := a.operator.State(ctx, id)
		if err != nil {
			return err
		}
		return run(ctx, s)
	})
}

func (a *app) completeID(cmd *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	const directive = cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	if len(args) > 0 || a.connect(cmd.Context()) != nil {
		return nil, directive
	}
	all, _ := missions.All(cmd.Context(), a.operator.Missions, missions.Filter{}) // There is then less to offer.
	ids := []cobra.Completion{"latest"}
	for _, m := range all {
		ids = append(ids, cobra.CompletionWithDesc(text.Line(m.Mission, 64), text.Line(m.Goal, 60)))
	}
	return ids, directive
}
