// Package worker runs a role's handlers on the work that its queue delivers.
// It takes the lease, ends the handler when the work is no longer its own or
// the time is up, and records failures, so that a handler holds only its job.
package worker

import (
	"context"
	"sync"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/blob/hidden"
	"github.com/r1/r1/libs/evidence/attest"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/journal/bus"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/llm/wire"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/skill/run"
	"github.com/r1/r1/services/internal/outside"
	"github.com/r1/r1/services/internal/workspace"
)

// Env is what a process gives its services.
type Env struct {
	Bus    *bus.Conn
	Blobs  blob.Store
	Hidden hidden.Store
	Keys   attest.Keyring
	// Journal is the mission that the process works on. Someone must Follow it.
	Journal    *journal.Journal
	Workspaces *workspace.Pool
	// Amendments counts those that the mission had had when its workspaces were configured.
	Amendments int
	// Isolation is what their sandbox enforces.
	Isolation contracts.Isolation
	// Outage returns an error while this machine is unfit for any work.
	Outage func() error
	// Model opens a job's client for a model named PROVIDER/NAME.
	Model func(j *Job, name string) (llm.Client, error)
	// Forward returns the way to a model for the mission's other agent program.
	Forward func(model string) (wire.Upstream, error)
	// Outside returns the tools of the mission's MCP servers.
	Outside func(context.Context, mission.Work) ([]outside.Tool, error)
	// Effects is the folder of the skills' replay cache. Recorded is set in a replay, and answers in its place.
	Effects  string
	Recorded func(context.Context, mission.Work) (run.World, error)
	// BeforeTurn lets the operator's edits into the log before each prompt is built.
	BeforeTurn func(context.Context) error
	// Reserving is held from deciding on a reservation until it is in the log.
	Reserving sync.Mutex
}

// outdated reports whether the contract has been amended since the Env was made, so that no work may use it.
func (e *Env) outdated() bool { return len(e.Journal.State().Amendments) != e.Amendments }

// Handler does a piece of work, and must append the event that ends it.
type Handler func(context.Context, *Job) error

// Service is the work of one role.
type Service struct {
	Role     contracts.Role
	Handlers map[mission.Kind]Handler
}
