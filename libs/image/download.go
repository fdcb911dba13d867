package image

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/klauspost/compress/zstd"
)

// download unpacks an image's layers as they arrive.
func download(f found, into *unpacker, progress Progress) error {
	arrived := &meter{total: f.bytes, progress: progress}
	progress(0, f.bytes)
	for _, layer := range f.layers {
		if err := downloadLayer(layer, into, arrived); err != nil {
			return err
		}
	}
	return into.finish()
}

func downloadLayer(layer v1.Layer, into *unpacker, arrived *meter) error {
	blob, err := layer.Compressed()
	if err != nil {
		return err
	}
	defer blob.Close()
	packed := bufio.NewReaderSize(io.TeeReader(blob, arrived), 1<<20)
	archive, err := decompress(packed)
	if err != nil {
		return err
	}
	defer archive.Close()
	if err := into.layer(archive); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, packed) // The digest is checked at the blob's end.
	return err
}

func decompress(packed *bufio.Reader) (io.ReadCloser, error) {
	magic, _ := packed.Peek(4) // A failure shows in the next read.
	switch {
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		return gzip.NewReader(packed)
	case bytes.Equal(magic, []byte("\x28\xb5\x2f\xfd")):
		decoder, err := zstd.NewReader(packed, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	}
	return io.NopCloser(packed), nil
}

// meter counts the bytes that are written to it.
type meter struct {
	arrived, total int64
	progress       Progress
}

func (m *meter) Write(p []byte) (int, error) {
	m.arrived += int64(len(p))
	m.progress(m.arrived, m.total)
	return len(p), nil
}

// Size puts a number of bytes into words.
func Size(bytes int64) string { return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20)) }

// Share puts Progress into words.
func Share(arrived, total int64) string { return Size(arrived) + " of " + Size(total) }
