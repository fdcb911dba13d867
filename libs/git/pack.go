package git

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
)

const packHeaderBytes = 12

var packTypes = map[string]byte{"commit": 1, "tree": 2, "blob": 3}

// formatOf names the hash of the repository that an object ID comes from.
func formatOf(like string) string {
	if len(like) == 2*sha256.Size {
		return "sha256"
	}
	return "sha1"
}

func newHash(like string) hash.Hash {
	if formatOf(like) == "sha256" {
		return sha256.New()
	}
	return sha1.New()
}

// BlobID returns the ID that size bytes would have in the repository that the ID like comes from.
func BlobID(like string, content io.Reader, size int64) (string, error) {
	return objectID(like, "blob", content, size)
}

func objectID(like, kind string, content io.Reader, size int64) (string, error) {
	h := newHash(like)
	fmt.Fprintf(h, "%s %d\x00", kind, size)
	_, err := io.CopyN(h, content, size)
	return hex.EncodeToString(h.Sum(nil)), err
}

// Commit describes a commit with one parent.
type Commit struct {
	Parent string
	// Author is "Name <address>".
	Author  string
	Message string
	Time    time.Time
}

// Builder writes new objects as a version 2 pack, without running git.
type Builder struct {
	dir, like string
	// spool is made for the first object.
	spool *os.File
	count uint32
}

// NewBuilder starts a pack for the repository that the ID like comes from, spooled in dir.
func NewBuilder(dir, like string) *Builder { return &Builder{dir: dir, like: like} }

// Close frees the spool.
func (b *Builder) Close() { b.spool.Close() }

// A compressor is a megabyte, so they are used again.
var compressors = sync.Pool{New: func() any {
	zip, _ := zlib.NewWriterLevel(nil, zlib.BestSpeed) // The level is valid.
	return zip
}}

// Blob adds size bytes as a blob. If content ends early it returns io.EOF, and adds nothing.
func (b *Builder) Blob(content io.Reader, size int64) (string, error) {
	return b.add("blob", content, size)
}

func (b *Builder) add(kind string, content io.Reader, size int64) (_ string, err error) {
	if b.spool == nil {
		if b.spool, err = os.CreateTemp(b.dir, "pack-"); err != nil {
			return "", err
		}
		_ = os.Remove(b.spool.Name()) // Otherwise it goes with its folder.
	}
	start, err := b.spool.Seek(0, io.SeekCurrent)
	if err != nil {
		return "", err
	}
	id, err := writeEntry(b.spool, b.like, kind, content, size)
	if err != nil {
		_, undo := b.spool.Seek(start, io.SeekStart)
		return "", errors.Join(err, undo, b.spool.Truncate(start))
	}
	b.count++
	return id, nil
}

// writeEntry writes size bytes as an object in a pack, and returns its ID.
func writeEntry(out io.Writer, like, kind string, content io.Reader, size int64) (string, error) {
	zip := compressors.Get().(*zlib.Writer)
	defer compressors.Put(zip)
	header := []byte{packTypes[kind]<<4 | byte(size&15)}
	if size > 15 {
		header[0] |= 0x80
		header = binary.AppendUvarint(header, uint64(size>>4))
	}
	w := bufio.NewWriter(out)
	_, _ = w.Write(header) // Flush reports any fault.
	zip.Reset(w)
	id, err := objectID(like, kind, io.TeeReader(content, zip), size)
	return id, errors.Join(err, zip.Close(), w.Flush())
}

// Finish adds an index's new trees and a commit of them, and stores the pack.
func (b *Builder) Finish(ctx context.Context, blobs blob.Store, x *Index, c Commit) (s contracts.Snapshot, err error) {
	if s.Tree, err = b.addTrees(x); err != nil {
		return s, err
	}
	who := fmt.Sprintf("%s %d +0000", c.Author, c.Time.Unix())
	body := fmt.Sprintf("tree %s\nparent %s\nauthor %s\ncommitter %[3]s\n\n", s.Tree, c.Parent, who)
	body += strings.TrimSpace(c.Message) + "\n"
	if s.Commit, err = b.add("commit", strings.NewReader(body), int64(len(body))); err != nil {
		return s, err
	}
	pack, err := b.reader()
	if err != nil {
		return s, err
	}
	defer pack.Close()
	s.Pack, err = blobs.Write(ctx, pack)
	return s, err
}

func (b *Builder) addTrees(x *Index) (root string, err error) {
	added := map[string]bool{}
	return x.write(func(was string, body []byte) (string, error) {
		id, err := objectID(b.like, "tree", bytes.NewReader(body), int64(len(body)))
		if id == was || added[id] {
			return id, err
		}
		added[id] = true
		return b.add("tree", bytes.NewReader(body), int64(len(body)))
	})
}

func (b *Builder) reader() (io.ReadCloser, error) {
	if _, err := b.spool.Seek(0, io.SeekStart); err != nil {
		return nil, err
	}
	return framed(b.like, b.count, b.spool), nil
}

// framed puts a pack's header and checksum around its objects.
func framed(like string, count uint32, objects io.Reader) io.ReadCloser {
	return piped(func(w io.Writer) error {
		h := newHash(like)
		header := binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"), count)
		if _, err := io.Copy(io.MultiWriter(w, h), io.MultiReader(bytes.NewReader(header), objects)); err != nil {
			return err
		}
		_, err := w.Write(h.Sum(nil))
		return err
	})
}
