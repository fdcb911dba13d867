package attest

import (
	"bytes"
	"crypto"
	"crypto/sha256"
	"encoding/json"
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
	return PublicKey{ID: fmt.Sprintf("%x", sum[:16]), Role: role, PEM: string(cryptoutils.PEMEncode(cryptoutils.PublicKeyPEMType, der)), verifier: verifier}, err
}

// ParseTrust reads a trust file.
func ParseTrust(data []byte) (Trust, error) {
	var t Trust
	if err := json.Unmarshal([]byte(text.Decode(data)), &t); err != nil || len(t.Keys) == 0 {
		return t, errors.New("not a trust file; make one with r1 keys export")
	}
	if t.Version != trustVersion {
		return t, fmt.Errorf("the trust file has version %d; this r1 reads version %d", t.Version, trustVersion)
	}
	roleOf := map[string]contracts.Role{}
	for i, k := range t.Keys {
		public, err := cryptoutils.UnmarshalPEMToPublicKey([]byte(k.PEM))
		if err == nil {
			t.Keys[i], err = newPublicKey(k.Role, public)
			t.Keys[i].Retired = k.Retired
		}
		if err != nil {
			return t, fmt.Errorf("key %d of the trust file: %w", i+1, err)
		}
		if other, ok := roleOf[t.Keys[i].ID]; ok && other != k.Role {
			return t, fmt.Errorf("the trust file gives one key both the %s and %s roles; each needs its own", other, k.Role)
		}
		roleOf[t.Keys[i].ID] = k.Role
	}
	return t.distinct(), nil
}

// distinct lists each key once, as retired if any of its entries is. Files that were joined repeat keys.
func (t Trust) distinct() Trust {
	var keys []PublicKey
	for _, k := range t.Keys {
		if i := slices.IndexFunc(keys, func(have PublicKey) bool { return have.ID == k.ID }); i >= 0 {
			keys[i].Retired = keys[i].Retired || k.Retired
		} else {
			keys = append(keys, k)
		}
	}
	t.Keys = keys
	return t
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
		if !slices.ContainsFunc(t.Keys, func(have PublicKey) bool { return have.ID == k.ID }) {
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
