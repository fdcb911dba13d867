package s3

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/r1/r1/libs/blob"
)

func TestABucketOverItsQuotaIsAnOutage(t *testing.T) {
	for _, c := range []struct {
		status int
		code   string
		outage bool
	}{
		{400, "XMinioAdminBucketQuotaExceeded", true},
		{403, "QuotaExceeded", true},
		{403, "AccessDenied", false},
	} {
		store := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			w.WriteHeader(c.status)
			fmt.Fprintf(w, "<Error><Code>%s</Code></Error>", c.code)
		}))
		t.Cleanup(store.Close)
		bucket, err := Open(store.URL+"/bucket", func(string) string { return "dummy" })
		if err != nil {
			t.Fatal(err)
		}
		if _, err := bucket.Area(Packs).Write(t.Context(), strings.NewReader("x")); err == nil ||
			errors.Is(err, blob.ErrUnreachable) != c.outage {
			t.Errorf("%s: got %v", c.code, err)
		}
	}
}
