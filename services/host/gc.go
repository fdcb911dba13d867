package host

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/disk/cache"
	"github.com/r1/r1/libs/journal"
)

// Collection is what a collection dropped, or would drop.
type Collection struct {
	Missions []string `json:"missions"`
	Blobs    int      `json:"blobs"`
	Bytes    int64    `json:"bytes"`
	// Shared counts their blobs that stay because another mission needs them.
	Shared int `json:"shared_blobs"`
}

// Old returns the missions that ended before a time, and wait for nobody.
func (h *Home) Old(ctx context.Context, before time.Time) (ids []string, err error) {
	all, err := h.Bus.Missions(ctx)
	for _, id := range all {
		j, err := h.Read(ctx, id, nil)
		if s := j.State(); err == nil && s.Sealed != nil && s.Status() != contracts.NeedsReview && !s.Collected &&
			s.Last.Before(before) {
			ids = append(ids, id)
		}
	}
	return ids, err
}

// unlogged is how long a process may take between storing a blob and logging the event that names it.
const unlogged = 24 * time.Hour

// Collect leaves a tombstone in each mission, then deletes the blobs that only such missions name, and old ones that
// none does. On a full disk it deletes first, to make room for the tombstones. It can be repeated after a crash.
func (h *Home) Collect(ctx context.Context, ids []string, dryRun bool) (c Collection, err error) {
	c.Missions = append([]string{}, ids...)
	if err := h.Loss(ctx); err != nil {
		return c, err
	}
	if err := h.buryAll(ctx, ids, true); err != nil {
		return c, err
	}
	full := !dryRun && disk.Full(h.Dir) != nil
	if !dryRun {
		h.clearScratch(full)
	}
	if !dryRun && !full {
		if err := h.buryAll(ctx, ids, false); err != nil {
			return c, err
		}
	}
	if err := h.dropBlobs(ctx, &c, dryRun); err != nil || !full {
		return c, err
	}
	if err := h.buryAll(ctx, ids, false); err != nil {
		return c, fmt.Errorf(
			"the blobs were dropped, but the log does not say so yet: %w; free some space, and run this again",
			err,
		)
	}
	return c, nil
}

// clearScratch deletes the checkouts that killed processes left behind, and trims the cache. On a full disk it empties
// that.
func (h *Home) clearScratch(full bool) {
	left, _ := os.ReadDir(h.path("work")) // There may be none.
	for _, dir := range left {
		if _, err := os.Stat(h.path("locks", dir.Name())); err == nil {
			h.Sweep(dir.Name())
		}
	}
	if full {
		cache.Trim(h.path("cache"), 0)
	} else {
		h.trimCache()
	}
}

func (h *Home) buryAll(ctx context.Context, ids []string, dryRun bool) error {
	for _, id := range ids {
		if err := h.bury(ctx, id, dryRun); err != nil {
			return err
		}
	}
	return nil
}

// dropBlobs deletes the blobs that no mission needs but a collection's, and counts them there.
func (h *Home) dropBlobs(ctx context.Context, c *Collection, dryRun bool) error {
	ids := c.Missions
	needed, lastNamed, err := h.references(ctx, ids)
	if err != nil {
		return err
	}
	for _, keeper := range h.keepers {
		err = errors.Join(err, keeper.Each(ctx, func(item blob.Item) error {
			named, buried := lastNamed[item.Digest]
			// Whoever wrote it since it was last named is about to name it.
			if needed[item.Digest] ||
				item.Written.After(named.Add(20*time.Millisecond)) && time.Since(item.Written) < unlogged {
				if buried {
					c.Shared++
				}
				return nil
			}
			c.Blobs, c.Bytes = c.Blobs+1, c.Bytes+item.Size
			if dryRun {
				return nil
			}
			return keeper.Remove(ctx, item)
		}))
	}
	if len(ids) > 0 && !dryRun {
		err = errors.Join(err, disk.Remove(h.path("cache", "results"))) // It holds the output of their checks.
	}
	return err
}

func (h *Home) bury(ctx context.Context, id string, dryRun bool) error {
	j, err := h.Read(ctx, id, nil)
	switch s := j.State(); {
	case err != nil || s.Collected:
		return err
	case s.Sealed == nil:
		return errors.New("mission " + id + " has not ended; cancel it first")
	case dryRun:
		return nil
	}
	h.Sweep(id)
	if err := disk.Remove(fingerprintsPath(h.Env, id)); err != nil {
		return err
	}
	if err := disk.Remove(h.path("cache", "effects", id)); err != nil {
		return err
	}
	return h.Order(ctx, j, contracts.MissionCollected{By: h.Env.Operator()})
}

// references returns the blobs that must stay, and when each blob of a collected mission, or of one of the given, was
// last named.
func (h *Home) references(
	ctx context.Context,
	doomed []string,
) (needed map[contracts.Digest]bool, lastNamed map[contracts.Digest]time.Time, err error) {
	byLog, buried := map[string]map[contracts.Digest]time.Time{}, map[string]bool{}
	unreadable, err := h.Each(ctx, func(e journal.Entry) error {
		id := e.Event.Mission
		switch e.Payload.(type) {
		case contracts.MissionCollected:
			buried[id] = true
		case contracts.MissionSealed: // Its receipt stays, and the transparency log names that.
			return nil
		}
		if byLog[id] == nil {
			byLog[id] = map[contracts.Digest]time.Time{}
		}
		for _, d := range blob.Named(e.Payload) {
			byLog[id][d] = e.Event.Time
		}
		return nil
	})
	if err == nil && unreadable > 0 {
		err = errors.New(
			"some records cannot be read, so there is no telling which blobs they need; see r1 ledger verify " +
				"and r1 ledger accept-loss, or upgrade r1",
		)
	}
	needed, lastNamed = map[contracts.Digest]bool{}, map[contracts.Digest]time.Time{}
	for id, named := range byLog {
		gone := buried[id] || slices.Contains(doomed, id)
		for d, at := range named {
			if !gone {
				needed[d] = true
			} else if at.After(lastNamed[d]) {
				lastNamed[d] = at
			}
		}
	}
	return needed, lastNamed, err
}
