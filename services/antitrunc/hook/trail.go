package hook

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/r1/r1/libs/disk"
)

// Entry is one decision about unfinished work.
type Entry struct {
	Version int       `json:"version"`
	Time    time.Time `json:"time"`
	// Source is stop-hook, post-commit or mission, and Subject the session, commit or mission.
	Source   string   `json:"source"`
	Subject  string   `json:"subject"`
	Decision string   `json:"decision"`
	Reasons  []string `json:"reasons,omitempty"`
}

// Trail is a file that records what the hooks decided. They must answer at once and without the bus, so it is plain
// JSON lines, and is not signed.
type Trail string

// TrailIn returns the trail of an R1_HOME.
func TrailIn(home string) Trail { return Trail(filepath.Join(home, "hooks", "trail.jsonl")) }

// maxBytes is the size at which the file is set aside, in the place of the one before it.
const maxBytes = 16 << 20

// Append adds an entry. Any number of processes may do so at once.
func (f Trail) Append(e Entry) error {
	e.Version, e.Time = 1, time.Now().UTC()
	line, _ := json.Marshal(e) // Strings encode.
	if info, err := os.Stat(string(f)); err == nil && info.Size() > maxBytes {
		_ = os.Rename(string(f), string(f)+".old") // Another process may have done it.
	}
	if err := os.MkdirAll(filepath.Dir(string(f)), 0o700); err != nil {
		return err
	}
	return disk.Append(string(f), append(line, '\n'))
}

// Read returns the whole entries after an offset, and the offset after them.
func (f Trail) Read(offset int64) (entries []Entry, next int64) {
	file, err := os.Open(string(f))
	if err != nil {
		return nil, 0
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || info.Size() < offset {
		offset = 0
	}
	data, _ := io.ReadAll(io.NewSectionReader(file, offset, 2*maxBytes))
	data = data[:bytes.LastIndexByte(data, '\n')+1]
	for line := range bytes.Lines(data) {
		if e := (Entry{}); json.Unmarshal(line, &e) == nil {
			entries = append(entries, e)
		}
	}
	return entries, offset + int64(len(data))
}
