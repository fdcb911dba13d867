package cli

import (
	"cmp"
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/r1/r1/services/gateway/console"
)

func (a *app) reportCommand() *cobra.Command {
	var path string
	const short = "Write a mission, as the console shows it, to one HTML file"
	cmd := a.missionCommand("report", short, func(ctx context.Context, id string) error {
		return a.writePage(ctx, id, cmp.Or(path, "r1-"+id+".html"))
	})
	cmd.Flags().StringVarP(&path, "output", "o", "", "the `file` to write, or - for standard output (default: r1-ID.html)")
	return cmd
}

func (a *app) writePage(ctx context.Context, id, path string) error {
	m, err := console.Open(ctx, a.operator.Missions, id, a.operator.Files(id))
	if err != nil {
		return err
	}
	page, err := m.Report(ctx, m.View(ctx, 0, a.operator.Standing))
	if err != nil {
		return err
	}
	if path == "-" && !a.json {
		_, err = a.stdout.Write(page)
		return err
	}
	if err := os.WriteFile(path, page, 0o644); err != nil {
		return err
	}
	return a.tell(struct {
		Report string `json:"report"`
	}{path}, "Wrote %s", path)
}
