package web

import (
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"sync"
	"time"
)

// lastBytes is how long a server waits for more of a body once it is stopping, or has no use for the rest.
const lastBytes = time.Second

var errStopping = Error{
	Status:     http.StatusServiceUnavailable,
	RetryAfter: time.Second,
	Err:        errors.New("the server is stopping; send the request again"),
}

// cutStalledBodies keeps a sender that has gone quiet from holding up a server that is stopping. One that is still
// sending may finish.
func cutStalledBodies(serving context.Context, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength == 0 {
			next.ServeHTTP(w, r)
			return
		}
		body := &watchedBody{ReadCloser: r.Body, serving: serving, control: http.NewResponseController(w)}
		forget := context.AfterFunc(serving, body.hurry)
		defer forget()
		defer body.finish()
		defer body.hurry() // The server reads what a handler has left, before it answers.
		watched := *r
		watched.Body = body
		next.ServeHTTP(w, &watched)
	})
}

// watchedBody is a request's body, whose reads get a deadline once the server is stopping.
type watchedBody struct {
	io.ReadCloser
	serving context.Context
	control *http.ResponseController

	mu sync.Mutex
	// finished is true once nothing more is awaited. A deadline would then cancel the work on the request.
	finished bool
}

func (b *watchedBody) Read(p []byte) (int, error) {
	if b.serving.Err() != nil {
		b.hurry()
	}
	n, err := b.ReadCloser.Read(p)
	if errors.Is(err, io.EOF) {
		b.finish()
		_ = b.control.SetReadDeadline(time.Time{}) // Every real connection can have one.
	}
	if errors.Is(err, os.ErrDeadlineExceeded) && b.serving.Err() != nil {
		return n, errStopping
	}
	return n, err
}

func (b *watchedBody) hurry() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.finished {
		_ = b.control.SetReadDeadline(time.Now().Add(lastBytes)) // Every real connection can have one.
	}
}

func (b *watchedBody) finish() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.finished = true
}
