package bundle

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/evidence/attest"
	"github.com/r1/r1/libs/evidence/audit"
	"github.com/r1/r1/libs/journal/bus"
)

// Limits on the members that are read into memory. Blobs have none, since they are only hashed.
const (
	maxEvents = 2 << 30
	maxOther  = 256 << 20
)

// Bundle is a bundle that has been read, and not yet checked.
type Bundle struct {
	Receipt          []byte
	manifest, events []byte
	blobs            held
}

// held is the blobs of a bundle. It keeps the content only of receipts.
type held map[contracts.Digest][]byte

func (held) Write(context.Context, io.Reader) (contracts.Digest, error) {
	return "", errors.ErrUnsupported
}

func (h held) Open(_ context.Context, d contracts.Digest) (io.ReadCloser, error) {
	if content, ok := h[d]; ok {
		return io.NopCloser(bytes.NewReader(content)), nil
	}
	return nil, fmt.Errorf("blob %s %w", d, blob.ErrMissing)
}

// Read reads a bundle, and writes nothing.
func Read(in io.Reader) (*Bundle, error) {
	zipped, err := gzip.NewReader(in)
	if err != nil {
		return nil, err
	}
	b, archive := &Bundle{blobs: held{}}, tar.NewReader(zipped)
	for {
		member, err := archive.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, zipped) // The checksum is at the end.
			return b, err
		}
		if err != nil {
			return nil, err
		}
		if err := b.take(member, archive); err != nil {
			return nil, fmt.Errorf("%s: %w", member.Name, err)
		}
	}
}

func (b *Bundle) take(member *tar.Header, content io.Reader) (err error) {
	name, isBlob := strings.CutPrefix(member.Name, blobFolder)
	into := map[string]*[]byte{manifestName: &b.manifest, receiptName: &b.Receipt, eventsName: &b.events}[name]
	limit := int64(maxOther)
	if name == eventsName {
		limit = maxEvents
	}
	switch {
	case member.Typeflag == tar.TypeDir:
	case member.Typeflag != tar.TypeReg || !isBlob && (into == nil || *into != nil):
		return errors.New("a bundle has no such member, or has it once")
	case isBlob:
		var kept bytes.Buffer
		d := contracts.Digest(strings.Replace(name, "-", ":", 1))
		if bytes.Contains(b.events, []byte(`"receipt":"`+d)) && member.Size <= limit {
			content = io.TeeReader(content, &kept)
		}
		_, err = io.Copy(io.Discard, blob.Checked(io.NopCloser(content), d))
		b.blobs[d] = kept.Bytes()
	case member.Size > limit:
		return fmt.Errorf("it is over the limit of %d MiB", limit>>20)
	default:
		*into, err = io.ReadAll(content)
	}
	return err
}

// Audit checks the manifest, every event and every blob. The caller checks the receipt.
func (b *Bundle) Audit(ctx context.Context, trust attest.Trust) (report audit.Report, err error) {
	var signed attest.Envelope
	var m manifest
	if json.Unmarshal(b.manifest, &signed) != nil || signed.PayloadType != manifestType {
		return report, errors.New("it has no manifest of a version that this r1 reads")
	}
	err = errors.Join(trust.VerifyEnvelope(contracts.Operator, signed), json.Unmarshal(signed.Payload, &m))
	if err != nil {
		return report, fmt.Errorf("its manifest: %w", err)
	}
	auditor := audit.Auditor{Trust: trust, Blobs: blob.Store{Backend: b.blobs}, Excerpt: true, Withheld: m.Withheld}
	position := uint64(0)
	for line := range bytes.Lines(b.events) {
		position++
		auditor.Add(ctx, bus.Record{Data: bytes.TrimSuffix(line, []byte("\n")), Position: position})
	}
	report = auditor.Finish(ctx)
	if len(report.Damage) > 0 {
		return report, errors.New(report.Damage[0].String())
	}
	exported := m.Receipt == contracts.DigestOf(b.Receipt) && m.Events == contracts.DigestOf(b.events)
	if !exported || b.blobs[m.Receipt] == nil {
		return report, errors.New("its receipt or its log is not the one that was exported")
	}
	return report, nil
}
