package attest

import (
	"bytes"
	"crypto"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/sigstore/sigstore/pkg/cryptoutils"
	"github.com/sigstore/sigstore/pkg/signature"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/text"
)

const trustVersion = 1

// Trust is a trust file: the public keys that a reader accepts, each for one role.
type Trust struct {
	Version int         `json:"version"`
	Keys    []PublicKey `json:"keys"`
}

// PublicKey is an entry of a trust file.
type PublicKey struct {
	// ID is the start of the SHA-256 of the key's DER form.
	ID   string         `json:"id"`
	Role contracts.Role `json:"role"`
	PEM  string         `json:"public_key"`
	// Retired keys sign nothing new, and still vouch for what they signed.
	Retired bool `json:"retired,omitempty"`

	verifier signature.Verifier
}

func newPublicKey(role contracts.Role, public crypto.PublicKey) (PublicKey, error) {
	der, err := cryptoutils.MarshalPublicKeyToDER(public)
	if err != nil {
		return PublicKey{}, err
	}
	sum := sha256.Sum256(der)
	verifier, err := signature.LoadVerifier(public, crypto.SHA256)
	pem := cryptoutils.PEMEncode(cryptoutils.PublicKeyPEMType, der)
	return PublicKey{ID: fmt.Sprintf("%x", sum[:16]), Role: role, PEM: string(pem), verifier: verifier}, err
}

// ParseTrust reads a trust file.
func ParseTrust(data []byte) (Trust, error) {
	var t Trust
	if err := text.UnmarshalJSON(data, &t); err != nil || len(t.Keys) == 0 {
		return t, errors.New("not a trust file; make one with r1 keys export")
	}
	if t.Version != trustVersion {
		return t, fmt.Errorf("the trust file has version %d; this r1 reads version %d", t.Version, trustVersion)
	}
	listed := t.Keys
	t.Keys = nil
	for i, k := range listed {
		public, err := cryptoutils.UnmarshalPEMToPublicKey([]byte(k.PEM))
		var key PublicKey
		if err == nil {
			key, err = newPublicKey(k.Role, public)
		}
		if err != nil {
			return t, fmt.Errorf("key %d of the trust file: %w", i+1, err)
		}
		// Files that were joined repeat keys. A key is retired if any of its entries is.
		if t.index(key.ID) < 0 {
			t.Keys = append(t.Keys, key)
		}
		kept := &t.Keys[t.index(key.ID)]
		if kept.Role != k.Role {
			return t, fmt.Errorf("the trust file gives one key both the %s and %s roles; each needs its own", kept.Role, k.Role)
		}
		kept.Retired = kept.Retired || k.Retired
	}
	return t, nil
}

// Current returns the keys that are not retired.
func (t Trust) Current() Trust {
	t.Keys = slices.DeleteFunc(slices.Clone(t.Keys), func(k PublicKey) bool { return k.Retired })
	return t
}

// Retiring returns t with those of some earlier keys that it lacks, as retired.
func (t Trust) Retiring(earlier Trust) Trust {
	for _, k := range earlier.Keys {
		k.Retired = true
		if t.index(k.ID) < 0 {
			t.Keys = append(slices.Clip(t.Keys), k)
		}
	}
	return t
}

func (t Trust) verify(role contracts.Role, keyID string, message, sig []byte) error {
	for _, k := range t.Keys {
		if k.ID == keyID && k.Role == role {
			if k.verifier.VerifySignature(bytes.NewReader(sig), bytes.NewReader(message)) != nil {
				return fmt.Errorf("the %s's signature does not match: the content was changed", role)
			}
			return nil
		}
	}
	return fmt.Errorf("key %q is not trusted for the %s role; if the keys were rotated, export them again", keyID, role)
}

func (t Trust) index(id string) int {
	return slices.IndexFunc(t.Keys, func(k PublicKey) bool { return k.ID == id })
}
