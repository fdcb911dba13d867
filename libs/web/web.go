// Package web is what r1's HTTP listeners share.
package web

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/journal/bus"
	"github.com/r1/r1/libs/secret"
)

// JSON answers with a value.
func JSON(w http.ResponseWriter, status int, value any) error {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // The caller has gone.
	return nil
}

// Error is an error with its status.
type Error struct {
	Status     int
	Err        error
	RetryAfter time.Duration
}

func (e Error) Error() string { return e.Err.Error() }
func (e Error) Unwrap() error { return e.Err }

// Errorf returns an Error.
func Errorf(status int, format string, args ...any) error {
	return Error{Status: status, Err: fmt.Errorf(format, args...)}
}

// Handler answers a request, or returns an error before it has written anything.
type Handler func(http.ResponseWriter, *http.Request) error

func (h Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	err := h(w, r)
	if err == nil {
		return
	}
	e, known := errors.AsType[Error](err)
	if !known {
		e.Status = http.StatusInternalServerError
		if errors.Is(err, bus.ErrUnreachable) || errors.Is(err, blob.ErrUnreachable) {
			e.Status = http.StatusServiceUnavailable
		}
		if r.Context().Err() == nil {
			slog.ErrorContext(r.Context(), "a request failed", "error", err)
		}
	}
	if e.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(e.RetryAfter.Seconds())))
	} else if e.Status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	_ = JSON(w, e.Status, contracts.Failure{Error: secret.Mask(err.Error())})
}

// Answer returns a handler that answers with a value.
func Answer[T any](answer func(*http.Request) (T, error)) Handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		value, err := answer(r)
		if err != nil {
			return err
		}
		return JSON(w, http.StatusOK, value)
	}
}

// Send answers with content. If that fails part-way it breaks the connection, so that the client does not take the part
// for the whole.
func Send(w http.ResponseWriter, contentType string, write func(io.Writer) error) error {
	w.Header().Set("Content-Type", contentType)
	out := &counted{Writer: w}
	err := write(out)
	if err != nil && out.n > 0 {
		panic(http.ErrAbortHandler)
	}
	return err
}

// Bytes answers with content that is at hand.
func Bytes(w http.ResponseWriter, contentType string, content []byte) error {
	w.Header().Set("Content-Type", contentType)
	_, _ = w.Write(content) // The caller has gone.
	return nil
}

type counted struct {
	io.Writer
	n int
}

func (c *counted) Write(p []byte) (int, error) {
	c.n += len(p)
	return c.Writer.Write(p)
}

// Decode reads a JSON body of up to limit bytes, which may be empty. A key that is not known is an error, since it may
// be a misspelt limit.
func Decode(body io.Reader, limit int64, into any) error {
	limited := &io.LimitedReader{R: body, N: limit + 1}
	in := json.NewDecoder(limited)
	in.DisallowUnknownFields()
	err := in.Decode(into)
	switch {
	case limited.N == 0:
		return Errorf(http.StatusRequestEntityTooLarge, "the JSON is over the limit of %d KiB", limit>>10)
	case err == nil && in.More():
		return Errorf(http.StatusBadRequest, "the body holds more than one JSON value")
	case err != nil && !errors.Is(err, io.EOF):
		return Errorf(http.StatusBadRequest, "the body is not as /v1/openapi.yaml describes: %w", err)
	}
	return nil
}

// Number reads a whole number from the query.
func Number(r *http.Request, key string, otherwise, least int) (int, error) {
	written := r.URL.Query().Get(key)
	if written == "" {
		return otherwise, nil
	}
	n, err := strconv.Atoi(written)
	if err != nil || n < least {
		return 0, Errorf(http.StatusBadRequest, "%s must be a whole number of at least %d", key, least)
	}
	return n, nil
}
