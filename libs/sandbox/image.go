package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	securejoin "github.com/cyphar/filepath-securejoin"

	"github.com/r1/r1/contracts"
)

// Image is a root file system that takes the place of the host's programs and settings.
type Image struct {
	// Root is the host directory that holds its files. Commands can only read them.
	Root string
	// Writable lists the folders of which the session gets a copy of its own.
	Writable []string
	// Aliases are further names for the session's loopback address.
	Aliases []string
}

// RunsImages returns an error unless the sessions of a sandbox can have an Image.
func RunsImages(i contracts.Isolation) error {
	if i.Files == "namespace" {
		return nil
	}
	return errors.New("the sandbox " + i.Sandbox + " cannot run an image, since that needs Linux's namespaces")
}

// Has reports whether commands find something at a path of the system, given the layout from outside.
func (l Layout) Has(path string) bool {
	dir := filepath.Dir(path)
	if l.Image != "" && !withinAny(path, l.writable()) {
		var err error
		if dir, err = securejoin.SecureJoin(l.Image, dir); err != nil {
			return false
		}
	}
	return slices.ContainsFunc(append(l.beneath(path), filepath.Join(dir, filepath.Base(path))), func(path string) bool {
		_, err := os.Lstat(path)
		return err == nil
	})
}
