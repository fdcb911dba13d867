package inside

import (
	"bytes"
	"errors"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// hideFromCommands keeps commands out of this process's memory and open files,
// through which they could forge an exit code.
func hideFromCommands() error { return unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) }

func adoptOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// killDescendants kills this process's children until it has none. Each
// generation that it orphans becomes the next set of children.
func killDescendants() {
	for {
		reap(0)
		if _, err := unix.Wait4(-1, nil, unix.WNOHANG, nil); errors.Is(err, unix.ECHILD) {
			return
		}
		for _, pid := range Processes() {
			if p, ok := Stat(pid); ok && p.Parent == os.Getpid() {
				p.Kill(unix.Getpgrp())
			}
		}
		time.Sleep(time.Millisecond)
	}
}

// offerToOOMKiller has the kernel end a command before r1, if memory runs out.
// Under Landlock that fails, and the guard has done it.
func offerToOOMKiller() { _ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0) }

// Processes lists every process ID in sight.
func Processes() (pids []int) {
	dir, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(0) // Those that were read will do.
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

// Stat describes a process, unless it has gone.
func Stat(pid int) (p Process, ok bool) {
	fd, err := unix.Open("/proc/"+strconv.Itoa(pid)+"/stat", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return p, false
	}
	defer unix.Close(fd)
	var buffer [1024]byte
	n, _ := unix.Read(fd, buffer[:])
	stat := buffer[:max(n, 0)]
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]) // They follow the name, which may hold any character.
	if len(fields) < 22 {
		return p, false
	}
	field := func(number int) int { // As proc_pid_stat(5) numbers them.
		value, _ := strconv.Atoi(string(fields[number-3]))
		return value
	}
	resident := int64(field(24)) * int64(os.Getpagesize())
	return Process{ID: pid, Parent: field(4), Group: field(5), Threads: field(20), Resident: resident}, true
}
