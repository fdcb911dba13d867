package e2e

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/client"
)

var errEnough = errors.New("enough")

// collect returns the IDs of a subscription's events, up to its end or the nth seal.
func collect(ctx context.Context, c *client.Client, s client.Subscription, seals int) (ids []string, err error) {
	err = c.Events(ctx, s, func(e client.Event) error {
		ids = append(ids, e.ID)
		if e.Type == (contracts.MissionSealed{}).EventType() {
			seals--
			if seals == 0 {
				return errEnough
			}
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		err = nil
	}
	return ids, err
}

func idsOf(events []contracts.Event, prefix string) (ids []string) {
	for _, e := range events {
		if strings.HasPrefix(e.Type, prefix) {
			ids = append(ids, e.ID)
		}
	}
	return ids
}

// flaky is a way to the server that breaks each connection once it has carried some bytes of an answer.
func (o *office) flaky(token string, bytes int64) *client.Client {
	c := o.client(token)
	dial := func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := (&net.Dialer{}).DialContext(ctx, network, address)
		return cut{conn, io.LimitReader(conn, bytes)}, err
	}
	c.HTTP = &http.Client{Transport: &http.Transport{DialContext: dial}}
	return c
}

type cut struct {
	net.Conn
	rest io.Reader
}

func (c cut) Read(p []byte) (int, error) { return c.rest.Read(p) }

func TestStreamsHaveNoGapOrRepeatAcrossBreaksAndARestart(t *testing.T) {
	script, reached := hold(2, turns(bash("echo 1"), bash("echo 2"), fix, done))
	o := newOffice(newWorld(t, answerProject, script), "")
	id := o.exits(0, simple("--detach", "--project", "shop")...).Mission
	<-reached
	reader := o.token("reader", "read", "shop")
	subscriptions := []client.Subscription{
		{Mission: id},
		{},
		{Mission: id, Types: []string{"mission"}},
		{Types: []string{"r1.mission.*"}},
		{Mission: id, After: 3},
	}
	got := make([][]string, len(subscriptions))
	var readers sync.WaitGroup
	for i, s := range subscriptions {
		readers.Go(func() {
			var err error
			s.Follow = true
			if got[i], err = collect(t.Context(), o.flaky(reader, 6000), s, 1); err != nil {
				t.Error(err)
			}
		})
	}
	o.ends(contracts.Verified, simple("--project", "other")...)
	o.restart(syscall.SIGKILL)
	readers.Wait()
	log := o.events(id)
	all, some := idsOf(log, ""), idsOf(log, "r1.mission.")
	for i, want := range [][]string{all, all, some, some, all[3:]} {
		if !slices.Equal(got[i], want) {
			t.Errorf("%+v got %d events, and the log has %d for it", subscriptions[i], len(got[i]), len(want))
		}
	}

	path := "/v1/missions/" + id + "/events"
	_, _, rest := o.request(http.MethodGet, path+"?after=1", reader, "", "Last-Event-ID", fmt.Sprint(len(log)-2))
	ids := regexp.MustCompile(`(?m)^id: \d+`).FindAllString(rest, -1)
	equal(o.world, "after Last-Event-ID", fmt.Sprint(ids), fmt.Sprintf("[id: %d id: %d]", len(log)-1, len(log)))
	for query, want := range map[string]int{
		fmt.Sprint("after=", len(log)):   204,
		"after=now":                      204,
		fmt.Sprint("after=", len(log)+1): 400,
		"after=-1":                       400,
		"type=verdikt":                   400,
	} {
		status, _, _ := o.request(http.MethodGet, path+"?"+query, reader, "")
		equal(o.world, query, status, want)
	}
}
