package sandbox

import (
	"testing"
	"time"
)

func TestFilesAreAddedUpWheneverTheyMayHaveGrownMuch(t *testing.T) {
	const gib, limit, room = 1 << 30, 80 << 30, 500 << 30
	for _, c := range []struct {
		name  string
		files int
		after time.Duration
		rooms []int64
		want  bool
	}{
		{"little has changed", 10, time.Second, []int64{room - gib}, false},
		{"much room is gone", 10, time.Second, []int64{room - 11*gib}, true},
		{"others delete more than is written", 10, time.Second, []int64{room + 11*gib}, true},
		{"writing and deleting take turns", 10, time.Second, []int64{room - 6*gib, room}, true},
		{"others delete just what is written", 10, 11 * time.Second, []int64{room}, true},
		{"a huge tree waits longer", 1e6, 11 * time.Second, []int64{room}, false},
		{"but not for ever", 1e6, 2 * time.Minute, []int64{room}, true},
	} {
		start := time.Now()
		d, due := diskUse{reserve: gib, room: room, measured: start, files: c.files}, false
		for _, room := range c.rooms {
			due = d.due(limit, room, start.Add(c.after))
		}
		if due != c.want {
			t.Errorf("%s: due is %v", c.name, due)
		}
		if d.due(limit, d.room, start.Add(c.after)) {
			t.Errorf("%s: due again at once", c.name)
		}
	}
}
