package tlog

import (
	"fmt"
	"slices"

	sumdb "golang.org/x/mod/sumdb/tlog"

	"github.com/r1/r1/contracts"
)

// Edge is the right edge of a tree, which is all that appending needs. The zero Edge is an empty tree.
type Edge struct {
	Size int64
	// Peaks are the roots of the complete subtrees, the smallest first. They are also the next record's inclusion proof.
	Peaks []sumdb.Hash
}

// Add returns the edge after one more record.
func (e Edge) Add(record []byte) Edge {
	hash, peaks := sumdb.RecordHash(record), e.Peaks
	for n := e.Size; n&1 == 1; n >>= 1 {
		hash, peaks = sumdb.NodeHash(peaks[0], hash), peaks[1:]
	}
	return Edge{e.Size + 1, slices.Concat([]sumdb.Hash{hash}, peaks)}
}

// Hash returns the hash of a tree that is not empty.
func (e Edge) Hash() sumdb.Hash {
	hash := e.Peaks[0]
	for _, peak := range e.Peaks[1:] {
		hash = sumdb.NodeHash(peak, hash)
	}
	return hash
}

// Root returns Hash as a digest, or "" for an empty tree.
func (e Edge) Root() contracts.Digest {
	if e.Size == 0 {
		return ""
	}
	hash := e.Hash()
	return contracts.Digest(fmt.Sprintf("sha256:%x", hash[:]))
}

// Tree keeps every hash, so that it can prove what it was at an earlier size. The zero Tree is empty.
type Tree struct {
	size   int64
	hashes hashes
}

// hashes is tlog's storage.
type hashes []sumdb.Hash

func (h hashes) ReadHashes(indexes []int64) ([]sumdb.Hash, error) {
	out := make([]sumdb.Hash, len(indexes))
	for i, index := range indexes {
		out[i] = h[index]
	}
	return out, nil
}

// Add appends a record.
func (t *Tree) Add(record []byte) {
	more, _ := sumdb.StoredHashes(t.size, record, t.hashes) // Reading hashes cannot fail.
	t.size, t.hashes = t.size+1, append(t.hashes, more...)
}

// Prove returns the proof that the tree extends its first old records.
func (t *Tree) Prove(old int64) (sumdb.TreeProof, error) {
	if old > t.size {
		return nil, fmt.Errorf("history was cut short: only %d entries can be read", t.size)
	}
	return sumdb.ProveTree(t.size, old, t.hashes)
}
