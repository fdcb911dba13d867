package client

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/r1/r1/contracts"
)

// Subscription says which events to read.
type Subscription struct {
	// Mission is empty for all that the token may see.
	Mission string
	// Types are event types, or their starts such as "verdict". With none, every type is read.
	Types []string
	// After is the Position of the last event that the reader has. With FromNow, reading starts at the present end.
	After   uint64
	FromNow bool
	// Follow waits for new events: until the mission has ended, or for all missions until the context does.
	Follow bool
}

// Event is an event and its place in a subscription.
type Event struct {
	contracts.Event
	Position uint64
	// Raw is the event as it was signed.
	Raw []byte
}

// silence is how long a stream may say nothing, not even that it is alive, before it is opened again.
const silence = 45 * time.Second

// Events visits events in order, once each, whatever becomes of the connection. It returns the first error that visit
// does.
func (c *Client) Events(ctx context.Context, s Subscription, visit func(Event) error) error {
	path := "/v1/events"
	if s.Mission != "" {
		path = missionPath(s.Mission) + "/events"
	}
	return c.retry(ctx, func(progress func()) error {
		query := url.Values{"type": s.Types, "follow": {strconv.FormatBool(s.Follow)}}
		query.Set("after", strconv.FormatUint(s.After, 10))
		if s.FromNow {
			query.Set("after", "now")
		}
		stream, hangUp := context.WithCancel(ctx)
		defer hangUp()
		idle := time.AfterFunc(silence, hangUp)
		defer idle.Stop()
		resp, err := c.send(stream, request{method: http.MethodGet, path: path + "?" + query.Encode()})
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		if resp.StatusCode == http.StatusNoContent {
			return nil
		}
		return readMessages(resp.Body, func(m message) (err error) {
			idle.Stop() // The reader may take its time.
			defer idle.Reset(silence)
			defer progress()
			if m.id == "" {
				return nil
			}
			e := Event{Raw: m.data}
			e.Position, err = strconv.ParseUint(m.id, 10, 64)
			if err == nil && m.data != nil {
				err = json.Unmarshal(m.data, &e.Event)
				if err == nil {
					err = visit(e)
				}
			}
			s.After, s.FromNow = e.Position, false
			if err != nil {
				return final{err}
			}
			return nil
		})
	})
}

// message is a server-sent event. With no data it only moves the position on, and with no ID it only shows that the
// stream is alive.
type message struct {
	id   string
	data []byte
}

// endComment is the last line of a stream that is complete.
const endComment = ": end"

func readMessages(body io.Reader, visit func(message) error) error {
	lines, m := bufio.NewScanner(body), message{}
	lines.Buffer(nil, 4<<20)
	for lines.Scan() {
		name, value, _ := bytes.Cut(lines.Bytes(), []byte(": "))
		switch {
		case lines.Text() == endComment:
			return nil
		case string(name) == "id":
			m.id = string(value)
		case string(name) == "data":
			m.data = bytes.Clone(value)
		case len(lines.Bytes()) == 0:
			if err := visit(m); err != nil {
				return err
			}
			m = message{}
		}
	}
	return fmt.Errorf("the event stream broke off: %w", errors.Join(lines.Err(), io.ErrUnexpectedEOF))
}
