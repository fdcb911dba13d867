package ledger

import (
	"context"
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/internal/envelope"
	"github.com/r1/r1/internal/mission"
	"github.com/r1/r1/internal/runner"
	"github.com/r1/r1/internal/text"
)

// statement returns what a receipt says. It depends on the log alone, so a seal that is tried again is the same.
func (l *ledger) statement(ctx context.Context, b *book, ending contracts.Ending) (contracts.Statement, error) {
	s := &b.State
	r := contracts.Receipt{
		Mission: s.ID, Status: ending.Status, Reasons: ending.Reasons, By: s.By, Contract: s.Contract,
		Proof: s.Proof(ending.Result.Tree), Events: s.Seq, Root: b.tree.Root(),
		Started: s.Started, Ended: s.Last, Cost: s.Cost, Spend: s.Spend(), Honesty: s.Honesty(ending.Result),
		Skills: s.Used.Skills, Isolation: s.Used.Isolation, KeyCustody: l.Custody, Previous: s.Receipt,
	}
	r.RestsOn = s.RestsOn(ending.Result.Tree)
	var err error
	if r.Goal, err = l.Blobs.GetText(ctx, s.Spec.Goal); err == nil {
		r.Tests, err = l.testResults(ctx, s, ending.Result)
	}
	return contracts.Statement{
		Type: contracts.ReceiptStatementType, PredicateType: contracts.ReceiptPredicateType, Predicate: r,
		Subject: envelope.Subjects(s.Spec.Repository, ending.Result),
	}, err
}

const maxNamed = 5000

func (l *ledger) testResults(ctx context.Context, s *mission.State, on contracts.Snapshot) (results []contracts.TestResult, err error) {
	verdict, _ := s.Verdict(contracts.Verifier, mission.Gate{Scope: contracts.MissionScope, To: on})
	for _, c := range mission.Visible(mission.AllChecks(s.Contract)) {
		i := slices.IndexFunc(verdict.Checks, func(r contracts.CheckResult) bool { return r.Check == c.ID && r.Runners != nil })
		if i < 0 {
			continue
		}
		var report runner.Report
		if err := l.Blobs.GetJSON(ctx, verdict.Checks[i].Report, &report); err != nil {
			return nil, err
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
		} else if r.Failed != nil { // They were known to fail.
			r.Result = "WARNED"
		}
		results = append(results, r)
	}
	return results, nil
}
