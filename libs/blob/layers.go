package blob

import (
	"context"
	"errors"
	"io"

	"github.com/r1/r1/contracts"
)

// Layers writes to its first backend, and reads from the first that has a blob.
type Layers []Backend

// Write implements Backend.
func (l Layers) Write(ctx context.Context, content io.Reader) (contracts.Digest, error) {
	return l[0].Write(ctx, content)
}

// Open implements Backend.
func (l Layers) Open(ctx context.Context, d contracts.Digest) (r io.ReadCloser, err error) {
	for _, layer := range l {
		r, err = layer.Open(ctx, d)
		if !errors.Is(err, ErrMissing) {
			break
		}
	}
	return r, err
}
