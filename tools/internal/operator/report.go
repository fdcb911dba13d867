package operator

import (
	"context"
	"fmt"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/telemetry"
	"github.com/r1/r1/libs/telemetry/export"
)

// Report is where a mission stands, as seen from this machine. Its receipt is a file here.
type Report struct {
	contracts.Mission
	Applied     string `json:"applied,omitempty"`
	PullRequest string `json:"pull_request,omitempty"`

	// JudgedOnly is true for a change that was made elsewhere, and Collected once r1 gc has dropped the mission's files.
	JudgedOnly bool `json:"-"`
	Collected  bool `json:"-"`
	// Undelivered is true if the result is not on its branch in the repository.
	Undelivered bool `json:"-"`
}

// Report says where a mission stands, and writes its receipt to a file if it has ended.
func (o *Operator) Report(ctx context.Context, s *mission.State) (r Report, err error) {
	r = Report{Mission: o.Standing(s), JudgedOnly: s.Spec.Change != nil, Collected: s.Collected}
	jaeger := export.Jaeger(o.Env.Get)
	if o.Env.Get("R1_JAEGER_URL") == "" {
		info, err := o.Missions.Info(ctx)
		if err != nil {
			return r, err
		}
		jaeger = info.JaegerURL
	}
	r.TraceURL = telemetry.Link(jaeger, s.TraceParent)
	if s.Sealed == nil {
		return r, nil
	}
	if r.Branch != "" {
		repo, err := git.Open(ctx, o.checkoutFor(s), o.Env)
		r.Undelivered = err != nil || repo.Branch(ctx, r.Branch) != r.Commit
	}
	r.Receipt, err = o.Files(s.ID).ReceiptFile(ctx, s.ID, s.Receipt)
	if disk.IsFull(err) {
		o.Warn("the disk is full, so the receipt has no file yet; r1 status writes it once there is room")
		r.Receipt, err = "", nil
	}
	return r, err
}

// Standing is a mission's own report, in which one that is stranded counts as paused.
func (o *Operator) Standing(s *mission.State) contracts.Mission {
	m := s.Report()
	if o.Stranded(s) {
		m.Status, m.Reasons = contracts.Paused, []string{mission.Stranded}
	}
	return m
}

// checkoutFor returns the folder whose repository a mission's branches belong in.
func (o *Operator) checkoutFor(s *mission.State) string {
	if o.RunsHere(s) && s.Checkout != "" {
		return s.Checkout
	}
	return o.Dir
}

// Deliver makes an ended mission's branches. A server's go to the repository here, if that has the mission's base.
func (o *Operator) Deliver(ctx context.Context, s *mission.State) error {
	checkout := s.Checkout
	if !o.RunsHere(s) || checkout == "" {
		repo, err := o.Repository(ctx)
		if err != nil || !repo.Has(ctx, s.Spec.Base.Commit) {
			return nil //nolint:nilerr // The report says how to fetch them elsewhere.
		}
		checkout = repo.Root
	}
	return o.Files(s.ID).Deliver(ctx, s, checkout)
}

// Conclude delivers a mission's branches, has its report shown, and gives notice of its ending.
func (o *Operator) Conclude(ctx context.Context, s *mission.State, show func(Report) error) error {
	ctx = context.WithoutCancel(ctx)
	if !o.RunsHere(s) {
		ctx = o.Lingering(ctx)
	}
	defer o.Notify(ctx, s)
	undelivered := o.Deliver(ctx, s)
	r, err := o.Report(ctx, s)
	if err != nil {
		return err
	}
	if err := show(r); err != nil {
		return err
	}
	return undelivered
}

// NoBranch is the error for a mission that has no result to fetch.
type NoBranch struct{ error }

// Fetch makes an ended mission's branches in the repository here, and says what it did.
func (o *Operator) Fetch(ctx context.Context, id string) (string, error) {
	s, err := o.State(ctx, id)
	if err != nil {
		return "", err
	}
	branch, _ := s.Branches()
	if branch == "" {
		return "", NoBranch{fmt.Errorf("mission %s is %s, and has no branch", id, s.Status())}
	}
	repo, err := o.Repository(ctx)
	if err != nil {
		return "", err
	}
	if err := s.Kept(); err != nil {
		return "", err
	}
	if base := s.Spec.Base.Commit; s.Spec.Uncommitted != "included" && !repo.Has(ctx, base) {
		return "", fmt.Errorf("%s lacks the commit that mission %s started from; fetch %s first", repo.Root, id, base)
	}
	if err := o.Files(id).Deliver(ctx, s, repo.Root); err != nil {
		return "", err
	}
	return fmt.Sprintf("The branch %s holds the result, which is %s.", branch, s.Status()), nil
}
