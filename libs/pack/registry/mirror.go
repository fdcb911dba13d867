package registry

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/evidence/attest"
	"github.com/r1/r1/libs/evidence/tlog"
	"github.com/r1/r1/libs/pack"
)

// Memory is the folder where an installation keeps what it has seen of each registry's log, and every revocation.
type Memory string

func short(url string) string { return contracts.DigestOf([]byte(url)).Hex()[:32] }

func (m Memory) file(url string) string { return filepath.Join(string(m), short(url)+".json") }

// Note records that the operator has named a registry.
func (m Memory) Note(url string) error { return disk.Create(m.file(url)+".named", []byte(url+"\n")) }

// Noted reports whether they ever have.
func (m Memory) Noted(url string) bool {
	_, err := os.Stat(m.file(url) + ".named")
	return err == nil
}

// Forget drops a registry's key and checkpoint. Its revocations stay.
func (m Memory) Forget(url string) error { return os.Remove(m.file(url)) }

// Seen reports whether a registry's log has been read before.
func (m Memory) Seen(url string) bool {
	_, err := os.Stat(m.file(url))
	return err == nil
}

// Revoked returns what every registry has revoked. Each revocation is a file named after the digest and the registry,
// with the URL and the reason in it.
func (m Memory) Revoked() (map[contracts.Digest][]pack.Revocation, error) {
	revoked := map[contracts.Digest][]pack.Revocation{}
	entries, err := os.ReadDir(filepath.Join(string(m), "revoked"))
	for _, e := range entries {
		content, _ := os.ReadFile(filepath.Join(string(m), "revoked", e.Name())) // The name alone revokes.
		url, reason, _ := strings.Cut(string(content), "\n")
		digest, _, _ := strings.Cut(e.Name(), "-")
		d := contracts.Digest("sha256:" + digest)
		revoked[d] = append(revoked[d], pack.Revocation{Registry: url, Reason: reason, OwnOnly: url != "" && !m.Noted(url)})
	}
	if errors.Is(err, os.ErrNotExist) {
		err = nil
	}
	return revoked, err
}

const mirrorVersion = 1

// mirror is a registry's log as far as it has been read. The keys are trusted on first use.
type mirror struct {
	Version    int                       `json:"version"`
	URL        string                    `json:"url"`
	Keys       json.RawMessage           `json:"keys"`
	Checkpoint string                    `json:"checkpoint"`
	Edge       tlog.Edge                 `json:"edge"`
	Releases   map[string][]pack.Release `json:"releases"`
}

// ErrRolledBack is the error for a registry whose log is not the one that was seen before.
var ErrRolledBack = errors.New("the registry's log was rolled back or rewritten")

// Sync reads the log's new entries, and checks that with the old ones they give the signed checkpoint.
func (c *Client) Sync(ctx context.Context) error {
	path := c.Memory.file(c.URL)
	if err := os.MkdirAll(filepath.Join(string(c.Memory), "revoked"), 0o700); err != nil {
		return err
	}
	guard := flock.New(path + ".lock")
	if _, err := guard.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return err
	}
	defer guard.Close()
	m := &mirror{Version: mirrorVersion, URL: c.URL, Releases: map[string][]pack.Release{}}
	if data, err := os.ReadFile(path); err == nil && (json.Unmarshal(data, m) != nil || m.Version != mirrorVersion) {
		return fmt.Errorf("%s cannot be read; upgrade r1, or run r1 trust forget %s", path, c.URL)
	}
	for more := true; more; {
		page, err := call[LogPage](ctx, c, http.MethodGet, fmt.Sprint("log?start=", m.Edge.Size), nil)
		if err != nil {
			return err
		}
		first := m.Keys == nil
		if err := m.extend(page); err != nil {
			const format = "%w: %w. If its operator confirms a restore or new keys, run r1 trust forget %s"
			return fmt.Errorf(format, ErrRolledBack, err, c.URL)
		}
		more = page.More && len(page.Leaves) > 0
		if first || len(page.Leaves) > 0 {
			if err := c.Memory.keep(m, page.Leaves); err != nil {
				return err
			}
		}
	}
	c.mirror = m
	return nil
}

func (m *mirror) extend(page LogPage) error {
	if m.Edge.Size == 0 {
		m.Keys, _ = json.Marshal(page.Keys) // They came as JSON.
	}
	if page.Checkpoint == "" && m.Edge.Size == 0 && len(page.Leaves) == 0 {
		return nil
	}
	if page.Checkpoint == "" {
		return fmt.Errorf("it is empty, and it had %d entries", m.Edge.Size)
	}
	keys, err := attest.ParseTrust(m.Keys)
	if err != nil {
		return err
	}
	now, err := tlog.OpenCheckpoint(page.Checkpoint, keys)
	if err != nil {
		return errors.New("it is not signed by the key that was first seen there")
	}
	if now.N < m.Edge.Size {
		return fmt.Errorf("it has %d entries, and it had %d", now.N, m.Edge.Size)
	}
	for _, leaf := range page.Leaves {
		m.Edge = m.Edge.Add([]byte(leaf))
		if !m.note(leaf) {
			return fmt.Errorf("it cannot have the entry %.200q", leaf)
		}
	}
	m.Checkpoint = page.Checkpoint
	if m.Edge.Size != now.N || m.Edge.Hash() != now.Hash {
		return errors.New("its entries are not those that were seen before")
	}
	return nil
}

// note folds a leaf, and reports whether an honest registry could have it.
func (m *mirror) note(leaf string) bool {
	pin, reason, isPack := tlog.PackIn(leaf)
	if !isPack {
		return true
	}
	releases := m.Releases[pin.Name]
	i := slices.IndexFunc(releases, func(r pack.Release) bool { return r.Version == pin.Version })
	if reason == "" {
		_, err := pack.ParseNeed(pin.String())
		m.Releases[pin.Name] = append(releases, pack.Release{Pack: pin})
		return i < 0 && err == nil && blob.WellFormed(pin.Digest)
	}
	if i >= 0 {
		releases[i].Revoked = reason
	}
	return i >= 0 && releases[i].Pack == pin
}

// keep stores the revocations first, so that none is passed over after a crash.
func (m Memory) keep(state *mirror, leaves []string) error {
	for _, leaf := range leaves {
		if pin, reason, ok := tlog.PackIn(leaf); ok && reason != "" {
			path := filepath.Join(string(m), "revoked", pin.Digest.Hex()+"-"+short(state.URL))
			if err := disk.Write(path, []byte(state.URL+"\n"+reason)); err != nil {
				return err
			}
		}
	}
	data, _ := json.Marshal(state) // Its parts came from JSON.
	return disk.Write(m.file(state.URL), data)
}

// includes checks the inclusion proof of a version that the mirror has.
func (m *mirror) includes(pin contracts.Pack, proof string) error {
	keys, err := attest.ParseTrust(m.Keys)
	if err == nil {
		leaf, _ := tlog.Entry(contracts.Event{}, contracts.PackPublished{Pack: pin})
		_, err = tlog.Included(leaf, proof, keys)
	}
	if err != nil || !slices.ContainsFunc(m.Releases[pin.Name], func(r pack.Release) bool { return r.Pack == pin }) {
		return errors.Join(fmt.Errorf("%w: the registry does not prove that %s is in its log", pack.ErrInvalid, pin), err)
	}
	return nil
}
