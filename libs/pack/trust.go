package pack

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/secure-systems-lab/go-securesystemslib/dsse"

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
		return pin, p.Unsigned("its publisher can run r1 skills pack sign")
	}
	var b bundle
	err = text.UnmarshalJSON(p.file(BundleFile).Content, &b)
	isBundle := strings.HasPrefix(b.MediaType, "application/vnd.dev.sigstore.bundle")
	if err != nil || !isBundle || len(b.Envelope.Signatures) != 1 {
		return pin, invalid("%s is not a Sigstore bundle with one DSSE signature; sign the pack again", BundleFile)
	}
	hint := b.Material.PublicKey.Hint // It names the key, for messages only.
	named, _ := base64.StdEncoding.DecodeString(hint)
	err = invalid("%s is signed by a key that is not trusted (%.16x); "+
		"if you know whose it is, run r1 trust add NAME FILE.pub", pin, named)
	for _, publisher := range t.Publishers {
		switch key, unreadable := ParseKey([]byte(publisher.PEM)); {
		case unreadable != nil:
			return pin, fmt.Errorf("the key of the publisher %s: %w", publisher.Name, unreadable)
		case !key.signed(dsse.PAE(b.Envelope.PayloadType, b.Envelope.Payload), b.Envelope.Signatures[0].Sig):
			if key.hint() == hint {
				err = invalid("the signature of %s on %s is not good", publisher.Name, pin)
			}
		case !publisher.mayPublish(p.Name):
			err = invalid("%s signed %s, but is trusted only for %q", publisher.Name, pin, publisher.Packs)
		default:
			pin.Publisher, pin.Key = publisher.Name, key.ID()
			if err := b.covers(p); err != nil {
				return pin, err
			}
			return pin, t.Live(pin, "")
		}
	}
	return pin, err
}

func (p Publisher) mayPublish(name string) bool {
	return slices.ContainsFunc(p.Packs, func(glob string) bool {
		matched, _ := path.Match(glob, name)
		return matched
	})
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
	return invalid("%s was revoked (%s) at %s; use another version, or uninstall it",
		pin, text.Line(reason, 300), cmp.Or(registry, "the registry"))
}
