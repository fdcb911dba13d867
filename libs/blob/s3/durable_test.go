package s3

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAWriteSucceedsOnlyOnceItIsSynced(t *testing.T) {
	store := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("Saw", fmt.Sprint(r.Host, r.RequestURI, " ", string(body)))
	}))
	defer store.Close()
	address, _ := url.Parse(store.URL)
	var synced []string
	front := Durable(address, func(object string) error {
		synced = append(synced, object)
		if strings.HasSuffix(object, "bad") {
			return errors.New("the disk has failed")
		}
		return nil
	})
	send := func(method, target string) *httptest.ResponseRecorder {
		answer := httptest.NewRecorder()
		front.ServeHTTP(answer, httptest.NewRequest(method, "http://r1-s3:7070"+target, strings.NewReader("content")))
		return answer
	}

	if saw := send(http.MethodPut, "/r1/a%2Bb?x=;").Header().Get("Saw"); saw != "r1-s3:7070/r1/a%2Bb?x=; content" {
		t.Errorf("the signed parts of the request became %q", saw)
	}
	send(http.MethodGet, "/r1/read")
	send(http.MethodHead, "/r1/found")
	if status := send(http.MethodPut, "/r1/bad").Code; status != http.StatusServiceUnavailable {
		t.Errorf("a write that could not be synced got %d", status)
	}
	if got := strings.Join(synced, " "); got != "/r1/a+b /r1/found /r1/bad" {
		t.Errorf("synced %s", got)
	}
}

func TestSyncingStaysInItsFolder(t *testing.T) {
	dir := t.TempDir()
	if err := os.Symlink(t.TempDir(), filepath.Join(dir, "outside")); err != nil {
		t.Fatal(err)
	}
	data, err := os.OpenRoot(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer data.Close()
	for object, fails := range map[string]bool{"/r1/deleted": false, "/../..": false, "/outside": true} {
		if err := SyncIn(data)(object); (err != nil) != fails {
			t.Errorf("%s: %v", object, err)
		}
	}
}
