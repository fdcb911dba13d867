package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/evidence/attest"
	"github.com/r1/r1/libs/evidence/audit"
	"github.com/r1/r1/libs/evidence/tlog"
	"github.com/r1/r1/libs/receipt/envelope"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/services/ledger"
	"github.com/r1/r1/tools/internal/terminal"
)

func (a *app) ledgerCommand() *cobra.Command {
	return group("ledger", "Audit and search the log of everything that happened",
		a.auditCommand(), a.queryCommand(), a.checkpointCommand(), a.extendsCommand(), a.acceptLossCommand())
}

const maxDamage = 20

func (a *app) auditCommand() *cobra.Command {
	var since string
	cmd := command("verify", 0, "Check every event, blob, receipt and checkpoint; exit 1 if one is damaged")
	cmd.Flags().StringVar(&since, "since", "", "an earlier `checkpoint` or receipt, whose history the log must still hold")
	cmd.PreRunE = notEmpty("since")
	cmd.RunE = a.withHome(func(ctx context.Context, _ []string) error {
		report, err := a.home.Audit(ctx)
		if err != nil {
			return err
		}
		if since != "" {
			if _, err := a.prove(ctx, since); errors.As(err, &refusal{}) {
				report.Damage = append(report.Damage, audit.Damage{Problem: err.Error()})
			} else if err != nil {
				return err
			}
		}
		if len(report.Damage) > 0 {
			a.exit = exitNo
		}
		if a.json {
			return a.printJSON(struct {
				Intact bool `json:"intact"`
				audit.Report
			}{len(report.Damage) == 0, report})
		}
		a.showAudit(report)
		return nil
	})
	return cmd
}

func (a *app) showAudit(r audit.Report) {
	counts := fmt.Sprintf("%s in %s, %s and %s", text.Count(r.Events, "event"), text.Count(r.Missions, "mission"),
		text.Count(r.Receipts, "receipt"), text.Count(r.Blobs, "blob"))
	if r.Absent > 0 {
		counts += fmt.Sprintf("; %d more were dropped by r1 gc", r.Absent)
	}
	if len(r.Damage) == 0 {
		verdict := a.paint(terminal.Green, "intact")
		if len(r.Accepted) > 0 {
			verdict = a.paint(terminal.Yellow, "intact but for "+text.Count(len(r.Accepted), "accepted fault"))
		}
		a.printf("%s: %s\n", verdict, counts)
		for _, d := range r.Accepted[:min(len(r.Accepted), maxDamage)] {
			a.printf("  %s\n", text.Line(d.String(), 1000))
		}
		return
	}
	a.printf("%s: %s\n", a.paint(terminal.Red, "damaged"), text.Line(r.Damage[0].String(), 1000))
	for _, d := range r.Damage[1:min(len(r.Damage), maxDamage)] {
		a.printf("  also %s\n", text.Line(d.String(), 1000))
	}
	a.printf("Found %s among %s. Restore %s from a back-up, or run r1 ledger accept-loss.\n",
		text.Count(len(r.Damage), "fault"), counts, a.home.Dir)
}

// readCheckpoint takes a checkpoint from a file that holds one, a proof or a receipt. The text itself will do too.
func readCheckpoint(path string, trust attest.Trust) (tlog.Checkpoint, error) {
	data, err := disk.ReadInput(path)
	if strings.Contains(path, "\n") {
		data = []byte(path)
	} else if err != nil {
		return tlog.Checkpoint{}, fmt.Errorf("cannot read the checkpoint: %w", err)
	}
	note := text.Decode(data)
	if r, err := envelope.Read(data); err == nil {
		note = r.File.Proof
	}
	c, err := tlog.OpenCheckpoint(tlog.CheckpointIn(note), trust)
	if err != nil {
		return c, refusal{fmt.Errorf("%w; give a receipt, or the output of r1 ledger checkpoint", err)}
	}
	return c, nil
}

// prove returns the proof that the log extends the checkpoint in a file.
func (a *app) prove(ctx context.Context, path string) (proof string, err error) {
	old, err := readCheckpoint(path, a.home.Trust)
	if err != nil {
		return "", err
	}
	now, tree, err := a.home.Ledger().Checkpoint(ctx)
	if errors.Is(err, ledger.ErrNoCheckpoint) {
		err = fmt.Errorf("history was erased: %w", err)
	}
	if err == nil {
		proof, err = tlog.Consistency(tree, old, now)
	}
	if err == nil {
		_, err = tlog.Extends(old, proof, a.home.Trust)
	}
	if err != nil {
		return "", refusal{err}
	}
	return proof, nil
}

func (a *app) checkpointCommand() *cobra.Command {
	var since string
	cmd := command("checkpoint", 0, "Print the transparency log's signed checkpoint, to keep somewhere else")
	cmd.Flags().StringVar(&since, "since", "", "put before it the proof that it extends this earlier `checkpoint`")
	cmd.RunE = a.withHome(func(ctx context.Context, _ []string) error {
		now, _, err := a.home.Ledger().Checkpoint(ctx)
		if err == nil && since != "" {
			now.Signed, err = a.prove(ctx, since)
		}
		if err != nil {
			return err
		}
		return a.tell(struct {
			Size       int64  `json:"size"`
			Checkpoint string `json:"checkpoint"`
		}{now.N, now.Signed}, "%s", strings.TrimSuffix(now.Signed, "\n"))
	})
	return cmd
}

func (a *app) extendsCommand() *cobra.Command {
	var trustPath string
	cmd := command("extends CHECKPOINT PROOF --trust FILE", 2, "Check offline a proof from r1 ledger checkpoint --since")
	trustFlag(cmd, &trustPath)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		trust, err := readTrust(trustPath)
		if err != nil {
			return err
		}
		old, err := readCheckpoint(args[0], trust)
		if err != nil {
			return err
		}
		proof, err := disk.ReadInput(args[1])
		if err != nil {
			return fmt.Errorf("cannot read the proof: %w", err)
		}
		now, err := tlog.Extends(old, text.Decode(proof), trust)
		if err != nil {
			return refusal{err}
		}
		return a.say(fmt.Sprintf("The log of %s extends the one of %d.", text.Count(int(now.N), "receipt"), old.N))
	}
	return cmd
}

func (a *app) acceptLossCommand() *cobra.Command {
	var reason string
	cmd := command("accept-loss --reason TEXT", 0, "Go on after records were lost, and put that on the record")
	cmd.Flags().StringVar(&reason, "reason", "", "what happened, and why there is no back-up to restore")
	cmd.RunE = a.withHome(func(ctx context.Context, _ []string) error {
		if strings.TrimSpace(reason) == "" {
			return errors.New("say why with --reason; it goes into the audit log")
		}
		report, err := a.home.Audit(ctx)
		if err != nil {
			return err
		}
		if len(report.Damage) == 0 {
			return refusal{errors.New("the ledger is intact, so there is no loss to accept")}
		}
		if err := a.home.Ledger().AcceptLoss(ctx, report.Damage, reason); err != nil {
			return err
		}
		return a.say("Put " + text.Count(len(report.Damage), "fault") + " on the record. r1 writes again.")
	})
	return cmd
}
