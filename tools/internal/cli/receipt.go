package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/evidence/bundle"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/missions"
	"github.com/r1/r1/libs/narrate"
	"github.com/r1/r1/libs/receipt/envelope"
	"github.com/r1/r1/libs/text"
)

func (a *app) receiptCommand() *cobra.Command {
	return group("receipt", "Check, read, find and export receipts",
		a.verifyReceiptCommand(), a.showReceiptCommand(), a.listReceiptsCommand(), a.exportCommand())
}

const maxReceipt = 256 << 20

// readReceipt reads a receipt, or a bundle and the receipt in it.
func readReceipt(path string) ([]byte, *bundle.Bundle, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot read the receipt: %w", err)
	}
	defer f.Close()
	in := bufio.NewReader(f)
	if start, _ := in.Peek(2); !bundle.Is(start) {
		data, err := io.ReadAll(io.LimitReader(in, maxReceipt))
		return data, nil, err
	}
	b, err := bundle.Read(in)
	if err != nil {
		return nil, nil, refusal{fmt.Errorf("%s is not an authentic bundle: %w", path, err)}
	}
	return b.Receipt, b, nil
}

// sealedBy returns the bytes of a mission's latest receipt.
func (a *app) sealedBy(ctx context.Context, s *mission.State) ([]byte, error) {
	if s.Receipt == "" {
		return nil, fmt.Errorf("mission %s has not ended, so it has no receipt yet", s.ID)
	}
	return a.operator.Files(s.ID).Blobs.Get(ctx, s.Receipt)
}

func (a *app) showReceiptCommand() *cobra.Command {
	cmd := command("show FILE|ID", 1, "Print a receipt for a person to read, without checking it")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		data, _, err := readReceipt(args[0])
		if errors.Is(err, os.ErrNotExist) && filepath.Ext(args[0]) == "" {
			var s *mission.State
			s, err = a.findState(ctx, args[0])
			if err == nil {
				data, err = a.sealedBy(ctx, s)
			}
		}
		if err != nil {
			return err
		}
		r, err := envelope.Read(data)
		if err != nil {
			return fmt.Errorf("%s: %w", args[0], err)
		}
		if a.json {
			return a.printJSON(r.Statement)
		}
		a.showReceipt("not checked", r, narrate.ReceiptDetails(r))
		fmt.Fprintln(a.stdout)
		a.showHonesty(r.Predicate.Honesty)
		_, err = fmt.Fprintln(a.stdout, "\nr1 receipt verify FILE --trust FILE checks its signatures.")
		return err
	}
	return cmd
}

// showReceipt prints what a receipt says, with any more rows after it.
func (a *app) showReceipt(standing string, r envelope.Receipt, more [][2]string) {
	p := r.Predicate
	status := a.paint(statusColour(p.Status), text.Line(string(p.Status), 20))
	a.printf("%s: mission %s is %s\n", standing, text.Line(p.Mission, 64), status)
	for _, row := range append(narrate.Receipt(r), more...) {
		a.printf("  %-8s %s\n", row[0], text.Line(row[1], 1000))
	}
}

type listedReceipt struct {
	contracts.ReceiptSummary
	Receipt string `json:"receipt"`
}

func (r listedReceipt) cells() []string {
	sealed := r.Sealed.Local().Format(minuteLayout)
	commit := fmt.Sprintf("%.8s", r.Commit)
	return []string{r.Mission, string(r.Status), sealed, text.Line(r.Repository, 30), commit, r.Receipt}
}
func (a *app) listReceiptsCommand() *cobra.Command {
	var id, status, commit string
	var when period
	cmd := command("list", 0, "List the receipts in the transparency log, newest first")
	cmd.Flags().StringVar(&id, "mission", "", "only those of this mission's `ID`")
	cmd.Flags().StringVar(&status, "status", "", "only those with this `ending`")
	cmd.Flags().StringVar(&commit, "commit", "", "only those for this `revision`, or for another commit with its tree")
	when.register(cmd.Flags())
	cmd.RunE = a.withMissions(func(ctx context.Context, _ []string) (err error) {
		if status != "" && !slices.Contains(mission.Endings, contracts.Status(status)) {
			return fmt.Errorf("--status %q is no ending; they are %v", status, mission.Endings)
		}
		tree := commit
		if repo, err := a.repository(ctx); err == nil && commit != "" {
			if found, err := repo.Resolve(ctx, commit); err == nil {
				tree = found.Tree
			}
		}
		if id != "" {
			if id, err = a.find(ctx, id); err != nil {
				return err
			}
		}
		listed := []listedReceipt{}
		a.operator.WarnOfLoss(ctx)
		all, err := missions.AllReceipts(ctx, a.operator.Missions)
		if err != nil {
			return err
		}
		for _, r := range all {
			ofCommit := strings.HasPrefix(r.Commit, commit) || strings.HasPrefix(r.Tree, tree)
			ofMission := strings.HasPrefix(r.Mission, id) && strings.HasPrefix(string(r.Status), status)
			if !ofCommit || !ofMission || !when.holds(r.Sealed) {
				continue
			}
			path, fault := a.operator.Files(r.Mission).ReceiptFile(ctx, r.Mission, r.Digest)
			listed = append(listed, listedReceipt{r, path})
			if fault != nil {
				a.warn(fault.Error())
			}
		}
		return printRows(a, listed, "MISSION\tSTATUS\tSEALED\tREPOSITORY\tCOMMIT\tRECEIPT", listedReceipt.cells)
	})
	return cmd
}

func (a *app) exportCommand() *cobra.Command {
	var path string
	const short = "Write a bundle with a mission's receipt, its whole log and its blobs"
	cmd := a.stateCommand("export", short, func(ctx context.Context, s *mission.State) error {
		if _, err := a.sealedBy(ctx, s); err != nil {
			return err
		}
		path = cmp.Or(path, "r1-"+s.ID+".tar.gz")
		f, err := os.CreateTemp(filepath.Dir(path), ".r1-bundle-*")
		if err != nil {
			return fmt.Errorf("cannot write the bundle: %w", err)
		}
		defer os.Remove(f.Name())
		err = errors.Join(a.operator.Missions.Export(ctx, s.ID, f), f.Close())
		if err == nil {
			err = os.Rename(f.Name(), path)
		}
		if err != nil {
			return fmt.Errorf("cannot write the bundle: %w", err)
		}
		return a.tell(struct {
			Mission string `json:"mission"`
			Bundle  string `json:"bundle"`
		}{s.ID, path}, "Wrote %s. It holds the source and the model's replies; r1 receipt verify checks it.", path)
	})
	cmd.Flags().StringVarP(&path, "output", "o", "", "`file` to write (default: r1-ID.tar.gz)")
	return cmd
}
