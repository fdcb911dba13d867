package workspace

import (
	"crypto/rand"
	"net/http"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/shim"
)

// wantSeed has each session draw on the user's own build cache, for one that the checkout starts without.
func (w *Workspace) wantSeed(cache project.BuildCache) {
	if cache.Seed == nil || w.tools.Locate(cache.Seed) == "" {
		return
	}
	if slices.ContainsFunc(w.manifests.Paths(), func(name string) bool { return path.Base(name) == cache.Seed.Manifest }) {
		w.seeds = append(w.seeds, cache)
	}
}

// serveSeeds answers a new session's requests for entries of the user's build caches, and returns the variables that
// make its tools ask. The caches are not lent, since they hold the user's other projects too.
func (w *Workspace) serveSeeds() (env []string, _ error) {
	for _, cache := range w.seeds {
		listener, err := w.Listen()
		if err != nil {
			return nil, err
		}
		secret := "/" + rand.Text() + "/" // Some sandboxes share the machine's loopback.
		server := &http.Server{
			Handler:           http.StripPrefix(secret, cache.Seed.Serve(w.tools.Locate(cache.Seed))),
			ReadHeaderTimeout: time.Minute,
		}
		go server.Serve(listener) //nolint:errcheck // It ends when it is closed.
		w.stops = append(w.stops, func() { server.Close() })

		own := filepath.Join(w.Inside.Home, strings.TrimPrefix(cache.Dir, "home/"))
		command := shim.SeedCommand(w.Self(), cache.Seed, own, "http://"+listener.Addr().String()+secret)
		env = append(env, cache.Seed.Variable+"="+command)
	}
	return env, nil
}
