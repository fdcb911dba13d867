// Package oci gives tests a registry on loopback, and makes images for it from this machine's programs.
package oci

import (
	"archive/tar"
	"bytes"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/r1/r1/libs/testenv"
)

// The account that may read the repositories whose names start with "private".
const (
	User     = "reader"
	Password = "the-password-of-the-reader"
)

// Registry is a registry in the test's own process.
type Registry struct {
	*httptest.Server
	// Host is its address, as an image's name has it.
	Host string
	// Requests counts those that it has had since the last push.
	Requests atomic.Int64

	t testing.TB
}

// Start returns a registry that lasts as long as the test. Wrap may change its answers.
func Start(t testing.TB, wrap ...func(http.Handler) http.Handler) *Registry {
	r := &Registry{t: t}
	handler := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	for _, outer := range wrap {
		handler = outer(handler)
	}
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		r.Requests.Add(1)
		user, password, _ := req.BasicAuth()
		guarded := req.URL.Path == "/v2/" || strings.HasPrefix(req.URL.Path, "/v2/private")
		if guarded && (user != User || password != Password) {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, req)
	}))
	t.Cleanup(r.Close)
	r.Host = r.Listener.Addr().String()
	return r
}

// Entry is a part of a layer.
type Entry struct {
	tar.Header
	Content string
}

// File returns a file that can be run.
func File(path, content string) Entry {
	return Entry{tar.Header{Typeflag: tar.TypeReg, Name: path, Mode: 0o755}, content}
}

// Link returns a symbolic link.
func Link(path, target string) Entry {
	return Entry{Header: tar.Header{Typeflag: tar.TypeSymlink, Name: path, Linkname: target}}
}

// Programs returns some of this machine's programs under /bin, with the libraries that they need.
func Programs(t testing.TB, programs ...string) (layer []Entry) {
	t.Helper()
	testenv.Need(t, append(programs, "ldd")...)
	added := map[string]bool{}
	add := func(path, from string) {
		if added[path] {
			return
		}
		content, err := os.ReadFile(from)
		must(t, err)
		layer = append(layer, File(path, string(content)))
		added[path] = true
	}
	for _, program := range programs {
		path, _ := exec.LookPath(program)
		add("/bin/"+program, path)
		needed, _ := exec.Command("ldd", path).Output() // It fails for a program that needs none.
		for word := range strings.FieldsSeq(string(needed)) {
			if strings.HasPrefix(word, "/") {
				add(word, word)
			}
		}
	}
	return layer
}

// Archive returns a layer as it is stored, with no compression.
func Archive(t testing.TB, entries ...Entry) []byte {
	t.Helper()
	var archive bytes.Buffer
	out := tar.NewWriter(&archive)
	for _, entry := range entries {
		entry.Size = int64(len(entry.Content))
		must(t, out.WriteHeader(&entry.Header))
		_, err := io.WriteString(out, entry.Content)
		must(t, err)
	}
	must(t, out.Close())
	return archive.Bytes()
}

// Image returns an image for this machine.
func Image(t testing.TB, config v1.Config, layers ...[]byte) v1.Image {
	t.Helper()
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: runtime.GOARCH, Config: config})
	must(t, err)
	for _, layer := range layers {
		image, err = mutate.AppendLayers(image, static.NewLayer(layer, types.OCIUncompressedLayer))
		must(t, err)
	}
	return image
}

// Push stores an image or an index under REPOSITORY:TAG, and returns its whole name.
func (r *Registry) Push(tag string, image remote.Taggable) string {
	r.t.Helper()
	ref, err := name.ParseReference(r.Host + "/" + tag)
	must(r.t, err)
	must(r.t, remote.Push(ref, image, remote.WithAuth(&authn.Basic{Username: User, Password: Password})))
	r.Requests.Store(0)
	return ref.String()
}

// PushFiles is Push for an image of one layer.
func (r *Registry) PushFiles(tag string, config v1.Config, entries ...Entry) string {
	r.t.Helper()
	return r.Push(tag, Image(r.t, config, Archive(r.t, entries...)))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
