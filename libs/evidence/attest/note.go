package attest

import (
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"strings"

	"golang.org/x/mod/sumdb/note"

	"github.com/r1/r1/contracts"
)

// noteVerifier returns a key as a signed note names it. The name is the note's first line.
func (k PublicKey) noteVerifier(text string) (note.Verifier, error) {
	public, err := k.verifier.PublicKey()
	key, ok := public.(ed25519.PublicKey)
	if err != nil || !ok {
		return nil, errors.New("the ledger's key is not an Ed25519 key")
	}
	name, _, _ := strings.Cut(text, "\n")
	encoded, err := note.NewEd25519VerifierKey(name, key)
	if err != nil {
		return nil, err
	}
	return note.NewVerifier(encoded)
}

type noteSigner struct {
	note.Verifier
	sign func([]byte) ([]byte, error)
}

func (n noteSigner) Sign(message []byte) ([]byte, error) { return n.sign(message) }

// SignNote returns a C2SP signed note.
func (s Signer) SignNote(text string) (string, error) {
	verifier, err := s.noteVerifier(text)
	if err != nil {
		return "", err
	}
	signed, err := note.Sign(&note.Note{Text: text}, noteSigner{verifier, s.sign})
	return string(signed), err
}

// OpenNote returns the text of a note that a trusted ledger signed.
func (t Trust) OpenNote(signed string) (string, error) {
	var verifiers []note.Verifier
	for _, k := range t.Keys {
		if v, err := k.noteVerifier(signed); err == nil && k.Role == contracts.Ledger {
			verifiers = append(verifiers, v)
		}
	}
	n, err := note.Open([]byte(signed), note.VerifierList(verifiers...))
	if err == nil {
		_, err = base64.StdEncoding.Strict().DecodeString(n.Sigs[0].Base64)
	}
	if err != nil {
		return "", errors.New("no trusted ledger key signed it")
	}
	return n.Text, nil
}
