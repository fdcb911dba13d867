package install

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/pack"
	"github.com/r1/r1/libs/pack/registry"
	"github.com/r1/r1/libs/settings"
	"github.com/r1/r1/libs/text"
)

const (
	publishersFile    = "publishers.json"
	publishersVersion = 1
)

type publishers struct {
	Version    int              `json:"version"`
	Publishers []pack.Publisher `json:"publishers"`
}

func readPublishers(path string) ([]pack.Publisher, error) {
	data, err := disk.ReadInput(path)
	file := publishers{Version: publishersVersion}
	if err == nil {
		err = text.UnmarshalJSON(data, &file)
	}
	if err == nil && file.Version != publishersVersion {
		err = fmt.Errorf("it has version %d; upgrade r1", file.Version)
	}
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return file.Publishers, nil
}

// Trust returns whose packs the operator accepts, and which are revoked.
func Trust(e settings.Environ) (t pack.Trust, err error) {
	for _, path := range e.Settings(publishersFile) {
		some, err := readPublishers(path)
		t.Publishers = append(t.Publishers, some...)
		if err != nil {
			return t, err
		}
	}
	if e.HomeDir() != "" {
		t.Revoked, err = Registries(e).Revoked()
		accepted, _ := os.ReadDir(unsignedDir(e)) // There may be none.
		t.Unsigned = map[contracts.Digest]bool{}
		for _, file := range accepted {
			t.Unsigned[contracts.Digest("sha256:"+file.Name())] = true
		}
	}
	return t, err
}

// unsignedDir has a file for each unsigned pack that was installed here. A lock file cannot stand for that, since
// anyone can write one.
func unsignedDir(e settings.Environ) string { return filepath.Join(e.HomeDir(), "unsigned") }

func acceptUnsigned(e settings.Environ, pin contracts.Pack) error {
	if e.HomeDir() == "" {
		return settings.ErrNoHome
	}
	return disk.Write(filepath.Join(unsignedDir(e), pin.Digest.Hex()), []byte(pin.String()+"\n"))
}

// EditPublishers changes those in R1_HOME.
func EditPublishers(e settings.Environ, edit func([]pack.Publisher) ([]pack.Publisher, error)) error {
	if e.HomeDir() == "" {
		return settings.ErrNoHome
	}
	path := filepath.Join(e.HomeDir(), publishersFile)
	guard := flock.New(e.HomeDir(), flock.SetFlag(os.O_RDONLY))
	if err := os.MkdirAll(e.HomeDir(), 0o700); err != nil {
		return err
	}
	if err := guard.Lock(); err != nil {
		return err
	}
	defer guard.Close()
	all, err := readPublishers(path)
	if err == nil {
		all, err = edit(all)
	}
	if err != nil {
		return err
	}
	data, _ := json.MarshalIndent(publishers{publishersVersion, all}, "", "  ") // Strings encode.
	return disk.Write(path, append(data, '\n'))
}

// Registries returns what this installation has seen of registries.
func Registries(e settings.Environ) registry.Memory {
	return registry.Memory(filepath.Join(e.HomeDir(), "registries"))
}

// Registry returns a client of the registry that the operator names.
func Registry(e settings.Environ, address string) (*registry.Client, error) {
	if address == "" {
		return nil, errors.New("say which registry with --registry URL, or R1_REGISTRY")
	}
	url, err := registry.CleanURL(address)
	if e.HomeDir() == "" {
		err = settings.ErrNoHome
	}
	if err != nil {
		return nil, err
	}
	return &registry.Client{URL: url, Token: e.Token(), Memory: Registries(e)}, Registries(e).Note(url)
}

// lockedRegistry returns a client of the registry that a lock file names. Anyone can write one, so it gets the token
// only if the operator has named it too.
func lockedRegistry(e settings.Environ, address string) (c *registry.Client, named bool) {
	url, err := registry.CleanURL(address)
	if err != nil || e.HomeDir() == "" {
		return nil, false
	}
	usual, _ := registry.CleanURL(e.Get("R1_REGISTRY"))
	c = &registry.Client{URL: url, Memory: Registries(e)}
	named = url == usual || c.Memory.Noted(url)
	if named {
		c.Token = e.Token()
	}
	return c, named
}

const askLimit = 3 * time.Second

// AskRegistries learns of revocations for some shelves' packs, and returns a warning for each registry that is not
// heard from.
func AskRegistries(ctx context.Context, e settings.Environ, s Shelves) []string {
	var sources []string
	for _, f := range slices.Concat(s.Operator, s.Repository) {
		sources = append(sources, Sources(f.Sub(Dir))...)
	}
	if sources == nil {
		return nil
	}
	return ask(ctx, e, sources, false)
}

// ask reads the logs of R1_REGISTRY and of some sources. One that only a lock file names gets no request until the
// operator installs from that lock.
func ask(ctx context.Context, e settings.Environ, sources []string, installing bool) (warnings []string) {
	ctx, cancel := context.WithTimeout(ctx, askLimit)
	defer cancel()
	asked := map[string]bool{}
	for _, source := range append(sources, e.Get("R1_REGISTRY")) {
		c, named := lockedRegistry(e, source)
		if c == nil || asked[c.URL] {
			continue
		}
		asked[c.URL] = true
		if !named && !installing && !c.Memory.Seen(c.URL) {
			warnings = append(warnings, "a pack from "+c.URL+" may have been revoked, "+
				"and that registry has never been asked; run r1 skills pack install")
		} else if err := c.Sync(ctx); err != nil {
			warnings = append(warnings, fmt.Sprintf("a pack may have been revoked since %s last answered: %v", c.URL, err))
		}
	}
	return warnings
}
