// Package blob stores bytes under their digest.
package blob

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/secret"
	"github.com/r1/r1/libs/text"
)

// ErrMissing is the error for a blob that is not stored.
var ErrMissing = errors.New("is missing")

// ErrDamaged is the error for a blob whose content is not what was stored.
var ErrDamaged = errors.New("is damaged")

// ErrUnreachable is the error for a store that does not answer.
var ErrUnreachable = errors.New("is out of reach")

// Backend is where blobs are kept.
type Backend interface {
	// Write returns once the content is durable.
	Write(ctx context.Context, content io.Reader) (contracts.Digest, error)
	// Open returns a reader that fails at its end if the content has changed.
	Open(ctx context.Context, d contracts.Digest) (io.ReadCloser, error)
}

// Item is a stored blob.
type Item struct {
	Digest  contracts.Digest
	Size    int64
	Written time.Time
}

// Keeper is a Backend that can also list and delete.
type Keeper interface {
	Backend
	Each(ctx context.Context, visit func(Item) error) error
	// Remove leaves a blob that has been written again since it was listed.
	Remove(ctx context.Context, item Item) error
}

// Store reads and writes whole blobs and texts.
type Store struct {
	Backend
	// Held is redacted from all that is put. Write, which git objects go through, changes nothing.
	Held secret.Held
}

// Put stores data.
func (s Store) Put(ctx context.Context, data []byte) (contracts.Digest, error) {
	return s.Write(ctx, bytes.NewReader(s.Held.Redact(data)))
}

// Get returns the blob with the given digest.
func (s Store) Get(ctx context.Context, d contracts.Digest) ([]byte, error) {
	r, err := s.Open(ctx, d)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(r)
}

// Copy writes a blob out. It fails at the end if the blob is damaged.
func (s Store) Copy(ctx context.Context, to io.Writer, d contracts.Digest) error {
	r, err := s.Open(ctx, d)
	if err != nil {
		return err
	}
	defer r.Close()
	_, err = io.Copy(to, r)
	return err
}

// Check returns nil if a blob is stored and whole.
func (s Store) Check(ctx context.Context, d contracts.Digest) error {
	return s.Copy(ctx, io.Discard, d)
}

// Renew writes a stored blob again, so that it is known to be whole, and counts as new to a collection under way.
func (s Store) Renew(ctx context.Context, d contracts.Digest) error {
	r, err := s.Open(ctx, d)
	if err != nil {
		return err
	}
	defer r.Close()
	_, err = s.Write(ctx, r)
	return err
}

// PutJSON stores a value.
func (s Store) PutJSON(ctx context.Context, value any) (contracts.Digest, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return "", err
	}
	return s.Put(ctx, data)
}

// GetJSON decodes a stored value.
func (s Store) GetJSON(ctx context.Context, d contracts.Digest, into any) error {
	data, err := s.Get(ctx, d)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

// PreviewBytes is the most free text that travels in one field of an event.
const PreviewBytes = 200

// PutText returns a text in the form that events carry, storing it if it is long or looks as if it holds a credential.
func (s Store) PutText(ctx context.Context, full string) (t contracts.Text, err error) {
	full = s.Held.RedactText(full)
	t.Preview = text.Head(secret.Mask(text.Head(full, 4*PreviewBytes)), PreviewBytes)
	if t.Preview != full {
		t.Digest, err = s.Write(ctx, strings.NewReader(full))
	}
	return t, err
}

// GetText returns the whole of a text.
func (s Store) GetText(ctx context.Context, t contracts.Text) (string, error) {
	if t.Digest == "" {
		return t.Preview, nil
	}
	data, err := s.Get(ctx, t.Digest)
	return string(data), err
}
