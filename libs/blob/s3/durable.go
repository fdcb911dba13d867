package s3

import (
	"errors"
	"io/fs"
	"log/slog"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path"
	"syscall"
)

// Durable stands before an object store that keeps each object as the file BUCKET/KEY, and never syncs it. It passes
// every request on as it was signed, and holds back a success until sync has made the object durable.
func Durable(store *url.URL, sync func(object string) error) http.Handler {
	return &httputil.ReverseProxy{
		// versitygw can leave the end of a body unread, and would take that for the start of another client's request.
		Transport: &http.Transport{DisableCompression: true, DisableKeepAlives: true},
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host = store.Scheme, store.Host
			r.Out.URL.RawQuery = r.In.URL.RawQuery
		},
		ModifyResponse: func(resp *http.Response) error {
			// A HEAD counts, since a client that finds an object there does not write it again.
			if resp.Request.Method == http.MethodGet || resp.StatusCode/100 != 2 {
				return nil
			}
			return sync(resp.Request.URL.Path)
		},
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, err error) {
			slog.WarnContext(r.Context(), "a request to the store failed", "error", err)
			w.WriteHeader(http.StatusServiceUnavailable)
		},
	}
}

// SyncIn returns a function that flushes an object's file under a folder, and each folder on the way to it. What is not
// there, as after a deletion, is passed over.
func SyncIn(data *os.Root) func(object string) error {
	return func(object string) error {
		for name := path.Clean("/" + object); ; name = path.Dir(name) {
			err := syncFile(data, "."+name)
			if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
				return err
			}
			if name == "/" {
				return nil
			}
		}
	}
}

func syncFile(root *os.Root, name string) error {
	file, err := root.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	return file.Sync()
}
