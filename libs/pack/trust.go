package pack

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"path"
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/text"
)

// Publisher is a key that is trusted, and for which names.
type Publisher struct {
	Name string `json:"name"`
	PEM  string `json:"public_key"`
	// Packs are globs of names.
	Packs []string `json:"packs"`
}

// Trust is what an installation believes about packs.
type Trust struct {
	Publishers []Publisher
	Revoked    map[contracts.Digest][]Revocation
	// Unsigned holds the packs that the operator has installed without a signature, on purpose.
	Unsigned map[contracts.Digest]bool
}

// Revocation is one registry's word against a pack.
type Revocation struct {
	Registry, Reason string
	// OwnOnly is true for a registry that only a lock file names. Anyone can write one, so its word holds only for the
	// packs that came from it.
	OwnOnly bool
}

// Verify returns the pack's pin if a key that may publish its name signed exactly its files, and it is not revoked.
// A key that the pack itself brings counts for nothing.
func (t Trust) Verify(p *Pack) (pin contracts.Pack, err error) {
	pin = p.Pin()
	if !p.Signed() {
		return pin, invalid("%s is not signed; its publisher can run r1 skills pack sign", pin)
	}
	read := p.legacyClaim
	if p.signatureFile() == BundleFile {
		read = p.bundleClaim
	}
	c, err := read([]byte(text.Decode(p.file(p.signatureFile()).Content)))
	if err != nil {
		return pin, err
	}
	named, _ := base64.StdEncoding.DecodeString(c.hint)
	err = invalid("%s is signed by a key that is not trusted (%.16x); if you know whose it is, run r1 trust add NAME FILE.pub", pin, named)
	for _, publisher := range t.Publishers {
		switch key, unreadable := ParseKey([]byte(publisher.PEM)); {
		case unreadable != nil:
			return pin, fmt.Errorf("the key of the publisher %s: %w", publisher.Name, unreadable)
		case !key.signed(c.message, c.sig):
			if key.hint() == c.hint {
				err = invalid("the signature of %s on %s is not good", publisher.Name, pin)
			}
		case !slices.ContainsFunc(publisher.Packs, func(glob string) bool { matched, _ := path.Match(glob, p.Name); return matched }):
			err = invalid("%s signed %s, but is trusted only for %q", publisher.Name, pin, publisher.Packs)
		default:
			pin.Publisher, pin.Key = publisher.Name, key.ID()
			return pin, cmp.Or(c.covers(), t.Live(pin, ""))
		}
	}
	return pin, err
}

// Live returns an error if a pack from some source is known to be revoked.
func (t Trust) Live(pin contracts.Pack, source string) error {
	for _, r := range t.Revoked[pin.Digest] {
		if !r.OwnOnly || r.Registry == source {
			return revokedError(pin, r.Reason, r.Registry)
		}
	}
	return nil
}

// revokedError returns the error for a revoked pack.
func revokedError(pin contracts.Pack, reason, registry string) error {
	return invalid("%s was revoked (%s) at %s; use another version, or uninstall it", pin, text.Line(reason, 300), cmp.Or(registry, "the registry"))
}
