// Package attest holds the keys of r1's roles, and signs and checks events and
// DSSE envelopes with them. Keys are Ed25519, used through sigstore.
package attest

import (
	"bytes"
	"crypto"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/sigstore/sigstore/pkg/cryptoutils"
	"github.com/sigstore/sigstore/pkg/signature"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/disk"
)

var roles = contracts.Roles()

// Signer signs as one role.
type Signer struct {
	PublicKey
	// Shared is true if a server's process holds other services' keys beside this one. Each event then says so.
	Shared bool
	signer signature.Signer
}

func (s Signer) sign(message []byte) ([]byte, error) {
	return s.signer.SignMessage(bytes.NewReader(message))
}

// Keyring holds the private keys that one process has.
type Keyring map[contracts.Role]Signer

// Share marks the keys as being in a process that holds other services' too.
func (k Keyring) Share() {
	for role, signer := range k {
		signer.Shared = true
		k[role] = signer
	}
}

// OpenKeyring loads every role's key from dir, and makes those that do not exist yet.
func OpenKeyring(dir string) (Keyring, error) {
	ring := Keyring{}
	for _, role := range roles {
		path := keyPath(dir, role)
		signer, err := openKey(path, role)
		if err != nil {
			return nil, fmt.Errorf("the %s key, %s: %w; restore it from a back-up", role, path, err)
		}
		ring[role] = signer
	}
	return ring, nil
}

func keyPath(dir string, role contracts.Role) string { return filepath.Join(dir, string(role)+".key") }

func openKey(path string, role contracts.Role) (Signer, error) {
	pem, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = createKey(path)
		if err == nil {
			pem, err = os.ReadFile(path) // Another process's key may have won.
		}
	}
	if err != nil {
		return Signer{}, err
	}
	return ParseKey(pem, role)
}

// ParseKey reads a role's private key.
func ParseKey(pem []byte, role contracts.Role) (Signer, error) {
	private, err := cryptoutils.UnmarshalPEMToPrivateKey(pem, cryptoutils.SkipPassword)
	if err != nil {
		return Signer{}, err
	}
	signer, err := signature.LoadSigner(private, crypto.SHA256)
	if err != nil {
		return Signer{}, err
	}
	public, err := signer.PublicKey()
	if err != nil {
		return Signer{}, err
	}
	key, err := newPublicKey(role, public)
	return Signer{PublicKey: key, signer: signer}, err
}

// GenerateKey returns a new private key, as PEM.
func GenerateKey() ([]byte, error) {
	_, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	return cryptoutils.MarshalPrivateKeyToPEM(private)
}

func createKey(path string) error {
	pem, err := GenerateKey()
	if err != nil {
		return err
	}
	return disk.Create(path, pem)
}

// Trust returns the public halves of the keys.
func (k Keyring) Trust() Trust {
	trust := Trust{Version: trustVersion}
	for _, role := range roles {
		if signer, ok := k[role]; ok {
			trust.Keys = append(trust.Keys, signer.PublicKey)
		}
	}
	return trust
}
