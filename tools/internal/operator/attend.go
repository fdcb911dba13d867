package operator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/missions"
	"github.com/r1/r1/libs/sandbox"
	"github.com/r1/r1/services/gateway/compose"
	"github.com/r1/r1/services/host"
)

// ErrInterrupted is the cause of a context that Ctrl-C has ended.
var ErrInterrupted = fmt.Errorf("interrupted: %w", context.Canceled)

// sandboxes holds this process's choice for each name.
var sandboxes sync.Map

// Sandbox returns the one that a flag or the environment names, having tried it once.
func (m Machine) Sandbox(ctx context.Context, name string) (*sandbox.Sandbox, error) {
	name = cmp.Or(name, m.Env.Get("R1_SANDBOX"), "auto")
	choose := sync.OnceValues(func() (*sandbox.Sandbox, error) { return sandbox.Choose(context.WithoutCancel(ctx), name) })
	chosen, _ := sandboxes.LoadOrStore(name, choose)
	return chosen.(func() (*sandbox.Sandbox, error))()
}

// Prepare finds out, before anything is spent, whether a mission can run here.
func (o *Operator) Prepare(
	ctx context.Context, spec contracts.Spec, checkout, sandboxName string,
) (*sandbox.Sandbox, error) {
	if err := o.Home.Ready(spec, checkout); err != nil {
		return nil, err
	}
	box, err := o.Sandbox(ctx, sandboxName)
	if err != nil {
		return nil, err
	}
	o.Warn(box.Notes()...)
	return box, host.Suits(box, spec)
}

// SubmitDraft is Submit for a mission that was composed from another, as a fork or a rerun is.
func (o *Operator) SubmitDraft(ctx context.Context, draft *compose.Draft, sandboxName string) (id string, err error) {
	draft.Spec.Project = "" // It runs here, even if the other ran on a server.
	box, err := o.Prepare(ctx, draft.Spec, draft.Checkout, sandboxName)
	if err != nil {
		return "", err
	}
	o.Warn(draft.Warnings...)
	draft.Isolation = box.Isolation()
	j, err := journal.Open(ctx, o.Home.Bus, journal.RandomID(6), nil)
	if err != nil {
		return "", err
	}
	return j.ID(), o.Home.Order(ctx, j, draft.MissionSubmitted)
}

// Follow sees a mission through until it is no longer running, and works on it if it runs here. Ctrl-C pauses the
// mission. Any other signal pauses one that runs here, and leaves a server's running.
func (o *Operator) Follow(ctx context.Context, id, sandboxName string, saw journal.Observer) (*mission.State, error) {
	if o.Home != nil {
		m, err := o.Missions.Get(context.WithoutCancel(ctx), id)
		if err != nil {
			return nil, err
		}
		if m.Project == "" {
			box, err := o.Sandbox(ctx, sandboxName)
			if err != nil {
				return nil, err
			}
			return o.Home.Attend(ctx, id, box, saw)
		}
	}
	s, err := o.watch(ctx, id, saw)
	if err != nil {
		return nil, fmt.Errorf("%w; the server goes on with the mission, and r1 attach %s follows it again", err, id)
	}
	return s, nil
}

// NotRunning is the condition that ends following a mission.
func NotRunning(s *mission.State) bool { return s.Status() != contracts.Running }

// watch is Follow for a mission that a server runs.
func (o *Operator) watch(ctx context.Context, id string, saw journal.Observer) (*mission.State, error) {
	calm := o.Lingering(ctx)
	j, err := missions.Read(calm, o.Missions, id, saw)
	if err != nil {
		return nil, err
	}
	err = j.Await(ctx, NotRunning)
	if errors.Is(context.Cause(ctx), ErrInterrupted) {
		_, err = o.Missions.Order(calm, id, missions.Pause{})
		if j.Sync(calm) == nil && NotRunning(j.State()) {
			err = nil
		}
	}
	return j.State(), err
}

// AttendCommand is the hidden command by which r1 attends a mission in the background. It takes the mission's ID and
// the name of a sandbox.
const AttendCommand = "__attend"

// Detach leaves a mission to run without this process. If it runs here, that returns once another attends it.
func (o *Operator) Detach(ctx context.Context, id string) error {
	s, err := o.State(ctx, id)
	if err != nil || !o.Stranded(s) {
		return err
	}
	program, err := os.Executable()
	if err != nil {
		return err
	}
	attendant := exec.Command(program, AttendCommand, id, s.Report().Isolation.Sandbox, "--server=")
	attendant.Args[0] = "r1"
	attendant.Env = o.Env
	attendant.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := attendant.Start(); err != nil {
		return fmt.Errorf("%w; continue with r1 resume %s", err, id)
	}
	ended := make(chan error, 1)
	go func() { ended <- attendant.Wait() }()
	for !o.Home.Attended(id) {
		select {
		case exit := <-ended:
			if s, err := o.State(ctx, id); err != nil || !o.Stranded(s) {
				return err
			}
			return fmt.Errorf("the background process ended at once (%w); r1 resume %s shows why", exit, id)
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(10 * time.Millisecond):
		}
	}
	return nil
}
