package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/r1/r1/libs/text"
)

func (a *app) gcCommand() *cobra.Command {
	var before moment
	var dryRun bool
	cmd := command("gc [ID...]", anyNumber, "Drop the files, outputs and replies of old missions, or of those named")
	cmd.Long = "Drop the blobs of missions that have ended. Their logs, receipts and delivered branches stay,\n" +
		"and still verify, but they can no longer be resumed, applied, replayed or forked."
	cmd.ValidArgsFunction = a.completeID
	_ = before.Set("30d") // That is valid.
	cmd.Flags().Var(&before, "older-than",
		"take the missions that ended this long ago, or before this date, unless they await review")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "say what would go, and change nothing")
	cmd.RunE = a.withHome(func(ctx context.Context, ids []string) (err error) {
		if len(ids) > 0 && cmd.Flags().Changed("older-than") {
			return errors.New("name missions or give --older-than, and not both")
		}
		for i := range ids {
			if ids[i], err = a.find(ctx, ids[i]); err != nil {
				return err
			}
		}
		if len(ids) == 0 {
			if ids, err = a.home.Ledger().Old(ctx, before.Time); err != nil {
				return err
			}
		}
		c, err := a.home.Collect(ctx, ids, dryRun)
		if err != nil {
			return err
		}
		verb := "Dropped"
		if dryRun {
			verb = "Would drop"
		}
		said := fmt.Sprintf("%s %s (%.1f MiB) of %s.",
			verb, text.Count(c.Blobs, "blob"), float64(c.Bytes)/(1<<20), text.Count(len(c.Missions), "mission"))
		if c.Shared > 0 {
			said += fmt.Sprintf(" Other missions still need %d more.", c.Shared)
		}
		return a.tell(c, "%s", said)
	})
	return cmd
}
