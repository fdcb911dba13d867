package host

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/disk/cache"
	"github.com/r1/r1/services/gateway/grants"
	"github.com/r1/r1/services/ledger"
)

// Collect drops the blobs of some missions that have ended, and this machine's leftovers. It can be repeated after a
// crash.
func (h *Home) Collect(ctx context.Context, ids []string, dryRun bool) (c ledger.Collection, err error) {
	store := h.Ledger()
	if err := store.Collectable(ctx, ids); err != nil {
		return c, err
	}
	if dryRun {
		return store.DropBlobs(ctx, ids, true)
	}
	full := disk.Full(h.Dir) != nil
	if err := h.clearLeftovers(ids, full); err != nil {
		return c, err
	}
	if !full {
		if err := store.MarkCollected(ctx, ids); err != nil {
			return c, err
		}
		return store.DropBlobs(ctx, ids, false)
	}

	// On a full disk the blobs go first, to make room for the events that say so.
	if c, err = store.DropBlobs(ctx, ids, false); err != nil {
		return c, err
	}
	if err := store.MarkCollected(ctx, ids); err != nil {
		const format = "the blobs were dropped, but the log does not say so yet: %w; free some space, and run this again"
		return c, fmt.Errorf(format, err)
	}
	return c, nil
}

// clearLeftovers deletes what this machine has cached for some missions, and the checkouts that killed processes left
// behind. It trims the rest of the cache, or on a full disk empties it.
func (h *Home) clearLeftovers(ids []string, full bool) error {
	left, _ := os.ReadDir(h.path("work")) // There may be none.
	for _, dir := range left {
		if _, err := os.Stat(h.path("locks", dir.Name())); err == nil {
			h.RemoveCheckouts(dir.Name())
		}
	}
	if full {
		cache.Trim(h.path("cache"), 0)
	} else {
		h.trimCache()
	}
	var errs []error
	for _, id := range ids {
		errs = append(errs,
			grants.DropFingerprints(h.Env, id),
			disk.Remove(h.path("cache", "effects", id)),
			disk.Remove(h.path("cache", "results")), // It holds the output of the mission's checks.
		)
	}
	return errors.Join(errs...)
}

// cacheLimit returns how many bytes the cache may hold. For a bad setting it returns the default, and an error.
func (h *Home) cacheLimit() (int64, error) { return cache.Limit(h.Dir, h.Env.Get(cache.Variable)) }

// trimCache is for the end of any work that adds to the cache.
func (h *Home) trimCache() {
	limit, _ := h.cacheLimit() // Opening the home has warned of that.
	cache.Trim(h.path("cache"), limit)
}
