package effect

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/skill/graph"
	"github.com/r1/r1/libs/skill/run"
)

// Ledger is as much of the ledger as a caller may see. It answers ledger_read nodes and the three runtime functions,
// whose fields are those of R1.
type Ledger struct {
	Each  func(ctx context.Context, visit func(journal.Entry)) error
	Blobs blob.Store
	// Mission is set if that is all of it.
	Mission string
}

// Limits on the rows of an answer.
const (
	defaultLimit = 100
	maxLimit     = 10_000
)

// latest keeps the last rows that are added, and counts all.
type latest[T any] struct {
	rows         []T
	limit, count int
}

func (l *latest[T]) add(row T) {
	l.rows, l.count = append(l.rows, row), l.count+1
	if len(l.rows) > l.limit {
		l.rows = l.rows[1:]
	}
}

func keep[T any](limit int) *latest[T] {
	return &latest[T]{rows: []T{}, limit: min(cmp.Or(max(0, limit), defaultLimit), maxLimit)}
}

type record struct {
	ID      string `json:"id"`
	Type    string `json:"type"`
	Time    string `json:"time"`
	Content string `json:"content"`
	text    contracts.Text
}

// Read returns the latest records of a type: notes that skills wrote, or the ledger's own events.
func (l Ledger) Read(ctx context.Context, recordType string, limit int) (graph.Value, error) {
	found := keep[record](limit)
	err := l.Each(ctx, func(e journal.Entry) {
		r := record{ID: string(contracts.DigestOf(e.Data)), Type: e.Event.Type, Time: timeOf(e)}
		r.text.Preview = string(e.Event.Data)
		if note, ok := e.Payload.(contracts.SkillNoted); ok {
			r.Type, r.text = note.Type, note.Content
		}
		if graph.HasName([]string{recordType}, r.Type) {
			found.add(r)
		}
	})
	for i := 0; i < len(found.rows) && err == nil; i++ {
		found.rows[i].Content, err = l.Blobs.GetText(ctx, found.rows[i].text)
	}
	return graph.Record{"records": found.rows}, err
}

func timeOf(e journal.Entry) string { return e.Event.Time.UTC().Format(time.RFC3339Nano) }

// Call answers a runtime function, whose input is JSON.
func (l Ledger) Call(ctx context.Context, function string, input []byte) (graph.Value, error) {
	var q query
	if err := json.Unmarshal(input, &q); err != nil {
		return nil, err
	}
	if err := q.prepare(l.Mission); err != nil {
		return nil, err
	}
	switch function {
	case run.Metrics:
		return l.metrics(ctx, q)
	case run.LedgerScan:
		return l.scan(ctx, q)
	}
	return l.executions(ctx, q)
}

// query has the inputs of all three functions. Each answer repeats its own as its filters.
type query struct {
	Prefix        string   `json:"prefix,omitempty"`
	Kinds         []string `json:"kinds,omitempty"`
	Mission       string   `json:"mission_id,omitempty"`
	By            string   `json:"created_by,omitempty"`
	Since         string   `json:"since,omitempty"`
	Until         string   `json:"until,omitempty"`
	Types         []string `json:"node_types,omitempty"`
	Capability    string   `json:"capability,omitempty"`
	Limit         int      `json:"limit"`
	Content       bool     `json:"include_content"`
	Deterministic bool     `json:"only_deterministic"`

	since, until time.Time
}

func (q *query) prepare(only string) (err error) {
	if only != "" && cmp.Or(q.Mission, only) != only {
		return fmt.Errorf("only mission %s can be read from here", only)
	}
	q.Mission, q.Limit = cmp.Or(only, q.Mission), keep[int](q.Limit).limit
	for text, into := range map[*string]*time.Time{&q.Since: &q.since, &q.Until: &q.until} {
		if *text == "" {
			continue
		}
		if *into, err = time.Parse(time.RFC3339, *text); err != nil {
			return fmt.Errorf("%q is not a time such as 2026-01-31T12:00:00Z", *text)
		}
	}
	return nil
}

func (q query) picks(e journal.Entry, by ...string) bool {
	at := e.Event.Time
	inTime := !at.Before(q.since) && (q.until.IsZero() || !at.After(q.until))
	return inTime && (q.Mission == "" || q.Mission == MissionOf(e)) && (q.By == "" || slices.Contains(by, q.By))
}

// MissionOf returns the mission that an event is in, or that its caller named, or "".
func MissionOf(e journal.Entry) string {
	if e.Event.Mission[0] != '@' {
		return e.Event.Mission
	}
	run, _ := e.Payload.(contracts.SkillInvoked)
	return run.Mission
}

// report is what every answer starts with.
type report struct {
	Slug      string   `json:"query_slug"`
	Mode      string   `json:"mode"`
	Summary   string   `json:"summary"`
	Filters   query    `json:"filters"`
	Followups []string `json:"followups"`
	// Ledger says what was read, whatever folder the input named.
	Ledger string `json:"ledger_dir"`
}

func (l Ledger) report(slug string, q query, shown, matched int) report {
	r := report{slug, "read-only", fmt.Sprintf("%d found, %d shown", matched, shown), q, []string{}, "R1_HOME"}
	if shown < matched {
		r.Followups = append(r.Followups, "Only the latest are shown: raise limit, or narrow the filters.")
	}
	if l.Mission != "" {
		r.Ledger = "mission " + l.Mission
	}
	return r
}
