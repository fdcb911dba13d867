// Package verifier runs a contract's checks in clean checkouts, in as many ways as it takes to tell honest work
// from work that only makes them pass, and signs what it saw. Package steps decides which runs to make, and package
// rules what they mean. This package reads the change, makes the runs and keeps the record.
package verifier

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/services/internal/worker"
	"github.com/r1/r1/services/internal/workspace"
	"github.com/r1/r1/services/verifier/steps"
)

// Service returns the verifier's work.
func Service() worker.Service {
	return worker.Service{Role: contracts.Verifier, Handlers: map[mission.Kind]worker.Handler{
		mission.Baseline: orOnCopies(baseline), mission.Verify: orOnCopies(verify), mission.Probe: orOnCopies(probe),
	}}
}

// orOnCopies does some work again if layered checkouts turn out not to suit the project.
func orOnCopies(work worker.Handler) worker.Handler {
	return func(ctx context.Context, j *worker.Job) error {
		err := work(ctx, j)
		if errors.Is(err, workspace.ErrNeedsCopies) {
			return work(ctx, j)
		}
		return err
	}
}

func isComparison(c contracts.Check) bool { return c.Kind == contracts.CompareCheck }

func verify(ctx context.Context, j *worker.Job) error {
	s, err := openSubject(ctx, j)
	if err != nil {
		return stopOnSetup(err)
	}
	defer s.lab.close()
	outcome, err := steps.Judge(ctx, s.change, s.lab, record{j})
	if err != nil {
		return stopOnSetup(err)
	}
	if err := s.stopIfObstructed(outcome); err != nil {
		return err
	}
	if err := s.stopIfNothingStarts(outcome); err != nil {
		return err
	}
	verdict, err := s.verdict(ctx, outcome)
	if err != nil {
		return err
	}
	s.rememberAsBase(ctx, outcome)
	return j.Emit(ctx, verdict)
}

// stopIfObstructed ends the work if the sandbox is behind any refusal.
func (s *subject) stopIfObstructed(outcome steps.Outcome) error {
	for _, f := range outcome.Findings {
		if f.Severity != contracts.Refuse {
			continue
		}
		if err := stopOnObstacle(s.Job, f.Text); err != nil {
			return err
		}
	}
	return nil
}

// stopOnObstacle ends the work if a check's output shows that it was the sandbox that made it fail.
func stopOnObstacle(j *worker.Job, output string) error {
	if obstacle := j.Workspaces.Sandbox.Obstacle(output, j.Workspaces.Dir); obstacle != nil {
		return worker.Stopf(contracts.Failed, "a check cannot run, so there is no verdict on the change: %v", obstacle)
	}
	return nil
}

// stopIfNothingStarts ends a mission that only judges, if all that refuses the change is that checks cannot start here.
// With an executor, supplying what is missing may be the job, so the refusal goes back to it.
func (s *subject) stopIfNothingStarts(outcome steps.Outcome) error {
	if s.State().Spec.Change == nil {
		return nil
	}
	setupFailure := cmp.Or(s.State().Baseline, &contracts.BaselineRecorded{}).SetupFailure
	isUnset := setupFailure != "" && !s.change.OwnSetup
	var causes []string
	for _, check := range outcome.Checks {
		if !check.Refused || check.Check.Advisory {
			continue
		}
		switch lacks := check.CannotStart(check.Own); {
		case lacks != "":
			causes = append(causes, fmt.Sprintf("check %s says: %s", check.Name(), text.Line(lacks, 200)))
		case isUnset && check.NeverPasses(check.Own):
			causes = append(causes, "check "+check.Name()+" passes no test")
		default:
			return nil
		}
	}
	if causes == nil {
		return nil
	}
	why := "no test can start, with the change or without it, so there is no verdict; " + text.Some(causes, 3)
	if isUnset {
		return worker.SetupFailed(fmt.Errorf("%s; the detected %s", why, setupFailure))
	}
	return worker.Stopf(contracts.Failed, "%s; %s", why, mendCheck)
}

// mendCheck says what to do about a check that cannot start.
const mendCheck = "install what is missing and resume, or resume with a --setup that installs it, " +
	"or with another --check; r1 doctor tries both"

// stopOnSetup ends the work if the base's setup or services fail, since trying again would not help.
func stopOnSetup(err error) error {
	if failed, ok := errors.AsType[*workspace.SetupError](err); ok {
		return worker.SetupFailed(failed)
	}
	if down, ok := errors.AsType[*workspace.ServiceError](err); ok {
		return worker.Stopf(contracts.Failed, "%v; if a program is missing, install it and resume, "+
			"or resume with a --setup that does", down)
	}
	return err
}
