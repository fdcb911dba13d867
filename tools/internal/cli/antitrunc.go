package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/phrase"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/services/antitrunc/commits"
	"github.com/r1/r1/services/antitrunc/hook"
	"github.com/r1/r1/tools/internal/terminal"
)

func (a *app) antitruncCommand() *cobra.Command {
	return group("antitrunc", "Catch an agent that stops short, with or without a mission",
		a.installCommand(), a.verifyClaimsCommand(), a.scanCommand(),
		leaf("list-patterns", 0, "List the phrase catalog; --json gives every form and example", a.listPatterns),
		a.tailCommand(), a.hookCommand())
}

type scanned struct {
	Flagged  bool           `json:"flagged"`
	Findings phrase.Matches `json:"findings"`
	Error    string         `json:"error,omitempty"`
}

func (a *app) scanCommand() *cobra.Command {
	return &cobra.Command{
		Use: "scan", Short: `Read lines of {"text": ...}, and say for each whether it stops short`, Args: exactly(0),
		Example: `  echo '{"text": "Due to time constraints, I skipped the tests."}' | r1 antitrunc scan`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			a.printed = true
			out := bufio.NewWriter(a.stdout)
			lines := bufio.NewScanner(flushing{cmd.InOrStdin(), out})
			lines.Buffer(make([]byte, 1<<20), disk.MaxInput)
			for n := 1; lines.Scan(); n++ {
				if line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\uFEFF"))); len(line) > 0 {
					result, _ := json.Marshal(a.scanLine(n, line)) // Strings and numbers encode.
					fmt.Fprintln(out, text.JSONLine(result))
				}
			}
			if err := out.Flush(); err != nil {
				return err
			}
			if errors.Is(lines.Err(), bufio.ErrTooLong) {
				return fmt.Errorf("a line is over the limit of %d MiB; give each message a line of its own", disk.MaxInput>>20)
			}
			return lines.Err()
		},
	}
}

// flushing sends the answers so far before it waits for more input, whose writer may be waiting for them.
type flushing struct {
	in  io.Reader
	out *bufio.Writer
}

func (f flushing) Read(p []byte) (int, error) {
	if err := f.out.Flush(); err != nil {
		return 0, err
	}
	return f.in.Read(p)
}

// scanLine answers a bad line too, so that the answers keep in step with the input.
func (a *app) scanLine(n int, line []byte) scanned {
	var message struct{ Text *string }
	result := scanned{Findings: phrase.Matches{}}
	if json.Unmarshal(line, &message) != nil || message.Text == nil {
		result.Error, a.exit = fmt.Sprintf(`line %d is not JSON of the form {"text": "..."}`, n), exitFailed
		a.warn(result.Error)
	} else if signs := phrase.Scan(*message.Text).Flagged(); signs != nil {
		result.Flagged, result.Findings = true, signs
	}
	return result
}

func (a *app) verifyClaimsCommand() *cobra.Command {
	var opts commits.Options
	var dir string
	var asHook bool
	cmd := command("verify", 0, "Check what commits claim to complete against plans, specs and diffs; "+
		"exit 1 on a false claim")
	flags := cmd.Flags()
	flags.StringVar(&dir, "repo", ".", "`folder` in the repository")
	flags.IntVarP(&opts.Commits, "commits", "n", commits.DefaultCommits, "how many of the latest commits to check")
	flags.StringVar(&opts.Plan, "plan", "", "the plan's `file` (default: those in the usual places)")
	flags.StringVar(&opts.Specs, "specs", "", "`glob` of specs, from the repository's root")
	flags.BoolVar(&asHook, "post-commit", false, "print only false claims, and add them to the audit trail")
	cmd.PreRunE = notEmpty("plan", "specs")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		repo, err := git.Open(cmd.Context(), dir, a.env)
		if err != nil {
			return err
		}
		r, err := commits.Verify(cmd.Context(), repo, opts)
		if err != nil {
			return err
		}
		if !r.OK {
			a.exit = exitNo
		}
		if a.json {
			return a.printJSON(r)
		}
		for _, c := range r.FalseClaims {
			a.printf("%s %.8s %s\n", a.paint(terminal.Red, "r1: false claim in"), c.Commit, c.Subject)
			for _, reason := range c.Reasons {
				a.printf("  - %s\n", text.Line(reason, 600))
			}
			if asHook {
				a.record(hook.Entry{Source: "post-commit", Subject: c.Commit, Decision: "false claim", Reasons: c.Reasons})
			}
		}
		if !asHook {
			a.warn(r.Notes...)
			plans := cmp.Or(text.Some(r.Plans, 5), "none was found, so only the diffs were checked")
			a.printf("Of %s, %d claim completion and %d falsely. Plans: %s.\n",
				text.Count(r.Commits, "commit"), r.Claims, len(r.FalseClaims), text.Line(plans, 600))
		}
		return nil
	}
	return cmd
}

func (a *app) listPatterns(context.Context, []string) error {
	err := printRows(a, phrase.Patterns(), "ID\tKIND\tWEIGHT\tREASON\tEXAMPLE", func(p phrase.Pattern) []string {
		return []string{p.ID, p.Kind, strconv.Itoa(p.Weight), p.Reason, text.Line(p.Examples[0], 70)}
	})
	if err != nil || a.json {
		return err
	}
	return a.say(fmt.Sprintf("\nA message is flagged when its weights add up to %d.", phrase.Threshold))
}
