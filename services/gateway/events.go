package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/journal/bus"
	"github.com/r1/r1/libs/mission"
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

// subscription is what a request for events asks for.
type subscription struct {
	after  uint64
	types  mission.Types
	follow bool
}

// subscribe reads a request. End is the position that "now" stands for.
func subscribe(r *http.Request, end uint64) (s subscription, err error) {
	q := r.URL.Query()
	for _, names := range q["type"] {
		s.types = append(s.types, strings.FieldsFunc(names, func(r rune) bool { return r == ',' })...)
	}
	if err := s.types.Vet(); err != nil {
		return s, web.Error{Status: http.StatusBadRequest, Err: err}
	}
	if s.follow, err = strconv.ParseBool(cmp.Or(q.Get("follow"), "true")); err != nil {
		return s, web.Errorf(http.StatusBadRequest, "follow must be true or false")
	}
	after := cmp.Or(r.Header.Get("Last-Event-ID"), q.Get("after"), "0")
	s.after, err = strconv.ParseUint(after, 10, 64)
	if after == "now" {
		s.after = end
	} else if err != nil || s.after > end {
		return s, web.Errorf(http.StatusBadRequest, "Last-Event-ID and after must be now, or the id of an event in this stream, which ends at %d", end)
	}
	return s, nil
}

// missionEvents serves one mission's events under their numbers in its log, until it has ended.
func (g *Gateway) missionEvents(w http.ResponseWriter, r *http.Request) error {
	log, err := g.open(r)
	if err != nil {
		return err
	}
	state := log.State()
	s, err := subscribe(r, uint64(state.Seq))
	if err != nil {
		return err
	}
	if state.Sealed != nil && s.after == uint64(state.Seq) {
		w.WriteHeader(http.StatusNoContent) // This tells a browser not to come back.
		return nil
	}
	return g.stream(w, r, s, log.ID(), log.PositionOf(int(s.after)), func(_ context.Context, _ bus.Record, e contracts.Event) (step, error) {
		sealed := e.Type == contracts.MissionSealed{}.EventType()
		return step{id: uint64(e.Seq), shown: true, last: e.Seq >= state.Seq && (sealed || state.Sealed != nil && e.Seq == state.Seq)}, nil
	})
}

// allEvents serves the events of every mission that the caller may see, under their positions in the whole log.
func (g *Gateway) allEvents(w http.ResponseWriter, r *http.Request) error {
	extent, err := g.Bus.Extent(r.Context())
	if err != nil {
		return err
	}
	s, err := subscribe(r, extent.Last)
	if err != nil {
		return err
	}
	caller, wanted, shown := access.CallerOf(r), r.URL.Query().Get("project"), map[string]bool{}
	return g.stream(w, r, s, "*", s.after, func(ctx context.Context, record bus.Record, e contracts.Event) (step, error) {
		if _, known := shown[e.Mission]; !known {
			first, _, err := g.Bus.Next(ctx, e.Mission, 0)
			if err != nil {
				return step{}, err
			}
			entry, _ := journal.Decode(first) // A damaged mission has no project.
			submitted, _ := entry.Payload.(contracts.MissionSubmitted)
			if len(shown) > 10_000 {
				clear(shown)
			}
			shown[e.Mission] = access.Sees(caller, submitted.Spec.Project) && (wanted == "" || strings.EqualFold(wanted, submitted.Spec.Project))
		}
		return step{id: record.Position, shown: shown[e.Mission]}, nil
	})
}

// step is what a record means to a stream.
type step struct {
	id          uint64
	shown, last bool
}

var errComplete = errors.New("the stream is complete")

// stream sends a log from a position. It pulls each record from the log as the subscriber takes the last, and buffers
// none.
func (g *Gateway) stream(w http.ResponseWriter, r *http.Request, s subscription, log string, position uint64, judge func(context.Context, bus.Record, contracts.Event) (step, error)) error {
	leave, err := g.enter(access.CallerOf(r))
	if err != nil {
		return err
	}
	defer leave()
	ctx, cancel := context.WithCancel(r.Context())
	defer context.AfterFunc(g.Closing, cancel)()
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	out := &sender{w: w, at: s.after}
	out.say("retry: 1000\n\n")
	if r.URL.Query().Get("after") == "now" {
		out.mark()
	}
	var beating sync.WaitGroup
	beating.Go(func() { g.beat(ctx, r, out); cancel() })
	defer beating.Wait()
	defer cancel()
	visit := func(record bus.Record) error {
		var e contracts.Event
		position = record.Position
		if json.Unmarshal(record.Data, &e) != nil {
			return nil //nolint:nilerr // An audit reports a damaged record.
		}
		next, err := judge(ctx, record, e)
		if err == nil {
			err = out.pass(next.id, record.Data, next.shown && s.types.Has(e.Type))
		}
		if err == nil && next.last {
			return errComplete
		}
		return err
	}
	if s.follow {
		err = g.Bus.Follow(ctx, log, func() uint64 { return position }, visit)
	} else {
		err = g.Bus.Read(ctx, log, position, visit)
	}
	if err == nil || errors.Is(err, errComplete) { // Without this line the client comes back for the rest.
		out.mark()
		out.say(": end\n\n")
	}
	return nil
}

// beat returns when the token no longer holds, or ctx ends.
func (g *Gateway) beat(ctx context.Context, r *http.Request, out *sender) {
	for tick := time.Tick(pulse); ; {
		select {
		case <-tick:
		case <-ctx.Done():
			return
		}
		if _, err := g.Guard.Identify(r); err != nil {
			return
		}
		out.mark()
		out.say(": alive\n\n")
	}
}

// enter counts a stream against its caller's limit.
func (g *Gateway) enter(c contracts.Caller) (leave func(), err error) {
	count := func(n int) int {
		g.mu.Lock()
		defer g.mu.Unlock()
		telemetry.Subscribers.WithLabelValues().Add(float64(n))
		g.streams[access.Fold(c.Person)] += n
		return g.streams[access.Fold(c.Person)]
	}
	if count(1) > g.Policy.Limits.Streams {
		count(-1)
		return nil, web.Error{Status: http.StatusTooManyRequests, RetryAfter: pulse, Err: fmt.Errorf("%s is over the limit of %d open event streams; close some, or follow all missions in one", c.Person, g.Policy.Limits.Streams)}
	}
	return func() { count(-1) }, nil
}

// sender writes server-sent events.
type sender struct {
	mu sync.Mutex
	w  http.ResponseWriter
	// at is the id of the last event that was passed, and sent that of the last that the subscriber knows of.
	at, sent uint64
	err      error
}

func (s *sender) write(message string) {
	control := http.NewResponseController(s.w)
	_ = control.SetWriteDeadline(time.Now().Add(writeLimit))
	if _, err := s.w.Write([]byte(message)); s.err == nil {
		s.err = cmp.Or(err, control.Flush())
	}
	_ = control.SetWriteDeadline(time.Time{})
}

func (s *sender) say(message string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.write(message)
}

func (s *sender) pass(id uint64, data []byte, send bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.at = id
	if send {
		s.sent = id
		s.write(fmt.Sprintf("id: %d\ndata: %s\n\n", id, data))
	}
	return s.err
}

// mark tells the subscriber of any events that its filter passed over, so that it does not come back to before them.
func (s *sender) mark() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sent != s.at {
		s.sent = s.at
		s.write(fmt.Sprintf("id: %d\n\n", s.at))
	}
}
