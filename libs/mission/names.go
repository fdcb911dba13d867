package mission

import (
	"fmt"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
)

// Endings are the statuses that have a receipt, and Statuses are all of them.
var (
	Endings = []contracts.Status{
		contracts.Verified, contracts.NeedsReview, contracts.Rejected, contracts.Blocked,
		contracts.OverBudget, contracts.Failed, contracts.Cancelled,
	}
	Statuses = append([]contracts.Status{contracts.Running, contracts.Paused}, Endings...)
)

// ValidMissionID reports whether a mission may have an ID.
func ValidMissionID(id string) bool {
	return len(id) >= 4 && len(id) <= 64 && strings.Trim(id, "0123456789abcdefghijklmnopqrstuvwxyz-") == ""
}

// Types picks events. Each is a type or the start of one, with or without "r1.". None picks all.
type Types []string

// Has reports whether a type is picked.
func (t Types) Has(eventType string) bool {
	return len(t) == 0 || slices.ContainsFunc(t, func(name string) bool {
		return strings.HasPrefix(eventType+".", "r1."+strings.TrimRight(strings.TrimPrefix(name, "r1."), ".*")+".")
	})
}

// Vet catches a misspelling, which would otherwise look like an empty log.
func (t Types) Vet() error {
	for _, name := range t {
		if !slices.ContainsFunc(contracts.EventTypes(), Types{name}.Has) {
			return fmt.Errorf("no event has the type %.100q; the types are %s", name, strings.Join(contracts.EventTypes(), ", "))
		}
	}
	return nil
}

// CheckoutID returns a short digest of a checkout's path, or "" for none.
func CheckoutID(path string) string {
	if path == "" {
		return ""
	}
	return contracts.DigestOf([]byte(path)).Hex()[:16]
}
