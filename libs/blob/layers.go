package blob

import (
	"bytes"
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

// Recent remembers the last blob that one goroutine wrote, for a writer that reads back what it writes.
type Recent struct {
	behind Backend
	digest contracts.Digest
	data   []byte
}

// Over returns a store that goes through r.
func (r *Recent) Over(s Store) Store {
	r.behind, s.Backend = s.Backend, r
	return s
}

// Write implements Backend.
func (r *Recent) Write(ctx context.Context, content io.Reader) (_ contracts.Digest, err error) {
	var seen bytes.Buffer
	r.digest, err = r.behind.Write(ctx, io.TeeReader(content, &seen))
	r.data = seen.Bytes()
	return r.digest, err
}

// Open implements Backend.
func (r *Recent) Open(ctx context.Context, d contracts.Digest) (io.ReadCloser, error) {
	if d == r.digest && d != "" {
		return io.NopCloser(bytes.NewReader(r.data)), nil
	}
	return r.behind.Open(ctx, d)
}
