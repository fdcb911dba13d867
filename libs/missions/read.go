package missions

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/client"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/journal/bus"
)

// Read folds a mission's log. Saw is as for journal.Open. The journal can follow the log, but cannot append to it.
func Read(ctx context.Context, m Missions, id string, saw journal.Observer) (*journal.Journal, error) {
	return journal.Open(ctx, logs{m}, id, saw)
}

// logs is a journal's source, in which an event's position is its number in the mission's log.
type logs struct{ Missions }

func (l logs) subscribe(ctx context.Context, s client.Subscription, visit func(bus.Record) error) error {
	return l.Events(ctx, s, func(e client.Event) error { return visit(bus.Record{Data: e.Raw, Position: e.Position}) })
}

func (l logs) Read(ctx context.Context, id string, after uint64, visit func(bus.Record) error) error {
	return l.subscribe(ctx, client.Subscription{Mission: id, After: after}, visit)
}

func (l logs) Follow(ctx context.Context, id string, at func() uint64, visit func(bus.Record) error) error {
	if err := l.subscribe(ctx, client.Subscription{Mission: id, After: at(), Follow: true}, visit); err != nil {
		return err
	}
	<-ctx.Done() // The mission has ended.
	return context.Cause(ctx)
}

// Blobs returns a store from which a mission's blobs can be read.
func Blobs(m Missions, id string) blob.Store { return blob.Store{Backend: blobs{m, id}} }

type blobs struct {
	Missions
	mission string
}

func (blobs) Write(context.Context, io.Reader) (contracts.Digest, error) {
	return "", errors.New("a mission's blobs can only be read from here")
}

func (b blobs) Open(ctx context.Context, d contracts.Digest) (io.ReadCloser, error) {
	body, err := b.Blob(ctx, b.mission, d)
	if Status(err) == http.StatusNotFound {
		return nil, fmt.Errorf("blob %s %w", d, blob.ErrMissing)
	}
	return body, err
}

// LongestPage is the most items that one page of a list can hold.
const LongestPage = 50_000

// All returns every mission that a filter picks, the newest first.
func All(ctx context.Context, m Missions, f Filter) ([]contracts.MissionSummary, error) {
	all := []contracts.MissionSummary{}
	f.Limit = LongestPage
	for {
		page, err := m.List(ctx, f)
		all = append(all, page.Missions...)
		if err != nil || page.Next == "" {
			return all, err
		}
		f.After = page.Next
	}
}

// AllReceipts returns every receipt, the newest first.
func AllReceipts(ctx context.Context, m Missions) (all []contracts.ReceiptSummary, err error) {
	f := Filter{Filter: client.Filter{Limit: LongestPage}}
	for {
		page, err := m.Receipts(ctx, f)
		all = append(all, page.Receipts...)
		if err != nil || page.Next == "" {
			return all, err
		}
		f.After = page.Next
	}
}
