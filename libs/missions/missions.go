// Package missions is the one interface through which people and programs work with missions. The gateway's core
// implements it for the installation that a process has open, and Remote for a server. The command line, the console
// and MCP use it alike.
package missions

import (
	"context"
	"errors"
	"io"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/client"
	"github.com/r1/r1/libs/evidence/attest"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/web"
)

// Missions is an installation's missions, as one person may see and order them. Status says what an error means.
type Missions interface {
	// Submit starts a mission. Its source names commits of the origin's repository, or else a URL.
	Submit(ctx context.Context, s contracts.Submission, from Origin) (contracts.Mission, error)
	// Order records a decision about a mission. One that the mission already follows changes nothing.
	Order(ctx context.Context, id string, order Order) (contracts.Mission, error)

	Get(ctx context.Context, id string) (contracts.Mission, error)
	List(ctx context.Context, f Filter) (contracts.MissionPage, error)
	Receipts(ctx context.Context, f Filter) (contracts.ReceiptPage, error)
	// Events visits events in order, once each.
	Events(ctx context.Context, s client.Subscription, visit func(client.Event) error) error
	// Blob opens a blob that one of a mission's events names.
	Blob(ctx context.Context, id string, d contracts.Digest) (io.ReadCloser, error)
	// Export writes an ended mission's receipt, log and blobs, for an auditor.
	Export(ctx context.Context, id string, out io.Writer) error

	Info(ctx context.Context) (contracts.ServerInfo, error)
	// Trust returns the installation's public keys.
	Trust(ctx context.Context) (attest.Trust, error)
}

// Origin is what a submission brings from the submitter's machine.
type Origin struct {
	// Repo is nil if the submission's source is a URL.
	Repo *git.Repository
	// SkillDirs are folders of further skills.
	SkillDirs []string
	// Key makes a later submission with the same key return the same mission.
	Key string

	// Registry is where missing packs come from, and Isolation the sandbox that the mission starts in. A server has
	// its own of each.
	Registry  string
	Isolation contracts.Isolation
	// Pulling, if set, hears how much of an image has arrived on the submitter's machine.
	Pulling func(image string, arrived, total int64)
}

// Filter picks from a list. A zero field picks all.
type Filter struct {
	client.Filter
	// Checkout picks the missions that run on the checkout at this path.
	Checkout string
}

// Order is one of the types below.
type Order interface{ isOrder() }

type (
	// Pause stops a mission and its clock.
	Pause struct{}
	// Cancel ends a mission for good.
	Cancel struct{}
	// Resume continues a mission. Whoever is about to run it on a checkout says in which sandbox.
	Resume struct {
		contracts.Resumption
		Isolation contracts.Isolation
	}
	// Steer tells a mission's agents something.
	Steer contracts.Steering
	// EditPlan replaces the plan of a mission that is not running.
	EditPlan contracts.PlanRequest
	// Approve accepts a result or a plan that needs review.
	Approve contracts.Decision
	// Reject turns one down.
	Reject contracts.Decision
	// Retry rejects a result, and sends it back to the agent with the reason.
	Retry contracts.Decision
)

func (Pause) isOrder()    {}
func (Cancel) isOrder()   {}
func (Resume) isOrder()   {}
func (Steer) isOrder()    {}
func (EditPlan) isOrder() {}
func (Approve) isOrder()  {}
func (Reject) isOrder()   {}
func (Retry) isOrder()    {}

// Status returns the HTTP status that stands for an error of Missions, or 0 if the error is no answer at all.
func Status(err error) int {
	if local, ok := errors.AsType[web.Error](err); ok {
		return local.Status
	}
	if remote, ok := errors.AsType[*client.Error](err); ok {
		return remote.Status
	}
	return 0
}
