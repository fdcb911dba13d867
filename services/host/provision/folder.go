package provision

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/evidence/attest"
)

// Folder has a folder for each secret, laid out as Kubernetes mounts one.
type Folder string

// Get returns an empty secret for one that is not there.
func (f Folder) Get(name string) (Secret, error) {
	s, err := readSecret(filepath.Join(string(f), name))
	if errors.Is(err, fs.ErrNotExist) {
		return Secret{}, nil
	}
	return s, err
}

func readSecret(dir string) (Secret, error) {
	entries, err := os.ReadDir(dir)
	s := Secret{}
	for _, e := range entries {
		if err == nil && !strings.HasPrefix(e.Name(), ".") {
			s[e.Name()], err = os.ReadFile(filepath.Join(dir, e.Name()))
		}
	}
	return s, err
}

func (f Folder) put(name string, s Secret) error {
	old, err := f.Get(name)
	if err != nil {
		return err
	}
	for file, content := range s {
		if err := disk.Write(filepath.Join(string(f), name, file), content); err != nil {
			return err
		}
	}
	for file := range old {
		if s[file] == nil {
			err = errors.Join(err, os.Remove(filepath.Join(string(f), name, file)))
		}
	}
	return err
}

// Own is what one service holds.
type Own struct {
	Keys  attest.Keyring
	Trust attest.Trust
	// Variables are NAME=value.
	Variables []string
}

// Read reads a service's secret from its folder.
func Read(dir, service string) (own Own, err error) {
	s, err := readSecret(dir)
	var signer attest.Signer
	if err == nil {
		signer, err = attest.ParseKey(s[keyFile], roleOf(service))
	}
	if err == nil {
		own.Trust, err = attest.ParseTrust(s[trustFile])
	}
	isSigner := func(k attest.PublicKey) bool { return k.ID == signer.ID && k.Role == signer.Role }
	if err == nil && !slices.ContainsFunc(own.Trust.Current().Keys, isSigner) {
		err = errors.New("its key is not the one that " + trustFile + " gives it")
	}
	if err != nil {
		return own, fmt.Errorf("the secrets of %s in %s: %w; r1 provision makes them", service, dir, err)
	}
	own.Keys = attest.Keyring{signer.Role: signer}
	for name, value := range s {
		if name == strings.ToUpper(name) {
			own.Variables = append(own.Variables, name+"="+strings.TrimSpace(string(value)))
		}
	}
	return own, nil
}
