package blob

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/disk"
)

// Dir keeps blobs as files under a directory. Any number of processes may share it.
type Dir string

var wellFormed = regexp.MustCompile(`^sha256:[0-9a-f]{64}$`)

// WellFormed reports whether a digest is one.
func WellFormed(d contracts.Digest) bool { return wellFormed.MatchString(string(d)) }

func (dir Dir) path(d contracts.Digest) string {
	hex := d.Hex()
	return filepath.Join(string(dir), hex[:2], hex[2:])
}

func digest(h hash.Hash) contracts.Digest {
	return contracts.Digest(fmt.Sprintf("sha256:%x", h.Sum(nil)))
}

// Write implements Backend. Writing a blob again repairs a damaged copy.
func (dir Dir) Write(_ context.Context, content io.Reader) (contracts.Digest, error) {
	var start bytes.Buffer
	if _, err := io.CopyN(&start, content, small); errors.Is(err, io.EOF) {
		d := contracts.DigestOf(start.Bytes())
		if renew(dir.path(d), start.Bytes()) {
			return d, nil
		}
		if err = dir.makeFolder(dir.path(d)); err == nil {
			err = disk.Write(dir.path(d), start.Bytes())
		}
		if err != nil {
			return "", fmt.Errorf("store a blob: %w", err)
		}
		return d, nil
	} else if err != nil {
		return "", fmt.Errorf("store a blob: %w", err)
	}
	return dir.spool(io.MultiReader(&start, content))
}

// small is the most that is held in memory. A blob whose name is known is written in its own folder, so that writers
// seldom share one.
const small = 256 << 10

// renew reports whether a sound and durable copy is there already, which then counts as just written, so that Remove
// spares it. A file is synced before it is given its name, but its writer may have died before syncing the folder.
func renew(path string, content []byte) bool {
	if os.Chtimes(path, time.Time{}, time.Now()) != nil {
		return false
	}
	stored, err := os.ReadFile(path)
	return err == nil && bytes.Equal(stored, content) && disk.SyncDir(filepath.Dir(path)) == nil
}

func (dir Dir) makeFolder(blob string) error {
	if _, err := os.Stat(filepath.Dir(blob)); err == nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(blob), 0o700); err != nil {
		return err
	}
	return disk.SyncDir(string(dir))
}

// spool writes a blob of any size, and then moves it to its place.
func (dir Dir) spool(content io.Reader) (contracts.Digest, error) {
	if err := os.MkdirAll(string(dir), 0o700); err != nil {
		return "", err
	}
	f, err := os.CreateTemp(string(dir), ".new-*")
	if err != nil {
		return "", err
	}
	defer os.Remove(f.Name())
	h := sha256.New()
	_, err = io.Copy(io.MultiWriter(f, h), content)
	if err = errors.Join(err, f.Sync(), f.Close()); err != nil {
		return "", fmt.Errorf("store a blob: %w", err)
	}
	path := dir.path(digest(h))
	if err := dir.makeFolder(path); err != nil {
		return "", err
	}
	if err := os.Rename(f.Name(), path); err != nil {
		return "", err
	}
	return digest(h), disk.SyncDir(filepath.Dir(path))
}

// Open implements Backend.
func (dir Dir) Open(_ context.Context, d contracts.Digest) (io.ReadCloser, error) {
	if !WellFormed(d) {
		return nil, fmt.Errorf("%q is not a digest", d)
	}
	f, err := os.Open(dir.path(d))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("blob %s %w", d, ErrMissing)
	}
	if err != nil {
		return nil, fmt.Errorf("read blob %s: %w", d, err)
	}
	return Checked(f, d), nil
}

// Checked returns a reader that fails at its end unless it has read the blob with the given digest.
func Checked(r io.ReadCloser, d contracts.Digest) io.ReadCloser { return &checked{r, sha256.New(), d} }

// checked compares what it has read with the digest that was asked for.
type checked struct {
	io.ReadCloser
	hash hash.Hash
	want contracts.Digest
}

func (c *checked) Read(p []byte) (int, error) {
	n, err := c.ReadCloser.Read(p)
	c.hash.Write(p[:n])
	if errors.Is(err, io.EOF) && digest(c.hash) != c.want {
		return n, fmt.Errorf("blob %s %w; restore it from a back-up", c.want, ErrDamaged)
	}
	return n, err
}

// Each implements Keeper.
func (dir Dir) Each(_ context.Context, visit func(Item) error) error {
	err := filepath.WalkDir(string(dir), func(path string, entry fs.DirEntry, err error) error {
		d := contracts.Digest("sha256:" + filepath.Base(filepath.Dir(path)) + filepath.Base(path))
		if err != nil || !WellFormed(d) {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		return visit(Item{d, info.Size(), info.ModTime()})
	})
	if _, absent := os.Stat(string(dir)); errors.Is(absent, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Remove implements Keeper.
func (dir Dir) Remove(_ context.Context, item Item) error {
	d := item.Digest
	aside := dir.path(d) + ".dropped"
	if err := os.Rename(dir.path(d), aside); err != nil {
		return err
	}
	if info, err := os.Stat(aside); err == nil && info.ModTime().After(item.Written) {
		return os.Rename(aside, dir.path(d))
	}
	return os.Remove(aside)
}
