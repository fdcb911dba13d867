package bundle

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"testing"
)

func FuzzBundle(f *testing.F) {
	stored, err := os.ReadFile("../../../tools/e2e/testdata/formats/1/bundle.tar.gz")
	if err != nil {
		f.Fatal(err)
	}
	unzipped, _ := gzip.NewReader(bytes.NewReader(stored))
	seed, _ := io.ReadAll(unzipped)
	f.Add(seed)
	f.Fuzz(func(t *testing.T, archive []byte) {
		var zipped bytes.Buffer
		w, _ := gzip.NewWriterLevel(&zipped, gzip.NoCompression)
		_, _ = w.Write(archive)
		w.Close()
		if b, err := Read(&zipped); err == nil && b == nil {
			t.Error("neither a bundle nor an error")
		}
	})
}
