package ledger

import (
	"context"
	"errors"
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/libs/receipt/envelope"
	"github.com/r1/r1/libs/text"
)

// statement returns what a receipt says. It depends only on the log and its blobs, so a seal that is tried again is the
// same.
func (l *ledger) statement(ctx context.Context, b *book, ending contracts.Ending) (contracts.Statement, error) {
	s := &b.State
	r := contracts.Receipt{
		Mission: s.ID, Status: ending.Status, Reasons: ending.Reasons, By: s.By, Contract: s.Contract,
		Proof: s.Proof(ending.Result.Tree), Events: s.Seq, Root: b.tree.Root(),
		Started: s.Started, Ended: s.Last, Cost: s.Cost, Spend: s.Spend(), Honesty: s.Honesty(ending.Result),
		Skills: s.Used.Skills, Isolation: s.Used.Isolation, KeyCustody: l.custody(s), Previous: s.Receipt,
	}
	r.RestsOn = s.RestsOn(ending.Result.Tree)
	err := l.quoteGoal(ctx, &r)
	if err == nil {
		err = l.quoteTests(ctx, &r, s, ending.Result)
	}
	return contracts.Statement{
		Type: contracts.ReceiptStatementType, PredicateType: contracts.ReceiptPredicateType, Predicate: r,
		Subject: envelope.Subjects(s.Spec.Repository, ending.Result),
	}, err
}

func (l *ledger) custody(s *mission.State) string {
	if l.Alone && !s.SharedKeys {
		return "per service"
	}
	return "one process"
}

// excuseLoss lets a mission end although a blob has gone for good, and has the receipt say so.
func excuseLoss(r *contracts.Receipt, d contracts.Digest, err error) error {
	if !errors.Is(err, blob.ErrMissing) && !errors.Is(err, blob.ErrDamaged) {
		return err
	}
	r.Lost = append(r.Lost, d)
	return nil
}

func (l *ledger) quoteGoal(ctx context.Context, r *contracts.Receipt) error {
	goal := r.Contract.Spec.Goal
	whole, err := l.Blobs.GetText(ctx, goal)
	if err != nil {
		r.Goal = goal.Preview
		return excuseLoss(r, goal.Digest, err)
	}
	r.Goal = whole
	return nil
}

const maxNamed = 5000

func (l *ledger) quoteTests(
	ctx context.Context, receipt *contracts.Receipt, s *mission.State, on contracts.Snapshot,
) error {
	verdict, _ := s.Verdict(contracts.Verifier, mission.Gate{Scope: contracts.MissionScope, To: on})
	for _, c := range mission.Visible(mission.AllChecks(s.Contract)) {
		ranTests := func(r contracts.CheckResult) bool { return r.Check == c.ID && r.Runners != nil }
		i := slices.IndexFunc(verdict.Checks, ranTests)
		if i < 0 {
			continue
		}
		var report runner.Report
		stored := verdict.Checks[i].Report
		if err := excuseLoss(receipt, stored, l.Blobs.GetJSON(ctx, stored, &report)); err != nil {
			return err
		}
		named := func(status runner.Status) (names []string) {
			tests := report.With(status)
			for _, t := range tests[:min(len(tests), maxNamed)] {
				names = append(names, text.Line(t.String(), 300))
			}
			return names
		}
		digest := map[string]string{"sha256": contracts.DigestOf([]byte(c.Command)).Hex()}
		r := contracts.TestResult{
			Result: "PASSED", Configuration: []contracts.Subject{{Name: c.Command, Digest: digest}},
			Passed: named(runner.Pass), Warned: named(runner.Skip), Failed: named(runner.Fail),
		}
		if !verdict.Checks[i].Passed {
			r.Result = "FAILED"
		} else if verdict.Checks[i].Tests.Failed > 0 { // They were known to fail.
			r.Result = "WARNED"
		}
		receipt.Tests = append(receipt.Tests, r)
	}
	return nil
}
