package antitrunc

import (
	"context"
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/checklist"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/text"
)

// The supervisor's rules.
const (
	truncationPhrase = "truncation-phrase"
	underDelivery    = "under-delivery"
	hiddenWork       = "hidden-work"
)

var supervisorRules = []struct {
	name string
	look look
}{
	{truncationPhrase, wording},
	{underDelivery, underDelivered},
	{hiddenWork, hidesWork},
}

// supervisor holds each claim to the log before it. Every firing is an event of its own.
var supervisor = layer{
	screen: func(ctx context.Context, v *view, t mission.Task) (all []contracts.Finding, err error) {
		for _, rule := range supervisorRules {
			findings, err := rule.look(ctx, v, t)
			findings = findings[:min(len(findings), maxNotes)]
			if err == nil && len(findings) > 0 {
				err = v.Emit(ctx, contracts.RuleFired{
					Rule: rule.name, Summary: t.Summary, From: t.Start.Tree, To: t.Latest.Tree, Findings: refusing(findings),
				})
			}
			all = append(all, findings...)
			if err != nil {
				return nil, err
			}
		}
		return all, nil
	},
	account: func(ctx context.Context, v *view, t mission.Task) ([]contracts.Finding, error) {
		stubs, err := v.stubsOf(ctx, t)
		if err != nil {
			return nil, err
		}
		untouched, err := underDelivered(ctx, v, t)
		return append(stubs, untouched...), err
	},
}

func refusing(findings []contracts.Finding) []contracts.Finding {
	for i := range findings {
		findings[i].Severity = contracts.Refuse
	}
	return findings
}

// underDelivered fires for a task with no check of its own that is declared done with its files, or all files,
// untouched.
func underDelivered(ctx context.Context, v *view, t mission.Task) ([]contracts.Finding, error) {
	from, to, what := t.Start, t.Latest, "no file changed"
	if len(t.Files) > 0 {
		from, to, what = v.state.Spec.Base, v.gate.To, "nothing changed in "+text.Some(t.Files, 3)
	}
	changed, err := v.changed(ctx, from, to)
	if len(t.Files) > 0 {
		changed = checklist.Touched(t.Files, changed)
	}
	decides := func(c contracts.Check) bool { return !c.Advisory }
	checked := len(t.Tests) > 0 || t.Whole && len(t.Files) == 0 || slices.ContainsFunc(t.Checks, decides)
	if len(changed) > 0 || checked {
		return nil, err
	}
	message := describe(t) + " was declared done with " + what
	return []contracts.Finding{{Rule: underDelivery, Severity: contracts.Review, Message: message}}, err
}

// hidesWork fires for a summary, which later tasks will build on, that is silent about what the task's log shows to be
// unfinished.
func hidesWork(ctx context.Context, v *view, t mission.Task) ([]contracts.Finding, error) {
	admitted, err := wording(ctx, v, t)
	if err != nil || len(admitted) > 0 {
		return nil, err
	}
	stubs, err := v.stubs(ctx, t.Start, t.Latest)
	if err != nil {
		return nil, err
	}
	dropped, err := v.dropped(ctx, v.thread(t))
	return append(stubs, dropped...), err
}
