package secret

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/url"
	"slices"
	"strings"

	"github.com/r1/r1/libs/text/lazy"
)

// Held is the credentials that a process holds. The zero Held redacts nothing.
type Held struct {
	// values are sorted, the longest first.
	values []value
	// files are never redacted as a whole, but no copy of one may be kept.
	files [][]byte
}

type value struct{ text, label []byte }

// Shorter values are spared, since they would match ordinary text. A password that is no word or number can be shorter.
const (
	minLength   = 8
	minPassword = 6
)

var (
	// describes ends the name of a setting that says something about a credential, and is none.
	describes = lazy.Regexp(`(?i)[_.-](header|redirect|path|file|dir|name|type|mode|method|provider|` +
		`issuer|audience|scopes?|algorithm|region|host|domain|prefix|ttl)$`)
	// secretURL names an address that is a credential as a whole.
	secretURL = lazy.Regexp(`(?i)dsn|webhook`)
	// word is a stand-in such as postgres or password, which code is full of.
	word = lazy.Regexp(`^[a-z]{0,10}$`)
	// wordOrNumber could be part of any text or digest.
	wordOrNumber = lazy.Regexp(`^([A-Za-z]*|[\da-fA-F.]*)$`)
	// ordinary is a value that is no credential, whatever its name.
	ordinary = lazy.Regexp(`^([A-Za-z]+|[\d.:]+|[-/].*` + // A word, a number, a flag or a path.
		`|[a-z]{2}_[A-Z]{2}[\w.-]*|[A-Z][a-z]+(/[A-Z][A-Za-z_]+)+` + // en_GB.UTF-8 or Europe/Paris.
		`|v?\d+(\.\d+)+(-[a-z]+\.?\d*)?` + // v1.2.0-rc.1.
		`|[a-z]{2,12}(-gov)?-(north|south|east|west|central)+-?\d[a-z]?` + // eu-west-1.
		`|[\w+]+://[^@?]*)$`) // A URL with no password.
	// inner finds the password in a URL or a connection string.
	inner = lazy.Regexp(`(?i)(?:password|passwd|pwd?|secret|token|key)=([^;&\s"']+)|(?:^|://)[^\s:/@]*:([^\s/]+)@`)
)

// Hold returns the credentials among some variables, given as NAME=value. A value that is merely odd is none if one of
// the public texts has it.
func Hold(variables []string, public ...string) (h Held) {
	for _, kv := range variables {
		name, text, _ := strings.Cut(kv, "=")
		text = strings.TrimSpace(text)
		shown := slices.ContainsFunc(public, func(p string) bool { return strings.Contains(p, text) })
		h.addSetting(name, text, !ordinary.MatchString(text) && (!shown || Mask(text) != text))
	}
	return h.With(Held{})
}

// addSetting holds a value that has a telling name or is odd in itself, and any password inside it.
func (h *Held) addSetting(name, text string, odd bool) {
	switch {
	case describes.MatchString(name) && !random(text):
	case odd, secretURL.MatchString(name), namesSecret(name) && !strings.Contains(text, "://"):
		h.add(name, text)
	}
	for _, m := range inner().FindAllStringSubmatch(text, -1) {
		h.add(name, m[1]+m[2])
		if plain, err := url.PathUnescape(m[1] + m[2]); err == nil {
			h.add(name, plain)
		}
	}
}

// HoldAll is Hold for variables that are known to be credentials, whatever they look like.
func HoldAll(variables []string) (h Held) {
	for _, kv := range variables {
		name, text, _ := strings.Cut(kv, "=")
		h.add(name, strings.TrimSpace(text))
	}
	return h.With(Hold(variables))
}

// With returns the credentials of both.
func (h Held) With(other Held) Held {
	all := slices.Concat(h.values, other.values)
	slices.SortStableFunc(all, func(a, b value) int {
		return cmp.Or(len(b.text)-len(a.text), bytes.Compare(a.text, b.text))
	})
	all = slices.CompactFunc(all, func(a, b value) bool { return bytes.Equal(a.text, b.text) })
	return Held{all, slices.Concat(h.files, other.files)}
}

// Any reports whether it holds anything.
func (h Held) Any() bool { return len(h.values)+len(h.files) > 0 }

// Added reports whether a text has a credential that an earlier one had not.
func (h Held) Added(before, after []byte) bool {
	gained := func(text []byte) bool { return bytes.Contains(after, text) && !bytes.Contains(before, text) }
	return slices.ContainsFunc(h.values, func(v value) bool { return gained(v.text) }) ||
		slices.ContainsFunc(h.files, func(file []byte) bool { return len(after) < 2*len(file) && gained(file) })
}

// Label returns the first stand-in for a credential that a text has, or "".
func (h Held) Label(text string) string {
	for _, v := range h.values {
		if strings.Contains(text, string(v.label)) {
			return string(v.label)
		}
	}
	return ""
}

// add holds a text as it is, and as it appears in JSON and in JSON inside JSON.
func (h *Held) add(name, text string) {
	shortest := minLength
	if namesPassword(name) && !wordOrNumber.MatchString(text) && !standIn.MatchString(text) {
		shortest = minPassword
	}
	for depth := 0; depth < 3 && len(text) >= shortest && !word.MatchString(text); depth++ {
		h.values = append(h.values, value{[]byte(text), []byte("[redacted " + name + "]")})
		quoted, _ := json.Marshal(text) // A string encodes.
		if len(quoted) == len(text)+2 {
			return
		}
		text = string(quoted[1 : len(quoted)-1])
	}
}

// Redact replaces each credential with the name of its variable. Given JSON, it returns JSON.
func (h Held) Redact(data []byte) []byte {
	for _, v := range h.values {
		if bytes.Contains(data, v.text) {
			data = bytes.ReplaceAll(data, v.text, v.label)
		}
	}
	return data
}

// Blank overwrites each credential, and keeps the length.
func (h Held) Blank(data []byte) []byte {
	for _, v := range h.values {
		data = bytes.ReplaceAll(data, v.text, bytes.Repeat([]byte("*"), len(v.text)))
	}
	return data
}

// RedactText is Redact for a string.
func (h Held) RedactText(s string) string { return string(h.Redact([]byte(s))) }

// Writer redacts a stream, even where a credential spans two writes. Close writes what it held back.
func (h Held) Writer(out io.Writer) io.WriteCloser { return &writer{held: h, out: out} }

type writer struct {
	held    Held
	out     io.Writer
	pending []byte
}

func (w *writer) Write(p []byte) (int, error) {
	if len(w.held.values) == 0 {
		return w.out.Write(p)
	}
	data := w.held.Redact(append(w.pending, p...))
	ready := max(0, len(data)-len(w.held.values[0].text)+1)
	_, err := w.out.Write(data[:ready])
	w.pending = data[:copy(data, data[ready:])]
	return len(p), err
}

func (w *writer) Close() error {
	_, err := w.out.Write(w.pending)
	return err
}
