package e2e

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/journal/bus"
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

func TestDamagedStreamIsNeverWrittenOver(t *testing.T) {
	w, _ := twoMissions(t)
	restore := w.backUp()
	for name, harm := range map[string]func(block []byte) []byte{
		"a lost tail":   func(block []byte) []byte { return block[:len(block)*3/4] },
		"a torn record": func(block []byte) []byte { return block[:len(block)-5] },
		"nothing left":  func([]byte) []byte { return nil },
		"the last receipt": func(block []byte) []byte {
			block[bytes.LastIndex(block, []byte("tlog-proof"))]++
			return block
		},
		"a changed answer": func(block []byte) []byte {
			return bytes.Replace(block, []byte(`"refuse"`), []byte(`"pass"  `), 1)
		},
	} {
		t.Log("with", name)
		restore()
		path := w.glob("bus/jetstream/*/streams/R1_LOG/msgs/*.blk")[0]
		w.must(os.WriteFile(path, harm(w.read(path)), 0o600))
		w.contains(w.exits(1, "ledger", "verify").stdout, "damaged", "record")
		if name == "a changed answer" { // The end is whole, so there is nothing to write over.
			warnings := w.r1("list").stderr + w.r1("cost").stderr + w.r1("gc").stderr
			w.contains(warnings, "damaged after event", "left out of the sum", "accept-loss")
		} else {
			w.contains(w.r1(simple()...).Error, "r1 ledger accept-loss")
			w.contains(w.r1("ledger", "checkpoint").stderr, "see r1 ledger verify")
			w.contains(w.r1(simple()...).Error, "r1 ledger accept-loss")
		}
		w.exits(0, "ledger", "accept-loss", "--reason", "the disk failed")
		w.ends(contracts.Verified, simple()...)
		w.contains(w.r1("ledger", "query", "--mission", "@audit").stdout, "the disk failed")
		w.exits(0, "ledger", "verify")
		w.exits(0, "ledger", "checkpoint")
		w.exits(0, "receipt", "list")
		w.exits(0, "gc", "--older-than", "0d")
		w.exits(0, "ledger", "verify")
	}
}

func TestRewrittenHistoryIsCaughtByACheckpoint(t *testing.T) {
	w, first := twoMissions(t)
	w.write(files{"../early": w.r1("ledger", "checkpoint").stdout})
	w.exec("cp", "-a", w.home, w.dir+"/copy")
	w.ends(contracts.Verified, simple()...)
	w.write(files{
		"../late":  w.r1("ledger", "checkpoint").stdout,
		"../proof": w.r1("ledger", "checkpoint", "--since", "../early").stdout,
	})
	for _, since := range []string{"../early", "../late", first.Receipt} {
		equal(w, "since "+since, w.r1("ledger", "verify", "--since", since).exit, 0)
	}
	equal(w, "the proof", w.r1("ledger", "extends", "../early", "../proof", "--trust", "../trust.json").exit, 0)
	forAnother := w.r1("ledger", "extends", first.Receipt, "../proof", "--trust", "../trust.json")
	equal(w, "the proof, for another checkpoint", forAnother.exit, 1)

	w.must(os.RemoveAll(w.home))
	w.must(os.Rename(w.dir+"/copy", w.home))
	w.contains(w.r1("ledger", "verify", "--since", "../late").stdout, "damaged", "cut short")
	w.ends(contracts.Verified, simple()...)
	equal(w, "the new history by itself", w.r1("ledger", "verify").exit, 0)
	w.contains(w.r1("ledger", "verify", "--since", "../late").stdout, "damaged", "rewritten")
}
