package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/client"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/text"
)

func (a *app) listCommand() *cobra.Command {
	var f client.Filter
	cmd := &cobra.Command{Use: "list", Short: "List the missions, newest first", Args: exactly(0)}
	cmd.Flags().StringVar((*string)(&f.Status), "status", "", "only those with this `status`, such as needs_review")
	cmd.Flags().StringVar(&f.Project, "project", "", "only those of the project with this `name`")
	cmd.Flags().StringVar(&f.By, "by", "", "only those that the person with this `name` submitted")
	cmd.RunE = a.withSite(func(ctx context.Context, _ []string) error {
		if f.Status != "" && !slices.Contains(mission.Statuses, f.Status) {
			return fmt.Errorf("--status %q is none of %v", f.Status, mission.Statuses)
		}
		all, err := a.summaries(ctx, f)
		switch {
		case err != nil:
			return err
		case a.json:
			return a.printJSON(all)
		case len(all) == 0 && f == client.Filter{}:
			fmt.Fprintln(a.stderr, `No mission yet. Start one with r1 run "GOAL".`)
			return nil
		}
		table, place := a.table(), "REPOSITORY"
		if a.server != nil {
			place = "PROJECT\tBY"
		}
		fmt.Fprintf(table, "ID\tSTATUS\tSTARTED\tCOST\t%s\tGOAL\n", place)
		for _, m := range all {
			place = text.Line(m.Repository, 30)
			if a.server != nil {
				place = text.Line(m.Project, 30) + "\t" + text.Line(m.By, 30)
			}
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", text.Line(m.Mission, 64), text.Line(string(m.Status), 20), m.Started.Local().Format("2006-01-02 15:04"),
				text.Dollars(m.Cost.USD), place, text.Line(m.Goal, 60))
		}
		return table.Flush()
	})
	return cmd
}

// summaries lists the missions that a filter's status, project and submitter pick.
func (a *app) summaries(ctx context.Context, f client.Filter) ([]contracts.MissionSummary, error) {
	if a.server != nil {
		return a.server.All(ctx, f)
	}
	a.warnOfLoss(ctx)
	entries, err := a.home.Missions(ctx)
	all, is := make([]contracts.MissionSummary, 0, len(entries)), func(wanted, value string) bool { return wanted == "" || strings.EqualFold(wanted, value) }
	for _, m := range entries {
		if m.Status == contracts.Running && m.Project == "" && !a.home.Attended(m.Mission) {
			m.Status = contracts.Paused
		}
		if is(string(f.Status), string(m.Status)) && is(f.Project, m.Project) && is(f.By, m.By) {
			all = append(all, m.MissionSummary)
		}
	}
	return all, err
}
