// Package antitrunc refuses a stop that leaves work undone. It is made of
// layers that share no state, so that each stops a truncating agent by itself.
package antitrunc

import (
	"context"
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/services/internal/worker"
)

// A layer has a say at any of three moments.
type layer struct {
	// watch returns the notes that are open after a task's latest steps.
	watch look
	// screen returns what earns a claim its one challenge.
	screen look
	// account returns what a task adds to the verdict.
	account look
}

type look func(ctx context.Context, v *view, t mission.Task) ([]contracts.Finding, error)

// Service returns the work of all the layers.
func Service() worker.Service { return layers{phrases, scope, detector, supervisor}.service() }

type layers []layer

func (all layers) service() worker.Service {
	return worker.Service{Role: contracts.Antitrunc, Handlers: map[mission.Kind]worker.Handler{
		mission.Watch: all.watch, mission.Screen: all.screen, mission.Account: all.account,
	}}
}

// gather asks each layer about a task, and drops what an earlier one has said.
func (all layers) gather(
	ctx context.Context, v *view, t mission.Task, moment func(layer) look,
) (findings []contracts.Finding, err error) {
	for _, l := range all {
		if moment(l) == nil {
			continue
		}
		found, err := moment(l)(ctx, v, t)
		if err != nil {
			return nil, err
		}
		for _, f := range found {
			if !slices.ContainsFunc(findings, func(said contracts.Finding) bool { return repeats(f, said) }) {
				findings = append(findings, f)
			}
		}
	}
	return findings, nil
}

func repeats(f, said contracts.Finding) bool {
	saidOpen := said.Rule == contracts.RuleItemOpen || said.Rule == contracts.RuleItemUnproven
	return f.Message == said.Message && f.File == said.File || f.Rule == underDelivery && saidOpen
}

// enforced returns findings as they count: not at all, if the operator made them advisory.
func enforced(s *mission.State, findings []contracts.Finding) []contracts.Finding {
	for i := range findings {
		if s.Spec.AdvisoryAntitrunc {
			findings[i].Severity = contracts.Pass
		}
	}
	return findings
}

// maxNotes keeps an event small. The rest come up as these are dealt with.
const maxNotes = 20

func (all layers) watch(ctx context.Context, j *worker.Job) error {
	v := newView(j)
	t := *v.state.Task(j.Task)
	notes, err := all.gather(ctx, v, t, func(l layer) look { return l.watch })
	if err != nil {
		return err
	}
	notes = notes[:min(len(notes), maxNotes)]
	return j.Emit(ctx, contracts.StepsWatched{Entries: len(v.thread(t)), Tree: t.Latest.Tree, Notes: notes})
}

func (all layers) screen(ctx context.Context, j *worker.Job) error {
	v := newView(j)
	findings, err := all.gather(ctx, v, *v.state.Task(j.Task), func(l layer) look { return l.screen })
	if err != nil {
		return err
	}
	findings = refusing(findings[:min(len(findings), 2*maxNotes)])
	return j.Emit(ctx, contracts.ClaimScreened{Findings: enforced(v.state, findings)})
}

func (all layers) account(ctx context.Context, j *worker.Job) error {
	v := newView(j)
	var findings []contracts.Finding
	for _, t := range v.state.Tasks {
		if v.gate.Scope == contracts.MissionScope || t.ID == j.Task {
			found, err := all.gather(ctx, v, t, func(l layer) look { return l.account })
			findings = append(findings, found...)
			if err != nil {
				return err
			}
		}
	}
	return j.Emit(ctx, v.state.NewVerdict(v.gate, enforced(v.state, findings)))
}

// phrases challenges a summary that speaks of stopping short. Words are weak evidence, so it adds nothing to the
// verdict.
var phrases = layer{screen: wording}
