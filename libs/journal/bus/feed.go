package bus

import (
	"bytes"
	"context"
	"encoding/json"
	"strconv"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/r1/r1/contracts"
)

// eventStream is the subscribers' copy of the missions' events. It lives in an account of its own, since whoever may
// make a consumer can have its messages sent to any subject there, and its subjects have the type, which the log's
// cannot.
var eventStream = jetstream.StreamConfig{Name: contracts.EventStream, Subjects: []string{"r1.events.>"}}

const positionHeader = "R1-Position"

// Feed copies every mission's events to the subscribers' stream, in order and once each, until ctx ends or it fails.
// Of several processes that feed at once, all but one soon return nil.
func (c *Conn) Feed(ctx context.Context) error {
	copied, position, err := c.fed(ctx)
	if err != nil {
		return err
	}
	err = c.Follow(ctx, "*", func() uint64 { return position }, func(r Record) error {
		var e contracts.Event
		position = r.Position
		if json.Unmarshal(r.Data, &e) != nil {
			return nil // An audit reports a damaged record.
		}
		msg := &nats.Msg{Subject: contracts.EventSubject(e.Mission, e.Type), Data: r.Data, Header: nats.Header{
			"Content-Type": {"application/cloudevents+json"}, positionHeader: {strconv.FormatUint(r.Position, 10)},
		}}
		attempt, cancel := context.WithTimeout(ctx, c.attemptLimit)
		defer cancel()
		ack, err := c.js.PublishMsg(attempt, msg, jetstream.WithExpectLastSequence(copied))
		if err == nil {
			copied = ack.Sequence
		}
		return err
	})
	if isConflict(err) {
		return nil
	}
	return err
}

// fed returns how many events have been copied, and the position of the last of them that the log has. That is
// the very last, unless the log has been restored from a back-up.
func (c *Conn) fed(ctx context.Context) (copied, position uint64, err error) {
	var stream jetstream.Stream
	if err := c.retry(ctx, func(ctx context.Context) (err error) {
		err = c.ensure(ctx, eventStream)
		if err == nil {
			stream, err = c.js.Stream(ctx, eventStream.Name)
		}
		return err
	}); err != nil {
		return 0, 0, err
	}
	state := stream.CachedInfo().State
	for seq := state.LastSeq; seq >= max(1, state.FirstSeq); seq-- {
		var msg *jetstream.RawStreamMsg
		if err := c.retry(ctx, func(ctx context.Context) (err error) {
			msg, err = stream.GetMsg(ctx, seq)
			return err
		}); err != nil {
			return 0, 0, err
		}
		position, _ = strconv.ParseUint(msg.Header.Get(positionHeader), 10, 64) // Without it, nothing is found.
		if r, _, err := c.At(ctx, position); err != nil || bytes.Equal(r.Data, msg.Data) {
			return state.LastSeq, position, err
		}
	}
	return state.LastSeq, 0, nil
}
