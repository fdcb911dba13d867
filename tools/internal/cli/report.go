package cli

import (
	"context"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/telemetry"
	"github.com/r1/r1/libs/telemetry/export"
)

// report is a mission as --json prints it.
type report struct {
	contracts.Mission
	Applied     string `json:"applied,omitempty"`
	PullRequest string `json:"pull_request,omitempty"`

	// judgedOnly is true for a change that was made elsewhere, and elsewhere for a result that is not in this repository
	// yet.
	judgedOnly, collected, elsewhere bool
}

func (a *app) report(ctx context.Context, s *mission.State) (r report, err error) {
	r = report{Mission: s.Report(), judgedOnly: s.Spec.Change != nil, collected: s.Collected}
	if r.Status == contracts.Running && !a.attended(s) {
		r.Status, r.Reasons = contracts.Paused, []string{"the process that ran it is gone"}
	}
	jaeger := export.Jaeger(a.env.Get)
	if a.server != nil && a.env.Get("R1_JAEGER_URL") == "" {
		info, err := a.server.Info(ctx)
		jaeger = info.JaegerURL
		if err != nil {
			return r, err
		}
	}
	r.TraceURL = telemetry.Link(jaeger, s.TraceParent)
	if s.Sealed == nil {
		return r, nil
	}
	if r.Branch != "" && (s.Spec.Served() || a.server != nil) {
		repo, err := a.repository(ctx)
		r.elsewhere = err != nil || repo.Branch(ctx, r.Branch) != r.Commit
	} else if r.Branch != "" && !a.json { // It may have been checked out when the mission ended again.
		repo := git.Around(s.Checkout, a.env)
		r.elsewhere = repo == nil || repo.Branch(ctx, r.Branch) != r.Commit
	}
	r.Receipt, err = a.site.Files(s.ID).ReceiptFile(ctx, s.ID, s.Receipt)
	if disk.IsFull(err) {
		a.warn("the disk is full, so the receipt has no file yet; r1 status writes it once there is room")
		r.Receipt, err = "", nil
	}
	return r, err
}
