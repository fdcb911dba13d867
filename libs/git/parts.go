package git

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/disk"
)

// A mission's base is stored as many packs, cut where the files' own paths and sizes say. Two commits that differ in a
// few files therefore have most packs in common, byte for byte, and the store keeps those once. No pack has anything
// from another commit, so a mission can read only what it started from.
const (
	// minPart is the least size that parts aim for, before compression. A base under twice that is one pack.
	minPart = 32 << 10
	// maxParts bounds the list, which the log and the receipt hold.
	maxParts = 256
	// partsAtOnce is how many are written or read at a time.
	partsAtOnce = 8
)

// object is one of a commit's.
type object struct {
	id, kind string
	size     int64
	// draw is between 0 and 1, and depends only on the object's path.
	draw float64
}

// ExportBase stores a commit and its tree without history. It returns the snapshot, whose pack has the commit, and the
// packs that have the rest. The file memo remembers the packs, so that the next export need not compress them again.
func (r *Repository) ExportBase(
	ctx context.Context, blobs blob.Store, s contracts.Snapshot, memo string,
) (contracts.Snapshot, []contracts.Digest, error) {
	objects, err := r.git.describe(ctx, s)
	if err != nil {
		return s, nil, err
	}
	parts := split(objects)
	var known map[contracts.Digest]contracts.Digest
	if data, err := os.ReadFile(memo); err == nil {
		_ = json.Unmarshal(data, &known) // What it lacks is compressed again.
	}
	digests, err := r.git.storeParts(ctx, blobs, parts, known)
	if err != nil {
		return s, nil, err
	}
	known = map[contracts.Digest]contracts.Digest{}
	for i, part := range parts {
		known[keyOf(part)] = digests[i]
	}
	data, _ := json.Marshal(known) // It is plain data.
	_ = disk.Write(memo, data)     // It only saves time.
	s.Pack = digests[0]
	return s, digests[1:], nil
}

// idsOf lists a part's objects, one to a line.
func idsOf(part []object) string {
	var ids strings.Builder
	for _, o := range part {
		ids.WriteString(o.id + "\n")
	}
	return ids.String()
}

func keyOf(part []object) contracts.Digest { return contracts.DigestOf([]byte(idsOf(part))) }

// storeParts stores each part as a pack. Known has the digests of some that may be stored already.
func (r runner) storeParts(
	ctx context.Context, blobs blob.Store, parts [][]object, known map[contracts.Digest]contracts.Digest,
) ([]contracts.Digest, error) {
	digests, next := make([]contracts.Digest, len(parts)), make(chan int, len(parts))
	for i := range parts {
		next <- i
	}
	close(next)
	writers, ctx := errgroup.WithContext(ctx)
	for range min(partsAtOnce, len(parts)) {
		writers.Go(func() (err error) {
			source, err := r.openObjects(ctx)
			if err != nil {
				return err
			}
			defer source.close()
			for i := range next {
				digests[i] = known[keyOf(parts[i])]
				if digests[i] != "" && blobs.Renew(ctx, digests[i]) == nil {
					continue
				}
				if digests[i], err = source.store(ctx, blobs, parts[i]); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return digests, writers.Wait()
}

// bytesPerEntry is about what a name adds to a tree, whose size git does not list.
const bytesPerEntry = 40

// describe lists a commit and its root, and then each of its trees and files once, in the order of their paths.
func (r runner) describe(ctx context.Context, s contracts.Snapshot) ([]object, error) {
	entries, err := r.list(ctx, "ls-tree", "-r", "-t", "-l", "-z", "--full-tree", s.Tree)
	objects := []object{{id: s.Commit, kind: "commit"}, {id: s.Tree, kind: "tree"}}
	listed, folders := map[string]bool{}, map[string]int{}
	for _, entry := range entries {
		meta, name, _ := strings.Cut(entry, "\t")
		fields := strings.Fields(meta) // They are the mode, the kind, the ID and the size.
		if i, ok := folders[path.Dir(name)]; ok {
			objects[i].size += bytesPerEntry
		}
		if len(fields) != 4 || Mode(fields[0]) == Gitlink || listed[fields[2]] {
			continue
		}
		sum := sha256.Sum256([]byte(name))
		o := object{id: fields[2], kind: fields[1], draw: float64(binary.BigEndian.Uint32(sum[:])) / math.MaxUint32}
		o.size, _ = strconv.ParseInt(fields[3], 10, 64) // A tree has none.
		if o.kind == "tree" {
			folders[name] = len(objects)
		}
		objects = append(objects, o)
		listed[o.id] = true
	}
	return objects, err
}

// split divides a commit's objects into parts. The first has the commit and its root, which always change. The other
// trees come next, apart from the files, since one edit changes every tree above it.
func split(objects []object) [][]object {
	var trees, files []object
	var total int64
	for _, o := range objects[2:] {
		total += o.size
		if o.kind == "tree" {
			trees = append(trees, o)
		} else {
			files = append(files, o)
		}
	}
	if total < 2*minPart {
		return [][]object{objects}
	}
	for aim := int64(minPart); ; aim *= 2 {
		parts := slices.Concat([][]object{objects[:2]}, cutInto(trees, aim), cutInto(files, aim))
		if len(parts) <= maxParts {
			return parts
		}
	}
}

// cutInto makes parts of about a size. An object ends one with a chance that grows with its size, and a large one
// stands alone.
func cutInto(objects []object, aim int64) (parts [][]object) {
	start := 0
	for i, o := range objects {
		last := i == len(objects)-1
		if last || objects[i+1].size >= aim || o.draw*float64(aim) <= float64(o.size) {
			parts = append(parts, objects[start:i+1])
			start = i + 1
		}
	}
	return parts
}

// objectSource reads objects from one running git.
type objectSource struct {
	ask     *os.File
	out     io.ReadCloser
	answers *bufio.Reader
}

func (r runner) openObjects(ctx context.Context) (*objectSource, error) {
	questions, ask, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	out := piped(func(w io.Writer) error {
		defer questions.Close()
		return r.stream(ctx, questions, w, "cat-file", "--batch=%(objectsize)")
	})
	return &objectSource{ask: ask, out: out, answers: bufio.NewReaderSize(out, 64<<10)}, nil
}

func (s *objectSource) close() {
	s.ask.Close()
	s.out.Close()
}

// store writes some objects as a pack. It compresses them itself, so that the pack is the same however git holds them.
func (s *objectSource) store(ctx context.Context, blobs blob.Store, objects []object) (contracts.Digest, error) {
	go func() { _, _ = s.ask.WriteString(idsOf(objects)) }() // If git has ended, reading says why.
	body := piped(func(w io.Writer) error {
		for _, o := range objects {
			if err := s.copy(w, o); err != nil {
				return err
			}
		}
		return nil
	})
	defer body.Close()
	pack := framed(objects[0].id, uint32(len(objects)), body)
	defer pack.Close()
	return blobs.Write(ctx, pack)
}

func (s *objectSource) copy(w io.Writer, o object) error {
	line, err := s.answers.ReadString('\n')
	if err != nil {
		return fmt.Errorf("read the git object %s: %w", o.id, err)
	}
	size, err := strconv.ParseInt(strings.TrimSpace(line), 10, 64)
	if err != nil {
		return fmt.Errorf("the repository lacks the git object %s; fetch it, or run git fsck", o.id)
	}
	id, err := writeEntry(w, o.id, o.kind, s.answers, size)
	if err != nil {
		return err
	}
	if id != o.id {
		return fmt.Errorf("the git object %s is damaged; run git fsck", o.id)
	}
	_, err = s.answers.Discard(1)
	return err
}

// loadParts joins the packs of the base into one, and indexes that.
func (m *Mirror) loadParts(ctx context.Context, digests []contracts.Digest) error {
	spool, err := os.CreateTemp(m.git.dir, "base-")
	if err != nil {
		return err
	}
	defer spool.Close()
	_ = os.Remove(spool.Name()) // Otherwise it goes with its folder.
	joined := &joinedPacks{spool: spool, trailer: int64(newHash(m.roots[0]).Size())}
	readers, reading := errgroup.WithContext(ctx)
	readers.SetLimit(partsAtOnce)
	for _, d := range digests {
		readers.Go(func() error {
			part, err := m.blobs.Open(reading, d)
			if err != nil {
				return err
			}
			defer part.Close()
			return joined.add(part)
		})
	}
	if err := readers.Wait(); err != nil {
		return err
	}
	pack := framed(m.roots[0], joined.count, io.NewSectionReader(spool, 0, joined.size))
	defer pack.Close()
	return m.git.stream(ctx, pack, nil, "index-pack", "--stdin")
}

// joinedPacks gathers the objects of many packs in a file. It is safe for concurrent use.
type joinedPacks struct {
	spool   *os.File
	trailer int64

	mu    sync.Mutex
	size  int64
	count uint32
}

func (j *joinedPacks) add(pack io.Reader) error {
	start, err := io.ReadAll(io.LimitReader(pack, smallPack)) // Most parts are read whole, while others are.
	if err != nil {
		return err
	}
	if int64(len(start)) < packHeaderBytes+j.trailer {
		return io.ErrUnexpectedEOF
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	body := io.MultiReader(bytes.NewReader(start[packHeaderBytes:]), pack)
	n, err := io.Copy(io.NewOffsetWriter(j.spool, j.size), body)
	j.size += n - j.trailer // The next pack overwrites this one's checksum.
	j.count += binary.BigEndian.Uint32(start[8:])
	return err
}
