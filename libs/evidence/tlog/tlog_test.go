package tlog

import (
	"fmt"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/evidence/attest"
)

// Each append starts from nothing but the last proof, as the ledger's does.
func TestEveryProofHoldsForItsOwnLeafAndHistory(t *testing.T) {
	keys, err := attest.OpenKeyring(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	var log Log
	var tree Tree
	var history []Checkpoint
	for n := range 20 {
		leaf := fmt.Sprint("leaf ", n)
		fork, _, _ := log.Append("another leaf", keys[contracts.Ledger])
		_, proof, _ := log.Append(leaf, keys[contracts.Ledger])
		if log, err = Included(leaf, proof, keys.Trust()); err != nil {
			t.Fatal(err)
		} else if _, err := Included("another leaf", proof, keys.Trust()); err == nil {
			t.Fatal("a proof held for another leaf")
		}
		tree.Add([]byte(leaf))
		history = append(history, log.Checkpoint)
		for _, old := range append(history[:n+1:n+1], fork.Checkpoint) {
			proof, _ := Consistency(&tree, old, log.Checkpoint)
			if _, err := Extends(old, proof, keys.Trust()); (err == nil) == (old == fork.Checkpoint) {
				t.Fatalf("from %d to %d: %v", old.N, log.N, err)
			}
		}
	}
}
