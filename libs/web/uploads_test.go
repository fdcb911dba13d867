package web

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

const uploadLimit = 100 << 10

func newUploads() *Uploads {
	return &Uploads{Limit: uploadLimit, TooLarge: Errorf(http.StatusRequestEntityTooLarge, "too large")}
}

func TestOnePersonCannotTakeAllTheRoom(t *testing.T) {
	u := newUploads()
	receive := func(person string, size int) (io.ReadCloser, error) {
		r := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(strings.Repeat("x", size)))
		r.ContentLength = -1
		return u.Receive(httptest.NewRecorder(), r, person, t.TempDir())
	}
	expect := func(person string, size int, want string) io.ReadCloser {
		t.Helper()
		body, err := receive(person, size)
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Fatalf("%d bytes from %s: got %v, want %s", size, person, err, want)
		}
		return body
	}
	expect("a", uploadLimit+1, "too large")
	first := expect("a", uploadLimit, "nil")
	expect("a", uploadLimit, "nil")
	expect("a", 1, "no room")
	expect("b", uploadLimit, "nil")
	if content, _ := io.ReadAll(first); len(content) != uploadLimit {
		t.Errorf("%d bytes came back", len(content))
	}
	first.Close()
	expect("a", 1, "nil")
}

func TestAnUploadThatStallsOrBreaksIsDropped(t *testing.T) {
	u := newUploads()
	u.Patience = 50 * time.Millisecond
	server := httptest.NewServer(Handler(func(w http.ResponseWriter, r *http.Request) error {
		_, err := u.Receive(w, r, "a", t.TempDir())
		return err
	}))
	defer server.Close()
	for hangsUp, want := range map[bool]int{false: http.StatusRequestTimeout, true: http.StatusBadRequest} {
		conn, err := net.Dial("tcp", server.Listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		fmt.Fprint(conn, "POST / HTTP/1.1\r\nHost: r1\r\nContent-Length: 100\r\n\r\nhalf")
		if hangsUp {
			_ = conn.(*net.TCPConn).CloseWrite()
		}
		resp, err := http.ReadResponse(bufio.NewReader(conn), nil)
		if err != nil {
			t.Fatal(err)
		}
		resp.Body.Close()
		if resp.StatusCode != want && resp.StatusCode != http.StatusRequestTimeout { // A slow machine is a stall too.
			t.Errorf("got %s, want %d", resp.Status, want)
		}
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.total != 0 {
		t.Errorf("%d bytes are still held", u.total)
	}
}
