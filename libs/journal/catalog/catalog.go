// Package catalog lists missions without reading every log. The transparency log describes each
// ending, so only a mission that has grown since its last one needs to be read.
package catalog

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/journal/bus"
	"github.com/r1/r1/libs/mission"
)

// Entry is one mission.
type Entry struct {
	contracts.MissionSummary
	// Checkout is a mission.CheckoutID.
	Checkout string
	// Budget is what it may cost in all, if it has not ended.
	Budget float64
	// Endings are in order.
	Endings []Ending

	// Stored is how many events the mission has, and Length how many of them the entry accounts for.
	Stored, Length int
}

// Ending is one of a mission's receipts, and what the mission had cost by then.
type Ending struct {
	USD float64
	// Events counts those that it covers.
	Events int
	contracts.ReceiptSummary
}

// Catalog is safe for concurrent use.
type Catalog struct {
	log bus.Log
	// file keeps what has been read for the next process, unless it is "".
	file string

	mu sync.Mutex
	// counted is the position up to which events have been counted, and position that of the last entry read from the
	// transparency log.
	counted, position uint64
	entries           map[string]*Entry
	sorted            []*Entry
	running           map[string]*journal.Fold
	// unsaved counts the reads that a process with only the file would have to repeat.
	unsaved int
	saved   time.Time
}

// New returns a catalog that has read nothing yet.
func New(log bus.Log, file string) *Catalog {
	return &Catalog{log: log, file: file, running: map[string]*journal.Fold{}}
}

// All returns every mission as of now, the newest first.
func (c *Catalog) All(ctx context.Context) ([]Entry, error) { return c.Except(ctx, nil) }

// Except is All without some missions, which it saves reading.
func (c *Catalog) Except(ctx context.Context, known map[string]bool) ([]Entry, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil {
		c.load(ctx)
	}
	err := c.count(ctx)
	if err == nil {
		err = c.log.Read(ctx, contracts.ReceiptLog, c.position, func(r bus.Record) error { c.note(r); return nil })
	}
	for _, e := range c.sorted {
		if err == nil && e.Length < e.Stored && !known[e.Mission] {
			err = c.read(ctx, e)
		}
	}
	slices.SortFunc(c.sorted, func(a, b *Entry) int {
		if a.Started.Equal(b.Started) {
			return cmp.Compare(b.Mission, a.Mission)
		}
		return a.Started.Compare(b.Started)
	})
	all := make([]Entry, 0, len(c.sorted))
	for _, e := range slices.Backward(c.sorted) {
		if e.Stored > 0 && e.Status != "" && !known[e.Mission] {
			all = append(all, *e)
		}
	}
	if err == nil && c.unsaved >= worthSaving && time.Since(c.saved) > time.Minute {
		c.save(ctx)
	}
	return all, err
}

// count learns how many events each mission has: from the newest records if they are few beside the missions, and else
// from the stream's index.
func (c *Catalog) count(ctx context.Context) error {
	extent, err := c.log.Extent(ctx)
	if err != nil {
		return err
	}
	if extent.Last < c.counted { // The stream has been restored from a back-up.
		c.restore(saved{})
	}
	if extent.Last-c.counted > uint64(len(c.sorted)/50) {
		lengths, err := c.log.Lengths(ctx)
		if err != nil {
			return err
		}
		for id, length := range lengths {
			c.entry(id).Stored = length
		}
		c.counted, c.unsaved = extent.Last, c.unsaved+len(lengths)/50
	}
	for ; c.counted < extent.Last; c.counted++ {
		r, _, err := c.log.At(ctx, c.counted+1)
		if err != nil {
			return err
		}
		if e, _ := journal.Decode(r); mission.ValidMissionID(e.Event.Mission) {
			entry := c.entry(e.Event.Mission)
			entry.Stored, c.unsaved = max(entry.Stored, e.Event.Seq), c.unsaved+1
		}
	}
	return nil
}

func (c *Catalog) entry(id string) *Entry {
	e := c.entries[id]
	if e == nil {
		e = &Entry{MissionSummary: contracts.MissionSummary{Mission: id}}
		c.entries[id], c.sorted = e, append(c.sorted, e)
	}
	return e
}

func (c *Catalog) note(r bus.Record) {
	c.position, c.unsaved = r.Position, c.unsaved+1
	e, _ := journal.Decode(r) // An audit reports a damaged record, and its mission is read in full.
	logged, ok := e.Payload.(contracts.ReceiptLogged)
	if !ok {
		return
	}
	entry := c.entry(logged.Mission)
	// A crash before the seal has the receipt logged again, and the seal names the later entry.
	repeated := func(earlier Ending) bool { return earlier.Events == logged.Events }
	entry.Endings = slices.DeleteFunc(slices.Clone(entry.Endings), repeated)
	entry.Endings = append(entry.Endings, Ending{logged.Cost.USD, logged.Events, contracts.ReceiptSummary{
		Mission: logged.Mission, Status: logged.Status, Sealed: e.Event.Time,
		Repository: logged.Repository, Commit: logged.Commit, Tree: logged.Tree, Digest: logged.Receipt,
	}})
	entry.Checkout = logged.Checkout
	// The seal follows the entry. Until it is known to be stored, the mission is read.
	entry.MissionSummary, entry.Budget = logged.MissionSummary, 0
	entry.Length = logged.Events + 1
	if entry.Stored < entry.Length {
		entry.Stored, entry.Length = max(entry.Stored, logged.Events), 0
	}
	delete(c.running, logged.Mission)
}

func (c *Catalog) read(ctx context.Context, entry *Entry) error {
	id, length := entry.Mission, entry.Stored
	if c.running[id] == nil {
		c.unsaved++
	}
	fold := cmp.Or(c.running[id], &journal.Fold{Mission: id})
	if entry.Endings != nil && entry.Budget == 0 && entry.Length > 0 && length == entry.Length+1 {
		last, _, err := c.log.Last(ctx, id)
		if e, _ := journal.Decode(last); err == nil && e.Event.Type == (contracts.MissionCollected{}).EventType() {
			entry.Length = length
			return nil
		}
	}
	// A damaged mission is listed as far as it can be read, and opening it says what is wrong.
	if err := fold.CatchUp(ctx, c.log); errors.Is(err, bus.ErrUnreachable) || ctx.Err() != nil {
		return err
	}
	s := &fold.State
	entry.Length = length
	if s.Seq == 0 {
		return nil
	}
	entry.Checkout = mission.CheckoutID(s.Checkout)
	entry.MissionSummary, entry.Budget = s.Summary(), 0
	entry.Length = max(length, s.Seq)
	if s.Sealed == nil {
		entry.Budget = s.Budget.USD
	}
	c.running[id] = fold
	if s.Status() != contracts.Running {
		delete(c.running, id)
	}
	return nil
}

// Receipts returns those of some missions, the newest first.
func Receipts(missions []Entry) []contracts.ReceiptSummary {
	all := []contracts.ReceiptSummary{}
	for _, m := range missions {
		for _, e := range m.Endings {
			all = append(all, e.ReceiptSummary)
		}
	}
	slices.SortStableFunc(all, func(a, b contracts.ReceiptSummary) int { return b.Sealed.Compare(a.Sealed) })
	return all
}
