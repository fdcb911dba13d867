package tlog

import (
	"crypto/sha256"
	"fmt"
	"testing"
)

// byDefinition is the tree hash of RFC 6962, section 2.1.
func byDefinition(leaves [][]byte) [32]byte {
	if len(leaves) == 1 {
		return sha256.Sum256(append([]byte{0}, leaves[0]...))
	}
	k := 1
	for k*2 < len(leaves) {
		k *= 2
	}
	left, right := byDefinition(leaves[:k]), byDefinition(leaves[k:])
	return sha256.Sum256(append(append([]byte{1}, left[:]...), right[:]...))
}

func TestRootFollowsTheRFC(t *testing.T) {
	var tree Edge
	var leaves [][]byte
	for n := range 70 {
		leaves = append(leaves, fmt.Append(nil, n))
		tree = tree.Add(leaves[n])
		if got, want := string(tree.Root()), fmt.Sprintf("sha256:%x", byDefinition(leaves)); got != want {
			t.Fatalf("%d leaves: got %s, want %s", n+1, got, want)
		}
	}
}
