package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/missionfile"
	"github.com/r1/r1/libs/receipt/envelope"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/services/host"
	"github.com/r1/r1/tools/internal/operator"
	"github.com/r1/r1/tools/internal/terminal"
)

// receiptCheck is one run of r1 receipt verify.
type receiptCheck struct {
	*app
	trust, policy, commit string
	rerun                 bool
	grants                grantFlags

	envelope.Receipt
	// repo is nil outside a repository.
	repo *git.Repository
	// checked says what was checked besides the signatures, and unmet what did not hold.
	checked, unmet []string
}

func (a *app) verifyReceiptCommand() *cobra.Command {
	c := &receiptCheck{app: a, checked: []string{}, unmet: []string{}}
	cmd := command("verify FILE --trust FILE", 1,
		"Check a receipt or a bundle offline; exit 0 only if it is authentic and says verified")
	cmd.Example = "  r1 receipt verify receipt.json --trust trust.json --commit HEAD --policy policy.yaml"
	cmd.PreRunE = notEmpty("policy", "commit")
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return c.run(cmd.Context(), args[0]) }
	trustFlag(cmd, &c.trust)
	cmd.Flags().StringVar(&c.policy, "policy", "", "YAML `file` of further demands")
	cmd.Flags().StringVar(&c.commit, "commit", "", "`revision` that must have the receipt's tree")
	cmd.Flags().BoolVar(&c.rerun, "rerun", false, "run the receipt's setup and checks again, in the sandbox")
	c.grants.register(cmd.Flags())
	sandboxFlag(cmd, &a.attend.sandbox)
	return cmd
}

func (c *receiptCheck) run(ctx context.Context, path string) error {
	if err := c.open(ctx, path); err != nil {
		return err
	}
	repo, err := c.repository(ctx)
	if err == nil {
		c.repo = repo
	} else if c.rerun || c.commit != "" {
		return err
	}
	for _, step := range []func(context.Context) error{c.matchCommit, c.applyPolicy, c.repeat} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	if c.Predicate.Status != contracts.Verified || len(c.unmet) > 0 {
		c.exit = exitNo
	}
	if c.json {
		return c.printJSON(struct {
			Authentic bool             `json:"authentic"`
			Accepted  bool             `json:"accepted"`
			Mission   string           `json:"mission"`
			Status    contracts.Status `json:"status"`
			Commit    string           `json:"commit"`
			Tree      string           `json:"tree"`
			Proof     *contracts.Proof `json:"proof,omitempty"`
			Checked   []string         `json:"checked"`
			Unmet     []string         `json:"unmet"`
		}{
			true, c.exit == exitOK, c.Predicate.Mission, c.Predicate.Status, c.Commit(), c.Tree(),
			c.Predicate.RestsOn, c.checked, c.unmet,
		})
	}
	var rows [][2]string
	for _, line := range c.checked {
		rows = append(rows, [2]string{"checked", line})
	}
	c.showReceipt("authentic", c.Receipt, rows)
	for _, line := range c.unmet {
		c.printf("%s %s\n", c.paint(terminal.Red, "not accepted:"), text.Line(line, 1000))
	}
	return nil
}

func (c *receiptCheck) open(ctx context.Context, path string) error {
	trust, err := readTrust(c.trust)
	if err != nil {
		return err
	}
	data, bundle, err := readReceipt(path)
	if err != nil {
		return err
	}
	if c.Receipt, err = envelope.Open(data, trust); err != nil {
		return refusal{fmt.Errorf("%s is not authentic: %w", path, err)}
	}
	c.checked = append(c.checked, "its signatures, the rule for done, and its place in the transparency log")
	if bundle != nil {
		report, err := bundle.Audit(ctx, trust)
		if err != nil {
			return refusal{fmt.Errorf("%s is not an authentic bundle: %w", path, err)}
		}
		c.checked = append(c.checked, fmt.Sprintf("%s and %s; %d hidden or collected blobs were withheld",
			text.Count(report.Events, "event"), text.Count(report.Blobs, "blob"), report.Absent))
	}
	return nil
}

func (c *receiptCheck) matchCommit(ctx context.Context) error {
	if c.repo == nil {
		return nil
	}
	for _, name := range []string{c.Commit(), c.commit} {
		if name == "" {
			continue
		}
		switch found, err := c.repo.Resolve(ctx, name); {
		case err != nil && name == c.commit:
			return err
		case err != nil:
			c.checked = append(c.checked, "nothing about its commit, which this repository does not have")
		case found.Tree != c.Tree():
			c.unmet = append(c.unmet, fmt.Sprintf("%s has the tree %s, which is not the receipt's", name, found.Tree))
		default:
			c.checked = append(c.checked, "that "+name+" has its tree")
		}
	}
	return nil
}

func (c *receiptCheck) applyPolicy(ctx context.Context) error {
	if c.policy == "" {
		return nil
	}
	data, err := disk.ReadInput(c.policy)
	if err != nil {
		return fmt.Errorf("cannot read the policy: %w", err)
	}
	p, err := missionfile.ParsePolicy(c.policy, data)
	if err != nil {
		return err
	}
	if isID := len(p.Base) >= 7 && strings.Trim(p.Base, "0123456789abcdef") == ""; p.Base != "" && !isID {
		if c.repo == nil {
			return fmt.Errorf("the policy's base %q is a name; run this inside the repository, or give a commit's ID", p.Base)
		}
		base, err := c.repo.Resolve(ctx, p.Base)
		p.Base = base.Commit
		if err != nil {
			return err
		}
	}
	c.unmet = append(c.unmet, p.Unmet(c.Receipt)...)
	c.checked = append(c.checked, "the policy "+c.policy)
	return nil
}

// repeat puts the commit through the verifier again, in a home of its own that has no cache and is then deleted.
func (c *receiptCheck) repeat(ctx context.Context) error {
	if !c.rerun || len(c.unmet) > 0 {
		return nil
	}
	grants, err := c.grants.grants(here())
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "r1-rerun-")
	if err != nil {
		return err
	}
	defer func() { _ = disk.Remove(dir) }()
	home, err := host.OpenAt(c.env, dir)
	if err != nil {
		return err
	}
	defer home.Close()
	c.operator = operator.Of(home, c.machine())

	draft, err := home.Composer().Rerun(ctx, c.repo, c.Predicate, cmp.Or(c.commit, c.Commit()), grants)
	if err != nil {
		return err
	}
	id, err := c.operator.SubmitDraft(ctx, draft, c.attend.sandbox)
	if err != nil {
		return err
	}
	s, err := c.follow(ctx, id, 0)
	if err != nil {
		return err
	}
	return c.compareRerun(s)
}

// compareRerun notes where the verifier's second verdict falls short of the receipt's.
func (c *receiptCheck) compareRerun(s *mission.State) error {
	verdict, judged := s.Verdict(contracts.Verifier, s.Gate(""))
	if !judged {
		return errors.New("the checks could not be repeated; see above")
	}
	// A hidden check may have supplied the evidence that a rerun, which has none, finds missing.
	lacksChecks := len(s.Spec.Checks) < len(mission.AllChecks(c.Predicate.Contract))
	passedBefore := c.Verdict(contracts.Verifier).Result == contracts.Pass
	for _, f := range verdict.Findings {
		if lacksChecks && mission.IsGap(f) {
			c.warn("without the hidden checks, " + mission.Describe(f))
			continue
		}
		if f.Severity == contracts.Refuse || f.Severity == contracts.Review && passedBefore {
			c.unmet = append(c.unmet, "run again, "+mission.Describe(f))
		}
	}
	c.checked = append(c.checked, text.Count(len(s.Spec.Checks), "check")+", by a rerun")
	return nil
}
