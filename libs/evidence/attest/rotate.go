package attest

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/disk"
)

// publicFile holds every public key that a folder has had, so that losing a private key disowns nothing.
const publicFile = "public.json"

// OpenTrust returns the keys in use and those that are retired, and records any that is new.
// Replaced lists the roles whose earlier key has gone since the last time.
func OpenTrust(dir string, ring Keyring) (trust Trust, replaced []contracts.Role, err error) {
	trust, path := ring.Trust(), filepath.Join(dir, publicFile)
	var known Trust
	data, err := os.ReadFile(path)
	if err == nil {
		known, err = ParseTrust(data)
	}
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return trust, nil, fmt.Errorf("%s: %w; restore it from a back-up", path, err)
	}
	for _, k := range known.Current().Keys {
		if ring[k.Role].ID != k.ID {
			replaced = append(replaced, k.Role)
		}
	}
	trust = trust.Retiring(known)
	if len(trust.Keys) == len(known.Keys) && replaced == nil {
		return trust, nil, nil
	}
	data, err = json.MarshalIndent(trust, "", "  ")
	if err == nil {
		err = disk.Write(path, data)
	}
	return trust, replaced, err
}

// Rotate replaces the keys of some roles, or of all if none is named. It keeps the old public keys, and destroys the
// private ones.
func Rotate(dir string, names []contracts.Role) (ring Keyring, err error) {
	if len(names) == 0 {
		names = roles
	}
	for _, role := range names {
		if !slices.Contains(roles, role) {
			return nil, fmt.Errorf("%q is not a role; the roles are %v", role, roles)
		}
	}
	for _, role := range slices.Compact(slices.Sorted(slices.Values(names))) {
		err = errors.Join(err, os.Remove(keyPath(dir, role)))
	}
	if err == nil {
		ring, err = OpenKeyring(dir)
	}
	if err == nil {
		_, _, err = OpenTrust(dir, ring)
	}
	return ring, err
}
