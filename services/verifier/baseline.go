package verifier

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/clock"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/project/deps"
	"github.com/r1/r1/libs/project/detect"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/services/internal/worker"
	"github.com/r1/r1/services/internal/workspace"
	"github.com/r1/r1/services/verifier/rules"
)

const (
	// startsWithin is how long a check must have run to count as started. What it lacks, it says sooner.
	startsWithin = 10 * time.Second
	exitNotFound = 127
	// Limits on what is said of a check that fails.
	maxFailingTests = 10
	maxSaid         = 200
)

// baseTrial is the first run of a mission's checks, which finds out whether this machine can run them at all.
type baseTrial struct {
	*checkout
	// lastNeeded is the last check that must start before a model is paid.
	lastNeeded contracts.Check
	// letWorkBegin starts the wait after which the work need not wait for the rest.
	letWorkBegin func()
}

// baseline runs setup and the checks on the base. The gate uses these runs again.
func baseline(ctx context.Context, j *worker.Job) error {
	s := j.State()
	co := &checkout{Job: j, request: workspace.Request{Head: s.Spec.Base, Tree: s.Spec.Base.Tree, SetupOn: s.Spec.Base}}
	defer co.close()
	checks := baselineChecks(s)
	runs, err := tryBase(ctx, co, checks)
	if err != nil {
		return stopOnSetup(err)
	}
	if co.space != nil {
		co.space.KeepWarm()
	} else if s.Digest == "" { // No check had to run, and a planner is about to be paid.
		if err := co.open(ctx); err != nil {
			return stopOnSetup(err)
		}
	}

	recorded := contracts.BaselineRecorded{Notes: j.Workspaces.Host.Notes()}
	if co.space != nil {
		recorded.Notes = append(recorded.Notes, co.space.Notes...)
		if failure := co.space.SetupFailure; failure != nil {
			recorded.SetupFailure = failure.Error()
		}
	}
	for i, run := range runs {
		switch {
		case run.Exit == exitNotFound:
			note := "check `" + mission.DescribeCheck(checks[i]) + "` cannot run yet: " + lastLine(run.Output)
			recorded.Notes = append(recorded.Notes, note)
		case !run.Clean():
			recorded.Failing = append(recorded.Failing, failing(s.Spec, checks[i], run))
		}
	}
	if note := j.Workspaces.Replaced(); note != "" {
		recorded.Notes = append(recorded.Notes, note)
	}
	if rules.LackNothing(runs) {
		j.Workspaces.TrustFallback()
	}
	isSetUp := recorded.SetupFailure == ""
	if isSetUp && slices.ContainsFunc(runs, mayBeTheMachine) && !slices.ContainsFunc(runs, (*rules.Run).LacksSomething) {
		j.Workspaces.Remember(startQuestionOf(s), contracts.BaselineUnderWay{Failing: recorded.Failing})
	}
	return j.Emit(ctx, recorded)
}

// startQuestion asks whether some checks start on a base. The answer is kept where their runs cannot be, so that the
// next mission there need not wait for them.
type startQuestion struct {
	StartOn       string
	Checks        []contracts.Check
	KnownFailures []string
}

func startQuestionOf(s *mission.State) startQuestion {
	return startQuestion{s.Spec.Base.Tree, baselineChecks(s), s.Spec.KnownFailures}
}

func tryBase(ctx context.Context, co *checkout, checks []contracts.Check) ([]*rules.Run, error) {
	var known contracts.BaselineUnderWay
	// An executor waits for setup by itself, but a planner would not.
	if s := co.State(); s.Digest != "" && co.Workspaces.Recall(startQuestionOf(s), &known) {
		if err := co.Emit(ctx, known); err != nil {
			return nil, err
		}
	}
	var waiting sync.WaitGroup
	defer waiting.Wait()
	running, finish := context.WithCancel(ctx)
	defer finish()
	t := baseTrial{checkout: co}
	for i, check := range checks {
		if i == 0 || mustStart(co.State().Spec, check) {
			t.lastNeeded = check
		}
	}
	t.letWorkBegin = func() {
		waiting.Go(func() {
			if known.Failing == nil && clock.Pause(running, startsWithin) == nil {
				_ = co.Emit(ctx, contracts.BaselineUnderWay{}) // Without it the work only waits longer.
			}
		})
	}
	return record{co.Job}.recallOrRun(ctx, co, checks, t)
}

// mustStart reports whether a mission is hopeless if a check cannot start on its base. In a new project the first task
// may yet bring what it needs, and for a change to judge the gate decides.
func mustStart(spec contracts.Spec, check contracts.Check) bool {
	mustPass := mission.MustPass(check) && check.Origin != contracts.FromPlanner
	return mustPass && check.Command != "" && !spec.Scaffold && spec.Change == nil
}

func (t baseTrial) starting(ctx context.Context, check contracts.Check) error {
	if check != t.lastNeeded {
		return nil
	}
	if err := t.open(ctx); err != nil {
		return err
	}
	if spec := t.State().Spec; spec.Services != nil && !spec.Scaffold && check.Command != "" {
		if err := t.space.Start(ctx); err != nil {
			return err
		}
	}
	t.letWorkBegin()
	return nil
}

// ended stops the mission if it is the machine that kept a check from starting.
func (t baseTrial) ended(ctx context.Context, check contracts.Check, run *rules.Run) error {
	if !mustStart(t.State().Spec, check) || !run.PassesNothing() {
		return nil
	}
	if err := stopOnObstacle(t.Job, run.Output); err != nil {
		return err
	}
	start, err := t.start(ctx)
	if err != nil {
		return err
	}
	name := rules.Case{Check: check}.Name()
	line, isMachine := start.Blame(check.Command, run)
	switch {
	case !isMachine:
		return nil
	case start.SetupFailed:
		return worker.SetupFailed(fmt.Errorf("check %s cannot start, since the detected %w", name, t.space.SetupFailure))
	}
	return worker.Stopf(contracts.Failed, "check %s cannot start on this machine: %s; %s",
		name, text.Line(line, maxSaid), mendCheck)
}

func (t baseTrial) start(ctx context.Context) (start rules.Start, err error) {
	s := t.State()
	start.SetupFailed = t.space.SetupFailure != nil
	start.Empty = detect.Bare(t.files.Files)
	if start.Goal, err = t.Blobs.GetText(ctx, s.Spec.Goal); err != nil {
		return start, err
	}
	for _, task := range s.Spec.Tasks {
		start.Goal += "\n" + task.Goal.Preview
	}
	for _, word := range s.Words {
		start.Answers += "\n" + word.Text
	}
	start.Declared, err = deps.Declared(ctx, t.files)
	return start, err
}

// failing says how a check fails on the base.
func failing(spec contracts.Spec, check contracts.Check, run *rules.Run) contracts.FailingCheck {
	c := rules.Case{Check: check, Base: run, KnownFailures: spec.KnownFailures}
	f := contracts.FailingCheck{Says: "check " + c.Name() + " fails", Excused: !mission.MustPass(check)}
	names := run.Failures()
	switch last := lastLine(run.Output); {
	case run.TimedOut:
		f.Says += ", by running out of time"
	case names != nil:
		f.Says += " in " + text.Line(text.Some(names, maxFailingTests), maxFailingTests*maxSaid)
		f.Excused = f.Excused || len(c.Targets()) == 0
	case last != "":
		f.Says += ", and ends with: " + last
	}
	if !f.Excused {
		isSuite := func(t runner.Test) bool { return t.Name == "" }
		f.Tests = len(slices.DeleteFunc(rules.Outermost(c.Targets()), isSuite))
	}
	return f
}

func lastLine(output string) string {
	output = strings.TrimSpace(output)
	return text.Line(output[strings.LastIndexByte(output, '\n')+1:], maxSaid)
}
