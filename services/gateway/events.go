package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/client"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/journal/bus"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/web/access"
)

// Events implements missions.Missions.
func (s Session) Events(ctx context.Context, asked client.Subscription, visit func(client.Event) error) error {
	stream, err := s.subscribe(ctx, asked, "")
	if err != nil || stream.complete {
		return err
	}
	return stream.each(ctx, func(e client.Event, wanted bool) error {
		if !wanted {
			return nil
		}
		return visit(e)
	})
}

// stream is a subscription to one mission's log, or to every mission's. It pulls each record from the log as the
// subscriber takes the last, and buffers none.
type stream struct {
	client.Subscription
	bus *bus.Conn
	// log is the mission's ID or "*", and position is how far the bus has been read.
	log      string
	position uint64
	// place says what an event means to the subscriber.
	place func(context.Context, contracts.Event, bus.Record) (placement, error)
	// complete is true if the subscriber has every event of a mission that has ended.
	complete bool
}

type placement struct {
	// id is the event's number in its mission's log, or its position in the whole log if the stream is of all missions.
	id            uint64
	visible, last bool
}

// subscribe checks a subscription. One to all missions may be narrowed to a project.
func (s Session) subscribe(ctx context.Context, asked client.Subscription, project string) (*stream, error) {
	if err := mission.Types(asked.Types).Vet(); err != nil {
		return nil, badRequest("%w", err)
	}
	if asked.Mission == "" {
		return s.subscribeToAll(ctx, asked, project)
	}
	log, err := s.open(ctx, asked.Mission)
	if err != nil {
		return nil, err
	}
	state := log.State()
	if err := startWithin(&asked, uint64(state.Seq)); err != nil {
		return nil, err
	}
	place := func(_ context.Context, e contracts.Event, _ bus.Record) (placement, error) {
		sealsNow := e.Seq >= state.Seq && e.Type == contracts.MissionSealed{}.EventType()
		hadEnded := e.Seq == state.Seq && state.Sealed != nil
		return placement{id: uint64(e.Seq), visible: true, last: sealsNow || hadEnded}, nil
	}
	return &stream{
		Subscription: asked,
		bus:          s.g.Bus,
		log:          log.ID(),
		position:     log.PositionOf(int(asked.After)),
		place:        place,
		complete:     state.Sealed != nil && asked.After == uint64(state.Seq),
	}, nil
}

func (s Session) subscribeToAll(ctx context.Context, asked client.Subscription, project string) (*stream, error) {
	extent, err := s.g.Bus.Extent(ctx)
	if err != nil {
		return nil, err
	}
	if err := startWithin(&asked, extent.Last); err != nil {
		return nil, err
	}
	projects, _ := lru.New[string, string](10_000) // It fails only for a size that is not positive.
	place := func(ctx context.Context, e contracts.Event, record bus.Record) (placement, error) {
		its, known := projects.Get(e.Mission)
		if !known {
			first, _, err := s.g.Bus.Next(ctx, e.Mission, 0)
			if err != nil {
				return placement{}, err
			}
			entry, _ := journal.Decode(first) // A damaged mission has no project.
			submitted, _ := entry.Payload.(contracts.MissionSubmitted)
			its = submitted.Spec.Project
			projects.Add(e.Mission, its)
		}
		visible := access.Sees(s.caller, its) && (project == "" || strings.EqualFold(project, its))
		return placement{id: record.Position, visible: visible}, nil
	}
	return &stream{Subscription: asked, bus: s.g.Bus, log: "*", position: asked.After, place: place}, nil
}

// startWithin fixes where a subscription starts, in a stream that ends at an ID for now.
func startWithin(asked *client.Subscription, end uint64) error {
	if asked.FromNow {
		asked.After = end
	}
	if asked.After > end {
		const format = "Last-Event-ID and after must be now, or the id of an event in this stream, which ends at %d"
		return badRequest(format, end)
	}
	return nil
}

var errComplete = errors.New("the stream is complete")

// each visits every event that the stream passes, and says whether the subscriber wants it and may see it.
func (s *stream) each(ctx context.Context, visit func(e client.Event, wanted bool) error) (err error) {
	visitRecord := func(record bus.Record) error {
		s.position = record.Position
		var e contracts.Event
		if json.Unmarshal(record.Data, &e) != nil {
			return nil //nolint:nilerr // An audit reports a damaged record.
		}
		at, err := s.place(ctx, e, record)
		if err != nil {
			return err
		}
		wanted := at.visible && mission.Types(s.Types).Has(e.Type)
		if err := visit(client.Event{Event: e, Position: at.id, Raw: record.Data}, wanted); err != nil || !at.last {
			return err
		}
		return errComplete
	}
	if s.Follow {
		err = s.bus.Follow(ctx, s.log, func() uint64 { return s.position }, visitRecord)
	} else {
		err = s.bus.Read(ctx, s.log, s.position, visitRecord)
	}
	if errors.Is(err, errComplete) {
		return nil
	}
	return err
}
