package host

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/pack"
	"github.com/r1/r1/libs/pack/registry"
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
		err = json.Unmarshal([]byte(text.Decode(data)), &file)
	}
	if err == nil && file.Version != publishersVersion {
		err = fmt.Errorf("it has version %d; upgrade r1", file.Version)
	}
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return file.Publishers, nil
}

// PackTrust returns whose packs the operator accepts, and which are revoked.
func (e Environ) PackTrust() (t pack.Trust, err error) {
	for _, path := range e.Settings(publishersFile) {
		some, err := readPublishers(path)
		t.Publishers = append(t.Publishers, some...)
		if err != nil {
			return t, err
		}
	}
	if e.HomeDir() != "" {
		t.Revoked, err = e.Registries().Revoked()
		accepted, _ := os.ReadDir(e.unsignedDir()) // There may be none.
		t.Unsigned = map[contracts.Digest]bool{}
		for _, file := range accepted {
			t.Unsigned[contracts.Digest("sha256:"+file.Name())] = true
		}
	}
	return t, err
}

// unsignedDir has a file for each unsigned pack that was installed here. A lock file cannot stand for that, since
// anyone can write one.
func (e Environ) unsignedDir() string { return filepath.Join(e.HomeDir(), "unsigned") }

func (e Environ) acceptUnsigned(pin contracts.Pack) error {
	if e.HomeDir() == "" {
		return errNoHome
	}
	return disk.Write(filepath.Join(e.unsignedDir(), strings.TrimPrefix(string(pin.Digest), "sha256:")), []byte(pin.String()+"\n"))
}

// EditPublishers changes those in R1_HOME.
func (e Environ) EditPublishers(edit func([]pack.Publisher) ([]pack.Publisher, error)) error {
	if e.HomeDir() == "" {
		return errNoHome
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
func (e Environ) Registries() registry.Memory {
	return registry.Memory(filepath.Join(e.HomeDir(), "registries"))
}

// Registry returns a client of the registry that the operator names.
func (e Environ) Registry(address string) (*registry.Client, error) {
	if address == "" {
		return nil, errors.New("say which registry with --registry URL, or R1_REGISTRY")
	}
	url, err := registry.CleanURL(address)
	if e.HomeDir() == "" {
		err = errNoHome
	}
	if err != nil {
		return nil, err
	}
	return &registry.Client{URL: url, Token: e.Token(), Memory: e.Registries()}, e.Registries().Note(url)
}

// lockedRegistry returns a client of the registry that a lock file names. Anyone can write one, so it gets the token
// only if the operator has named it too.
func (e Environ) lockedRegistry(address string) (c *registry.Client, named bool) {
	url, err := registry.CleanURL(address)
	if err != nil || e.HomeDir() == "" {
		return nil, false
	}
	usual, _ := registry.CleanURL(e.Get("R1_REGISTRY"))
	c = &registry.Client{URL: url, Memory: e.Registries()}
	named = url == usual || c.Memory.Noted(url)
	if named {
		c.Token = e.Token()
	}
	return c, named
}
