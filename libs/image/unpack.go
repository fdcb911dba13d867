package image

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	securejoin "github.com/cyphar/filepath-securejoin"
)

// The names by which a layer deletes one entry of earlier layers, or all those in a folder.
const (
	whiteout = ".wh."
	opaque   = ".wh..wh..opq"
)

// entrySize is what each entry counts for beside its content, so that the limit bounds their number too.
const entrySize = 4096

// unpacker lays an image's layers over each other in a folder that nothing else writes to. All files become the
// user's own, and none is a device or has a special bit. A link is read as if the folder were the root.
type unpacker struct {
	root        string
	used, limit int64
	// fresh holds what the layer in hand has brought, with the folders above it. Its own whiteouts spare those.
	fresh map[string]bool
}

func newUnpacker(root string, limit int64) *unpacker { return &unpacker{root: root, limit: limit} }

func (u *unpacker) layer(archive io.Reader) error {
	u.fresh = map[string]bool{}
	for entries := tar.NewReader(archive); ; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return err
		}
		if header.Size > u.limit-u.used-entrySize {
			return fmt.Errorf("it unpacks to more than %d MiB; raise %s", u.limit>>20, LimitVariable)
		}
		u.used += max(header.Size, 0)
		if err := u.entry(header, entries); err != nil {
			return err
		}
	}
}

// locate returns where a name lies. It follows the links on the way, but not one at the end.
func (u *unpacker) locate(name string) (string, error) {
	name = path.Clean("/" + name)
	parent, err := securejoin.SecureJoin(u.root, path.Dir(name))
	return filepath.Join(parent, path.Base(name)), err
}

func (u *unpacker) entry(header *tar.Header, content io.Reader) error {
	at, err := u.locate(header.Name)
	if err != nil || at == u.root {
		return err
	}
	parent, base := filepath.Dir(at), filepath.Base(at)
	if err := os.MkdirAll(parent, 0o755); err != nil {
		return err
	}
	for name := at; name != u.root && !u.fresh[name]; name = filepath.Dir(name) {
		u.fresh[name] = true
		u.used += entrySize
	}
	switch hidden, hides := strings.CutPrefix(base, whiteout); {
	case base == opaque:
		return u.hideUnder(parent)
	case hides && (hidden == "" || hidden == "." || hidden == ".."):
		return fmt.Errorf("it has the entry %.200q, which no image may have", header.Name)
	case hides:
		return u.hide(filepath.Join(parent, hidden))
	}
	return u.create(at, header, content)
}

// hide deletes what earlier layers have at and under a path.
func (u *unpacker) hide(at string) error {
	if !u.fresh[at] {
		return os.RemoveAll(at)
	}
	if !isFolder(at) {
		return nil
	}
	return u.hideUnder(at)
}

func (u *unpacker) hideUnder(dir string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		err = errors.Join(err, u.hide(filepath.Join(dir, entry.Name())))
	}
	return err
}

func (u *unpacker) create(at string, header *tar.Header, content io.Reader) error {
	mode := fs.FileMode(header.Mode) & 0o755
	if header.Typeflag == tar.TypeDir && isFolder(at) {
		return nil
	}
	if err := os.RemoveAll(at); err != nil {
		return err
	}
	switch header.Typeflag {
	case tar.TypeDir:
		return os.Mkdir(at, mode|0o700)
	case tar.TypeSymlink:
		return os.Symlink(header.Linkname, at)
	case tar.TypeLink:
		return u.link(header.Linkname, at)
	case tar.TypeReg, tar.TypeGNUSparse:
		if err := write(at, content, mode|0o600); err != nil {
			return err
		}
		return os.Chtimes(at, header.ModTime, header.ModTime) // Compiled files are matched to their source by this.
	}
	return nil
}

// link gives a file or a symbolic link a second name.
func (u *unpacker) link(first, at string) error {
	from, err := u.locate(first)
	if err != nil {
		return err
	}
	if target, err := os.Readlink(from); err == nil { // Some systems would link what it leads to.
		return os.Symlink(target, at)
	}
	if err := os.Link(from, at); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil // It names a device, or something outside the image.
}

// finish adds the files that a sandbox lays its own over.
func (u *unpacker) finish() error {
	for _, name := range []string{"/etc/hosts", "/etc/passwd", "/etc/group"} {
		at, err := u.locate(name)
		if err == nil {
			err = os.MkdirAll(filepath.Dir(at), 0o755)
		}
		if err == nil {
			err = write(at, strings.NewReader(""), 0o644)
		}
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

// write makes a new file. It follows no link.
func write(at string, content io.Reader, mode fs.FileMode) error {
	file, err := os.OpenFile(at, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

func isFolder(at string) bool {
	info, err := os.Lstat(at)
	return err == nil && info.IsDir()
}
