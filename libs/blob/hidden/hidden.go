// Package hidden keeps the checks that the executor must not see, and their
// output, in a store of their own. Each item is salted, so that its digest can
// be published without letting anyone test a guess at its text.
package hidden

import (
	"context"
	"crypto/rand"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
)

// Check is a hidden check, with the files that it brings.
type Check struct {
	contracts.Check
	// Files go into the checkout. Outside holds copies of the operator's files that Command names by absolute path.
	Files   []contracts.File `json:"files,omitempty"`
	Outside []contracts.File `json:"outside,omitempty"`
	// Named lists those paths.
	Named []string `json:"named,omitempty"`
}

// Store is readable by the verifier and the operator, and by the critic for a probe that failed.
type Store struct{ Blobs blob.Store }

type salted[T any] struct {
	Salt  string `json:"salt"`
	Value T      `json:"value"`
}

// Put stores a value.
func Put[T any](ctx context.Context, s Store, value T) (contracts.Digest, error) {
	return s.Blobs.PutJSON(ctx, salted[T]{rand.Text(), value})
}

// Get returns a stored value.
func Get[T any](ctx context.Context, s Store, d contracts.Digest) (T, error) {
	var item salted[T]
	err := s.Blobs.GetJSON(ctx, d, &item)
	return item.Value, err
}
