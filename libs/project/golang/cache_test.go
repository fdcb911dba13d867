package golang

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 4 && os.Args[1] == "keep" {
		if seed.Keep(os.Args[2], os.Args[3], os.Stdin, os.Stdout) != nil {
			os.Exit(1)
		}
		return
	}
	m.Run()
}

// compiles builds a package with the real go command, and reports whether that started the compiler.
func compiles(t *testing.T, dir string, env ...string) bool {
	build := exec.Command("go", "build", "-x", ".")
	build.Dir, build.Env = dir, append(append(os.Environ(), "GOFLAGS=", "GOWORK=off"), env...)
	out, err := build.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return bytes.Contains(out, []byte("/compile -o"))
}

func TestACacheIsSeededWithOnlyWhatABuildNames(t *testing.T) {
	users, own := t.TempDir(), t.TempDir()
	module := func(code string) string {
		dir := t.TempDir()
		for name, content := range map[string]string{"go.mod": "module a\n", "a.go": "package a\n" + code} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		return dir
	}
	known, private, unknown := module("var A = 1"), module(`var S = "trade secret"`), module("var B = 2")
	if !compiles(t, known, "GOCACHE="+users) || !compiles(t, private, "GOCACHE="+users) {
		t.Fatal("an empty cache needs no compiler")
	}
	server := httptest.NewServer(http.StripPrefix("/", seed.Serve(users)))
	defer server.Close()
	seeded := []string{"GOCACHE=" + own, "GOCACHEPROG=" + os.Args[0] + " keep " + own + " " + server.URL + "/"}
	if compiles(t, known, seeded...) || !compiles(t, unknown, seeded...) {
		t.Error("only what the user has not built should be compiled")
	}
	if compiles(t, known, "GOCACHE="+own) || compiles(t, unknown, "GOCACHE="+own) {
		t.Error("go cannot use the cache by itself")
	}
	if exec.Command("grep", "-rq", "trade secret", own).Run() == nil {
		t.Error("another project's code was passed on")
	}
}

func TestACacheAnswersNothingButAnActionsID(t *testing.T) {
	cache, action := buildCache(t.TempDir()), sha256.Sum256(nil)
	if _, err := cache.put(action[:], action[:], strings.NewReader("x")); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{"", "e3", "e3/", "../x"} {
		request, answer := httptest.NewRequest(http.MethodGet, "/", nil), httptest.NewRecorder()
		request.URL.Path = path
		if cache.ServeHTTP(answer, request); answer.Code != http.StatusNotFound {
			t.Errorf("%q: %d", path, answer.Code)
		}
	}
	short, _ := json.Marshal(cacheRequest{ID: 1, Command: "put"})
	var said strings.Builder
	if err := cache.keep("", bytes.NewReader(short), &said); err != nil || !strings.Contains(said.String(), "wrong size") {
		t.Error(said.String(), err)
	}
}
