package receipt_test

import (
	"bytes"
	"errors"
	"os"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/evidence/attest"
	"github.com/r1/r1/libs/evidence/tlog"
	"github.com/r1/r1/libs/pack"
	"github.com/r1/r1/libs/receipt"
	"github.com/r1/r1/libs/receipt/envelope"
)

// stored returns a file that a release wrote.
func stored(t testing.TB, name string) []byte {
	data, err := os.ReadFile("../../tools/e2e/testdata/formats/1/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestAStoredReceiptVerifiesOnlyWithATrustFile(t *testing.T) {
	statement, err := receipt.Verify(stored(t, "receipt.json"), stored(t, "trust.json"))
	if err != nil || statement.Predicate.Status != contracts.Verified {
		t.Errorf("got %q, %v", statement.Predicate.Status, err)
	}
	if _, err := receipt.Verify(stored(t, "receipt.json"), []byte("{}")); !errors.Is(err, receipt.ErrTrustFile) {
		t.Errorf("got %v", err)
	}
}

func FuzzReceipt(f *testing.F) {
	file, keys := stored(f, "receipt.json"), stored(f, "trust.json")
	trust, _ := attest.ParseTrust(keys)
	genuine, err := envelope.Open(file, trust)
	if err != nil {
		f.Fatal(err)
	}
	proof := genuine.File.Proof
	for _, seed := range [][]byte{file, keys, genuine.File.Payload, []byte(proof), []byte(tlog.CheckpointIn(proof))} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if r, err := envelope.Open(data, trust); err == nil && !bytes.Equal(r.File.Payload, genuine.File.Payload) {
			t.Error("another statement verifies")
		}
		if _, err := tlog.Included("another leaf", string(data), trust); err == nil {
			t.Error("a proof holds for another leaf")
		}
		checkpoint, _ := tlog.OpenCheckpoint(string(data), trust)
		_, _ = tlog.Extends(checkpoint, string(data), trust)
		_, _, _ = tlog.PackIn(string(data))
		_, _ = attest.ParseTrust(data)
		_, _ = pack.ParseKey(data)
	})
}
