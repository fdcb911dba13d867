package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/narrate"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/tools/internal/operator"
	"github.com/r1/r1/tools/internal/terminal"
)

// report is a mission as the command line shows it.
type report operator.Report

func (a *app) report(ctx context.Context, s *mission.State) (report, error) {
	r, err := a.operator.Report(ctx, s)
	return report(r), err
}

// show prints a mission, and sets the exit code from its status.
func (a *app) show(ctx context.Context, s *mission.State) error {
	r, err := a.report(ctx, s)
	if err != nil {
		return err
	}
	return a.showReport(ctx, s, r)
}

func (a *app) showReport(ctx context.Context, s *mission.State, r report) error {
	if err := a.exports.write(r); err != nil {
		return err
	}
	a.exit = exitCode(r.Status)
	if a.json {
		return a.printJSON(r)
	}
	var out strings.Builder
	status := a.paint(statusColour(r.Status), string(r.Status))
	fmt.Fprintf(&out, "%s  %s\n", status, text.Line(text.FirstLine(r.Goal), 100))
	if proof := narrate.RestsOn(r.Mission); proof != "" {
		fmt.Fprintf(&out, "  %s\n", text.Line(proof, maxProofLine))
	}
	shown := map[contracts.Digest]bool{"": true}
	for _, reason := range r.Reasons {
		fmt.Fprintf(&out, "  - %s\n", text.Line(reason, 1500))
		i := slices.IndexFunc(r.Findings, func(f contracts.Finding) bool { return mission.Describe(f) == reason })
		if i >= 0 && !shown[r.Findings[i].Detail] && len(shown) <= maxExcerpts {
			shown[r.Findings[i].Detail] = true
			out.WriteString(a.paint(terminal.Dim, a.excerpt(ctx, s.ID, r.Findings[i].Detail)))
		}
	}
	if r.AwaitsPlan {
		out.WriteString(a.describePlan(ctx, s))
	} else if claims := narrate.Claims(r.Mission); len(claims) > 0 {
		table := tabwriter.NewWriter(&out, 0, 0, 3, ' ', 0)
		fmt.Fprint(table, "\n  CLAIMED\tVERIFIED\n")
		for _, claim := range claims {
			fmt.Fprintf(table, "  %s\t%s\n", text.Line(claim[0], 60), text.Line(claim[1], 300))
		}
		table.Flush()
	}
	out.WriteString("\n" + formatRows(r.rows()))
	if remedy := narrate.Remedy(r.Mission); remedy != "" {
		fmt.Fprintf(&out, "\n%s\n", remedy)
	}
	if next := r.next(); next != "" {
		fmt.Fprintf(&out, "\n%s\n", next)
	}
	_, err := fmt.Fprint(a.stdout, out.String())
	return err
}

// maxProofLine is more than the longest summary of a proof, in bytes.
const maxProofLine = 3000

// formatRows lays out labels and values, and leaves out those that are empty.
func formatRows(rows [][2]string) (lines string) {
	for _, row := range rows {
		if row[1] != "" {
			lines += fmt.Sprintf("  %-8s %s\n", row[0], text.Line(row[1], 1000))
		}
	}
	return lines
}

// Limits on the output that is shown beside reasons.
const (
	maxExcerpts  = 4
	excerptLines = 8
)

// excerpt returns the last lines of a finding's detail, indented.
func (a *app) excerpt(ctx context.Context, id string, detail contracts.Digest) (shown string) {
	output, _ := a.operator.Files(id).Blobs.Get(ctx, detail) // The reason stands without it.
	lines := slices.DeleteFunc(strings.Split(string(output), "\n"), func(line string) bool {
		line = strings.TrimSpace(line)
		return line == "" || strings.HasPrefix(line, "at ") // A stack trace would crowd out the message.
	})
	for _, line := range lines[max(0, len(lines)-excerptLines):] {
		shown += "      " + text.Line(line, 160) + "\n"
	}
	return shown
}

func (r report) rows() [][2]string {
	rows := [][2]string{{"mission", r.Mission.Mission}}
	if r.Project != "" {
		rows = append(rows, [2]string{"project", r.Project + ", submitted by " + r.By})
	}
	rows = append(rows, narrate.Caveats(r.Proof)...)
	rows = append(rows, narrate.LeftOut(r.Proof)...)
	for _, f := range r.Findings {
		if f.Severity == contracts.Pass {
			rows = append(rows, [2]string{"note", mission.Describe(f)})
		}
	}
	if r.Uncommitted != "" {
		rows = append(rows, [2]string{"note", "your uncommitted changes were " + r.Uncommitted})
	}
	for _, d := range r.Decisions {
		rows = append(rows, [2]string{"review", narrate.Decision(d)})
	}
	spent := fmt.Sprintf("%s of %s, %d of %s, %v", text.Dollars(r.Cost.USD), text.Dollars(r.Budget.USD),
		r.Turns, text.Count(r.Budget.Turns, "turn"), narrate.Seconds(r.Seconds))
	if r.JudgedOnly {
		spent = fmt.Sprintf("%s, %v", text.Dollars(r.Cost.USD), narrate.Seconds(r.Seconds))
	}
	return append(rows, [][2]string{
		{"image", r.Image},
		{"spent", spent},
		{"branch", r.Branch},
		{"attempt", strings.Join(r.AttemptBranches, ", ")},
		{"receipt", r.Receipt},
		{"trace", r.TraceURL},
	}...)
}

// next says what the reader can do now.
func (r report) next() string {
	id := r.Mission.Mission
	read := fmt.Sprintf("Read it with git diff %.8s %s", r.Base, cmp.Or(r.Branch, fmt.Sprintf("%.8s", r.Commit)))
	if r.Undelivered {
		read = fmt.Sprintf("Read it with r1 diff %s or r1 fetch %[1]s", id)
	}
	switch status := r.Status; {
	case r.Collected:
		return "r1 gc has dropped its files and replies."
	case status == contracts.Verified && r.Branch != "":
		return fmt.Sprintf("%s, and take it with r1 apply %s or r1 pr %[2]s", read, id)
	case status == contracts.NeedsReview && r.AwaitsPlan:
		return fmt.Sprintf("Start the work with r1 approve %s, change the plan with r1 plan %[1]s --edit, "+
			"or turn it down with r1 reject %[1]s", id)
	case status == contracts.NeedsReview && r.Project != "":
		const format = "%s. Then someone other than %s runs r1 approve %s, or r1 reject %[3]s --reason TEXT"
		return fmt.Sprintf(format, read, text.Line(r.By, 100), id)
	case status == contracts.NeedsReview:
		return fmt.Sprintf("%s, then run r1 approve %s or r1 reject %[2]s --reason TEXT", read, id)
	case status == contracts.OverBudget:
		return "Continue with r1 resume " + id + " and a higher --budget-usd, --max-turns or --timeout"
	case status == contracts.Blocked:
		return "Continue with r1 resume " + id + ", and give the agent what it needs with --answer TEXT"
	case status == contracts.Failed && !r.JudgedOnly && r.Project == "" && slices.ContainsFunc(r.Tasks, hasBegun):
		return fmt.Sprintf("Continue with r1 resume %s, or under another model or window with r1 fork %[1]s --at STEP", id)
	case status == contracts.Rejected && r.AwaitsPlan:
		return fmt.Sprintf("Change the plan with r1 plan %s --edit, and then run r1 resume %[1]s", id)
	case status == contracts.Paused, status == contracts.Failed, status == contracts.Rejected && !r.JudgedOnly:
		return "Continue with r1 resume " + id
	}
	return ""
}

func hasBegun(t contracts.TaskState) bool { return t.State != "waiting" }

func exitCode(s contracts.Status) int {
	switch s {
	case contracts.Verified, contracts.Running, contracts.Paused:
		return exitOK
	case contracts.NeedsReview:
		return exitReview
	case contracts.Failed:
		return exitFailed
	default:
		return exitNo
	}
}

func statusColour(s contracts.Status) terminal.Colour {
	switch s {
	case contracts.Verified:
		return terminal.Green
	case contracts.Running, contracts.Paused, contracts.NeedsReview:
		return terminal.Yellow
	default:
		return terminal.Red
	}
}
