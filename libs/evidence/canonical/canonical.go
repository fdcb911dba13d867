// Package canonical writes JSON in the form of RFC 8785, which is the form that r1 hashes and signs.
package canonical

import (
	"bytes"
	"encoding/json"

	"github.com/go-json-experiment/json/jsontext"
)

// Marshal returns a value's canonical JSON.
func Marshal(value any) ([]byte, error) {
	data, err := json.Marshal(value)
	if err == nil {
		err = (*jsontext.Value)(&data).Canonicalize()
	}
	return data, err
}

// Form returns the canonical form of some JSON. It has none if it repeats a name or is not Unicode.
func Form(data []byte) ([]byte, error) {
	value := jsontext.Value(bytes.Clone(data))
	if err := value.Canonicalize(); err != nil {
		return nil, err
	}
	return value, nil
}
