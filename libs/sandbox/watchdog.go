package sandbox

import (
	"maps"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/r1/r1/libs/sandbox/inside"
)

// watchdog stops the sessions that go over their limits. Control groups are seldom delegated, and resource
// limits count each process alone and spare root, so it looks at the system's processes ten times a second.
var watchdog = watcher{sessions: map[int]*Session{}}

type watcher struct {
	mu sync.Mutex
	// sessions is by the ID of each one's first process.
	sessions map[int]*Session
	running  bool
}

func (w *watcher) add(s *Session) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.sessions[s.cmd.Process.Pid] = s
	if !w.running {
		w.running = true
		go w.run()
	}
}

func (w *watcher) remove(s *Session) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.sessions[s.cmd.Process.Pid] == s {
		delete(w.sessions, s.cmd.Process.Pid)
	}
}

// run returns when there is no session left.
func (w *watcher) run() {
	for c, rest := (ancestry{}), 100*time.Millisecond; ; {
		time.Sleep(rest)
		w.mu.Lock()
		sessions := maps.Clone(w.sessions)
		w.running = len(sessions) > 0
		w.mu.Unlock()
		if len(sessions) == 0 {
			return
		}
		members := c.take(sessions)
		total, free := memory()
		for first, s := range sessions {
			s.stop(s.limits.judge(members[first], total, free), members[first])
			if !s.measuring.TryLock() {
				continue
			}
			if !s.diskDue() {
				s.measuring.Unlock()
				continue
			}
			go func() {
				defer s.measuring.Unlock()
				s.stop(s.disk.judge(s.limits.disk, members[first]), nil)
			}()
		}
		rest = time.Duration(max(100, 2*len(sessions))) * time.Millisecond
	}
}

// stop ends a session for an excess, if there is one. Its first process is left to clear up.
func (s *Session) stop(excess *ExcessError, members []inside.Process) {
	if excess == nil || !s.excess.CompareAndSwap(nil, excess) {
		return
	}
	killed := map[int]bool{}
	for _, p := range members {
		if first := s.cmd.Process.Pid; p.ID != first && (p.Group == first || !killed[p.Group]) {
			p.Kill(first)
			killed[p.Group] = true
		}
	}
	go s.Close()
}

// ancestry knows, for each process that it has seen, which of r1's children it descends from, or 0 for none.
type ancestry struct{ origins map[int]int }

// crowd is how many processes a session may have before its new ones give way to all others, the watchdog among them.
const crowd = 128

// take returns the processes of each session.
func (c *ancestry) take(sessions map[int]*Session) map[int][]inside.Process {
	members, now, demoted := map[int][]inside.Process{}, map[int]int{}, map[int]bool{}
	for _, pid := range inside.Processes() {
		_, old := c.origins[pid]
		first := c.origin(pid, now)
		if sessions[first] == nil {
			continue
		}
		p, alive := inside.Stat(pid)
		if !alive {
			continue
		}
		members[first] = append(members[first], p)
		if len(members[first]) > crowd && !old && p.Group != first && p.Group > 1 && !demoted[p.Group] {
			demoted[p.Group] = true
			_ = unix.Setpriority(unix.PRIO_PGRP, p.Group, 19)
		}
	}
	c.origins = now
	return members
}

// origin returns -1 if there is no telling just now, since an ancestor has just ended.
func (c *ancestry) origin(pid int, now map[int]int) int {
	first, known := now[pid]
	if !known {
		first, known = c.origins[pid]
	}
	if !known {
		switch p, alive := inside.Stat(pid); {
		case !alive:
			return -1
		case p.Parent == os.Getpid():
			first = pid
		case p.Parent > 1:
			first = c.origin(p.Parent, now)
		}
	}
	if first >= 0 {
		now[pid] = first
	}
	return first
}
