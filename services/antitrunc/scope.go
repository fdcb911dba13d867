package antitrunc

import (
	"context"
	"regexp"
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/checklist"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/libs/text"
)

// scope demands evidence for every item of the contract, whatever the model said of it.
var scope = layer{account: func(ctx context.Context, v *view, t mission.Task) ([]contracts.Finding, error) {
	if !slices.ContainsFunc(v.state.Plan.Tasks, func(item contracts.Task) bool { return item.ID == t.ID }) {
		return nil, nil // A repair is no item.
	}
	e, err := v.evidence(ctx, t)
	rule, why := e.weigh()
	if err != nil || rule == "" {
		return nil, err
	}
	return []contracts.Finding{{Rule: rule, Severity: severities[rule], Message: describe(t) + " " + why}}, nil
}}

var severities = map[string]contracts.Result{
	contracts.RuleItemOpen:     contracts.Refuse,
	contracts.RuleItemUnproven: contracts.Review,
	contracts.RuleItemTouched:  contracts.Pass,
}

// evidence is what is known of one item.
type evidence struct {
	// failing is true if a check of its own does not pass, and checked if one that passes, or a named test, shows
	// something.
	failing, checked bool
	// missing lists its named tests that do not pass.
	missing []string
	// files are those that it names, and touched those of them that the mission has changed.
	files, touched []string
	// borrowed is true if every such change was another item's work on its own files.
	borrowed bool
	// worked is true if its task changed anything, and imported if it comes from a plan file.
	worked, imported bool
}

// weigh returns the rule for an item and why, or nothing if it is checked.
func (e evidence) weigh() (rule, why string) {
	touched := text.Some(e.touched, 3)
	switch {
	case e.failing:
		return contracts.RuleItemOpen, "is still open"
	case len(e.missing) > 0:
		return contracts.RuleItemOpen, "is still open: no test named " + text.Some(e.missing, 3) + " passes"
	case e.checked:
		return "", ""
	case len(e.files) > 0 && len(e.touched) == 0:
		return contracts.RuleItemOpen, "is still open: nothing has changed in " + text.Some(e.files, 3)
	case len(e.files) > 0 && e.borrowed:
		return contracts.RuleItemUnproven, "has no check, and only other items changed " + touched +
			", so nothing shows that it is done"
	case len(e.files) > 0:
		return contracts.RuleItemTouched, "has no check of its own, so the evidence is only that " + touched + " changed"
	case !e.worked:
		return contracts.RuleItemUnproven, "changed nothing, and no check of its own shows that it is done"
	case e.imported:
		return contracts.RuleItemUnproven, "has no check and names no file, so nothing shows that it is done"
	}
	return contracts.RuleItemTouched, "changed files, but has no check of its own"
}

func (v *view) evidence(ctx context.Context, t mission.Task) (e evidence, err error) {
	s := v.state
	if s.Spec.Tasks == nil {
		t.Files = nil // They are the planner's guess, and only keep tasks apart.
	}
	e.files, e.imported = t.Files, s.Spec.PlanFile != nil
	own, err := v.changed(ctx, t.Start, t.Latest)
	if err != nil {
		return e, err
	}
	e.worked = len(own) > 0
	if len(t.Files) > 0 {
		all, err := v.changed(ctx, s.Spec.Base, v.gate.To)
		if err != nil {
			return e, err
		}
		e.touched = checklist.Touched(t.Files, all)
		e.borrowed = checklist.Touched(t.Files, own) == nil && !slices.ContainsFunc(e.touched, func(path string) bool {
			return !slices.ContainsFunc(s.Tasks, func(other mission.Task) bool {
				return other.ID != t.ID && checklist.Touched(other.Files, []string{path}) != nil
			})
		})
	}
	verdict, _ := s.Verdict(contracts.Verifier, v.gate)
	for _, c := range mission.AllChecks(s.Contract) {
		mine := slices.Contains(t.Checks, c)
		if !mission.MustPass(c) || c.Origin == contracts.FromPolicy || !mine && !t.Whole {
			continue
		}
		i := slices.IndexFunc(verdict.Checks, func(r contracts.CheckResult) bool { return r.Check == c.ID && r.Passed })
		if i < 0 {
			e.failing = true
			continue
		}
		// A model's check that passed all along shows nothing about a task that did nothing.
		shows := c.Origin != contracts.FromPlanner || e.worked || verdict.Checks[i].Shows == contracts.FailingToPassing
		e.checked = e.checked || shows && (mine || len(t.Files) == 0)
	}
	return e, v.namedTests(ctx, t, verdict.Verdict, &e)
}

var testName = regexp.MustCompile(`\b(Test[A-Z_]\w*|test_\w+)\b`)

// namedTests looks for the tests that an item lists, which must pass, and for those that its text mentions, which count
// if they newly do.
func (v *view) namedTests(ctx context.Context, t mission.Task, verdict contracts.Verdict, e *evidence) error {
	mentioned := testName.FindAllString(text.FirstLine(t.Goal.Preview), -1)
	if len(t.Tests) == 0 && (e.checked || len(mentioned) == 0) {
		return nil
	}
	var now, before runner.Report
	for _, r := range verdict.Checks {
		base, _ := v.state.Evidence(r.Check, v.state.Spec.Base.Tree)
		for into, d := range map[*runner.Report]contracts.Digest{&now: r.Report, &before: base.Report} {
			var report runner.Report
			if d == "" {
				continue
			}
			if err := v.Blobs.GetJSON(ctx, d, &report); err != nil {
				return err
			}
			for _, test := range report.Tests {
				into.Add(test)
			}
		}
	}
	named := func(status runner.Status, names ...string) []runner.Test {
		return slices.DeleteFunc(now.With(status), func(test runner.Test) bool { return !runner.Matches(names, test) })
	}
	passes := func(name string) bool { return len(named(runner.Pass, name)) > 0 && len(named(runner.Fail, name)) == 0 }
	isNew := func(test runner.Test) bool { return before.Find(test.ID).Status != runner.Pass }
	e.missing = slices.DeleteFunc(slices.Clone(t.Tests), passes)
	e.checked = e.checked || len(t.Tests) > 0 || slices.ContainsFunc(named(runner.Pass, mentioned...), isNew)
	return nil
}
