package blob

import (
	"bytes"
	"context"
	"io"

	"github.com/r1/r1/contracts"
)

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
