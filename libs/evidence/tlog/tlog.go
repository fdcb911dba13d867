// Package tlog reads and writes the texts of the transparency log: C2SP
// tlog-checkpoint and tlog-proof, and consistency proofs in the form of a
// tlog-witness request. The ledger's key signs each checkpoint.
package tlog

import (
	"crypto/rand"
	"errors"
	"fmt"
	"math/bits"
	"strings"

	sumdb "golang.org/x/mod/sumdb/tlog"

	"github.com/r1/r1/libs/evidence/attest"
)

// Checkpoint is a log at one size.
type Checkpoint struct {
	// Origin tells one installation's log from another's.
	Origin string
	sumdb.Tree
	// Signed is the whole note.
	Signed string
}

func (c Checkpoint) text() string { return fmt.Sprintf("%s\n%d\n%s\n", c.Origin, c.N, c.Hash) }

// OpenCheckpoint reads a checkpoint that a trusted ledger signed.
func OpenCheckpoint(signed string, trust attest.Trust) (c Checkpoint, err error) {
	text, err := trust.OpenNote(signed)
	if err != nil {
		return c, fmt.Errorf("the checkpoint: %w", err)
	}
	var hash string
	_, err = fmt.Sscanf(text, "%s\n%d\n%s\n", &c.Origin, &c.N, &hash)
	if err == nil {
		c.Hash, err = sumdb.ParseHash(hash)
	}
	c.Signed = signed
	if err != nil || c.N < 1 || c.text() != text {
		return c, errors.New("the note is not a checkpoint")
	}
	return c, nil
}

const proofHeader = "c2sp.org/tlog-proof@v1\nindex %d\n"

// Log is the end of a transparency log. The zero Log has not begun.
type Log struct {
	Checkpoint
	edge Edge
}

// Append returns the log with one more leaf, and that leaf's proof.
func (l Log) Append(leaf string, signer attest.Signer) (next Log, proof string, err error) {
	next.Origin = l.Origin
	if l.Origin == "" {
		next.Origin = "r1/" + strings.ToLower(rand.Text())
	}
	next.edge = l.edge.Add([]byte(leaf))
	next.Tree = sumdb.Tree{N: next.edge.Size, Hash: next.edge.Hash()}
	next.Signed, err = signer.SignNote(next.text())
	return next, format(proofHeader, l.edge.Size, l.edge.Peaks, next.Signed), err
}

// Included checks a leaf's proof, and returns the log that ends with the leaf.
func Included(leaf, proof string, trust attest.Trust) (l Log, err error) {
	index, path, checkpoint, err := parse(proofHeader, proof, trust)
	if err != nil {
		return l, err
	}
	isLast := index == checkpoint.N-1 && len(path) == bits.OnesCount64(uint64(index))
	if !isLast || sumdb.CheckRecord(path, checkpoint.N, checkpoint.Hash, index, sumdb.RecordHash([]byte(leaf))) != nil {
		return l, errors.New("the inclusion proof does not lead to its checkpoint")
	}
	return Log{checkpoint, Edge{Size: index, Peaks: path}.Add([]byte(leaf))}, nil
}

// Follows reports whether a log is an earlier one with one more leaf.
func (l Log) Follows(earlier Log, leaf string) bool {
	grown := earlier.edge.Add([]byte(leaf))
	return l.Tree == sumdb.Tree{N: grown.Size, Hash: grown.Hash()} && (earlier.Origin == "" || earlier.Origin == l.Origin)
}

// CheckpointIn returns the checkpoint at the end of a proof of either kind, or else the text itself.
func CheckpointIn(text string) string {
	text = strings.TrimSpace(strings.ReplaceAll(strings.TrimPrefix(text, "\uFEFF"), "\r\n", "\n")) + "\n"
	if _, rest, _ := strings.Cut(text, "\n\n"); strings.Contains(rest, "\n\n") {
		return rest
	}
	return text
}

const consistencyHeader = "old %d\n"

// Consistency returns the proof that a tree, whose checkpoint is now, extends an older one.
func Consistency(tree *Tree, old, now Checkpoint) (string, error) {
	if err := sameLog(old, now); err != nil {
		return "", err
	}
	path, err := tree.Prove(old.N)
	return format(consistencyHeader, old.N, path, now.Signed), err
}

// Extends checks a consistency proof, and returns its newer checkpoint.
func Extends(old Checkpoint, proof string, trust attest.Trust) (Checkpoint, error) {
	size, path, now, err := parse(consistencyHeader, proof, trust)
	if err == nil {
		err = sameLog(old, now)
	}
	if err == nil && (size != old.N || sumdb.CheckTree(path, now.N, now.Hash, old.N, old.Hash) != nil) {
		err = fmt.Errorf("history was rewritten: the log's first %d entries are not those that the checkpoint signed", old.N)
	}
	return now, err
}

func sameLog(old, now Checkpoint) error {
	switch {
	case old.Origin != now.Origin:
		return fmt.Errorf("history was replaced, or the checkpoint is another installation's: "+
			"it is of the log %s", old.Origin)
	case old.N > now.N:
		return fmt.Errorf("history was cut short: the log has %d entries, and the checkpoint signed %d", now.N, old.N)
	}
	return nil
}

func format(header string, n int64, path []sumdb.Hash, checkpoint string) string {
	text := fmt.Sprintf(header, n)
	for _, hash := range path {
		text += hash.String() + "\n"
	}
	return text + "\n" + checkpoint
}

func parse(header, proof string, trust attest.Trust) (n int64, path []sumdb.Hash, c Checkpoint, err error) {
	body, signed, _ := strings.Cut(proof, "\n\n")
	_, err = fmt.Sscanf(proof, header, &n)
	for line := range strings.Lines(body) {
		if hash, err := sumdb.ParseHash(strings.TrimSpace(line)); err == nil {
			path = append(path, hash)
		}
	}
	if err != nil || n < 0 || format(header, n, path, signed) != proof {
		return 0, nil, c, errors.New("the transparency log's proof is missing or malformed")
	}
	c, err = OpenCheckpoint(signed, trust)
	return n, path, c, err
}
