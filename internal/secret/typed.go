package secret

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/r1/r1/internal/lazy"
)

// The parts of a name and its value, in a sentence, a script or a query.
const (
	labelName      = `((?:api )?[\w.-]*(?:pass\w*|pwd?|secret|token|key))`
	labelSeparator = `(["']?(?: ?= ?|: ?| is )["'\x60]?)`
	labelledValue  = `([^\s"'\x60,;\[][^\s"'\x60,;]{7,})`
)

var (
	assignment = lazy.Regexp(`(?i)` + labelName + labelSeparator + labelledValue)
	tokenShape = lazy.Regexp(Tokens)
)

// Scrub makes what a person typed fit to be stored: it redacts the held credentials, and masks whatever looks like
// another. Unlike Mask, it keeps the stand-in of an example such as postgres://test:test@db, which work may need.
func (h Held) Scrub(typed string) string {
	typed = maskShapes(h.RedactText(typed))
	typed = urlPassword().ReplaceAllStringFunc(typed, func(match string) string {
		m := urlPassword().FindStringSubmatch(match)
		if standIn.MatchString(m[2]) {
			return match
		}
		return m[1] + "[masked]@"
	})
	return assignment().ReplaceAllStringFunc(typed, func(match string) string {
		m := assignment().FindStringSubmatch(match)
		name, value := m[1], strings.TrimRight(m[3], ".)")
		if (namesPassword(name) || tokenName.MatchString(name)) && passwordLike(value) {
			return name + m[2] + "[masked]" + m[3][len(value):]
		}
		return match
	})
}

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
