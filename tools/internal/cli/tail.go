package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/clock"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/services/antitrunc/hook"
	"github.com/r1/r1/tools/internal/terminal"
)

// tailReach is how far back in the stream tail looks for the first entries.
const tailReach = 20_000

func (a *app) tailCommand() *cobra.Command {
	var lines int
	var follow bool
	const short = "Follow what the hooks and the missions find; with --json, one object per line"
	cmd := command("tail", 0, short)
	cmd.Flags().IntVarP(&lines, "lines", "n", 20, "how many past entries to start with")
	cmd.Flags().BoolVarP(&follow, "follow", "f", true, "keep printing; --follow=false stops at the end")
	cmd.RunE = a.withHome(func(ctx context.Context, _ []string) error {
		a.printed = true
		offset, position := int64(0), uint64(0)
		for keep := max(0, lines); ; keep = tailReach {
			entries, next := hook.TrailIn(a.home.Dir).Read(offset)
			logged, last, err := a.findingsAfter(ctx, position, keep)
			if err != nil && ctx.Err() == nil {
				return err
			}
			entries = append(entries, logged...)
			offset, position = next, last
			slices.SortStableFunc(entries, func(x, y hook.Entry) int { return x.Time.Compare(y.Time) })
			for _, e := range entries[max(0, len(entries)-keep):] {
				a.showEntry(e)
			}
			if !follow {
				return nil
			}
			if clock.Pause(ctx, 200*time.Millisecond) != nil {
				return nil //nolint:nilerr // Ctrl-C is how following ends.
			}
		}
	})
	return cmd
}

// findingsAfter returns the last few of antitrunc's findings after a position, and the stream's end.
func (a *app) findingsAfter(ctx context.Context, position uint64, few int) ([]hook.Entry, uint64, error) {
	var entries []hook.Entry
	extent, err := a.home.Bus.Extent(ctx)
	for at := extent.Last; at > position && extent.Last-at < tailReach && len(entries) < few && ctx.Err() == nil; at-- {
		var e contracts.Event
		if r, _, _ := a.home.Bus.At(ctx, at); json.Unmarshal(r.Data, &e) != nil || e.Role() != contracts.Antitrunc {
			continue
		}
		entry := hook.Entry{Version: 1, Time: e.Time, Source: "mission", Subject: e.Mission}
		var findings []contracts.Finding
		switch payload, _ := e.Payload(); p := payload.(type) {
		case contracts.StepsWatched:
			entry.Decision, findings = "notes open", p.Notes
		case contracts.RuleFired:
			entry.Decision, findings = p.Rule, p.Findings
		case contracts.Verdict:
			entry.Decision, findings = string(p.Result), p.Findings
		}
		for _, f := range findings {
			entry.Reasons = append(entry.Reasons, mission.Describe(f))
		}
		if len(findings) > 0 {
			entries = append(entries, entry)
		}
	}
	return entries, max(position, extent.Last), err
}

func (a *app) showEntry(e hook.Entry) {
	if a.json {
		line, _ := json.Marshal(e) // Strings encode.
		fmt.Fprintln(a.stdout, text.JSONLine(line))
		return
	}
	when := a.paint(terminal.Dim, e.Time.Local().Format(time.DateTime))
	a.printf("%s %s %.12s: %s\n", when, text.Line(e.Source, 20), cell(e.Subject), text.Line(e.Decision, 40))
	for _, reason := range e.Reasons {
		a.printf("  - %s\n", text.Line(reason, 600))
	}
}
