package verifier

import (
	"context"
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob/hidden"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/services/internal/worker"
	"github.com/r1/r1/services/verifier/rules"
)

// record keeps runs as evidence in a mission's log. It implements steps.Log.
type record struct{ *worker.Job }

func (r record) Record(ctx context.Context, tree string, check contracts.Check, run *rules.Run) (err error) {
	result := contracts.CheckResult{
		Check:    check.ID,
		Tree:     tree,
		Passed:   run.Clean(),
		Exit:     run.Exit,
		TimedOut: run.TimedOut,
		Seconds:  run.Seconds,
		Runners:  run.Runners,
		Tests:    rules.Tally(run),
	}
	if result.Report, err = r.Blobs.PutJSON(ctx, run); err != nil {
		return err
	}
	return r.RecordResult(ctx, check, &result, run.Output)
}

func (r record) RecordResult(
	ctx context.Context, check contracts.Check, result *contracts.CheckResult, output string,
) error {
	var err error
	if check.Kind == contracts.HiddenCheck {
		result.Output, err = hidden.Put(ctx, r.Hidden, []byte(output))
	} else {
		result.Output, err = r.Blobs.Put(ctx, []byte(output))
	}
	if err != nil {
		return err
	}
	return r.Emit(ctx, contracts.CheckFinished{CheckResult: *result})
}

// Runs gives all or nothing, since a check may depend on what an earlier one built.
func (r record) Runs(ctx context.Context, tree string, checks []contracts.Check) ([]*rules.Run, error) {
	runs := []*rules.Run{}
	for _, check := range checks {
		result, ok := r.State().Evidence(check.ID, tree)
		if !ok || result.Report == "" {
			return nil, nil
		}
		output, err := r.Blobs.Get(ctx, result.Output)
		if err != nil {
			return nil, err
		}
		run := &rules.Run{Output: string(output)}
		if err := r.Blobs.GetJSON(ctx, result.Report, run); err != nil {
			return nil, err
		}
		run.Index()
		runs = append(runs, run)
	}
	return runs, nil
}

// remembered is a run as it is kept between missions.
type remembered struct {
	Run    *rules.Run
	Output []byte
}

// before returns the runs of checks on a tree that work starts from: from the
// log, from an earlier mission on the same tree, or by running them on a checkout.
func (r record) before(ctx context.Context, co *checkout, checks []contracts.Check) ([]*rules.Run, error) {
	runs, err := r.Runs(ctx, co.request.Tree, checks)
	if runs != nil || err != nil {
		return runs, err
	}
	return r.recallOrRun(ctx, co, checks, unwatched{})
}

// A watcher follows the runs that are really made. An error from it ends them.
type watcher interface {
	starting(context.Context, contracts.Check) error
	ended(context.Context, contracts.Check, *rules.Run) error
}

type unwatched struct{}

func (unwatched) starting(context.Context, contracts.Check) error { return nil }

func (unwatched) ended(context.Context, contracts.Check, *rules.Run) error { return nil }

// recallOrRun is before without the log.
func (r record) recallOrRun(
	ctx context.Context, co *checkout, checks []contracts.Check, watch watcher,
) (runs []*rules.Run, err error) {
	tree := co.request.Tree
	question := baseQuestion{tree, checks}
	var memo []remembered
	recalled := r.Workspaces.Recall(question, &memo) && len(memo) == len(checks)
	for i, check := range checks {
		var run *rules.Run
		if recalled {
			run = memo[i].Run
			run.Output = string(memo[i].Output)
			run.Index()
			err = r.Record(ctx, tree, check, run)
		} else {
			run, err = r.runWatched(ctx, co, check, watch)
		}
		if err != nil {
			return nil, err
		}
		runs = append(runs, run)
	}
	isSetUp := co.space != nil && co.space.SetupFailure == nil &&
		(r.Workspaces.Replaced() == "" || rules.LackNothing(runs))
	if !recalled && isSetUp && !slices.ContainsFunc(runs, mayBeTheMachine) {
		memo = nil
		for _, run := range runs {
			memo = append(memo, remembered{run, []byte(run.Output)})
		}
		r.Workspaces.Remember(question, memo)
	}
	return runs, nil
}

func (r record) runWatched(
	ctx context.Context, co *checkout, check contracts.Check, watch watcher,
) (*rules.Run, error) {
	if err := watch.starting(ctx, check); err != nil {
		return nil, err
	}
	run, err := co.full(ctx, check, runner.Options{})
	if err != nil {
		return nil, err
	}
	run.Index()
	if err := r.Record(ctx, co.request.Tree, check, run); err != nil {
		return nil, err
	}
	return run, watch.ended(ctx, check, run)
}

// mayBeTheMachine reports whether a run may only show that something was missing from the machine.
func mayBeTheMachine(run *rules.Run) bool {
	return run.TimedOut || run.PassesNothing()
}
