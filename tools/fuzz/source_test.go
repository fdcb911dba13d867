package fuzz

import (
	"bytes"
	"testing"

	"github.com/r1/r1/libs/skill/graph"
	"github.com/r1/r1/libs/skill/run"
)

func FuzzRecording(f *testing.F) {
	f.Add([]byte(`{"fetch": {"status": 200, "body": [1, 2.5, null]}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = run.ParseRecording(data)
		if value, err := graph.Decode(data); err == nil {
			if again, err := graph.Decode(graph.Encode(value)); err != nil || !bytes.Equal(graph.Encode(again), graph.Encode(value)) {
				t.Errorf("%s does not survive being written: %v", data, err)
			}
		}
	})
}
