package disk

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// ErrNotRegular is the error for a directory, a pipe or a device.
var ErrNotRegular = errors.New("not a regular file")

// OpenRegular opens a file in an untrusted tree. It does not wait if the name is a pipe.
func OpenRegular(dir *os.Root, name string, flag int) (*os.File, fs.FileInfo, error) {
	file, err := dir.OpenFile(name, flag|syscall.O_NONBLOCK, 0o644)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		file.Close()
		return nil, nil, &fs.PathError{Op: "open", Path: name, Err: ErrNotRegular}
	}
	return file, info, nil
}

// ReadFile returns a regular file of at most limit bytes from an untrusted tree.
func ReadFile(dir *os.Root, name string, limit int64) ([]byte, error) {
	file, info, err := OpenRegular(dir, name, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info.Size() > limit {
		return nil, fmt.Errorf("%s has %d bytes, over the limit of %d", name, info.Size(), limit)
	}
	return io.ReadAll(io.LimitReader(file, limit))
}

// MaxInput limits any file that a user names, unless its reader has a lower limit.
const MaxInput = 64 << 20

// ReadInput is os.ReadFile for a file that a user names, which may be huge or endless.
func ReadInput(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || info.Size() <= MaxInput {
		if data, err := io.ReadAll(io.LimitReader(file, MaxInput+1)); len(data) <= MaxInput {
			return data, err
		}
	}
	return nil, fmt.Errorf("%s is over the limit of %d MiB; check that it is the right file", path, MaxInput>>20)
}

// WriteIn writes a regular file in an untrusted tree, and makes the folders above it. An existing file keeps its mode.
func WriteIn(dir *os.Root, name string, content []byte) error {
	if err := dir.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	file, _, err := OpenRegular(dir, name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}

// Append adds to a file, which it makes if need be.
func Append(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}
