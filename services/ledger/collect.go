package ledger

import (
	"context"
	"errors"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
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
func (s Store) Old(ctx context.Context, before time.Time) (ids []string, err error) {
	all, err := s.Bus.Missions(ctx)
	for _, id := range all {
		j, err := s.Read(ctx, id, nil)
		if err != nil {
			continue // An audit reports a damaged mission.
		}
		state := j.State()
		settled := state.Sealed != nil && state.Status() != contracts.NeedsReview
		if settled && !state.Collected && state.Last.Before(before) {
			ids = append(ids, id)
		}
	}
	return ids, err
}

// Collectable returns an error unless the log is whole, and some missions have all ended.
func (s Store) Collectable(ctx context.Context, ids []string) error {
	if err := s.Loss(ctx); err != nil {
		return err
	}
	for _, id := range ids {
		j, err := s.Read(ctx, id, nil)
		if err != nil {
			return err
		}
		if j.State().Sealed == nil {
			return errors.New("mission " + id + " has not ended; cancel it first")
		}
	}
	return nil
}

// MarkCollected records that some missions' blobs may be gone. It can be repeated.
func (s Store) MarkCollected(ctx context.Context, ids []string) error {
	for _, id := range ids {
		j, err := s.Read(ctx, id, nil)
		if err == nil && !j.State().Collected {
			err = j.Order(ctx, s.Signer, contracts.MissionCollected{By: s.Operator})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// unlogged is how long a process may take between storing a blob and logging the event that names it.
const unlogged = 24 * time.Hour

// DropBlobs deletes the blobs that only some missions, or collected ones, name. Old blobs that none names go too.
func (s Store) DropBlobs(ctx context.Context, ids []string, dryRun bool) (Collection, error) {
	c := Collection{Missions: append([]string{}, ids...)}
	refs, err := s.references(ctx, ids)
	if err != nil {
		return c, err
	}
	var errs []error
	for _, keeper := range s.Keepers {
		errs = append(errs, keeper.Each(ctx, func(item blob.Item) error {
			lastNamed, released := refs.released[item.Digest]
			// Whoever has written it since it was last named is about to name it.
			rewritten := item.Written.After(lastNamed.Add(20*time.Millisecond)) && time.Since(item.Written) < unlogged
			if refs.needed[item.Digest] || rewritten {
				if released {
					c.Shared++
				}
				return nil
			}
			c.Blobs++
			c.Bytes += item.Size
			if dryRun {
				return nil
			}
			return keeper.Remove(ctx, item)
		}))
	}
	return c, errors.Join(errs...)
}

// references says which blobs the log names.
type references struct {
	// needed are those that must stay.
	needed map[contracts.Digest]bool
	// released holds when each blob of a collected mission was last named.
	released map[contracts.Digest]time.Time
}

// references reads the whole log. It counts some missions as collected, beside those that are.
func (s Store) references(ctx context.Context, collected []string) (references, error) {
	gone := map[string]bool{}
	for _, id := range collected {
		gone[id] = true
	}
	named := map[string]map[contracts.Digest]time.Time{}
	unreadable, err := s.Each(ctx, func(e journal.Entry) error {
		log := e.Event.Mission
		switch e.Payload.(type) {
		case contracts.MissionCollected:
			gone[log] = true
		case contracts.MissionSealed: // Its receipt stays, and the transparency log names that.
			return nil
		}
		if named[log] == nil {
			named[log] = map[contracts.Digest]time.Time{}
		}
		for _, d := range blob.Named(e.Payload) {
			named[log][d] = e.Event.Time
		}
		return nil
	})
	if err == nil && unreadable > 0 {
		err = errors.New("some records cannot be read, so there is no telling which blobs they need; " +
			"see r1 ledger verify and r1 ledger accept-loss, or upgrade r1")
	}

	refs := references{needed: map[contracts.Digest]bool{}, released: map[contracts.Digest]time.Time{}}
	for log, blobs := range named {
		for d, at := range blobs {
			if !gone[log] {
				refs.needed[d] = true
			} else if at.After(refs.released[d]) {
				refs.released[d] = at
			}
		}
	}
	return refs, err
}
