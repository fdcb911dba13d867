package attest

import (
	"errors"

	"github.com/secure-systems-lab/go-securesystemslib/dsse"

	"github.com/r1/r1/contracts"
)

// Envelope is a DSSE envelope.
type Envelope struct {
	PayloadType string              `json:"payloadType"`
	Payload     []byte              `json:"payload"`
	Signatures  []EnvelopeSignature `json:"signatures"`
}

// EnvelopeSignature is one signature on an Envelope.
type EnvelopeSignature struct {
	KeyID string `json:"keyid"`
	Sig   []byte `json:"sig"`
}

// Seal signs a payload.
func (s Signer) Seal(payloadType string, payload []byte) (Envelope, error) {
	sig, err := s.sign(dsse.PAE(payloadType, payload))
	return Envelope{payloadType, payload, []EnvelopeSignature{{s.ID, sig}}}, err
}

// VerifyEnvelope returns nil if a key trusted for the role signed the envelope.
func (t Trust) VerifyEnvelope(role contracts.Role, e Envelope) error {
	err := errors.New("the envelope has no signature")
	for _, s := range e.Signatures {
		err = t.verify(role, s.KeyID, dsse.PAE(e.PayloadType, e.Payload), s.Sig)
		if err == nil {
			break
		}
	}
	return err
}
