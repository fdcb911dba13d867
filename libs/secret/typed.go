package secret

import (
	"crypto/sha256"
	"encoding/hex"

	"github.com/r1/r1/libs/text/lazy"
)

var tokenShape = lazy.Regexp(Tokens)

// HasToken reports whether a text holds one of the formats that are nearly always a credential.
func HasToken(text string) bool { return Mask(text) != text && tokenShape.MatchString(text) }

// Fingerprint lets a process that lacks a credential recognise it in a text.
type Fingerprint struct {
	Length int    `json:"length"`
	Digest string `json:"digest"`
	Label  string `json:"label"`
}

func digest(salt, text string) string {
	sum := sha256.Sum256([]byte(salt + text))
	return hex.EncodeToString(sum[:])
}

// Fingerprints returns one for each credential.
func (h Held) Fingerprints(salt string) (all []Fingerprint) {
	for _, v := range h.values {
		all = append(all, Fingerprint{len(v.text), digest(salt, string(v.text)), string(v.label)})
	}
	return all
}

// Recognise returns the credentials in a text that have one of the fingerprints.
func Recognise(fingerprints []Fingerprint, salt, text string) (h Held) {
	lengths, labels := map[int]bool{}, map[string]string{}
	for _, f := range fingerprints {
		lengths[f.Length], labels[f.Digest] = true, f.Label
	}
	for length := range lengths {
		for at := 0; length > 0 && at+length <= len(text); at++ {
			part := text[at : at+length]
			if label, known := labels[digest(salt, part)]; known {
				h.values = append(h.values, value{[]byte(part), []byte(label)})
			}
		}
	}
	return h.With(Held{})
}
