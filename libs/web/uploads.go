package web

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"os"
	"sync"
	"time"
)

// An upload has stalled when it brings less than minProgress bytes in StallLimit.
const (
	minProgress = 32 << 10
	StallLimit  = 30 * time.Second
)

// Uploads takes request bodies to disk before any work is done on them. A slow sender then holds nothing but the room
// for what it has sent, and so holds up nobody else.
type Uploads struct {
	// Limit is the size of the largest body. One person's may come to twice that, and everybody's to six times.
	Limit int64
	// TooLarge is the answer to a body that is over the limit.
	TooLarge error
	// Patience is how long an upload may stall.
	Patience time.Duration

	mu       sync.Mutex
	total    int64
	byPerson map[string]int64
}

// Receive reads a whole body into a file in a folder. Closing the result frees its room.
func (u *Uploads) Receive(w http.ResponseWriter, r *http.Request, person, dir string) (*Upload, error) {
	if r.ContentLength > u.Limit {
		return nil, u.TooLarge
	}
	file, err := os.CreateTemp(dir, "upload-")
	if err != nil {
		return nil, err
	}
	body := &Upload{File: file, uploads: u, person: person}
	err = os.Remove(file.Name()) // The open file is enough, and a crash then leaves nothing.
	if err == nil {
		err = body.fill(http.NewResponseController(w), r.Body)
	}
	if err != nil {
		body.Close()
		return nil, err
	}
	return body, nil
}

// take sets room aside, or gives it back if size is negative.
func (u *Uploads) take(person string, size int64) error {
	u.mu.Lock()
	defer u.mu.Unlock()
	if size > 0 && (u.byPerson[person]+size > 2*u.Limit || u.total+size > 6*u.Limit) {
		err := errors.New("the server has no room for more uploads at once; try again")
		return Error{Status: http.StatusTooManyRequests, RetryAfter: 10 * time.Second, Err: err}
	}
	if u.byPerson == nil {
		u.byPerson = map[string]int64{}
	}
	u.byPerson[person] += size
	u.total += size
	return nil
}

// Upload is one body on disk.
type Upload struct {
	*os.File
	uploads *Uploads
	person  string
	size    int64
}

func (b *Upload) fill(control *http.ResponseController, body io.Reader) error {
	for {
		_ = control.SetReadDeadline(time.Now().Add(b.uploads.Patience)) // Every real connection can have one.
		var piece bytes.Buffer
		_, broken := io.CopyN(&piece, body, minProgress)
		if err := b.add(piece.Bytes()); err != nil {
			return err
		}
		switch {
		case errors.Is(broken, io.EOF):
			_ = control.SetReadDeadline(time.Time{})
			_, err := b.Seek(0, io.SeekStart)
			return err
		case errors.Is(broken, errStopping):
			return broken
		case errors.Is(broken, os.ErrDeadlineExceeded):
			return Errorf(http.StatusRequestTimeout, "the upload stalled for %v; send it again", b.uploads.Patience)
		case broken != nil:
			return Errorf(http.StatusBadRequest, "the upload broke off: %w", broken)
		}
	}
}

func (b *Upload) add(piece []byte) error {
	size := int64(len(piece))
	if b.size+size > b.uploads.Limit {
		return b.uploads.TooLarge
	}
	if err := b.uploads.take(b.person, size); err != nil {
		return err
	}
	b.size += size
	_, err := b.Write(piece)
	return err
}

// Size returns the body's length in bytes.
func (b *Upload) Size() int64 { return b.size }

// Close frees the body's room.
func (b *Upload) Close() error {
	_ = b.uploads.take(b.person, -b.size) // Giving room back cannot fail.
	b.size = 0
	return b.File.Close()
}
