package image

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"github.com/klauspost/compress/zstd"

	"github.com/r1/r1/libs/disk/cache"
	"github.com/r1/r1/libs/testenv/oci"
)

func TestMain(m *testing.M) {
	for _, name := range []string{"HOME", "DOCKER_CONFIG", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME", "REGISTRY_AUTH_FILE"} {
		os.Setenv(name, "/nonexistent") // No test may find the developer's own registry credentials.
	}
	os.Exit(m.Run())
}

func storeFor(t *testing.T, granted ...string) Store {
	return Store{Cache: t.TempDir(), Granted: granted}
}

func get(t *testing.T, s Store, name string) (*Image, error) {
	t.Helper()
	pinned, err := s.Pin(t.Context(), name)
	if err != nil {
		return nil, err
	}
	image, err := s.Open(t.Context(), pinned.Name, func(int64, int64) {})
	if err == nil {
		t.Cleanup(image.Close)
	}
	return image, err
}

// holds requires an image, and that it has just these files and links, beside those under /etc.
func holds(t *testing.T, s Store, name string, want ...string) *Image {
	t.Helper()
	image, err := get(t, s, name)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	err = filepath.WalkDir(image.Root, func(path string, d fs.DirEntry, err error) error {
		name := strings.TrimPrefix(path, image.Root+"/")
		if target, err := os.Readlink(path); err == nil {
			got = append(got, name+"->"+target)
		} else if !d.IsDir() && !strings.HasPrefix(name, "etc/") {
			content, _ := os.ReadFile(path)
			got = append(got, name+"="+string(content))
		}
		return err
	})
	if err != nil || fmt.Sprint(got) != fmt.Sprint(want) {
		t.Fatalf("the image holds %v (%v), want %v", got, err, want)
	}
	return image
}

func refuses(t *testing.T, s Store, name, why string) {
	t.Helper()
	if _, err := get(t, s, name); err == nil || !strings.Contains(err.Error(), why) {
		t.Fatalf("the error is %v, want %q", err, why)
	}
}

func special(kind byte, name, target string, mode int64) oci.Entry {
	return oci.Entry{Header: tar.Header{Typeflag: kind, Name: name, Linkname: target, Mode: mode}}
}

func TestLayersLieOverEachOther(t *testing.T) {
	r := oci.Start(t)
	var gzipped bytes.Buffer
	first := gzip.NewWriter(&gzipped)
	_, _ = first.Write(oci.Archive(t,
		special(tar.TypeDir, "closed", "", 0), oci.File("closed/a", "1"),
		oci.File("gone/a", "1"), oci.File("hidden/old", "1"), oci.File("hidden/deep/old", "1"),
		oci.File("first", "1"), special(tar.TypeLink, "second", "first", 0),
		oci.Link("bin", "/usr/bin"), oci.File("turned/a", "1"),
	))
	first.Close()
	encoder, _ := zstd.NewWriter(nil)
	second := encoder.EncodeAll(oci.Archive(t,
		oci.File(".wh.gone", ""), oci.File("first", "2"), oci.File("bin/tool", "2"), oci.File("turned", "2"),
		oci.File("hidden/deep/new", "2"), oci.File("hidden/.wh..wh..opq", ""), oci.File("closed/b", "2"),
	), nil)
	name := r.Push("dev:1", oci.Image(t, v1.Config{}, gzipped.Bytes(), second))
	holds(t, storeFor(t, name), name,
		"bin->/usr/bin", "closed/a=1", "closed/b=2", "first=2", "hidden/deep/new=2", "second=1", "turned=2", "usr/bin/tool=2")
}

func TestUnpackingStaysInsideAndGivesNoPrivilege(t *testing.T) {
	r, outside := oci.Start(t), t.TempDir()
	mine := filepath.Join(outside, "mine")
	if err := os.WriteFile(mine, []byte("mine"), 0o600); err != nil {
		t.Fatal(err)
	}
	name := r.PushFiles("dev:1", v1.Config{},
		oci.File("../../up", "1"), oci.Link("out", outside), oci.File("out/.wh.mine", ""),
		special(tar.TypeLink, "hard", "out/mine", 0), oci.Link("over", mine), oci.File("over", "1"),
		special(tar.TypeChar, "null", "", 0o666), special(tar.TypeFifo, "pipe", "", 0o666),
		special(tar.TypeReg, "su", "", 0o6777),
	)
	image := holds(t, storeFor(t, name), name, "out->"+outside, "over=1", "su=", "up=1")
	if content, _ := os.ReadFile(mine); string(content) != "mine" {
		t.Errorf("a file outside now holds %q", content)
	}
	if info, _ := os.Stat(image.Root + "/su"); info.Mode()&^0o755 != 0 {
		t.Errorf("a program has the mode %v", info.Mode())
	}

	name = r.PushFiles("dev:2", v1.Config{}, oci.File(".wh...", ""))
	refuses(t, storeFor(t, name), name, "which no image may have")
}

func TestALargeImageIsRefusedAndLeavesNothing(t *testing.T) {
	name := oci.Start(t).PushFiles("dev:1", v1.Config{}, oci.File("large", strings.Repeat("x", 2<<20)))
	s := storeFor(t, name)
	s.Env = []string{LimitVariable + "=1"}
	refuses(t, s, name, "more than 1 MiB; raise "+LimitVariable)
	if left, _ := filepath.Glob(s.Cache + "/images/*/*"); left != nil {
		t.Errorf("it left %v", left)
	}
}

func TestAnAlteredLayerIsRefused(t *testing.T) {
	alter := func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method != http.MethodGet || !strings.Contains(r.URL.Path, "/blobs/") {
				next.ServeHTTP(w, r)
				return
			}
			answer := httptest.NewRecorder()
			next.ServeHTTP(answer, r)
			_, _ = w.Write(bytes.ReplaceAll(answer.Body.Bytes(), []byte("honest"), []byte("forged")))
		})
	}
	name := oci.Start(t, alter).PushFiles("dev:1", v1.Config{}, oci.File("tool", "honest"))
	refuses(t, storeFor(t, name), name, "checksum")
}

func TestAPinnedImageStaysWhenItsTagMovesAndWorksOffline(t *testing.T) {
	r := oci.Start(t)
	name := r.PushFiles("dev:1", v1.Config{}, oci.File("version", "old"))
	s := storeFor(t, name)
	old, err := s.Pin(t.Context(), name)
	if err != nil || !strings.HasPrefix(old.Name, name+"@sha256:") {
		t.Fatalf("it is pinned as %v: %v", old, err)
	}
	r.PushFiles("dev:1", v1.Config{}, oci.File("version", "new"))
	holds(t, s, old.Name, "version=old")
	holds(t, s, name, "version=new")

	r.Close()
	holds(t, s, old.Name, "version=old")
	holds(t, s, name, "version=new")
	if again, _ := s.Pin(t.Context(), name); !again.Stale {
		t.Error("nothing says that the tag may have moved")
	}
	refuses(t, storeFor(t, name), name, "its registry does not answer")
}

func TestOnlyAGrantReachesAPrivateHostOrSpendsCredentials(t *testing.T) {
	r := oci.Start(t)
	name := r.PushFiles("private/dev:1", v1.Config{}, oci.File("secret", "1"))
	s := storeFor(t, r.Host+"/private/other")
	refuses(t, s, name, "--allow-image "+r.Host+"/private/dev,")
	if n := r.Requests.Load(); n > 0 {
		t.Fatalf("the registry had %d requests", n)
	}
	s.Granted = []string{r.Host + "/private/dev"}
	refuses(t, s, name, "docker login "+r.Host)

	config, login := t.TempDir(), base64.StdEncoding.EncodeToString([]byte(oci.User+":"+oci.Password))
	t.Setenv("DOCKER_CONFIG", config)
	auths := fmt.Appendf(nil, `{"auths": {%q: {"auth": %q}}}`, r.Host, login)
	if err := os.WriteFile(config+"/config.json", auths, 0o600); err != nil {
		t.Fatal(err)
	}
	holds(t, s, name, "secret=1")
	pinned, _ := s.Pin(t.Context(), name)

	// On a public registry, a repository gets what anyone gets, even if it knows the digest of an image in the cache.
	usual := publicRegistries
	t.Cleanup(func() { publicRegistries = usual })
	publicRegistries, s.Granted = []string{r.Host}, nil
	refuses(t, s, name, "is private")
	refuses(t, s, pinned.Name, "is private")
	open := r.PushFiles("open:1", v1.Config{}, oci.File("tool", "1"))
	holds(t, s, open, "tool=1")
	s.OnlyGranted = true
	refuses(t, s, open, "--allow-image")
}

func TestALayerOnAnotherHostIsNotFetched(t *testing.T) {
	elsewhere := oci.Start(t)
	layer := static.NewLayer(oci.Archive(t), types.DockerForeignLayer)
	image, _ := mutate.Append(oci.Image(t, v1.Config{}), mutate.Addendum{Layer: layer, URLs: []string{elsewhere.URL}})
	name := oci.Start(t).Push("dev:1", image)
	refuses(t, storeFor(t, name), name, "outside its registry")
	if n := elsewhere.Requests.Load(); n > 0 {
		t.Errorf("the other host had %d requests", n)
	}
}

func TestThisMachinesPlatformIsChosen(t *testing.T) {
	r := oci.Start(t)
	other, _ := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: "mips"})
	entry := func(image v1.Image, architecture string) mutate.IndexAddendum {
		platform := &v1.Platform{OS: "linux", Architecture: architecture}
		return mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: platform}}
	}
	ours := oci.Image(t, v1.Config{}, oci.Archive(t, oci.File("ours", "1")))
	name := r.Push("dev:all", mutate.AppendManifests(empty.Index, entry(other, "mips"), entry(ours, runtime.GOARCH)))
	s := storeFor(t, name)
	holds(t, s, name, "ours=1")
	refuses(t, s, r.Push("dev:mips", other), "it is for linux/mips")
	refuses(t, s, r.Host+"/dev:misspelt", "check the name and the tag")
}

func TestOnePullServesAllAndTheCacheDropsOnlyWhatIsUnused(t *testing.T) {
	name := oci.Start(t).PushFiles("dev:1", v1.Config{}, oci.File("tool", "1"))
	s := storeFor(t, name)
	pinned, _ := s.Pin(t.Context(), name)
	images, pulls := make([]*Image, 3), 0
	var opening sync.WaitGroup
	for i := range images {
		opening.Go(func() {
			images[i], _ = s.Open(t.Context(), pinned.Name, func(arrived, total int64) {
				if arrived == total {
					pulls++
				}
			})
		})
	}
	opening.Wait()
	if pulls != 1 {
		t.Errorf("it was pulled %d times", pulls)
	}
	for _, image := range images {
		cache.Trim(s.Cache, 0)
		if _, err := os.Stat(image.Root + "/tool"); err != nil {
			t.Fatal(err)
		}
		image.Close()
	}
	cache.Trim(s.Cache, 0)
	if s.has(mustParse(t, pinned.Name)) {
		t.Error("an image that nothing uses outlasted a limit of nothing")
	}
}

func mustParse(t *testing.T, written string) Name {
	t.Helper()
	n, err := Parse(written)
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func TestNames(t *testing.T) {
	for written, want := range map[string]string{
		"python:3.13":              "docker.io/library/python true",
		"docker.io/library/python": "docker.io/library/python true",
		"ghcr.io/acme/dev:2":       "ghcr.io/acme/dev true",
		"ghcr.io.example/acme/dev": "ghcr.io.example/acme/dev false",
		"ghcr.io:8443/acme/dev":    "ghcr.io:8443/acme/dev false",
		"localhost:5000/dev":       "localhost:5000/dev false",
	} {
		n := mustParse(t, written)
		if got := fmt.Sprint(n.Repository(), " ", n.Public()); got != want {
			t.Errorf("%s is %s, want %s", written, got, want)
		}
	}
	for _, written := range []string{"", "Python", "https://ghcr.io/acme/dev", "a b", "${IMAGE}", "dev@sha256:../.."} {
		if _, err := Parse(written); err == nil {
			t.Errorf("%q passes for an image", written)
		}
	}
}
