// Package bundle packs a mission's receipt, log and blobs into one file that can be audited offline.
//
// A bundle is a gzipped tar archive of manifest.json, receipt.json,
// events.jsonl and blobs/DIGEST, in that order. The operator signs the
// manifest, so that nobody else can pass off a missing blob as withheld.
package bundle

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/evidence/attest"
	"github.com/r1/r1/libs/journal"
)

const manifestType = "application/vnd.r1.bundle.v1+json"

// The members of a bundle.
const (
	manifestName = "manifest.json"
	receiptName  = "receipt.json"
	eventsName   = "events.jsonl"
	blobFolder   = "blobs/"
)

type manifest struct {
	Receipt contracts.Digest `json:"receipt"`
	Events  contracts.Digest `json:"events"`
	// Withheld lists what is hidden from the executor, or was collected.
	Withheld []contracts.Digest `json:"withheld,omitempty"`
}

// Contents is what goes into a bundle.
type Contents struct {
	Receipt contracts.Digest
	Log     []journal.Entry
	Blobs   blob.Store
	// MayLack says whether there is good reason for Blobs not to have one.
	MayLack func(contracts.Digest) bool
}

// Write writes a bundle.
func Write(ctx context.Context, out io.Writer, c Contents, operator attest.Signer) error {
	var events []byte
	named := map[contracts.Digest]bool{}
	for _, e := range c.Log {
		events = append(append(events, e.Data...), '\n')
		for _, d := range blob.Named(e.Payload) {
			named[d] = true
		}
	}
	m := manifest{Receipt: c.Receipt, Events: contracts.DigestOf(events)}
	var present []contracts.Digest
	for _, d := range slices.Sorted(maps.Keys(named)) {
		switch err := c.Blobs.Check(ctx, d); {
		case err == nil:
			present = append(present, d)
		case errors.Is(err, blob.ErrMissing) && c.MayLack(d):
			m.Withheld = append(m.Withheld, d)
		default:
			return err
		}
	}
	payload, _ := json.Marshal(m) // Digests encode, and so does an envelope.
	signed, err := operator.Seal(manifestType, payload)
	encoded, _ := json.Marshal(signed)

	zipped := gzip.NewWriter(out)
	archive := tar.NewWriter(zipped)
	sealed := c.Log[len(c.Log)-1].Event.Time
	add := func(name string, data []byte, fault error) {
		err = errors.Join(err, fault)
		if err == nil {
			err = archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(data)), ModTime: sealed})
		}
		if err == nil {
			_, err = archive.Write(data)
		}
	}
	add(manifestName, encoded, nil)
	receipt, fault := c.Blobs.Get(ctx, c.Receipt)
	add(receiptName, receipt, fault)
	add(eventsName, events, nil)
	for _, d := range present {
		data, fault := c.Blobs.Get(ctx, d)
		add(blobFolder+strings.Replace(string(d), ":", "-", 1), data, fault)
	}
	return errors.Join(err, archive.Close(), zipped.Close())
}

// Is reports whether a file starts as a bundle does.
func Is(start []byte) bool { return bytes.HasPrefix(start, []byte{0x1f, 0x8b}) }
