// Package verifier runs a contract's checks in clean checkouts, in as many ways as it takes to tell honest work
// from work that only makes them pass, and signs what it saw. Package steps decides which runs to make, and package
// rules what they mean. This package reads the change, makes the runs and keeps the record.
package verifier

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/services/internal/worker"
	"github.com/r1/r1/services/internal/workspace"
	"github.com/r1/r1/services/verifier/rules"
	"github.com/r1/r1/services/verifier/steps"
)

// Service returns the verifier's work.
func Service() worker.Service {
	return worker.Service{Role: contracts.Verifier, Handlers: map[mission.Kind]worker.Handler{
		mission.Baseline: baseline, mission.Verify: verify, mission.Probe: probe,
	}}
}

const exitNotFound = 127

func baseline(ctx context.Context, j *worker.Job) error {
	s := j.State()
	co := &checkout{Job: j, request: workspace.Request{Head: s.Spec.Base, Tree: s.Spec.Base.Tree, SetupOn: s.Spec.Base}}
	defer co.close()
	checks := baselineChecks(s)
	runs, err := record{j}.before(ctx, co, checks)
	if err != nil {
		return stopOnSetup(err)
	}
	recorded := contracts.BaselineRecorded{Notes: j.Workspaces.Host.Notes()}
	if co.space != nil {
		recorded.Notes = append(recorded.Notes, co.space.Notes...)
		co.space.KeepWarm()
	}
	for i, run := range runs {
		if err := stopOnToolchain(s.Spec, checks[i], run); err != nil {
			return err
		}
		if run.Exit == exitNotFound {
			note := "check `" + mission.DescribeCheck(checks[i]) + "` cannot run yet: " + lastLine(run.Output)
			recorded.Notes = append(recorded.Notes, note)
		}
	}
	return j.Emit(ctx, recorded)
}

// stopOnToolchain ends the work if a check that must pass needs a toolchain which this machine lacks. In a new project,
// the first task may yet bring one, and for a change to judge the gate says so.
func stopOnToolchain(spec contracts.Spec, check contracts.Check, run *rules.Run) error {
	mustPass := !check.Advisory && !check.NoWorse && check.Origin != contracts.FromPlanner
	program := run.MissingToolchain(check.Command)
	if program == "" || !mustPass || spec.Scaffold || spec.Change != nil {
		return nil
	}
	return worker.Stopf(contracts.Failed, "check `%s` needs %s, which the sandbox lacks; "+
		"install it and put it on PATH, or give another --check", mission.DescribeCheck(check), program)
}

func isComparison(c contracts.Check) bool { return c.Kind == contracts.CompareCheck }

func lastLine(output string) string {
	output = strings.TrimSpace(output)
	return text.Line(output[strings.LastIndexByte(output, '\n')+1:], 200)
}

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
	if err := s.stopOnObstacle(outcome); err != nil {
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

// stopOnObstacle ends the work if it was the sandbox that made a check fail.
func (s *subject) stopOnObstacle(outcome steps.Outcome) error {
	for _, f := range outcome.Findings {
		if f.Severity != contracts.Refuse {
			continue
		}
		if obstacle := s.Workspaces.Sandbox.Obstacle(f.Text, s.Workspaces.Dir); obstacle != nil {
			return worker.Stopf(contracts.Failed, "a check cannot run, so there is no verdict on the change: %v", obstacle)
		}
	}
	return nil
}

// stopIfNothingStarts ends a mission that only judges, if all that refuses the change is that checks cannot start here.
// With an executor, supplying what is missing may be the job, so the refusal goes back to it.
func (s *subject) stopIfNothingStarts(outcome steps.Outcome) error {
	if s.State().Spec.Change == nil {
		return nil
	}
	var causes []string
	for _, check := range outcome.Checks {
		if !check.Refused || check.Check.Advisory {
			continue
		}
		lacks := check.CannotStart(check.Own)
		if lacks == "" {
			return nil
		}
		causes = append(causes, fmt.Sprintf("check %s says: %s", check.Name(), text.Line(lacks, 200)))
	}
	if causes == nil {
		return nil
	}
	return worker.Stopf(contracts.Failed, "no test can start, with the change or without it, so there is no verdict; "+
		"%s; install what is missing with --setup, or give another --check; r1 doctor tries both", text.Some(causes, 3))
}

// stopOnSetup ends the work if the base's setup or services fail, since trying again would not help.
func stopOnSetup(err error) error {
	if failed, ok := errors.AsType[*workspace.SetupError](err); ok {
		return worker.Stopf(contracts.Failed, "%v", failed)
	}
	if down, ok := errors.AsType[*workspace.ServiceError](err); ok {
		return worker.Stopf(contracts.Failed, "%v", down)
	}
	return err
}
