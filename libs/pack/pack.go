// Package pack is a skill pack: its files, its archive, its signature and the checks that it must pass.
package pack

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/disk/folder"
)

// The files with a meaning of their own.
const (
	MetaFile   = "pack.yaml"
	BundleFile = "pack.sigstore.json"
	// r1AgentFile is the signature that R1 wrote, which is a file like any other.
	r1AgentFile = "pack.sig.json"
)

// Limits on a pack.
const (
	maxFiles   = 20_000
	maxBytes   = 256 << 20
	MaxArchive = 128 << 20
)

// File is a regular file.
type File struct {
	Name       string
	Executable bool
	Content    []byte
}

func byName(a, b File) int { return strings.Compare(a.Name, b.Name) }

func (f File) sum() string { return fmt.Sprintf("%x", sha256.Sum256(f.Content)) }

func (f File) mode() os.FileMode {
	if f.Executable {
		return 0o755
	}
	return 0o644
}

// Pack is a pack in memory, so that what is checked is what is used.
type Pack struct {
	Meta
	// Files are in the order of their names, and include the signature.
	Files  []File
	Digest contracts.Digest

	listing []listed
}

// listed is a file as a signature covers it.
type listed struct {
	Name       string `json:"name"`
	Algorithm  string `json:"algorithm"`
	Digest     string `json:"digest"`
	Executable bool   `json:"executable"`
}

// ErrInvalid marks the faults of a pack itself, as against a failure to get at it.
var ErrInvalid = errors.New("the pack is refused")

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrInvalid, fmt.Sprintf(format, args...))
}

// assemble makes a pack of files whose names and sizes have been checked.
func assemble(files []File) (*Pack, error) {
	p := &Pack{Files: slices.SortedFunc(slices.Values(files), byName)}
	meta := p.file(MetaFile)
	if meta == nil {
		return nil, invalid("it has no %s; r1 skills pack init makes one", MetaFile)
	}
	var err error
	if p.Meta, err = parseMeta(meta.Content); err != nil {
		return nil, err
	}
	sum := sha256.New()
	for i, f := range p.Files {
		if f.Name == BundleFile {
			p.Files[i].Executable = false // The signature cannot cover its own mode.
		} else {
			entry := listed{f.Name, "sha256", f.sum(), f.Executable}
			p.listing = append(p.listing, entry)
			fmt.Fprintf(sum, "%s %t %s\n", entry.Digest, entry.Executable, entry.Name)
		}
	}
	p.Digest = contracts.Digest(fmt.Sprintf("sha256:%x", sum.Sum(nil)))
	return p, nil
}

func (p *Pack) file(name string) *File {
	if i, found := slices.BinarySearchFunc(p.Files, File{Name: name}, byName); found {
		return &p.Files[i]
	}
	return nil
}

// Signed reports whether the pack has a signature, good or bad.
func (p *Pack) Signed() bool { return p.file(BundleFile) != nil }

// Unsigned returns the error for a pack that needs a signature and has none. It ends in some advice, unless the pack
// has only R1's signature, and so must be signed again.
func (p *Pack) Unsigned(advice string) error {
	if p.file(r1AgentFile) != nil {
		advice = "R1's " + r1AgentFile + " does not count, so sign it again with r1 skills pack sign DIR --key FILE"
	}
	return invalid("%s is not signed; %s", p.Pin(), advice)
}

// Pin returns the pack's name, version and digest.
func (p *Pack) Pin() contracts.Pack {
	return contracts.Pack{Name: p.Name, Version: p.Version, Digest: p.Digest}
}

// Litter is what a file manager leaves in a folder that it shows. It is no part of a pack.
var Litter = []string{".DS_Store", "Thumbs.db", "desktop.ini"}

// FromFolder reads a pack.
func FromFolder(f folder.Folder) (*Pack, error) {
	if f.Faults != nil {
		return nil, errors.New(f.Faults[0])
	}
	var files []File
	var room room
	for _, entry := range f.Files {
		if slices.Contains(Litter, path.Base(entry.Name)) {
			continue
		}
		if entry.Linked() {
			return nil, invalid("%q is a link, or lies behind one; a pack holds only files", entry.Name)
		}
		if err := room.admit(entry.Name, f.Size(entry.Name)); err != nil {
			return nil, err
		}
		content, err := f.Read(entry.Name)
		if err != nil {
			return nil, err
		}
		files = append(files, File{entry.Name, entry.Executable, content})
	}
	return assemble(files)
}

// Folder returns the pack's files, under a name for messages.
func (p *Pack) Folder(dir string) folder.Folder {
	files := map[string]string{}
	for _, f := range p.Files {
		files[f.Name] = string(f.Content)
	}
	return folder.Of(dir, files)
}

// Write puts a file at a path where there is none, and makes the folders above it.
func (f File) Write(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, f.mode())
	if err != nil {
		return err
	}
	_, err = file.Write(f.Content)
	return errors.Join(err, file.Close())
}
