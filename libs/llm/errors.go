package llm

import (
	"time"

	"github.com/r1/r1/contracts"
)

// Fault says what a caller should do about an error.
type Fault int

// The kinds of fault.
const (
	// Transient may pass: wait and send the same request.
	Transient Fault = iota
	// Overflow means the prompt is too long: trim it.
	Overflow
	// Fatal needs a person: a wrong key, an unknown model, no credit.
	Fatal
	// Passed has reached the other agent program that made the request, which decides what comes next.
	Passed
)

// Error is a failed attempt.
type Error struct {
	Fault   Fault
	Message string
	// RetryAfter is how long the provider asked to be left alone.
	RetryAfter time.Duration
	// Window is the context window that an overflow named, if it did.
	Window int
	// Usage is what a stream consumed before it broke.
	Usage contracts.Usage
	// Unreachable is true when nothing answered at the provider's address.
	Unreachable bool
	// Objection is the body by which a provider faulted another program's request.
	Objection []byte
}

func (e *Error) Error() string { return e.Message }

// Backoff returns how long to wait after the nth failure in a row, and false
// when it is time to give up. A provider gets about a minute to recover, or as
// long as it asks for. An address that has never answered gets seconds, since it is likely to be wrong.
func (e *Error) Backoff(n int, answered bool) (time.Duration, bool) {
	limit := 8
	switch {
	case e.Fault != Transient:
		return 0, false
	case e.Unreachable && !answered:
		limit = 5
	case e.RetryAfter > 0:
		return e.RetryAfter, n < 12
	}
	return 500 * time.Millisecond << (n - 1), n < limit
}
