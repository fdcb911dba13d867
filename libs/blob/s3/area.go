package s3

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/minio/minio-go/v7"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
)

// The parts of a bucket. Each service has rights only to those that it needs.
const (
	Objects  = "objects"
	Hidden   = "hidden"
	Receipts = "receipts"
	Packs    = "packs"
	Head     = "head"
)

// Area is a blob.Keeper in one part of a bucket.
type Area struct {
	bucket *Bucket
	prefix string
}

// Area returns a part of the bucket.
func (b *Bucket) Area(name string) Area { return Area{b, path.Join(b.prefix, name) + "/"} }

func (a Area) key(d contracts.Digest) string {
	return a.prefix + strings.Replace(string(d), ":", "/", 1)
}

// inMemory is the most that is held in memory while its digest, which is its key, is worked out.
const inMemory = 8 << 20

// Write implements blob.Backend.
func (a Area) Write(ctx context.Context, content io.Reader) (contracts.Digest, error) {
	start, err := io.ReadAll(io.LimitReader(content, inMemory))
	if err != nil {
		return "", err
	}
	if len(start) < inMemory {
		d := contracts.DigestOf(start)
		return d, a.bucket.put(ctx, a.key(d), bytes.NewReader(start), int64(len(start)))
	}
	spool, err := os.CreateTemp("", "r1-blob-")
	if err != nil {
		return "", err
	}
	defer spool.Close()
	hash, unlinked := sha256.New(), os.Remove(spool.Name())
	size, err := io.Copy(io.MultiWriter(spool, hash), io.MultiReader(bytes.NewReader(start), content))
	if err = errors.Join(err, unlinked); err != nil {
		return "", err
	}
	d := contracts.Digest(fmt.Sprintf("sha256:%x", hash.Sum(nil)))
	return d, a.bucket.put(ctx, a.key(d), io.NewSectionReader(spool, 0, size), size)
}

// Open implements blob.Backend.
func (a Area) Open(ctx context.Context, d contracts.Digest) (io.ReadCloser, error) {
	if !blob.WellFormed(d) {
		return nil, fmt.Errorf("%q is not a digest", d)
	}
	object, err := a.bucket.get(ctx, a.key(d))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("blob %s %w", d, blob.ErrMissing)
	}
	if err != nil {
		return nil, err
	}
	return blob.Checked(object, d), nil
}

// Each implements blob.Keeper.
func (a Area) Each(ctx context.Context, visit func(blob.Item) error) error {
	all := minio.ListObjectsOptions{Prefix: a.prefix, Recursive: true}
	for object := range a.bucket.client.ListObjectsIter(ctx, a.bucket.name, all) {
		d := contracts.Digest(strings.Replace(strings.TrimPrefix(object.Key, a.prefix), "/", ":", 1))
		if object.Err != nil {
			return a.bucket.wrap(object.Err)
		}
		if !blob.WellFormed(d) {
			continue
		}
		if err := visit(blob.Item{Digest: d, Size: object.Size, Written: object.LastModified}); err != nil {
			return err
		}
	}
	return nil
}

// Remove implements blob.Keeper.
func (a Area) Remove(ctx context.Context, item blob.Item) error {
	now, err := a.bucket.client.StatObject(ctx, a.bucket.name, a.key(item.Digest), minio.StatObjectOptions{})
	if err == nil && !now.LastModified.After(item.Written) {
		err = a.bucket.client.RemoveObject(ctx, a.bucket.name, a.key(item.Digest), minio.RemoveObjectOptions{})
	}
	return a.bucket.wrap(err)
}

// Note is a head.Place.
type Note struct {
	bucket *Bucket
	key    string
}

// Head returns where the ledger's signed head is kept.
func (b *Bucket) Head() Note { return Note{b, b.Area(Head).prefix + "log"} }

func (n Note) String() string { return n.bucket.name + "/" + n.key }

// Load implements head.Place.
func (n Note) Load(ctx context.Context) ([]byte, error) {
	object, err := n.bucket.get(ctx, n.key)
	if err != nil {
		return nil, err
	}
	defer object.Close()
	return io.ReadAll(io.LimitReader(object, 1<<16))
}

// Save implements head.Place.
func (n Note) Save(ctx context.Context, note []byte, _ bool) error {
	return n.bucket.put(ctx, n.key, bytes.NewReader(note), int64(len(note)))
}
