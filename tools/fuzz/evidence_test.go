package fuzz

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/evidence/attest"
	"github.com/r1/r1/libs/evidence/bundle"
	"github.com/r1/r1/libs/evidence/tlog"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/journal/bus"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/narrate"
	"github.com/r1/r1/libs/pack"
	"github.com/r1/r1/libs/receipt/envelope"
)

// stored returns a file that a release wrote.
func stored(f *testing.F, name string) []byte {
	data, err := os.ReadFile("../e2e/testdata/formats/1/" + name)
	if err != nil {
		f.Fatal(err)
	}
	return data
}

func FuzzReceipt(f *testing.F) {
	receipt, keys := stored(f, "receipt.json"), stored(f, "trust.json")
	trust, _ := attest.ParseTrust(keys)
	genuine, err := envelope.Open(receipt, trust)
	if err != nil {
		f.Fatal(err)
	}
	for _, seed := range [][]byte{receipt, keys, genuine.File.Payload, []byte(genuine.File.Proof), []byte(tlog.CheckpointIn(genuine.File.Proof))} {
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

func unzipped(f *testing.F, name string) []byte {
	archive, _ := gzip.NewReader(bytes.NewReader(stored(f, name)))
	plain, err := io.ReadAll(archive)
	if err != nil {
		f.Fatal(err)
	}
	return plain
}

func FuzzBundle(f *testing.F) {
	f.Add(unzipped(f, "bundle.tar.gz"))
	f.Fuzz(func(t *testing.T, archive []byte) {
		var zipped bytes.Buffer
		w, _ := gzip.NewWriterLevel(&zipped, gzip.NoCompression)
		_, _ = w.Write(archive)
		w.Close()
		if b, err := bundle.Read(&zipped); err == nil && b == nil {
			t.Error("neither a bundle nor an error")
		}
	})
}

// FuzzEvent offers the rules a changed event at each point of a real mission. They may refuse it, and must survive any
// that they admit.
func FuzzEvent(f *testing.F) {
	var log [][]byte
	for line := range bytes.Lines(unzipped(f, "bundle.tar.gz")) {
		if at := bytes.LastIndexByte(line, 0) + 1; bytes.Contains(line, []byte(`"ledgersignature"`)) && json.Valid(line[at:]) {
			f.Add(uint(len(log)), line[at:])
			log = append(log, line[at:])
		}
	}
	f.Fuzz(func(t *testing.T, at uint, data []byte) {
		var s mission.State
		for _, earlier := range log[:at%uint(len(log))] {
			e, _ := journal.Decode(bus.Record{Data: earlier})
			s.Apply(e.Event, e.Payload)
		}
		e, err := journal.Decode(bus.Record{Data: data})
		if err != nil || s.Admit(e.Event, e.Payload) != nil {
			return
		}
		s.Apply(e.Event, e.Payload)
		narrate.Event(e, &s)
		if _, over := s.Outcome(); s.Report().Status == contracts.Running && !over && s.Due() == nil {
			t.Error("the mission can neither go on nor end")
		}
	})
}
