package mission

import (
	"fmt"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/text"
)

// Limits that keep a proof's summary to one readable line.
const (
	namesInLine = 3
	maxName     = 100
)

// summarize puts a proof in one line. It says what the tests do, and never that a goal is met, since no compiled code
// can read one.
func (s *State) summarize(g Gate, proof contracts.Proof) string {
	verdict, judged := s.Verdict(contracts.Verifier, g)
	if !judged {
		return "nothing is shown, since the verifier has not judged a result"
	}
	if verdict.Result == contracts.Refuse {
		return "nothing is shown, since the verifier refused the change"
	}
	parts := []string{s.Measured(g), s.examination(g, proof)}
	if review := s.reviews[g.To.Tree]; review.Approved {
		parts = append(parts, "approved by "+text.Line(review.By, maxName))
	}
	return strings.Join(parts, "; ")
}

// Measured says in one line what the verifier found out about a tree that it did not refuse.
func (s *State) Measured(g Gate) string {
	verdict, _ := s.Verdict(contracts.Verifier, g)
	shown := ShownBy(s.Spec.Aim, verdict.Verdict)
	parts := append(s.aboutGoal(shown, verdict.Checks), aboutStatements(shown))
	if len(shown.NotRun) > 0 {
		parts = append(parts, "not run: "+someNames(LineRanges(shown.NotRun), 0))
	}
	if len(shown.Unknown) > 0 {
		parts = append(parts, "not known to run: "+someNames(LineRanges(shown.Unknown), 0))
	}
	if len(shown.Unmeasured) > 0 {
		parts = append(parts, "not measured: "+someNames(shown.Unmeasured, shown.UnmeasuredCount))
	}
	return strings.Join(parts, "; ")
}

func (s *State) aboutGoal(shown contracts.Shown, results []contracts.CheckResult) (parts []string) {
	switch {
	case s.Spec.Aim == contracts.AimRefactor:
		return []string{"no regression is the only claim (declared a refactor)"}
	case s.Spec.Aim == contracts.AimNone:
		return []string{"no regression is the only claim (no goal was given)"}
	case shown.Goal != contracts.GoalShown:
		return []string{"no test shows the goal"}
	}
	n := max(shown.TestCount, len(shown.Tests))
	names := bracketed(shown.Tests, n)
	if n == 1 {
		parts = append(parts, "1 test fails without the change and passes with it"+names)
	} else if n > 1 {
		parts = append(parts, fmt.Sprintf("%d tests fail without the change and pass with it%s", n, names))
	}
	for _, name := range shown.Checks[:min(len(shown.Checks), namesInLine)] {
		parts = append(parts, s.aboutCheck(name, results))
	}
	return parts
}

// aboutCheck says how one of the operator's checks shows the goal. The verifier may give its ID or its description.
func (s *State) aboutCheck(name string, results []contracts.CheckResult) string {
	for _, c := range AllChecks(s.Contract) {
		if c.ID != name && DescribeCheck(c) != name {
			continue
		}
		i := slices.IndexFunc(results, func(r contracts.CheckResult) bool {
			return r.Check == c.ID && r.Compared != nil
		})
		if i >= 0 {
			return text.Line(c.Command, maxName) + " prints " + DescribeCompared(c, *results[i].Compared)
		}
		name = DescribeCheck(c)
		break
	}
	return "a check fails without the change and passes with it (" + text.Line(name, maxName) + ")"
}

func aboutStatements(shown contracts.Shown) string {
	switch {
	case !shown.Measured:
		return "which statements the tests run was not measured"
	case shown.Statements == 0:
		return "the change has no statement for a test to run"
	case shown.Run < shown.Statements:
		return fmt.Sprintf("tests run %d of %s", shown.Run, text.Count(shown.Statements, "changed statement"))
	case shown.Statements == 1:
		return "tests run the 1 changed statement"
	}
	return fmt.Sprintf("tests run all %d changed statements", shown.Statements)
}

func (s *State) examination(g Gate, proof contracts.Proof) string {
	failed := len(s.Probed[g.To.Tree].Failed)
	switch {
	case proof.Examined && failed > 0:
		all := text.Count(len(s.Probes.Probes), "blind test")
		return fmt.Sprintf("a model reviewed it, and it fails %d of %s", failed, all)
	case proof.Examined:
		return "a model reviewed it, and it passes " + text.Count(len(s.Probes.Probes), "blind test")
	case s.reviewedByModel(g):
		return "a model reviewed it, but no blind test was run"
	}
	return "no model examined it"
}

// LineRanges names places as FILE:LINE, and joins lines that follow each other as FILE:FIRST-LAST.
func LineRanges(places []contracts.Place) (ranges []string) {
	for len(places) > 0 {
		first, n := places[0], 1
		for n < len(places) && places[n] == (contracts.Place{File: first.File, Line: first.Line + n}) {
			n++
		}
		name := fmt.Sprintf("%s:%d", text.Line(first.File, 300), first.Line)
		if n > 1 {
			name += fmt.Sprint("-", first.Line+n-1)
		}
		ranges = append(ranges, name)
		places = places[n:]
	}
	return ranges
}

// someNames lists the first few of some untrusted names, and counts the rest. Total may be more than are given.
func someNames(names []string, total int) string {
	var listed []string
	for _, name := range names[:min(len(names), namesInLine)] {
		listed = append(listed, text.Line(name, maxName))
	}
	list := strings.Join(listed, ", ")
	if more := max(total, len(names)) - len(listed); more > 0 {
		list += fmt.Sprintf(" and %d more", more)
	}
	return list
}

func bracketed(names []string, total int) string {
	if len(names) == 0 {
		return ""
	}
	return " (" + someNames(names, total) + ")"
}
