// Package parcel keeps a folder that sandboxed commands can write to as one blob.
package parcel

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/disk"
)

// maxBytes is some times a day's conversation of another agent program.
const maxBytes = 256 << 20

// Save stores those plain files of a folder in a directory that keep accepts, or all if it is nil. It returns "" if
// they are too large. Credentials are overwritten in place, since some of the files are databases.
func Save(
	ctx context.Context, blobs blob.Store, dir, folder string, keep func(name string) bool,
) (contracts.Digest, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	var packed bytes.Buffer // Writing to it cannot fail.
	archive, left := zip.NewWriter(&packed), int64(maxBytes)
	_ = fs.WalkDir(root.FS(), folder, func(name string, d fs.DirEntry, err error) error {
		if err != nil || !d.Type().IsRegular() || keep != nil && !keep(name) {
			return nil //nolint:nilerr // The agent is at work in there, so a file may have gone.
		}
		info, err := d.Info()
		if err != nil {
			return nil //nolint:nilerr // As above.
		}
		left -= info.Size()
		if left < 0 {
			return fs.SkipAll
		}
		content, _ := disk.ReadFile(root, name, maxBytes)
		header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: info.ModTime()}
		header.SetMode(info.Mode())
		file, _ := archive.CreateHeader(header)
		_, _ = file.Write(blobs.Held.Blank(content))
		return nil
	})
	if err := archive.Close(); err != nil || left < 0 {
		return "", err
	}
	return blobs.Write(ctx, &packed)
}

// Restore undoes Save.
func Restore(ctx context.Context, blobs blob.Store, saved contracts.Digest, dir string) error {
	packed, err := blobs.Get(ctx, saved)
	if err != nil {
		return err
	}
	archive, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, f := range archive.File {
		content, err := fs.ReadFile(archive, f.Name)
		if errors.Is(err, fs.ErrInvalid) || errors.Is(err, fs.ErrNotExist) {
			continue // No archive can hold such a name.
		}
		if err != nil {
			return err
		}
		if err := restore(root, f, content); err != nil {
			return err
		}
	}
	return nil
}

func restore(root *os.Root, f *zip.File, content []byte) error {
	_ = root.Remove(f.Name) // One that is there may be read-only.
	if err := root.MkdirAll(path.Dir(f.Name), 0o700); err != nil {
		return err
	}
	if err := root.WriteFile(f.Name, content, 0o600|f.Mode()&0o100); err != nil {
		return err
	}
	return root.Chtimes(f.Name, f.Modified, f.Modified)
}
