package run

import "testing"

func FuzzRecording(f *testing.F) {
	f.Add([]byte(`{"version": 1, "effects": [{"skill": "a", "node": "b", "request": {"kind": "fs_read"}, "result": 1}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if r, err := ParseRecording(data); err == nil && r.Player() == nil {
			t.Error("a recording cannot be played")
		}
	})
}
