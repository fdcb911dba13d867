package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/evidence/attest"
	"github.com/r1/r1/libs/evidence/tlog"
	"github.com/r1/r1/libs/journal/bus"
	"github.com/r1/r1/libs/receipt"
	"github.com/r1/r1/libs/receipt/envelope"
	"github.com/r1/r1/services/host"
)

// twoMissions leaves a verified mission that had one claim refused, and one that ran out of turns.
func twoMissions(t *testing.T) (w *world, verified result) {
	w = newWorld(t, answerProject, turns(bash("echo 7 > answer.txt; seq 200"), done, fix, done))
	verified = w.ends(contracts.Verified, simple()...)
	w.ends(contracts.OverBudget, simple("--max-turns", "1")...)
	w.write(files{"../trust.json": w.r1("keys", "export").stdout})
	return w, verified
}

func (w *world) read(path string) []byte {
	w.Helper()
	data, err := os.ReadFile(path)
	w.must(err)
	return data
}

func (w *world) glob(pattern string) []string {
	w.Helper()
	paths, _ := filepath.Glob(filepath.Join(w.home, pattern))
	if len(paths) == 0 {
		w.Fatalf("nothing matches %s", pattern)
	}
	return paths
}

func (w *world) records() (records [][]byte) {
	home, err := host.Open(w.env)
	w.must(err)
	defer home.Close()
	w.must(home.Bus.Scan(w.Context(), func(r bus.Record) error { records = append(records, r.Data); return nil }))
	return records
}

// rewrite replaces the stream with one that JetStream finds nothing wrong with.
func (w *world) rewrite(records [][]byte, logs []string) {
	w.must(os.RemoveAll(w.home + "/bus"))
	conn, err := bus.Local(w.home+"/bus", func(*bus.Conn) (func(), error) { return func() {}, nil })
	w.must(err)
	defer conn.Close()
	last := map[string]uint64{}
	for i, data := range records {
		r, err := conn.Store(w.Context(), logs[i], data, last[logs[i]])
		w.must(err)
		last[logs[i]] = r.Position
	}
}

func (w *world) damage() string {
	home, err := host.Open(w.env)
	w.must(err)
	defer home.Close()
	report, err := home.Audit(w.Context())
	w.must(err)
	if len(report.Damage) == 0 {
		return ""
	}
	return report.Damage[0].String()
}

func flip(random *rand.Rand, data []byte) []byte {
	data = bytes.Clone(data)
	data[random.IntN(len(data))] ^= 1 << random.IntN(8)
	return data
}

func TestEveryChangeToTheRecordsIsCaught(t *testing.T) {
	w, _ := twoMissions(t)
	records, random := w.records(), rand.New(rand.NewPCG(1, 2))
	var logs []string
	for _, data := range records {
		var e contracts.Event
		w.must(json.Unmarshal(data, &e))
		logs = append(logs, e.Mission)
	}
	w.rewrite(records, logs)
	equal(w, "damage in a faithful copy", w.damage(), "")
	for round := range 30 {
		r, l, i := slices.Clone(records), slices.Clone(logs), random.IntN(len(records)-1)
		kind := []string{"change", "drop", "swap", "cut a record", "cut the tail", "repeat"}[round%6]
		switch kind {
		case "change":
			r[i] = flip(random, r[i])
		case "drop":
			r, l = slices.Delete(r, i, i+1), slices.Delete(l, i, i+1)
		case "swap":
			r[i], r[i+1], l[i], l[i+1] = r[i+1], r[i], l[i+1], l[i]
		case "cut a record":
			r[i] = r[i][:1+random.IntN(len(r[i])-1)]
		case "cut the tail":
			r = r[:i]
		case "repeat":
			r[i+1], l[i+1] = r[i], l[i]
		}
		w.rewrite(r, l)
		found := w.damage()
		if found == "" || (kind == "change" || kind == "cut a record") && !strings.HasPrefix(found, fmt.Sprint("record ", i+1)) {
			t.Errorf("%s at record %d: the first damage is %q", kind, i+1, found)
		}
	}
}

func TestEveryChangeToABlobOrAFileIsCaught(t *testing.T) {
	w, _ := twoMissions(t)
	random := rand.New(rand.NewPCG(3, 4))
	for _, path := range slices.Concat(w.glob("objects/??/*"), w.glob("objects/head"), w.glob("receipts/*")) {
		data := w.read(path)
		changes := [][]byte{append(bytes.Clone(data), 'x')}
		if len(data) > 0 {
			changes = [][]byte{flip(random, data), data[:random.IntN(len(data))]}
		}
		if !strings.Contains(path, "/receipts/") { // Those are copies.
			changes = append(changes, nil)
		}
		for _, changed := range changes {
			w.must(os.Remove(path))
			if changed != nil {
				w.must(os.WriteFile(path, changed, 0o600))
			}
			if w.damage() == "" {
				t.Errorf("%s went from %d bytes to %d unnoticed", path, len(data), len(changed))
			}
			w.must(os.WriteFile(path, data, 0o600))
		}
	}
	equal(w, "damage once all is put back", w.damage(), "")
}

func TestDamagedStreamIsNeverWrittenOver(t *testing.T) {
	t.Parallel()
	for name, harm := range map[string]func(block []byte) []byte{
		"a lost tail":      func(block []byte) []byte { return block[:len(block)*3/4] },
		"a torn record":    func(block []byte) []byte { return block[:len(block)-5] },
		"nothing left":     func([]byte) []byte { return nil },
		"the last receipt": func(block []byte) []byte { block[bytes.LastIndex(block, []byte("tlog-proof"))]++; return block },
		"a changed answer": func(block []byte) []byte { return bytes.Replace(block, []byte(`"refuse"`), []byte(`"pass"  `), 1) },
	} {
		t.Run(name, func(t *testing.T) {
			w, _ := twoMissions(t)
			path := w.glob("bus/jetstream/*/streams/R1_LOG/msgs/*.blk")[0]
			w.must(os.WriteFile(path, harm(w.read(path)), 0o600))
			audit := w.r1("ledger", "verify")
			equal(w, "exit code", audit.exit, 1)
			w.contains(audit.stdout, "damaged", "record")
			if name == "a changed answer" { // The end is whole, so there is nothing to write over.
				w.contains(w.r1("list").stderr+w.r1("cost").stderr+w.r1("gc").stderr, "damaged after event", "left out of the sum", "accept-loss")
			} else {
				w.contains(w.r1(simple()...).Error+w.r1("ledger", "checkpoint").stderr, "r1 ledger accept-loss", "see r1 ledger verify")
				w.contains(w.r1(simple()...).Error, "r1 ledger accept-loss")
			}
			equal(w, "accepting", w.r1("ledger", "accept-loss", "--reason", "the disk failed").exit, 0)
			w.ends(contracts.Verified, simple()...)
			w.contains(w.r1("ledger", "query", "--mission", "@audit").stdout, "the disk failed")
			for _, command := range []string{"ledger verify", "ledger checkpoint", "receipt list", "gc --older-than 0d", "ledger verify"} {
				r := w.r1(strings.Fields(command)...)
				equal(w, command+"\n"+r.stdout+r.stderr, r.exit, 0)
			}
		})
	}
}

func TestEveryChangeToAReceiptIsCaught(t *testing.T) {
	w, r := twoMissions(t)
	data, trust, random := bytes.TrimSpace(w.read(r.Receipt)), w.read(w.dir+"/trust.json"), rand.New(rand.NewPCG(5, 6))
	_, err := receipt.Verify(data, trust)
	w.must(err)
	unsigned := bytes.Index(data, []byte(`"signatures"`))
	for round := range 400 {
		changed := flip(random, data)
		if round%2 == 0 { // The payload is most of the file, and the rest is where a check could be missing.
			changed = append(bytes.Clone(data[:unsigned]), flip(random, data[unsigned:])...)
		} else if round%10 == 1 {
			changed = data[:random.IntN(len(data))]
		}
		if _, err := receipt.Verify(changed, trust); err == nil {
			t.Fatalf("accepted %s", changed)
		}
	}
	var fields map[string]json.RawMessage
	w.must(json.Unmarshal(data, &fields))
	for name, value := range fields {
		delete(fields, name)
		without, _ := json.Marshal(fields)
		if _, err := receipt.Verify(without, trust); err == nil {
			t.Errorf("accepted a receipt without %s", name)
		}
		fields[name] = value
	}
}

// Even the ledger's own key cannot make a receipt say verified.
func TestForgedReceiptsAreCaught(t *testing.T) {
	w, r := twoMissions(t)
	other, err := envelope.Read(w.read(w.ends(contracts.Verified, simple()...).Receipt))
	w.must(err)
	own, err := attest.OpenKeyring(w.home + "/keys")
	w.must(err)
	stranger, err := attest.OpenKeyring(w.dir + "/stranger")
	w.must(err)
	resign := func(e *contracts.Event, key attest.Signer) {
		key.Role = contracts.Verifier
		w.must(key.SignEvent(e))
	}
	for name, c := range map[string]struct {
		forge func(*contracts.Statement)
		by    attest.Keyring
		says  string
	}{
		"nothing":                     {func(*contracts.Statement) {}, own, ""},
		"a stranger's signature":      {func(*contracts.Statement) {}, stranger, "not trusted for the ledger"},
		"the executor as the ledger":  {func(*contracts.Statement) {}, attest.Keyring{contracts.Ledger: own[contracts.Executor]}, "not trusted for the ledger"},
		"another tree":                {func(s *contracts.Statement) { s.Subject[0].Digest["gitTree"] = strings.Repeat("0", 40) }, own, "no verdict on this tree"},
		"another mission's verdict":   {func(s *contracts.Statement) { s.Predicate.Proof[0] = other.Predicate.Proof[0] }, own, "belongs to mission"},
		"a verdict by the executor":   {func(s *contracts.Statement) { resign(&s.Predicate.Proof[0], own[contracts.Executor]) }, own, "not trusted for the verifier"},
		"a verdict by a stranger":     {func(s *contracts.Statement) { resign(&s.Predicate.Proof[0], stranger[contracts.Verifier]) }, own, "not trusted for the verifier"},
		"the executor's own verdict":  {func(s *contracts.Statement) { w.must(own[contracts.Executor].SignEvent(&s.Predicate.Proof[0])) }, own, "verifier has given no verdict"},
		"an easier check":             {func(s *contracts.Statement) { s.Predicate.Contract.Spec.Checks[0].Command = "true" }, own, "no verdict on this tree"},
		"another goal":                {func(s *contracts.Statement) { s.Predicate.Goal = "everything" }, own, "goal"},
		"another kind of attestation": {func(s *contracts.Statement) { s.PredicateType = "https://slsa.dev/provenance/v1" }, own, "predicate type"},
	} {
		forged, err := envelope.Read(w.read(r.Receipt))
		w.must(err)
		c.forge(&forged.Statement)
		payload, err := json.Marshal(forged.Statement)
		w.must(err)
		forged.File.Envelope, err = c.by[contracts.Ledger].Seal(contracts.ReceiptPayloadType, payload)
		w.must(err)
		_, forged.File.Proof, err = tlog.Log{}.Append(forged.File.Leaf(), c.by[contracts.Ledger])
		w.must(err)
		data, _ := json.Marshal(forged.File)
		if _, err := receipt.Verify(data, w.read(w.dir+"/trust.json")); (err == nil) != (c.says == "") || err != nil && !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestRewrittenHistoryIsCaughtByACheckpoint(t *testing.T) {
	w, first := twoMissions(t)
	w.write(files{"../early": w.r1("ledger", "checkpoint").stdout})
	w.exec("cp", "-a", w.home, w.dir+"/copy")
	w.ends(contracts.Verified, simple()...)
	w.write(files{"../late": w.r1("ledger", "checkpoint").stdout, "../proof": w.r1("ledger", "checkpoint", "--since", "../early").stdout})
	for _, since := range []string{"../early", "../late", first.Receipt} {
		equal(w, "since "+since, w.r1("ledger", "verify", "--since", since).exit, 0)
	}
	equal(w, "the proof", w.r1("ledger", "extends", "../early", "../proof", "--trust", "../trust.json").exit, 0)
	equal(w, "the proof, for another checkpoint", w.r1("ledger", "extends", first.Receipt, "../proof", "--trust", "../trust.json").exit, 1)

	w.must(os.RemoveAll(w.home))
	w.must(os.Rename(w.dir+"/copy", w.home))
	w.contains(w.r1("ledger", "verify", "--since", "../late").stdout, "damaged", "cut short")
	w.ends(contracts.Verified, simple()...)
	equal(w, "the new history by itself", w.r1("ledger", "verify").exit, 0)
	w.contains(w.r1("ledger", "verify", "--since", "../late").stdout, "damaged", "rewritten")
}
