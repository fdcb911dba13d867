package verifier

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/project/harness"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/libs/project/shim"
	"github.com/r1/r1/libs/sandbox"
	"github.com/r1/r1/libs/skill/invoke"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/services/internal/skillcall"
	"github.com/r1/r1/services/internal/worker"
	"github.com/r1/r1/services/internal/workspace"
	"github.com/r1/r1/services/verifier/rules"
)

// Limits on one run of a check.
const (
	checkLimit = 20 * time.Minute
	maxOutput  = 1 << 20
)

// checkout is a clean checkout of one tree, made when it is first needed.
type checkout struct {
	*worker.Job
	request workspace.Request
	marks   string
	inUse   sync.Mutex

	space *workspace.Workspace
	files *git.Tree
	// ranOn gives, for each check that has run here, the alteration that was in place then.
	ranOn map[string]string
	// altered holds the content that an experiment has given to tracked files.
	altered map[string][]byte
}

func (co *checkout) open(ctx context.Context) error {
	if co.space != nil {
		return nil
	}
	mirror, err := co.Mirror(ctx)
	if err != nil {
		return err
	}
	if co.files, err = mirror.Tree(ctx, co.request.Tree); err != nil {
		return err
	}
	co.request.OnlyCommands = co.onlyCommands()
	space, err := co.Workspaces.Open(ctx, co.request)
	if err != nil {
		return err
	}
	co.space = space
	co.ranOn = map[string]string{}
	return nil
}

// onlyCommands reports whether every check that may run here is a command, and so reads no file from outside.
func (co *checkout) onlyCommands() bool {
	readsFiles := func(c contracts.Check) bool { return c.Command == "" }
	return !slices.ContainsFunc(mission.AllChecks(co.State().Contract), readsFiles)
}

func (co *checkout) close() {
	if co.space != nil {
		co.space.Close()
		co.space = nil
	}
}

// run runs a check once. Every process that it started is dead when this returns.
func (co *checkout) run(ctx context.Context, c contracts.Check, opts runner.Options) (*rules.Run, error) {
	if err := co.open(ctx); err != nil {
		return nil, err
	}
	switch c.Kind {
	case contracts.FileCheck, contracts.ContentCheck:
		return co.inspect(c), nil
	case contracts.BuildCheck, contracts.LintCheck, contracts.SkillCheck, contracts.CompareCheck:
		return co.plain(ctx, c, nil)
	case contracts.ShellCheck, contracts.TestsCheck, contracts.HiddenCheck: // These may start a test runner.
	}
	kit, err := shim.Install(co.space.Host, co.space.Inside, co.space.Self(), co.space.Getenv, co.plantName(), opts)
	if err != nil {
		return nil, err
	}
	start := time.Now()
	run, err := co.plain(ctx, c, kit.Env)
	if err != nil {
		return nil, err
	}
	run.Report = kit.Collect()
	if run.Runners == nil && opts.Only == nil {
		addStandardFormats(run, co.space.Root, co.files.Files, start)
	}
	return run, nil
}

// plantName returns a name for the planted test that the change cannot have been written against. Work from elsewhere
// is finished before its mission starts. So one name serves all of its runs, and tests built on the base stay built.
func (co *checkout) plantName() string {
	if co.State().Spec.Change != nil {
		return co.Workspaces.Nonce
	}
	return shim.RandomName()
}

// full runs a whole check. If the planted test may have swayed its exit code, a plain run decides that.
func (co *checkout) full(ctx context.Context, c contracts.Check, opts runner.Options) (*rules.Run, error) {
	run, err := co.run(ctx, c, opts)
	if err != nil {
		return nil, err
	}
	inDoubt := run.Shimmed() && !run.TimedOut && !run.Has(runner.Fail) && (run.Exit != 0 || run.Masked)
	if !inDoubt {
		return run, nil
	}
	plain, err := co.plain(ctx, c, nil)
	if err != nil {
		return nil, err
	}
	run.Exit = plain.Exit
	run.TimedOut = plain.TimedOut
	run.Output = plain.Output
	return run, nil
}

// plain runs a command, then puts back the tracked files that it changed, so that the next one tests the same tree.
func (co *checkout) plain(ctx context.Context, c contracts.Check, env []string) (*rules.Run, error) {
	before := co.watch()
	if run, err := co.startServices(ctx, c); run != nil || err != nil {
		co.space.Quiet()
		return run, err
	}
	limit := checkLimit
	if c.Seconds > 0 {
		limit = time.Duration(c.Seconds * float64(time.Second))
	}
	start := time.Now()
	var run *rules.Run
	var err error
	if c.Kind == contracts.SkillCheck {
		run, err = co.skill(ctx, c, limit)
	} else {
		run, err = co.command(ctx, c, env, limit)
	}
	co.space.Quiet()
	if err != nil {
		return nil, err
	}
	run.Seconds = time.Since(start).Round(time.Millisecond).Seconds()

	written, err := co.putBack(ctx, before)
	if c.Kind != contracts.BuildCheck {
		run.Rewrote = slices.DeleteFunc(written, func(name string) bool { return !harness.IsTest(name) })
	}
	return run, err
}

// startServices returns a failed run if the tree keeps a service from starting.
func (co *checkout) startServices(ctx context.Context, c contracts.Check) (*rules.Run, error) {
	if c.Kind == contracts.SkillCheck {
		return nil, nil
	}
	err := co.space.Start(ctx)
	spec := co.State().Spec
	down, isDown := errors.AsType[*workspace.ServiceError](err)
	if isDown && (co.request.Tree != spec.Base.Tree || spec.Scaffold) {
		return &rules.Run{Exit: 1, Output: down.Error()}, nil
	}
	return nil, err
}

func (co *checkout) command(
	ctx context.Context, c contracts.Check, env []string, limit time.Duration,
) (*rules.Run, error) {
	out := text.Capture{Limit: maxOutput}
	result, err := co.space.Run(ctx, sandbox.Command{Script: c.Command, Env: env, Timeout: limit, Output: &out})
	if errors.Is(err, sandbox.ErrBroken) {
		// The check did this, so it is the check that fails.
		return &rules.Run{Exit: 1, Output: out.String()}, nil
	}
	if err == nil {
		err = co.space.Blame(out.String())
	}
	return &rules.Run{Exit: result.Exit, TimedOut: result.TimedOut, Output: out.String()}, err
}

func (co *checkout) skill(ctx context.Context, c contracts.Check, limit time.Duration) (*rules.Run, error) {
	call, err := skillcall.Frozen(ctx, co.Job, co.space, c.Skill, invoke.ForCheck)
	if err != nil {
		return nil, err
	}
	call.Timeout = limit
	report, err := call.Run(ctx)
	if err != nil {
		return nil, err
	}
	run := &rules.Run{TimedOut: report.Seconds >= limit.Seconds(), Output: text.Ends(report.Shown(), maxOutput)}
	if !report.Passed() {
		run.Exit = 1
	}
	return run, skillcall.Ended(ctx, report)
}

// inspect decides a check on a file.
func (co *checkout) inspect(c contracts.Check) *rules.Run {
	dir, name, err := co.space.Resolve(c.Path)
	if err != nil {
		return &rules.Run{Exit: 1}
	}
	defer dir.Close()
	if _, err := dir.Stat(name); err == nil && c.Kind == contracts.FileCheck {
		return &rules.Run{}
	}
	content, err := disk.ReadFile(dir, name, git.MaxRead)
	matched, _ := regexp.MatchString("(?m)"+c.Pattern, strings.ReplaceAll(string(content), "\r\n", "\n"))
	if err == nil && matched {
		return &rules.Run{}
	}
	return &rules.Run{Exit: 1}
}
