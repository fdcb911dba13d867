package pack

import (
	"bytes"
	"crypto"
	"crypto/elliptic"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"github.com/sigstore/sigstore/pkg/cryptoutils"
	"github.com/sigstore/sigstore/pkg/signature"

	"github.com/r1/r1/libs/text"
)

// GenerateKey returns a P-256 key pair as cosign writes one, encrypted even by an empty password.
func GenerateKey(password string) (private, public []byte, err error) {
	return cryptoutils.GeneratePEMEncodedECDSAKeyPair(elliptic.P256(), cryptoutils.StaticPasswordFunc([]byte(password)))
}

// LoadSigner reads a private key. It asks for the password only if the key has one.
func LoadSigner(pem []byte, password func() string) (signature.Signer, error) {
	if bytes.Contains(pem, []byte("PUBLIC KEY")) {
		return nil, errors.New("it is a public key; give the .key file")
	}
	ask := func(bool) ([]byte, error) { return []byte(password()), nil }
	private, err := cryptoutils.UnmarshalPEMToPrivateKey([]byte(text.Decode(pem)), ask)
	if err != nil && bytes.Contains(pem, []byte("ENCRYPTED")) {
		return nil, fmt.Errorf("%w; put its password in COSIGN_PASSWORD", err)
	}
	if err != nil {
		return nil, fmt.Errorf("it is not a private key in PEM (%w); r1 keys generate makes one", err)
	}
	return signature.LoadDefaultSigner(private)
}

// Key is a publisher's public key.
type Key struct {
	crypto.PublicKey
	PEM string
	sum [sha256.Size]byte
}

// ID is the start of the SHA-256 of the key's DER form.
func (k Key) ID() string { return fmt.Sprintf("%x", k.sum[:16]) }

// hint is how a Sigstore bundle names the key.
func (k Key) hint() string { return base64.StdEncoding.EncodeToString(k.sum[:]) }

func keyOf(public crypto.PublicKey) (Key, error) {
	der, err := cryptoutils.MarshalPublicKeyToDER(public)
	if err == nil {
		_, err = signature.LoadDefaultVerifier(public)
	}
	return Key{public, string(cryptoutils.PEMEncode(cryptoutils.PublicKeyPEMType, der)), sha256.Sum256(der)}, err
}

// ParseKey reads a public key in PEM.
func ParseKey(data []byte) (Key, error) {
	source := strings.TrimSpace(text.Decode(data))
	if strings.Contains(source, "PRIVATE KEY") {
		return Key{}, errors.New("it is a private key; keep that to yourself, and give the .pub file")
	}
	public, err := cryptoutils.UnmarshalPEMToPublicKey([]byte(source))
	if err != nil {
		return Key{}, fmt.Errorf("it is not a public key in PEM (%w); r1 keys generate makes one", err)
	}
	return keyOf(public)
}

func (k Key) signed(message, sig []byte) bool {
	verifier, err := signature.LoadDefaultVerifier(k.PublicKey)
	return err == nil && verifier.VerifySignature(bytes.NewReader(sig), bytes.NewReader(message)) == nil
}
