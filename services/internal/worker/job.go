package worker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/secret"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/services/internal/workspace"
)

// Job is one attempt at a piece of work.
type Job struct {
	*Env
	mission.Work
	// round is the time that the work fell due, from the job's ticket.
	round    int
	draining <-chan struct{}
	epoch    int
	leased   bool
}

// due reports whether the work is still this job's to do.
func (j *Job) due(s *mission.State) bool { return j.round > 0 && s.Round(j.Work) == j.round }

// Draining reports whether the service is stopping, so that the handler should return ErrDrained at its next resting
// point.
func (j *Job) Draining() bool {
	select {
	case <-j.draining:
		return true
	default:
		return false
	}
}

// Stop is an error by which a handler gives up its work for a reason that
// trying again would not change.
type Stop contracts.WorkStopped

func (s *Stop) Error() string { return s.Reason }

// Stopf returns a *Stop.
func Stopf(status contracts.Status, format string, args ...any) error {
	return &Stop{Status: status, Reason: fmt.Sprintf(format, args...)}
}

// SetupFailed returns the *Stop for a setup that fails on the base.
func SetupFailed(cause error) error {
	const mend = "to mend it, resume with another --setup, or with --env NAME or --allow-host HOST for what it lacks"
	return Stopf(contracts.Failed, "%s; %s", text.Ends(cause.Error(), maxReason-2*len(mend)), mend)
}

// State returns the mission's latest state.
func (j *Job) State() *mission.State { return j.Journal.State() }

// Emit appends an event under the job's lease. No credential goes into it.
func (j *Job) Emit(ctx context.Context, p contracts.Payload) error {
	if j.outdated() {
		return errAmended
	}
	data, err := json.Marshal(p)
	if err != nil {
		return err
	}
	clean := string(j.Blobs.Held.Redact(data))
	switch p.(type) {
	case contracts.PlanFrozen, contracts.PlanRevised: // A masked command would not run.
	default:
		clean = secret.Mask(clean)
	}
	if clean != string(data) {
		if p, err = (contracts.Event{Type: p.EventType(), Data: []byte(clean)}).Payload(); err != nil {
			return err
		}
	}
	return j.Journal.Append(ctx, j.Keys[j.Kind.Role()], journal.Lease{Work: j.String(), Epoch: j.epoch}, p)
}

// Mirror returns a repository that holds every git object of the mission so far.
func (j *Job) Mirror(ctx context.Context) (*git.Mirror, error) {
	return j.Workspaces.Mirror(ctx, j.State().Packs)
}

// Edit returns a fresh checkout for an agent, with the dependencies of its tree, or of the latest one on which setup
// works.
func (j *Job) Edit(ctx context.Context, head contracts.Snapshot, tree string) (w *workspace.Workspace, err error) {
	if _, err := j.Mirror(ctx); err != nil {
		return nil, err
	}
	var notes []string
	for _, on := range slices.Compact([]string{tree, head.Tree, j.State().Spec.Base.Tree}) {
		// A conversation, and another program's session, remember the path, so the task owns it.
		req := workspace.Request{Head: head, Tree: tree, Edit: true, Owner: j.Task}
		req.SetupOn, err = j.Workspaces.SetupFor(ctx, on)
		if err == nil {
			w, err = j.Workspaces.Open(ctx, req)
		}
		if err == nil {
			w.Notes = append(notes, w.Notes...)
			return w, nil
		}
		if !errors.As(err, new(*workspace.SetupError)) {
			return nil, err
		}
		notes = []string{"With the files as they are, " + err.Error()}
	}
	return nil, SetupFailed(err)
}
