// Package host is the wiring: the only package that knows every service. It opens an installation, which is either all
// under R1_HOME, with an embedded NATS server and a file store, or one service's part of a shared one. It then gives
// each service what that service works with.
package host

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/blob/hidden"
	"github.com/r1/r1/libs/blob/s3"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/evidence/attest"
	"github.com/r1/r1/libs/journal/bus"
	"github.com/r1/r1/libs/project/toolchain"
	"github.com/r1/r1/libs/settings"
	"github.com/r1/r1/services/gateway/grants"
	"github.com/r1/r1/services/host/replay"
	"github.com/r1/r1/services/internal/worker"
	"github.com/r1/r1/services/ledger/head"
)

// Home is an open R1_HOME.
type Home struct {
	Dir    string
	Env    settings.Environ
	Blobs  blob.Store
	Hidden hidden.Store
	Keys   attest.Keyring
	// Trust holds the public halves of Keys, and of the keys that are retired.
	Trust attest.Trust
	Bus   *bus.Conn
	Head  head.Place
	// Bucket is nil unless R1_S3_URL is set.
	Bucket *s3.Bucket
	// Version is this program's. Whoever opens the home sets it.
	Version string
	// Warnings are what opening it found.
	Warnings []string
	// Toolchains, if it is set, holds what was found of this machine's for the one mission that this process runs.
	Toolchains func() *toolchain.Host
	// Services are those that work on a mission.
	Services map[contracts.Role]worker.Service

	// keepers hold the blobs that r1 gc may drop.
	keepers []blob.Keeper
	// temporary is true for a home that is not the one which the environment names.
	temporary bool
	// outer is the real home, if this one is a scratch copy that plays a recording.
	outer     *Home
	recording *replay.Recording
}

// formatVersion is the layout of R1_HOME that this program reads and writes.
const formatVersion = "1"

// Open connects to R1_HOME, making it and its keys on first use.
func Open(env settings.Environ) (*Home, error) {
	dir := env.HomeDir()
	if dir == "" {
		return nil, settings.ErrNoHome
	}
	return openHome(env, dir, nil)
}

// OpenAt is Open for a folder that the caller has chosen.
func OpenAt(env settings.Environ, dir string) (*Home, error) { return openHome(env, dir, nil) }

func openHome(env settings.Environ, dir string, outer *Home) (h *Home, err error) {
	h = &Home{Env: env, Services: services(), temporary: dir != env.HomeDir()}
	if err := h.prepare(dir); err != nil {
		return nil, fmt.Errorf("cannot use %s as R1_HOME: %w", dir, err)
	}
	if _, err := h.cacheLimit(); err != nil {
		h.Warnings = append(h.Warnings, err.Error())
	}
	h.Blobs.Held = grants.Credentials(env)
	if outer != nil {
		h.layer(outer)
	}
	if env.Get("R1_S3_URL") != "" {
		if h.Bucket, err = s3.Open(env.Get("R1_S3_URL"), env.Get); err != nil {
			return nil, err
		}
	}
	forLedger := *h // The host may start while h is in use.
	h.Bus, err = bus.Local(h.path("bus"), forLedger.StartLedger)
	return h, err
}

func (h *Home) locate(dir string) (err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	h.Dir, err = filepath.EvalSymlinks(dir)
	return err
}

// checkFormat refuses a home that a later r1 has made, and marks a new one.
func (h *Home) checkFormat() error {
	version, err := os.ReadFile(h.path("format"))
	if errors.Is(err, os.ErrNotExist) {
		return disk.Create(h.path("format"), []byte(formatVersion+"\n"))
	}
	if found := strings.TrimSpace(string(version)); err == nil && found != formatVersion {
		return fmt.Errorf("it has format %s, and this r1 reads format %s; upgrade r1", found, formatVersion)
	}
	return err
}

// prepare opens the stores and the keys in a folder.
func (h *Home) prepare(dir string) (err error) {
	if err := h.locate(dir); err != nil {
		return err
	}
	if err := h.checkFormat(); err != nil {
		return err
	}
	objects, hidden := blob.Dir(h.path("objects")), blob.Dir(h.path("hidden"))
	h.Blobs.Backend, h.Hidden.Blobs.Backend = objects, hidden
	h.keepers = []blob.Keeper{objects, hidden}
	h.Head = head.File(h.path("objects", "head"))

	if h.Keys, err = attest.OpenKeyring(h.path("keys")); err != nil {
		return err
	}
	var replaced []contracts.Role
	h.Trust, replaced, err = attest.OpenTrust(h.path("keys"), h.Keys)
	if replaced != nil {
		const format = "the private keys of %v had gone from %s, so new ones sign from now on; " +
			"old receipts still verify, and whoever checks new ones needs r1 keys export again"
		h.Warnings = append(h.Warnings, fmt.Sprintf(format, replaced, h.path("keys")))
	}
	return err
}

func (h *Home) path(names ...string) string {
	return filepath.Join(append([]string{h.Dir}, names...)...)
}

// Close disconnects. If this process hosts the bus, another takes over.
func (h *Home) Close() { h.Bus.Close() }
