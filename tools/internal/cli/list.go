package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/missions"
	"github.com/r1/r1/libs/text"
)

func (a *app) listCommand() *cobra.Command {
	var f missions.Filter
	cmd := command("list", 0, "List the missions, newest first")
	cmd.Flags().StringVar((*string)(&f.Status), "status", "", "only those with this `status`, such as needs_review")
	cmd.Flags().StringVar(&f.Project, "project", "", "only those of the project with this `name`")
	cmd.Flags().StringVar(&f.By, "by", "", "only those that the person with this `name` submitted")
	cmd.RunE = a.withMissions(func(ctx context.Context, _ []string) error {
		if f.Status != "" && !slices.Contains(mission.Statuses, f.Status) {
			return fmt.Errorf("--status %q is none of %v", f.Status, mission.Statuses)
		}
		a.operator.WarnOfLoss(ctx)
		all, err := missions.All(ctx, a.operator.Missions, f)
		switch {
		case err != nil:
			return err
		case a.json:
			return a.printJSON(all)
		case len(all) == 0 && f == missions.Filter{}:
			fmt.Fprintln(a.stderr, `No mission yet. Start one with r1 run "GOAL".`)
			return nil
		}
		return a.showList(all)
	})
	return cmd
}

func (a *app) showList(all []contracts.MissionSummary) error {
	heading, place := "REPOSITORY", func(m contracts.MissionSummary) string { return text.Line(m.Repository, 30) }
	if a.serverURL != "" {
		heading = "PROJECT\tBY"
		place = func(m contracts.MissionSummary) string { return text.Line(m.Project, 30) + "\t" + text.Line(m.By, 30) }
	}
	table := a.table()
	fmt.Fprintf(table, "ID\tSTATUS\tSTARTED\tCOST\t%s\tGOAL\n", heading)
	for _, m := range all {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n",
			text.Line(m.Mission, 64), text.Line(string(m.Status), 20), m.Started.Local().Format(minuteLayout),
			text.Dollars(m.Cost.USD), place(m), text.Line(m.Goal, 60))
	}
	return table.Flush()
}

// minuteLayout is how lists show a time.
const minuteLayout = "2006-01-02 15:04"
