package pack

import (
	"bytes"
	"crypto/ed25519"
	"encoding/json"
	"slices"
	"strings"

	"github.com/secure-systems-lab/go-securesystemslib/dsse"
	"github.com/sigstore/sigstore/pkg/signature"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/evidence/attest"
	"github.com/r1/r1/libs/text"
)

// The type names in a signature.
const (
	bundleType    = "application/vnd.dev.sigstore.bundle.v0.3+json"
	PredicateType = "https://github.com/r1/r1/pack/v1"
)

// bundle is a Sigstore bundle for a key, with no certificate.
type bundle struct {
	MediaType string `json:"mediaType"`
	Material  struct {
		PublicKey struct {
			Hint string `json:"hint"`
		} `json:"publicKey"`
	} `json:"verificationMaterial"`
	Envelope attest.Envelope `json:"dsseEnvelope"`
}

// statement lists the files in its predicate, as OpenSSF model signing does, since verifiers limit the subjects.
type statement struct {
	Type          string              `json:"_type"`
	Subject       []contracts.Subject `json:"subject"`
	PredicateType string              `json:"predicateType"`
	Predicate     struct {
		Resources []listed `json:"resources"`
	} `json:"predicate"`
}

// Sign returns the pack as it is once signed, and the content of its BundleFile. A signature by R1 becomes a file like
// any other.
func (p *Pack) Sign(signer signature.Signer) (*Pack, []byte, error) {
	signed, err := assemble(append(slices.DeleteFunc(slices.Clone(p.Files), func(f File) bool { return f.Name == BundleFile }), File{Name: BundleFile}))
	if err != nil {
		return nil, nil, err
	}
	file := signed.file(BundleFile)
	file.Content, err = signed.bundle(signer)
	return signed, file.Content, err
}

func (p *Pack) bundle(signer signature.Signer) ([]byte, error) {
	public, err := signer.PublicKey()
	if err != nil {
		return nil, err
	}
	key, err := keyOf(public)
	if err != nil {
		return nil, err
	}
	s := statement{Type: contracts.ReceiptStatementType, PredicateType: PredicateType, Subject: []contracts.Subject{
		{Name: MetaFile, Digest: map[string]string{"sha256": p.file(MetaFile).sum()}},
		{Name: p.Pin().String(), Digest: map[string]string{"sha256": strings.TrimPrefix(string(p.Digest), "sha256:")}},
	}}
	s.Predicate.Resources = p.listing
	b := bundle{MediaType: bundleType, Envelope: attest.Envelope{PayloadType: contracts.ReceiptPayloadType}}
	b.Material.PublicKey.Hint = key.hint()
	if b.Envelope.Payload, err = json.Marshal(s); err != nil {
		return nil, err
	}
	sig, err := signer.SignMessage(bytes.NewReader(dsse.PAE(b.Envelope.PayloadType, b.Envelope.Payload)))
	if err != nil {
		return nil, err
	}
	b.Envelope.Signatures = []attest.EnvelopeSignature{{Sig: sig}} // cosign passes over a signature with a key ID of another form.
	data, err := json.Marshal(b)
	return append(data, '\n'), err
}

// claim is a signature that has been read, and not yet believed.
type claim struct {
	message, sig []byte
	// hint names the key, for messages only.
	hint string
	// covers is asked once the signature is known to be good.
	covers func() error
}

func (p *Pack) bundleClaim(data []byte) (claim, error) {
	var b bundle
	if json.Unmarshal(data, &b) != nil || !strings.HasPrefix(b.MediaType, "application/vnd.dev.sigstore.bundle") || len(b.Envelope.Signatures) != 1 {
		return claim{}, invalid("%s is not a Sigstore bundle with one DSSE signature; sign the pack again", BundleFile)
	}
	return claim{dsse.PAE(b.Envelope.PayloadType, b.Envelope.Payload), b.Envelope.Signatures[0].Sig, b.Material.PublicKey.Hint, func() error {
		var s statement
		if json.Unmarshal(b.Envelope.Payload, &s) != nil || b.Envelope.PayloadType != contracts.ReceiptPayloadType || s.PredicateType != PredicateType {
			return invalid("what was signed is not a pack")
		}
		return differences(s.Predicate.Resources, p.listing)
	}}, nil
}

// differences names the files that are not as they were signed.
func differences(signed, found []listed) error {
	was := map[string]listed{}
	for _, f := range signed {
		was[f.Name] = f
	}
	var changes []string
	for _, f := range found {
		switch old, listed := was[f.Name]; {
		case !listed:
			changes = append(changes, f.Name+" was added")
		case old.Digest != f.Digest || old.Algorithm != f.Algorithm:
			changes = append(changes, f.Name+" was changed")
		case old != f:
			changes = append(changes, "the executable bit of "+f.Name+" was changed")
		}
		delete(was, f.Name)
	}
	for name := range was {
		changes = append(changes, name+" was removed")
	}
	slices.Sort(changes)
	if changes != nil {
		return invalid("since it was signed, %s", text.Some(changes, 5))
	}
	return nil
}

// legacyClaim reads R1's signature, which is of the digest of a list of the files.
func (p *Pack) legacyClaim(data []byte) (claim, error) {
	var s struct {
		Algorithm string `json:"algorithm"`
		Key       []byte `json:"public_key"`
		Signature []byte `json:"signature"`
		Digest    string `json:"pack_digest"`
	}
	if json.Unmarshal(data, &s) != nil || s.Algorithm != "ed25519" {
		return claim{}, invalid("%s is not an Ed25519 signature by R1", legacyFile)
	}
	key, _ := keyOf(ed25519.PublicKey(s.Key))
	return claim{[]byte(s.Digest), s.Signature, key.hint(), func() error {
		type entry struct {
			Path   string `json:"path"`
			SHA256 string `json:"sha256"`
		}
		var list struct {
			Files []entry `json:"files"`
		}
		for _, f := range p.listing {
			list.Files = append(list.Files, entry{f.Name, f.Digest})
		}
		if encoded, _ := json.Marshal(list); string(contracts.DigestOf(encoded)) != "sha256:"+s.Digest {
			return invalid("since it was signed, a file was changed, added or removed")
		}
		return nil
	}}, nil
}
