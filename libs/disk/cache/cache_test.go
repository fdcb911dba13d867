package cache

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"github.com/r1/r1/libs/disk"
)

func TestTheOldestEntriesGoUnlessTheyAreInUse(t *testing.T) {
	dir := t.TempDir()
	oldestFirst := []string{
		"setup/a/used/" + About,
		"setup/b/idle/" + About,
		"effects/m/call",
		"results/r",
		"build/a/x/file",
		"build/b/y/file",
	}
	for i, name := range oldestFirst {
		path, made := filepath.Join(dir, name), time.Now().Add(time.Duration(i-10)*time.Hour)
		if err := disk.Write(path, []byte(strings.Repeat("x", 1<<20))); err != nil {
			t.Fatal(err)
		}
		_, _ = os.Chtimes(path, made, made), os.Chtimes(filepath.Dir(path), made, made)
	}
	user := flock.New(filepath.Join(dir, oldestFirst[0]))
	if err := user.RLock(); err != nil {
		t.Fatal(err)
	}
	trim := func(limit int64, want string) {
		t.Helper()
		Trim(dir, limit)
		var left []string
		for _, name := range oldestFirst {
			if _, err := fs.Stat(os.DirFS(dir), name); err == nil {
				left = append(left, name[:7])
			}
		}
		if got := strings.Join(left, " "); got != want {
			t.Errorf("within %d bytes, got %q, want %q", limit, got, want)
		}
	}
	trim(7<<20, "setup/a setup/b effects results build/a build/b")
	trim(5<<19, "setup/a build/b")
	trim(0, "setup/a")
	user.Close()
	trim(0, "")
}

func TestTheLimit(t *testing.T) {
	if limit, err := Limit(t.TempDir(), ""); err != nil || limit <= 0 || limit > 5<<30 {
		t.Errorf("by default: %d, %v", limit, err)
	}
	if limit, err := Limit(t.TempDir(), "3"); err != nil || limit != 3<<20 {
		t.Errorf("for 3: %d, %v", limit, err)
	}
	if _, err := Limit(t.TempDir(), "2GB"); err == nil {
		t.Error("2GB was taken")
	}
}
