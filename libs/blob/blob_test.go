package blob

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"
)

func TestChangedBlobIsRefused(t *testing.T) {
	dir := Dir(t.TempDir())
	store, long := Store{Backend: dir}, strings.Repeat("é", 500)
	text, err := store.PutText(t.Context(), long)
	if got, _ := store.GetText(t.Context(), text); err != nil || got != long || len(text.Preview) > PreviewBytes {
		t.Fatalf("got %+v, %v", text, err)
	}
	_ = os.Remove(dir.path(text.Digest))
	if err := os.WriteFile(dir.path(text.Digest), []byte("other"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := store.Get(t.Context(), text.Digest); err == nil {
		t.Error("a changed blob was read")
	}
	if _, err := store.Get(t.Context(), "sha256:../../etc/passwd"); err == nil {
		t.Error("a path was taken for a digest")
	}
}

func TestWritingAgainRepairsACopyAndSparesItFromRemoval(t *testing.T) {
	for _, stored := range []string{"sound", "SOUND", "sound and more", ""} {
		dir := Dir(t.TempDir())
		store, old := Store{Backend: dir}, time.Now().Add(-time.Hour)
		d, _ := store.Put(t.Context(), []byte("sound"))
		path := dir.path(d)
		if err := errors.Join(os.WriteFile(path, []byte(stored), 0o600), os.Chtimes(path, old, old)); err != nil {
			t.Fatal(err)
		}
		_, err := store.Put(t.Context(), []byte("sound"))
		if err = errors.Join(err, dir.Remove(t.Context(), Item{Digest: d, Written: old.Add(time.Second)})); err != nil {
			t.Fatal(err)
		}
		if got, err := store.Get(t.Context(), d); string(got) != "sound" {
			t.Errorf("over %q: got %q, %v", stored, got, err)
		}
	}
}
