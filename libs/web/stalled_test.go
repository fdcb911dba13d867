package web

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"testing"
	"time"
)

func TestAStoppingServerWaitsForWorkAndNotForStalledSenders(t *testing.T) {
	listener, err := Listen("127.0.0.1:0", "", "")
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	arrived, work, served := make(chan struct{}), make(chan struct{}), make(chan error, 1)
	handler := Handler(func(_ http.ResponseWriter, r *http.Request) error {
		arrived <- struct{}{}
		if r.URL.Path == "/refused" {
			return Errorf(http.StatusUnauthorized, "no token")
		}
		if _, err := io.ReadAll(r.Body); err != nil {
			return err
		}
		<-work
		return r.Context().Err()
	})
	go func() { served <- listener.Serve(ctx, handler, time.Hour) }()
	send := func(path, body string) (answered func(want int)) {
		conn, err := net.Dial("tcp", listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { conn.Close() })
		fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: r1\r\nContent-Length: 4\r\n\r\n%s", path, body)
		<-arrived
		return func(want int) {
			limit := conn.SetDeadline(time.Now().Add(20 * time.Second))
			resp, err := http.ReadResponse(bufio.NewReader(conn), nil)
			if err = errors.Join(limit, err); err != nil {
				t.Fatalf("%s: %v", path, err)
			}
			defer resp.Body.Close()
			if resp.StatusCode != want {
				t.Errorf("%s: got %s", path, resp.Status)
			}
		}
	}
	whole, stalled, refused := send("/whole", "abcd"), send("/stalled", "ab"), send("/refused", "ab")
	stop()
	stalled(http.StatusServiceUnavailable)
	refused(http.StatusUnauthorized)
	close(work)
	whole(http.StatusOK)
	if err := <-served; err != nil {
		t.Error(err)
	}
}
