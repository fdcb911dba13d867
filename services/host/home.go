// Package host is one process's hold on an installation: all of it under R1_HOME, with an embedded NATS server
// and a file store, or one service's part of a shared one. It turns requests into missions, and gives services what
// they work with.
package host

import (
	"context"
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
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/journal/bus"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/project/toolchain"
	"github.com/r1/r1/libs/result"
	"github.com/r1/r1/libs/settings"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/web/access"
	"github.com/r1/r1/services/host/replay"
	"github.com/r1/r1/services/internal/worker"
	"github.com/r1/r1/services/ledger"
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
	// Warnings are what opening it found.
	Warnings []string
	// Services are those that work on a mission.
	Services map[contracts.Role]worker.Service

	// keepers hold the blobs that r1 gc may drop.
	keepers []blob.Keeper
	// discovered gives one pool what LookAhead found.
	discovered <-chan *toolchain.Host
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
	h = &Home{Env: env, Services: services()}
	if err := h.prepare(dir); err != nil {
		return nil, fmt.Errorf("cannot use %s as R1_HOME: %w", dir, err)
	}
	if _, err := h.cacheLimit(); err != nil {
		h.Warnings = append(h.Warnings, err.Error())
	}
	h.Blobs.Held = Credentials(env)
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

// StartLedger serves the ledger until stop is called.
func (h *Home) StartLedger(conn *bus.Conn) (stop func(), err error) {
	signer := h.Keys[contracts.Ledger]
	return ledger.Start(ledger.Config{
		Bus: conn, Shared: conn.Shared, Blobs: blob.Store{Backend: h.Blobs.Backend}, Head: h.Head,
		Signer: signer, Trust: h.Trust, Alone: len(h.Keys) == 1 && !signer.Shared, Catalog: h.CatalogFile(),
	})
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

func (h *Home) prepare(dir string) error {
	if err := h.locate(dir); err != nil {
		return err
	}
	version, err := os.ReadFile(h.path("format"))
	if errors.Is(err, os.ErrNotExist) {
		err = disk.Create(h.path("format"), []byte(formatVersion+"\n"))
	} else if found := strings.TrimSpace(string(version)); err == nil && found != formatVersion {
		err = fmt.Errorf("it has format %s, and this r1 reads format %s; upgrade r1", found, formatVersion)
	}
	if err != nil {
		return err
	}
	h.keepers, h.Head = []blob.Keeper{blob.Dir(h.path("objects")), blob.Dir(h.path("hidden"))}, head.File(h.path("objects", "head"))
	h.Blobs.Backend, h.Hidden.Blobs.Backend = h.keepers[0], h.keepers[1]
	var replaced []contracts.Role
	h.Keys, err = attest.OpenKeyring(h.path("keys"))
	if err == nil {
		h.Trust, replaced, err = attest.OpenTrust(h.path("keys"), h.Keys)
	}
	if replaced != nil {
		h.Warnings = append(h.Warnings, fmt.Sprintf("the private keys of %v had gone from %s, so new ones sign from now on; old receipts still verify, "+
			"and whoever checks new ones needs r1 keys export again", replaced, h.path("keys")))
	}
	return err
}

func (h *Home) path(names ...string) string {
	return filepath.Join(append([]string{h.Dir}, names...)...)
}

// Close disconnects. If this process hosts the bus, another takes over.
func (h *Home) Close() { h.Bus.Close() }

// Order appends an operator's event.
func (h *Home) Order(ctx context.Context, j *journal.Journal, p contracts.Payload) error {
	return j.Order(ctx, h.Keys[contracts.Operator], p)
}

// Files returns a mission's files, which are in one store with those of every other.
func (h *Home) Files(string) result.Files {
	return result.Files{Dir: h.Dir, Env: h.Env, Blobs: h.Blobs, Hidden: h.Hidden}
}

// PublicKeys returns Trust.
func (h *Home) PublicKeys(context.Context) (attest.Trust, error) { return h.Trust, nil }

// Tokens returns the token log.
func (h *Home) Tokens() *access.Tokens {
	return &access.Tokens{Bus: h.Bus, Trust: h.Trust, Admin: h.Env.Token(), Signer: h.Keys[contracts.Operator]}
}

// Archives returns where published packs are: in the bucket if there is one, or else with the other blobs.
func (h *Home) Archives() blob.Backend {
	if h.Bucket == nil || h.Env.Shared() {
		return h.Blobs.Backend
	}
	return blob.Layers{h.Bucket.Area(s3.Packs), h.Blobs.Backend}
}

// Prices returns the built-in price table, under the operator's own.
func (h *Home) Prices() (llm.Table, error) {
	table := llm.BuiltIn()
	files, err := h.Env.SettingsFiles("prices.tsv")
	if err != nil {
		return nil, err
	}
	for _, path := range files {
		data, err := disk.ReadInput(path)
		if err == nil {
			err = table.Read(path, text.Decode(data))
		}
		if err != nil {
			return nil, err
		}
	}
	return table, nil
}
