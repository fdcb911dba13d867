package image

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/gofrs/flock"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/disk/cache"
	"github.com/r1/r1/libs/settings"
)

// Store is the images in a cache, as one mission may use them.
type Store struct {
	Cache string
	Env   settings.Environ
	// Granted lists the images that may come from any host, with this machine's registry credentials.
	Granted []string
	// OnlyGranted closes the public registries.
	OnlyGranted bool
	// Served is true if it is a server's policy that grants images.
	Served bool
}

// For returns the store for a mission.
func For(spec contracts.Spec, cacheDir string, env settings.Environ) Store {
	return Store{
		Cache: cacheDir, Env: env,
		Granted: spec.PrivateImages, OnlyGranted: spec.NoPublicRegistries, Served: spec.Served(),
	}
}

// Error is an image that cannot be had.
type Error struct {
	Image string
	Cause error
}

func (e *Error) Error() string {
	return fmt.Sprintf("the image %s cannot be pulled: %v", Short(e.Image), e.Cause)
}

func (e *Error) Unwrap() error { return e.Cause }

// Pinned is a name that ends in a digest.
type Pinned struct {
	Name string
	// Stale is true if the registry did not answer, so that the digest is the one that the tag had last time.
	Stale bool
}

// Pin finds the digest that a name stands for now.
func (s Store) Pin(ctx context.Context, written string) (Pinned, error) {
	n, err := Parse(written)
	if err != nil {
		return Pinned{}, err
	}
	if err := s.mayAsk(n); err != nil {
		return Pinned{}, &Error{written, err}
	}
	if n.digest() != "" && s.has(n) {
		return Pinned{Name: written}, nil
	}
	memo := filepath.Join(s.Cache, "tags", s.key(n, n.ref.Name()))
	f, err := s.find(ctx, n)
	last, unknown := os.ReadFile(memo)
	stale := errors.Is(err, errAway) && unknown == nil && ctx.Err() == nil
	switch {
	case stale:
		f.digest = string(last)
	case err != nil:
		return Pinned{}, &Error{written, err}
	case f.digest != string(last):
		_ = disk.Write(memo, []byte(f.digest)) // Without it, the tag only needs its registry next time.
	}
	n, err = n.pin(f.digest)
	return Pinned{n.String(), stale}, err
}

// key names something about an image in the cache. What a grant has fetched is kept apart, so that knowing a digest
// does not get anyone a private image.
func (s Store) key(n Name, what string) string {
	if n.Among(s.Granted) {
		what += " granted in " + n.Repository()
	}
	return contracts.DigestOf([]byte(what)).Hex()[:32]
}

func (s Store) dir(n Name) string { return filepath.Join(s.Cache, "images", s.key(n, n.digest())) }

func (s Store) has(n Name) bool {
	_, err := os.Stat(filepath.Join(s.dir(n), cache.About))
	return err == nil
}

// Progress hears how many of an image's bytes have arrived. It is called only if the image must be pulled.
type Progress func(arrived, total int64)

// Open returns the image of a pinned name, and pulls it unless it is in the cache. It stays there until Close.
func (s Store) Open(ctx context.Context, pinned string, progress Progress) (*Image, error) {
	n, err := Parse(pinned)
	if err != nil {
		return nil, err
	}
	if n.digest() == "" {
		return nil, &Error{pinned, errors.New("its name has no digest")}
	}
	if err := s.mayAsk(n); err != nil {
		return nil, &Error{pinned, err}
	}
	dir := s.dir(n)
	if image := hold(dir); image != nil {
		return image, nil
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return nil, err
	}
	turn := flock.New(dir + ".lock")
	defer turn.Close()
	if _, err := turn.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return nil, err
	}
	if image := hold(dir); image != nil { // Another process has pulled it meanwhile.
		return image, nil
	}
	image, err := s.pull(ctx, n, progress)
	switch {
	case ctx.Err() != nil && err != nil:
		return nil, context.Cause(ctx)
	case err != nil:
		return nil, &Error{pinned, err}
	}
	return image, nil
}

// pull unpacks an image beside its place in the cache, and moves it there once it is whole.
func (s Store) pull(ctx context.Context, n Name, progress Progress) (_ *Image, err error) {
	limit, err := sizeLimit(s.Env.Get(LimitVariable))
	if err != nil {
		return nil, err
	}
	f, err := s.find(ctx, n)
	if err != nil {
		return nil, err
	}
	dir := s.dir(n)
	partial := dir + ".partial"
	if err := errors.Join(disk.Remove(partial), disk.Remove(dir)); err != nil {
		return nil, err
	}
	about, _ := json.Marshal(settingsOf(f.config)) // It is plain data.
	if err := disk.Write(filepath.Join(partial, cache.About), about); err != nil {
		return nil, err
	}
	image := hold(partial)
	if image == nil {
		return nil, errors.New("the cache was emptied meanwhile; try again")
	}
	defer func() {
		if err != nil {
			image.Close()
			_ = disk.Remove(partial) // The cache's own limit deals with what is left.
		}
	}()
	if err := download(f, newUnpacker(image.Root, limit), progress); err != nil {
		return nil, s.explainDownload(n, err)
	}
	image.Root = filepath.Join(dir, rootFolder)
	return image, os.Rename(partial, dir)
}

func (s Store) explainDownload(n Name, err error) error {
	if disk.IsFull(err) {
		return err
	}
	return s.explain(n, err)
}

// LimitVariable sets how large an unpacked image may be, in MiB.
const LimitVariable = "R1_MAX_IMAGE_MIB"

const defaultLimit = 20 << 30

func sizeLimit(setting string) (int64, error) {
	if setting == "" {
		return defaultLimit, nil
	}
	mib, err := strconv.ParseUint(setting, 10, 32)
	if err != nil {
		return 0, fmt.Errorf("%s is %q; give a whole number of MiB, such as 4096", LimitVariable, setting)
	}
	return int64(mib) << 20, nil
}
