package gateway

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/journal/catalog"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/telemetry"
	"github.com/r1/r1/libs/web"
	"github.com/r1/r1/libs/web/access"
)

// missionLog is a mission's journal, and the blobs that its events name.
type missionLog struct {
	*journal.Journal
	named sync.Map
}

// maxLogs bounds the missions that are kept folded between requests.
const maxLogs = 256

// read returns a mission's log as of now, which is empty if there is no such mission.
func (g *Gateway) read(ctx context.Context, id string) (_ *missionLog, err error) {
	g.mu.Lock()
	log := g.logs[id]
	g.mu.Unlock()
	if log != nil {
		err = log.Sync(ctx)
	} else {
		log = &missionLog{}
		log.Journal, err = journal.Open(ctx, g.Bus, id, func(e journal.Entry, _ *mission.State) {
			for _, d := range blob.Named(e.Payload) {
				log.named.Store(d, true)
			}
		})
	}
	if err != nil || log.State().Seq == 0 {
		return log, err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.logs) >= maxLogs {
		clear(g.logs)
	}
	g.logs[id] = log
	return log, log.Authentic(g.Trust)
}

// open returns the mission in a request's path. One in another's project does not exist, as far as the caller can tell.
func (g *Gateway) open(r *http.Request) (*missionLog, error) {
	id := param(r, "id")
	if mission.ValidMissionID(id) {
		if log, err := g.read(r.Context(), id); err != nil {
			return nil, err
		} else if s := log.State(); s.Seq > 0 && access.Sees(access.CallerOf(r), s.Spec.Project) {
			return log, nil
		}
	}
	return nil, web.Errorf(http.StatusNotFound, "none of your projects has a mission with the ID %.64q", id)
}

func (g *Gateway) report(s *mission.State) contracts.Mission { return g.placed(s.Report(), s) }

// placed adds to a report what only the gateway knows.
func (g *Gateway) placed(m contracts.Mission, s *mission.State) contracts.Mission {
	m.TraceURL = telemetry.Link(g.JaegerURL, s.TraceParent)
	if m.Commit != "" {
		m.Receipt = "/v1/missions/" + m.Mission + "/receipt"
	} else if g.stranded(m.MissionSummary) {
		m.Status, m.Reasons = contracts.Paused, []string{"the process that ran it is gone"}
	}
	return m
}

func (g *Gateway) getMission(r *http.Request) (contracts.Mission, error) {
	log, err := g.open(r)
	if err != nil {
		return contracts.Mission{}, err
	}
	return g.report(log.State()), nil
}

// picked returns the missions that the caller may see and that the query picks, but for its status.
func (g *Gateway) picked(r *http.Request) ([]catalog.Entry, error) {
	q, caller := r.URL.Query(), access.CallerOf(r)
	if status := contracts.Status(q.Get("status")); status != "" && !slices.Contains(mission.Statuses, status) {
		return nil, web.Errorf(http.StatusBadRequest, "status must be one of %v", mission.Statuses)
	}
	is := func(key, value string) bool { return q.Get(key) == "" || strings.EqualFold(q.Get(key), value) }
	all, err := g.catalog.All(r.Context())
	return slices.DeleteFunc(all, func(m catalog.Entry) bool {
		return !access.Sees(caller, m.Project) || !strings.HasPrefix(m.Mission, q.Get("prefix")) || !is("project", m.Project) || !is("by", m.By) || !is("repository", m.Repository)
	}), err
}

const defaultPage, maxPage = 50, 50_000

// page returns the items that have the query's status and follow its after, and the key to go on from.
func page[T any](r *http.Request, all []T, describe func(T) (key string, status contracts.Status)) (items []T, next string, err error) {
	limit, err := web.Number(r, "limit", defaultPage, 1)
	if err != nil {
		return nil, "", err
	}
	after, wanted := r.URL.Query().Get("after"), contracts.Status(r.URL.Query().Get("status"))
	start := slices.IndexFunc(all, func(item T) bool { key, _ := describe(item); return key == after })
	if after != "" && start < 0 {
		return nil, "", web.Errorf(http.StatusBadRequest, "after must be the next of an earlier page")
	}
	items = make([]T, 0, min(limit, len(all)))
	for _, item := range all[start+1:] {
		if _, status := describe(item); wanted != "" && status != wanted {
			continue
		}
		if len(items) == min(limit, maxPage) {
			next, _ = describe(items[len(items)-1])
			break
		}
		items = append(items, item)
	}
	return items, next, nil
}

func (g *Gateway) listMissions(r *http.Request) (p contracts.MissionPage, err error) {
	entries, err := g.picked(r)
	if err != nil {
		return p, err
	}
	all := make([]contracts.MissionSummary, len(entries))
	for i, e := range entries {
		all[i] = e.MissionSummary
		if g.stranded(all[i]) {
			all[i].Status = contracts.Paused
		}
	}
	p.Missions, p.Next, err = page(r, all, func(m contracts.MissionSummary) (string, contracts.Status) { return m.Mission, m.Status })
	return p, err
}

func (g *Gateway) listReceipts(r *http.Request) (p contracts.ReceiptPage, err error) {
	entries, err := g.picked(r)
	if err != nil {
		return p, err
	}
	p.Receipts, p.Next, err = page(r, catalog.Receipts(entries), func(s contracts.ReceiptSummary) (string, contracts.Status) { return string(s.Digest), s.Status })
	return p, err
}

// ended returns a mission that has a receipt.
func (g *Gateway) ended(r *http.Request) (*mission.State, error) {
	log, err := g.open(r)
	if err != nil {
		return nil, err
	}
	if s := log.State(); s.Receipt != "" {
		return s, nil
	}
	return nil, web.Errorf(http.StatusConflict, "mission %s has not ended, so it has no receipt or branch yet", log.ID())
}

func (g *Gateway) getReceipt(w http.ResponseWriter, r *http.Request) error {
	s, err := g.ended(r)
	if err != nil {
		return err
	}
	return web.Send(w, "application/json", func(out io.Writer) error { return g.Files.Blobs.Copy(r.Context(), out, s.Receipt) })
}

func (g *Gateway) getEvidence(w http.ResponseWriter, r *http.Request) error {
	s, err := g.ended(r)
	if err != nil {
		return err
	}
	var log []journal.Entry
	j, err := journal.Open(r.Context(), g.Bus, s.ID, func(e journal.Entry, _ *mission.State) { log = append(log, e) })
	if err != nil {
		return err
	}
	return web.Send(w, "application/gzip", func(out io.Writer) error { return g.Files.Export(r.Context(), out, log, j.State(), g.Signer) })
}

func (g *Gateway) getBranch(w http.ResponseWriter, r *http.Request) error {
	s, err := g.ended(r)
	if err != nil {
		return err
	}
	if branch, _ := s.Branches(); branch == "" {
		return web.Errorf(http.StatusConflict, "mission %s is %s, and has no branch", s.ID, s.Status())
	}
	if err := s.Kept(); err != nil {
		return web.Error{Status: http.StatusGone, Err: err}
	}
	return web.Send(w, "application/x-git-bundle", func(out io.Writer) error { return g.Files.Bundle(r.Context(), out, s) })
}

func (g *Gateway) getBlob(w http.ResponseWriter, r *http.Request) error {
	log, err := g.open(r)
	if err != nil {
		return err
	}
	d, caller := contracts.Digest(param(r, "digest")), access.CallerOf(r)
	missing := web.Errorf(http.StatusNotFound, "mission %s has no blob %.80q", log.ID(), d)
	if _, named := log.named.Load(d); !named {
		return missing
	}
	content, err := g.Files.Blobs.Open(r.Context(), d)
	if errors.Is(err, blob.ErrMissing) {
		content, err = g.Files.Hidden.Blobs.Open(r.Context(), d)
		if err == nil && !owner(caller, log.State()) && !access.Has(caller, contracts.MayApprove) {
			content.Close()
			return web.Errorf(http.StatusForbidden, "hidden checks are for the mission's submitter, with the role submit, and for those who may approve it")
		}
	}
	if errors.Is(err, blob.ErrMissing) {
		return missing
	}
	if err != nil {
		return err
	}
	defer content.Close()
	return web.Send(w, "application/octet-stream", func(out io.Writer) error { _, err := io.Copy(out, content); return err })
}
