// Package merkle grows RFC 6962 Merkle trees.
package merkle

import (
	"fmt"
	"slices"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/r1/r1/contracts"
)

// Edge is the right edge of a tree, which is all that appending needs. The zero Edge is an empty tree.
type Edge struct {
	Size int64
	// Peaks are the roots of the complete subtrees, the smallest first. They are also the next record's inclusion proof.
	Peaks []tlog.Hash
}

// Add returns the edge after one more record.
func (e Edge) Add(record []byte) Edge {
	hash, peaks := tlog.RecordHash(record), e.Peaks
	for n := e.Size; n&1 == 1; n >>= 1 {
		hash, peaks = tlog.NodeHash(peaks[0], hash), peaks[1:]
	}
	return Edge{e.Size + 1, slices.Concat([]tlog.Hash{hash}, peaks)}
}

// Hash returns the hash of a tree that is not empty.
func (e Edge) Hash() tlog.Hash {
	hash := e.Peaks[0]
	for _, peak := range e.Peaks[1:] {
		hash = tlog.NodeHash(peak, hash)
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
type hashes []tlog.Hash

func (h hashes) ReadHashes(indexes []int64) ([]tlog.Hash, error) {
	out := make([]tlog.Hash, len(indexes))
	for i, index := range indexes {
		out[i] = h[index]
	}
	return out, nil
}

// Add appends a record.
func (t *Tree) Add(record []byte) {
	more, _ := tlog.StoredHashes(t.size, record, t.hashes) // Reading hashes cannot fail.
	t.size, t.hashes = t.size+1, append(t.hashes, more...)
}

// Prove returns the proof that the tree extends its first old records.
func (t *Tree) Prove(old int64) (tlog.TreeProof, error) {
	if old > t.size {
		return nil, fmt.Errorf("history was cut short: only %d entries can be read", t.size)
	}
	return tlog.ProveTree(t.size, old, t.hashes)
}
