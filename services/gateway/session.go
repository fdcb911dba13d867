package gateway

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/evidence/attest"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/journal/catalog"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/missions"
	"github.com/r1/r1/libs/web"
	"github.com/r1/r1/libs/web/access"
)

// Session is the gateway as one caller uses it. It implements missions.Missions.
type Session struct {
	g      *Gateway
	caller contracts.Caller
	// shown is the stage of the mission that the console was showing when the caller gave an order, or "".
	shown string
}

// As returns a caller's session. Whoever calls it has established who they are.
func (g *Gateway) As(caller contracts.Caller) Session { return Session{g: g, caller: caller} }

// open returns a mission's log. One in another's project does not exist, as far as the caller can tell.
func (s Session) open(ctx context.Context, id string) (*missionLog, error) {
	unknown := web.Errorf(http.StatusNotFound, "none of your projects has a mission with the ID %.64q", id)
	if !mission.ValidMissionID(id) {
		return nil, unknown
	}
	log, err := s.g.read(ctx, id)
	if err != nil {
		return nil, err
	}
	if state := log.State(); state.Seq == 0 || !access.Sees(s.caller, state.Spec.Project) {
		return nil, unknown
	}
	return log, nil
}

// ended returns a mission that has a receipt.
func (s Session) ended(ctx context.Context, id string) (*mission.State, error) {
	log, err := s.open(ctx, id)
	if err != nil {
		return nil, err
	}
	if state := log.State(); state.Receipt != "" {
		return state, nil
	}
	return nil, conflict("mission %s has not ended, so it has no receipt or branch yet", id)
}

// Info implements missions.Missions.
func (s Session) Info(ctx context.Context) (contracts.ServerInfo, error) {
	spending, err := s.g.allowances(ctx, s.caller)
	return contracts.ServerInfo{
		Version:      s.g.Composer.Version,
		Caller:       s.caller,
		Models:       s.g.Policy.allowedModels(),
		DefaultModel: s.g.Policy.Models.Default,
		JaegerURL:    s.g.JaegerURL,
		Spending:     spending,
	}, err
}

// Trust implements missions.Missions.
func (s Session) Trust(context.Context) (attest.Trust, error) { return s.g.Trust, nil }

// Get implements missions.Missions.
func (s Session) Get(ctx context.Context, id string) (contracts.Mission, error) {
	log, err := s.open(ctx, id)
	if err != nil {
		return contracts.Mission{}, err
	}
	return s.g.report(log.State()), nil
}

// List implements missions.Missions.
func (s Session) List(ctx context.Context, f missions.Filter) (p contracts.MissionPage, err error) {
	entries, err := s.picked(ctx, f)
	if err != nil {
		return p, err
	}
	all := make([]contracts.MissionSummary, len(entries))
	for i, e := range entries {
		all[i] = e.MissionSummary
		if s.g.stranded(all[i]) {
			all[i].Status = contracts.Paused
		}
	}
	p.Missions, p.Next, err = page(f, all, func(m contracts.MissionSummary) (string, contracts.Status) {
		return m.Mission, m.Status
	})
	return p, err
}

// Receipts implements missions.Missions.
func (s Session) Receipts(ctx context.Context, f missions.Filter) (p contracts.ReceiptPage, err error) {
	entries, err := s.picked(ctx, f)
	if err != nil {
		return p, err
	}
	all := catalog.Receipts(entries)
	p.Receipts, p.Next, err = page(f, all, func(r contracts.ReceiptSummary) (string, contracts.Status) {
		return string(r.Digest), r.Status
	})
	return p, err
}

// picked returns the missions that the caller may see and that a filter picks, but for its status.
func (s Session) picked(ctx context.Context, f missions.Filter) ([]catalog.Entry, error) {
	if f.Status != "" && !slices.Contains(mission.Statuses, f.Status) {
		return nil, badRequest("status must be one of %v", mission.Statuses)
	}
	is := func(wanted, value string) bool { return wanted == "" || strings.EqualFold(wanted, value) }
	checkout := mission.CheckoutID(f.Checkout)
	all, err := s.g.catalog.All(ctx)
	return slices.DeleteFunc(all, func(m catalog.Entry) bool {
		picked := strings.HasPrefix(m.Mission, f.Prefix) && is(f.Project, m.Project) && is(f.By, m.By) &&
			is(f.Repository, m.Repository) && is(checkout, m.Checkout)
		return !picked || !access.Sees(s.caller, m.Project)
	}), err
}

const defaultPage = 50

// page returns the items that have a filter's status and follow its After, and the key to go on from.
func page[T any](f missions.Filter, all []T, describe func(T) (string, contracts.Status)) ([]T, string, error) {
	limit := min(cmp.Or(f.Limit, defaultPage), missions.LongestPage)
	start := slices.IndexFunc(all, func(item T) bool {
		key, _ := describe(item)
		return key == f.After
	})
	if f.After != "" && start < 0 {
		return nil, "", badRequest("after must be the next of an earlier page")
	}
	items := make([]T, 0, min(limit, len(all)))
	for _, item := range all[start+1:] {
		if _, status := describe(item); f.Status != "" && status != f.Status {
			continue
		}
		if len(items) == limit {
			next, _ := describe(items[limit-1])
			return items, next, nil
		}
		items = append(items, item)
	}
	return items, "", nil
}

// Blob implements missions.Missions.
func (s Session) Blob(ctx context.Context, id string, d contracts.Digest) (io.ReadCloser, error) {
	log, err := s.open(ctx, id)
	if err != nil {
		return nil, err
	}
	missing := web.Errorf(http.StatusNotFound, "mission %s has no blob %.80q", id, d)
	if _, named := log.named.Load(d); !named {
		return nil, missing
	}
	content, err := s.g.Files.Blobs.Open(ctx, d)
	if !errors.Is(err, blob.ErrMissing) {
		return content, err
	}
	content, err = s.g.Files.Hidden.Blobs.Open(ctx, d)
	if errors.Is(err, blob.ErrMissing) {
		return nil, missing
	}
	if err == nil && !s.submitted(log.State()) && !access.Has(s.caller, contracts.MayApprove) {
		content.Close()
		return nil, web.Errorf(http.StatusForbidden,
			"hidden checks are for the mission's submitter, with the role submit, and for those who may approve it")
	}
	return content, err
}

// Export implements missions.Missions.
func (s Session) Export(ctx context.Context, id string, out io.Writer) error {
	if _, err := s.ended(ctx, id); err != nil {
		return err
	}
	var log []journal.Entry
	j, err := journal.Open(ctx, s.g.Bus, id, func(e journal.Entry, _ *mission.State) { log = append(log, e) })
	if err != nil {
		return err
	}
	return s.g.Files.Export(ctx, out, log, j.State(), s.g.Signer)
}
