package attest

import (
	"encoding/base64"
	"errors"
	"fmt"

	"github.com/secure-systems-lab/go-securesystemslib/dsse"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/evidence/canonical"
)

func signedPart(e contracts.Event) ([]byte, error) {
	e.Signature, e.Entry = "", contracts.Entry{}
	return canonical.Marshal(e)
}

// SignEvent sets an event's source, key and signature.
func (s Signer) SignEvent(e *contracts.Event) error {
	e.Source, e.KeyID, e.SharedKeys = s.Role.Source(), s.ID, s.Shared
	message, err := signedPart(*e)
	if err != nil {
		return err
	}
	sig, err := s.sign(message)
	e.Signature = base64.StdEncoding.EncodeToString(sig)
	return err
}

// VerifyEvent returns nil if a key trusted for the event's role signed it.
func (t Trust) VerifyEvent(e contracts.Event) error {
	message, err := signedPart(e)
	if err != nil {
		return err
	}
	return t.verifyIn(e, e.Role(), e.KeyID, message, e.Signature)
}

// Countersign completes an event's entry, and returns the record to store.
func (s Signer) Countersign(e *contracts.Event) ([]byte, error) {
	e.LedgerKeyID, e.LedgerSignature = s.ID, ""
	message, err := canonical.Marshal(e)
	if err != nil {
		return nil, err
	}
	sig, err := s.sign(message)
	e.LedgerSignature = base64.StdEncoding.EncodeToString(sig)
	if err != nil {
		return nil, err
	}
	return canonical.Marshal(e)
}

// VerifyEntry returns nil if a trusted ledger gave the event its place in the log.
func (t Trust) VerifyEntry(e contracts.Event) error {
	signature := e.LedgerSignature
	e.LedgerSignature = ""
	message, err := canonical.Marshal(e)
	if err != nil {
		return err
	}
	return t.verifyIn(e, contracts.Ledger, e.LedgerKeyID, message, signature)
}

func (t Trust) verifyIn(e contracts.Event, role contracts.Role, keyID string, message []byte, signature string) error {
	sig, err := base64.StdEncoding.Strict().DecodeString(signature)
	if err == nil {
		err = t.verify(role, keyID, message, sig)
	}
	if err != nil {
		return fmt.Errorf("event %s (%s): %w", e.ID, e.Type, err)
	}
	return nil
}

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
