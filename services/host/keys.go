package host

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/evidence/attest"
)

// Rotate replaces the keys of some roles, or of all, and returns the new keys' IDs.
func (h *Home) Rotate(ctx context.Context, roles []contracts.Role) (map[contracts.Role]string, error) {
	if h.Env.Shared() {
		return nil, errors.New("each service holds its own key here; " +
			"raise its number under keyGenerations in the chart, or with r1 provision secrets --generation")
	}
	locks, _ := os.ReadDir(h.path("locks")) // There may be none.
	inUse := slices.ContainsFunc(locks, func(lock os.DirEntry) bool { return h.Attended(lock.Name()) })
	if inUse || !h.Bus.Hosting() {
		return nil, errors.New("another r1 is using the keys; wait for it to end, or pause it")
	}
	if err := h.Ledger().Loss(ctx); err != nil {
		return nil, fmt.Errorf("%w; see r1 ledger verify", err)
	}
	ring, err := attest.Rotate(h.path("keys"), roles)
	if err != nil {
		return nil, err
	}
	rotated := contracts.KeysRotated{By: h.Env.Operator(), Keys: map[contracts.Role]string{}}
	for role, key := range ring {
		if key.ID != h.Keys[role].ID {
			rotated.Keys[role] = key.ID
		}
	}
	return rotated.Keys, h.Ledger().Note(ctx, rotated) // The old keys' last act is to vouch for the new.
}
