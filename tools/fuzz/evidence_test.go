package fuzz

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/journal/bus"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/narrate"
)

// stored returns a file that a release wrote.
func stored(f *testing.F, name string) []byte {
	data, err := os.ReadFile("../e2e/testdata/formats/1/" + name)
	if err != nil {
		f.Fatal(err)
	}
	return data
}

func unzipped(f *testing.F, name string) []byte {
	archive, _ := gzip.NewReader(bytes.NewReader(stored(f, name)))
	plain, err := io.ReadAll(archive)
	if err != nil {
		f.Fatal(err)
	}
	return plain
}

// FuzzEvent offers the rules a changed event at each point of a real mission. They may refuse it, and must survive any
// that they admit.
func FuzzEvent(f *testing.F) {
	var log [][]byte
	for line := range bytes.Lines(unzipped(f, "bundle.tar.gz")) {
		at := bytes.LastIndexByte(line, 0) + 1
		if bytes.Contains(line, []byte(`"ledgersignature"`)) && json.Valid(line[at:]) {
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
