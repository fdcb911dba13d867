package pack

import (
	"bytes"
	"encoding/json"
	"slices"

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

// Sign returns the pack as it is once signed, and the content of its BundleFile.
func (p *Pack) Sign(signer signature.Signer) (*Pack, []byte, error) {
	files := slices.DeleteFunc(slices.Clone(p.Files), func(f File) bool { return f.Name == BundleFile })
	signed, err := assemble(append(files, File{Name: BundleFile}))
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
		{Name: p.Pin().String(), Digest: map[string]string{"sha256": p.Digest.Hex()}},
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
	// It has no key ID, since cosign passes over a signature with one of another form.
	b.Envelope.Signatures = []attest.EnvelopeSignature{{Sig: sig}}
	data, err := json.Marshal(b)
	return append(data, '\n'), err
}

// covers returns nil if what a bundle signs is exactly the pack's files.
func (b bundle) covers(p *Pack) error {
	var s statement
	err := json.Unmarshal(b.Envelope.Payload, &s)
	if err != nil || b.Envelope.PayloadType != contracts.ReceiptPayloadType || s.PredicateType != PredicateType {
		return invalid("what was signed is not a pack")
	}
	return differences(s.Predicate.Resources, p.listing)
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
