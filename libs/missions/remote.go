package missions

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/client"
	"github.com/r1/r1/libs/evidence/attest"
	"github.com/r1/r1/libs/missionfile"
)

// Remote is a server's missions, through its HTTP API.
type Remote struct{ *client.Client }

// Submit implements Missions. It sends the repository's commits as a git bundle, and the skills as files.
func (r Remote) Submit(ctx context.Context, s contracts.Submission, from Origin) (m contracts.Mission, err error) {
	if _, err := r.Info(ctx); err != nil { // A wrong address or token shows before anything is bundled.
		return m, err
	}
	for i, dir := range from.SkillDirs {
		files, err := missionfile.ReadFiles(dir, filepath.Join(fmt.Sprintf("%03d", i), filepath.Base(dir)))
		if err != nil {
			return m, fmt.Errorf("--skills: %w", err)
		}
		s.Skills = append(s.Skills, files...)
	}
	if from.Repo == nil {
		return r.Client.Submit(ctx, s, client.SubmitOptions{Key: from.Key})
	}

	// The commit that holds uncommitted files is new each time, so names keep a repeated submission the same.
	refs := map[string]string{"refs/heads/base": s.Source.Base}
	s.Source.Base = "base"
	if s.Source.Change != "" {
		refs["refs/heads/change"] = s.Source.Change
		s.Source.Change = "change"
	}
	bundle, err := os.CreateTemp("", "r1-bundle-")
	if err != nil {
		return m, err
	}
	defer bundle.Close()
	if err := os.Remove(bundle.Name()); err != nil {
		return m, err
	}
	if err := from.Repo.Bundle(ctx, bundle, refs); err != nil {
		return m, err
	}
	return r.Client.Submit(ctx, s, client.SubmitOptions{Key: from.Key, Bundle: bundle})
}

// Order implements Missions.
func (r Remote) Order(ctx context.Context, id string, order Order) (contracts.Mission, error) {
	switch order := order.(type) {
	case Pause:
		return r.Pause(ctx, id)
	case Cancel:
		return r.Cancel(ctx, id)
	case Resume:
		return r.Answer(ctx, id, order.Resumption)
	case Steer:
		return r.Steer(ctx, id, contracts.Steering(order))
	case EditPlan:
		return r.EditPlan(ctx, id, contracts.PlanRequest(order))
	case Approve:
		return r.Approve(ctx, id, contracts.Decision(order))
	case Reject:
		return r.Reject(ctx, id, contracts.Decision(order))
	}
	return contracts.Mission{}, errors.New("only the server's own console can give that order")
}

// Get implements Missions.
func (r Remote) Get(ctx context.Context, id string) (contracts.Mission, error) {
	return r.Mission(ctx, id)
}

// List implements Missions.
func (r Remote) List(ctx context.Context, f Filter) (contracts.MissionPage, error) {
	if f.Checkout != "" { // A server runs nothing on a checkout.
		return contracts.MissionPage{}, nil
	}
	return r.Missions(ctx, f.Filter)
}

// Receipts implements Missions.
func (r Remote) Receipts(ctx context.Context, f Filter) (contracts.ReceiptPage, error) {
	if f.Checkout != "" {
		return contracts.ReceiptPage{}, nil
	}
	return r.Client.Receipts(ctx, f.Filter)
}

// Blob implements Missions. Reading fails at the end if the server has sent other bytes than the digest names.
func (r Remote) Blob(ctx context.Context, id string, d contracts.Digest) (io.ReadCloser, error) {
	body, err := r.Client.Blob(ctx, id, d)
	if err != nil {
		return nil, err
	}
	return blob.Checked(body, d), nil
}

// Export implements Missions.
func (r Remote) Export(ctx context.Context, id string, out io.Writer) error {
	evidence, err := r.Evidence(ctx, id)
	if err != nil {
		return err
	}
	defer evidence.Close()
	_, err = io.Copy(out, evidence)
	return err
}

// Trust implements Missions.
func (r Remote) Trust(ctx context.Context) (attest.Trust, error) {
	data, err := r.Keys(ctx)
	if err != nil {
		return attest.Trust{}, err
	}
	return attest.ParseTrust(data)
}
