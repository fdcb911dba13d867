package ledger_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/evidence/attest"
	"github.com/r1/r1/libs/evidence/tlog"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/journal/bus"
	"github.com/r1/r1/libs/llm/scripted"
	"github.com/r1/r1/libs/receipt"
	"github.com/r1/r1/libs/receipt/envelope"
	"github.com/r1/r1/services/host/hosttest"
	"github.com/r1/r1/services/ledger"
)

// twoMissions leaves a verified mission that had one claim refused, and one that ran out of turns.
func twoMissions(t *testing.T) (h *hosttest.Host, verified string) {
	t.Parallel()
	h = hosttest.New(t, answerProject, scripted.Turns(scripted.Bash("echo 7 > answer.txt; seq 200"), done, fix, done))
	verified = h.Ends(contracts.Verified, fixAnswer).Mission
	h.Ends(contracts.OverBudget, fixAnswer+"budget: {turns: 1}")
	return h, verified
}

// firstDamage returns "" if an audit finds none.
func firstDamage(h *hosttest.Host, store ledger.Store) string {
	h.Helper()
	report, err := store.Audit(h.Context(), h.Home.Dir+"/receipts")
	h.Must(err)
	if len(report.Damage) == 0 {
		return ""
	}
	return report.Damage[0].String()
}

// record is an event as the stream holds it.
type record struct {
	log  string
	data []byte
}

func recordsOf(h *hosttest.Host) (records []record) {
	_, err := h.Home.Ledger().Each(h.Context(), func(e journal.Entry) error {
		records = append(records, record{e.Event.Mission, e.Data})
		return nil
	})
	h.Must(err)
	return records
}

// rewritten returns the host's store with another stream, which JetStream finds nothing wrong with. No ledger serves
// it, and the caller closes its bus.
func rewritten(h *hosttest.Host, records []record) ledger.Store {
	store := h.Home.Ledger()
	var err error
	store.Bus, err = bus.Local(h.TempDir(), func(*bus.Conn) (func(), error) { return func() {}, nil })
	h.Must(err)
	last := map[string]uint64{}
	for _, r := range records {
		stored, err := store.Bus.Store(h.Context(), r.log, r.data, last[r.log])
		h.Must(err)
		last[r.log] = stored.Position
	}
	return store
}

func flipOneBit(random *rand.Rand, data []byte) []byte {
	data = bytes.Clone(data)
	data[random.IntN(len(data))] ^= 1 << random.IntN(8)
	return data
}

func TestEveryChangeToTheRecordsIsCaught(t *testing.T) {
	h, _ := twoMissions(t)
	damageIn := func(records []record) string {
		store := rewritten(h, records)
		defer store.Bus.Close()
		return firstDamage(h, store)
	}
	whole, random := recordsOf(h), rand.New(rand.NewPCG(1, 2))
	hosttest.Equal(t, "damage in a faithful copy", damageIn(whole), "")
	for _, kind := range slices.Repeat([]string{"change", "drop", "swap", "cut a record", "cut the tail", "repeat"}, 5) {
		records, i := slices.Clone(whole), random.IntN(len(whole)-1)
		place := ""
		switch kind {
		case "change":
			records[i].data = flipOneBit(random, records[i].data)
			place = fmt.Sprint("record ", i+1)
		case "cut a record":
			records[i].data = records[i].data[:1+random.IntN(len(records[i].data)-1)]
			place = fmt.Sprint("record ", i+1)
		case "drop":
			records = slices.Delete(records, i, i+1)
		case "swap":
			records[i], records[i+1] = records[i+1], records[i]
		case "cut the tail":
			records = records[:i]
		case "repeat":
			records[i+1] = records[i]
		}
		if found := damageIn(records); found == "" || !strings.HasPrefix(found, place) {
			t.Errorf("%s at record %d: the first damage is %q", kind, i+1, found)
		}
	}
}

func TestEveryChangeToABlobOrAFileIsCaught(t *testing.T) {
	h, id := twoMissions(t)
	copied, err := h.Home.Files().ReceiptFile(t.Context(), id, h.State(id).Receipt)
	h.Must(err)
	blobs, _ := filepath.Glob(h.Home.Dir + "/objects/??/*")
	if len(blobs) == 0 {
		t.Fatal("there are no blobs")
	}
	random := rand.New(rand.NewPCG(3, 4))
	for _, path := range append(blobs, h.Home.Dir+"/objects/head", copied) {
		data, err := os.ReadFile(path)
		h.Must(err)
		changes := [][]byte{[]byte("x")}
		if len(data) > 0 {
			changes = [][]byte{flipOneBit(random, data), data[:random.IntN(len(data))]}
		}
		if path != copied { // A copy may be deleted.
			changes = append(changes, nil)
		}
		for _, changed := range changes {
			h.Must(os.Remove(path))
			if changed != nil {
				h.Must(os.WriteFile(path, changed, 0o600))
			}
			if firstDamage(h, h.Home.Ledger()) == "" {
				t.Errorf("%s went from %d bytes to %d unnoticed", path, len(data), len(changed))
			}
			h.Must(os.WriteFile(path, data, 0o600))
		}
	}
	hosttest.Equal(t, "damage once all is put back", firstDamage(h, h.Home.Ledger()), "")
}

func TestAfterALossNothingIsWrittenUntilAnOperatorAcceptsIt(t *testing.T) {
	h, _ := twoMissions(t)
	records := recordsOf(h)
	store := rewritten(h, records[:len(records)-3])
	defer store.Bus.Close()
	stop, err := h.Home.StartLedger(store.Bus)
	h.Must(err)
	defer stop()

	note := contracts.KeysRotated{By: "dev"}
	h.Contains(fmt.Sprint(store.Note(t.Context(), note)), "has lost its tail", "accept-loss")
	h.Contains(fmt.Sprint(store.Collectable(t.Context(), nil)), "has lost its tail")
	report, err := store.Audit(t.Context(), "")
	h.Must(err)
	h.Must(store.AcceptLoss(t.Context(), report.Damage, "the disk failed"))
	h.Must(store.Note(t.Context(), note))
	hosttest.Equal(t, "damage", firstDamage(h, store), "")
}

// receiptOf returns a mission's receipt and the installation's trust file, as an auditor gets them.
func receiptOf(h *hosttest.Host, id string) (file, trust []byte) {
	trust, err := json.Marshal(h.Home.Trust)
	h.Must(err)
	return bytes.TrimSpace(h.Blob(h.State(id).Receipt)), trust
}

func TestEveryChangeToAReceiptIsCaught(t *testing.T) {
	h, id := twoMissions(t)
	data, trust := receiptOf(h, id)
	_, err := receipt.Verify(data, trust)
	h.Must(err)
	random, unsigned := rand.New(rand.NewPCG(5, 6)), bytes.Index(data, []byte(`"signatures"`))
	for round := range 400 {
		changed := flipOneBit(random, data)
		if round%2 == 0 { // The payload is most of the file, and the rest is where a check could be missing.
			changed = slices.Concat(data[:unsigned], flipOneBit(random, data[unsigned:]))
		} else if round%10 == 1 {
			changed = data[:random.IntN(len(data))]
		}
		if _, err := receipt.Verify(changed, trust); err == nil {
			t.Fatalf("accepted %s", changed)
		}
	}
	var fields map[string]json.RawMessage
	h.Must(json.Unmarshal(data, &fields))
	for name := range fields {
		others := maps.Clone(fields)
		delete(others, name)
		without, _ := json.Marshal(others)
		if _, err := receipt.Verify(without, trust); err == nil {
			t.Errorf("accepted a receipt without %s", name)
		}
	}
}

// forge changes what a receipt says, and then signs and logs it as the ledger would.
func forge(h *hosttest.Host, genuine []byte, signer attest.Signer, change func(*contracts.Statement)) []byte {
	forged, err := envelope.Read(genuine)
	h.Must(err)
	change(&forged.Statement)
	payload, err := json.Marshal(forged.Statement)
	h.Must(err)
	forged.File.Envelope, err = signer.Seal(contracts.ReceiptPayloadType, payload)
	h.Must(err)
	_, forged.File.Proof, err = tlog.Log{}.Append(forged.File.Leaf(), signer)
	h.Must(err)
	data, err := json.Marshal(forged.File)
	h.Must(err)
	return data
}

// Even the ledger's own key cannot make a receipt say verified.
func TestForgedReceiptsAreCaught(t *testing.T) {
	h, id := twoMissions(t)
	genuine, trust := receiptOf(h, id)
	other := h.Receipt(h.Ends(contracts.Verified, fixAnswer).Mission)
	own := h.Home.Keys
	strangers, err := attest.OpenKeyring(t.TempDir())
	h.Must(err)

	unchanged := func(*contracts.Statement) {}
	_, err = receipt.Verify(forge(h, genuine, own[contracts.Ledger], unchanged), trust)
	h.Must(err)
	for _, signer := range []attest.Signer{strangers[contracts.Ledger], own[contracts.Executor]} {
		_, err := receipt.Verify(forge(h, genuine, signer, unchanged), trust)
		h.Contains(fmt.Sprint(err), "not trusted for the ledger")
	}

	otherTree := strings.Repeat("0", 40)
	verdictBy := func(signer attest.Signer, role contracts.Role) func(*contracts.Statement) {
		signer.Role = role
		return func(s *contracts.Statement) { h.Must(signer.SignEvent(&s.Predicate.Proof[0])) }
	}
	for _, c := range []struct {
		says   string
		change func(*contracts.Statement)
	}{
		{"no verdict on this tree", func(s *contracts.Statement) { s.Subject[0].Digest["gitTree"] = otherTree }},
		{"no verdict on this tree", func(s *contracts.Statement) { s.Predicate.Contract.Spec.Checks[0].Command = "true" }},
		{"belongs to mission", func(s *contracts.Statement) { s.Predicate.Proof[0] = other.Proof[0] }},
		{"not trusted for the verifier", verdictBy(own[contracts.Executor], contracts.Verifier)},
		{"not trusted for the verifier", verdictBy(strangers[contracts.Verifier], contracts.Verifier)},
		{"verifier has given no verdict", verdictBy(own[contracts.Executor], contracts.Executor)},
		{"goal", func(s *contracts.Statement) { s.Predicate.Goal = "everything" }},
		{"predicate type", func(s *contracts.Statement) { s.PredicateType = "https://slsa.dev/provenance/v1" }},
	} {
		_, err := receipt.Verify(forge(h, genuine, own[contracts.Ledger], c.change), trust)
		h.Contains(fmt.Sprint(err), c.says)
	}
}
