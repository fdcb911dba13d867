package gateway

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/client"
	"github.com/r1/r1/libs/clock"
	"github.com/r1/r1/libs/telemetry"
	"github.com/r1/r1/libs/web"
	"github.com/r1/r1/libs/web/access"
)

const (
	// pulse is how often a stream shows that it is alive, and checks its token again.
	pulse = 10 * time.Second
	// writeLimit is how long a subscriber may leave a message unread. It can come back where it was.
	writeLimit = time.Minute
)

func readSubscription(r *http.Request) (s client.Subscription, err error) {
	query := r.URL.Query()
	s.Mission = param(r, "id")
	for _, names := range query["type"] {
		s.Types = append(s.Types, strings.FieldsFunc(names, func(r rune) bool { return r == ',' })...)
	}
	if s.Follow, err = strconv.ParseBool(cmp.Or(query.Get("follow"), "true")); err != nil {
		return s, badRequest("follow must be true or false")
	}
	after := cmp.Or(r.Header.Get("Last-Event-ID"), query.Get("after"), "0")
	s.FromNow = after == "now"
	if s.After, err = strconv.ParseUint(after, 10, 64); err != nil {
		s.After = math.MaxUint64 // No stream has such an ID, and the refusal says which it has.
	}
	return s, nil
}

// events serves a stream as server-sent events.
func (a *API) events(w http.ResponseWriter, r *http.Request) error {
	asked, err := readSubscription(r)
	if err != nil {
		return err
	}
	stream, err := a.session(r).subscribe(r.Context(), asked, r.URL.Query().Get("project"))
	if err != nil {
		return err
	}
	if stream.complete {
		w.WriteHeader(http.StatusNoContent) // This tells a browser not to come back.
		return nil
	}
	leave, err := a.countStream(access.CallerOf(r))
	if err != nil {
		return err
	}
	defer leave()

	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	out := &sender{w: w, passed: stream.After}
	out.say("retry: 1000\n\n")
	if asked.FromNow {
		out.mark()
	}

	var beating sync.WaitGroup
	defer beating.Wait()
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(a.closing, cancel)()
	beating.Go(func() {
		defer cancel()
		a.beat(ctx, r, out)
	})
	if stream.each(ctx, out.pass) == nil { // Without this line the client comes back for the rest.
		out.mark()
		out.say(": end\n\n")
	}
	return nil
}

// beat returns when the token no longer holds, or ctx ends.
func (a *API) beat(ctx context.Context, r *http.Request, out *sender) {
	for clock.Pause(ctx, pulse) == nil {
		if _, err := a.guard.Identify(r); err != nil {
			return
		}
		out.mark()
		out.say(": alive\n\n")
	}
}

// countStream counts a stream against its caller's limit.
func (a *API) countStream(c contracts.Caller) (leave func(), err error) {
	count := func(n int) int {
		a.mu.Lock()
		defer a.mu.Unlock()
		telemetry.Subscribers.WithLabelValues().Add(float64(n))
		a.streams[access.Fold(c.Person)] += n
		return a.streams[access.Fold(c.Person)]
	}
	limit := a.g.Policy.Limits.Streams
	if count(1) <= limit {
		return func() { count(-1) }, nil
	}
	count(-1)
	const format = "%s is over the limit of %d open event streams; close some, or follow all missions in one"
	err = fmt.Errorf(format, c.Person, limit)
	return nil, web.Error{Status: http.StatusTooManyRequests, RetryAfter: pulse, Err: err}
}

// sender writes server-sent events.
type sender struct {
	mu sync.Mutex
	w  http.ResponseWriter
	// passed is the ID of the last event that the stream has passed, and sent of the last that the subscriber knows of.
	passed, sent uint64
	err          error
}

func (s *sender) write(message string) {
	if s.err != nil {
		return
	}
	control := http.NewResponseController(s.w)
	_ = control.SetWriteDeadline(time.Now().Add(writeLimit)) // Every real connection can have one.
	if _, s.err = s.w.Write([]byte(message)); s.err == nil {
		s.err = control.Flush()
	}
	_ = control.SetWriteDeadline(time.Time{})
}

func (s *sender) say(message string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.write(message)
}

func (s *sender) pass(e client.Event, wanted bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.passed = e.Position
	if wanted {
		s.sent = e.Position
		s.write(fmt.Sprintf("id: %d\ndata: %s\n\n", e.Position, e.Raw))
	}
	return s.err
}

// mark tells the subscriber of any events that its filter passed over, so that it does not come back to before them.
func (s *sender) mark() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sent != s.passed {
		s.sent = s.passed
		s.write(fmt.Sprintf("id: %d\n\n", s.passed))
	}
}
