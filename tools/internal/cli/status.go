package cli

import (
	"context"

	"github.com/spf13/cobra"
)

func (a *app) statusCommand() *cobra.Command {
	cmd := a.stateCommand("status", "Show where a mission stands", a.show)
	a.exports.register(cmd.Flags())
	return cmd
}

func (a *app) fetchCommand() *cobra.Command {
	const short = "Make an ended mission's branch in the repository around this directory"
	return a.missionCommand("fetch", short, func(ctx context.Context, id string) error {
		said, err := a.operator.Fetch(ctx, id)
		if err != nil {
			return err
		}
		return a.say(said)
	})
}
