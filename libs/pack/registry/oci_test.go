package registry

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/r1/r1/libs/disk/folder"
	"github.com/r1/r1/libs/pack"
)

func TestAPushWritesOnlyWhereNoOtherVersionCanBe(t *testing.T) {
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	p, err := pack.FromFolder(folder.Of("demo", map[string]string{pack.MetaFile: "name: demo\nversion: 1.1.0\n"}))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		tag    string
		lookup int
		writes bool
	}{
		{":1.0.0", http.StatusNotFound, false}, {":v1.0.0", http.StatusNotFound, false}, {"", http.StatusForbidden, false},
		{":1.1.0", http.StatusNotFound, true}, {":latest", http.StatusNotFound, true},
	} {
		var wrote atomic.Bool
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method != http.MethodGet && r.Method != http.MethodHead {
				wrote.Store(true)
			}
			w.WriteHeader(c.lookup)
		}))
		_, err := OCI{Reference: strings.Replace(server.URL, "http", "oci", 1) + "/demo" + c.tag}.Push(t.Context(), p)
		server.Close()
		if wrote.Load() != c.writes || err == nil {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
