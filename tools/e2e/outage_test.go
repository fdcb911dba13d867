//go:build integration && linux

package e2e

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/journal/bus"
	"github.com/r1/r1/libs/llm/scripted"
	"github.com/r1/r1/libs/testenv"
)

// squeeze takes all of a disk but for some bytes, once, and returns how to give it back.
func (w *world) squeeze(dir string, left int64) (undo func()) {
	file, err := os.Create(dir + "/wedge")
	w.must(err)
	w.must(errors.Join(unix.Fallocate(int(file.Fd()), 0, 0, disk.Free(dir)-left), file.Close()))
	return func() { w.must(os.Remove(file.Name())) }
}

// interrupted checks that the storm's one mission ended rightly, though its implementer had to start again.
func (s *storm) interrupted() {
	s.must(s.check())
	if did := steps(s.history.Log, s.history.Missions[0]); strings.Count(did, contracts.WorkStarted{}.EventType()) < 2 {
		s.Fatalf("the fault missed the mission:%s", did)
	}
}

// These models never ask for a call again, so one that is lost shows in the tree.
func TestChaosOfOneOutageCostsNoCall(t *testing.T) {
	const outage = 15 * time.Second
	command := turns(bash("echo x >> log"), bash("sleep 5; echo y >> log").And(fix), done)
	quiet := turns(fix, bash("sleep 5; printf 'x\\ny\\n' > $TMPDIR/log && mv $TMPDIR/log log; true"), done)
	write := func(r scripted.Request) scripted.Reply {
		if r.Turn() == 1 {
			time.Sleep(5 * time.Second)
		}
		return turns(fix, scripted.Write("log", "x\ny\n"), done)(r)
	}
	for _, c := range []struct {
		name   string
		script scripted.Script
		// cue is in the event after which the fault strikes. It fills the disk, or with none takes the store away.
		cue, disk string
	}{
		{"the store is full", command, "sleep 5", "/s3"},
		{"the store is away", command, "sleep 5", ""},
		{"a command hides a full disk", quiet, "sleep 5", "/machines"},
		{"a file is written to a full disk", write, "Wrote answer.txt", "/machines"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newStorm(t, "", errand{"Work slowly", false, 10, c.script, contracts.Verified})
			if c.disk != "" {
				s.squeeze(s.dir+c.disk, 200<<20) // So that it fills at once.
			}
			s.submit(1)
			testenv.Eventually(t, "the cue comes", func() bool {
				s.mu.Lock()
				defer s.mu.Unlock()
				isCue := func(r bus.Record) bool { return bytes.Contains(r.Data, []byte(c.cue)) }
				return slices.ContainsFunc(s.history.Acknowledged, isCue)
			})
			if c.disk == "" {
				hinder(refusing, outage, s.store)
			} else {
				s.fill(s.dir+c.disk, outage)
			}
			s.interrupted()
		})
	}
}

// Each attempt clears up after itself, and so leaves a disk that looks healthy.
func TestChaosOfADiskTooSmallForACheckout(t *testing.T) {
	s := newStorm(t, "", errands[0])
	s.commit(files{"large": strings.Repeat("line\n", 4<<20)})
	undo := s.squeeze(s.dir+"/machines", 8<<20)
	s.submit(1)
	time.Sleep(40 * time.Second)
	undo()
	s.must(s.check())
	// The first checkout is the verifier's, and no executor starts before that has worked.
	tries := 0
	for _, e := range s.history.Log {
		if _, started := e.Payload.(contracts.WorkStarted); started && e.Event.Work == "baseline" {
			tries++
		}
	}
	if tries < 2 {
		t.Fatalf("the fault missed the mission, whose base was tried %d times", tries)
	}
}
