package install

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/r1/r1/libs/disk/folder"
	"github.com/r1/r1/libs/pack"
)

func FuzzLock(f *testing.F) {
	f.Add(`{"version": 1, "packs": [{"name": "a", "version": "1.0.0", "digest": "sha256:00", "source": "file"}]}`)
	f.Fuzz(func(t *testing.T, lock string) {
		items, err := Read(folder.Of("the-file", map[string]string{LockFile: lock}), pack.Trust{})
		if err != nil && !strings.Contains(err.Error(), "the-file") {
			t.Errorf("the error names no file: %v", err)
		}
		for _, item := range WithDependencies(items) {
			if !filepath.IsLocal(item.Name) || item.Err == nil {
				t.Errorf("%q leaves the shelf, or can be used with no files", item.Name)
			}
		}
	})
}
