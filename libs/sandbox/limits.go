package sandbox

import (
	"fmt"
	"strconv"

	"github.com/r1/r1/libs/sandbox/inside"
)

// limits are what one session may use.
type limits struct {
	processes    int64
	memory, disk int64
}

const (
	// maxOutput is the most that one command may print.
	maxOutput = 1 << 30
	// threadsEach is how many threads are allowed for each process that is.
	threadsEach = 4
)

// ExcessError is why a session was stopped, with all its processes. It comes wrapped in ErrBroken.
type ExcessError struct {
	did string
	// earlier is true if it came between two commands.
	earlier bool
}

func (e *ExcessError) Error() string {
	if e.earlier {
		return "the command was not run, since the sandbox had been stopped: what an earlier one left running " + e.did
	}
	return "the command was stopped, since it " + e.did
}

func readLimits(getenv func(string) string) (limits, error) {
	total, _ := memory()
	l := limits{processes: 2048, memory: total / 4 * 3, disk: 100 << 30}
	for _, v := range []struct {
		name  string
		into  *int64
		scale int64
	}{
		{"R1_MAX_PROCESSES", &l.processes, 1},
		{"R1_MAX_MEMORY_MIB", &l.memory, 1 << 20},
		{"R1_MAX_DISK_MIB", &l.disk, 1 << 20},
	} {
		if getenv(v.name) == "" {
			continue
		}
		n, err := strconv.ParseInt(getenv(v.name), 10, 32)
		*v.into = n * v.scale
		if err != nil || n < 16 {
			return l, fmt.Errorf("%s must be a whole number, 16 or more", v.name)
		}
	}
	return l, nil
}

// judge returns the limit that a session's processes are over, if any. Total and free are the machine's memory.
func (l limits) judge(all []inside.Process, total, free int64) *ExcessError {
	var threads, resident int64
	for _, p := range all {
		threads += int64(p.Threads)
		resident += p.Resident
	}
	if int64(len(all)) > l.processes || threads > threadsEach*l.processes {
		const did = "had more than %d processes or %d threads (R1_MAX_PROCESSES)"
		return &ExcessError{did: fmt.Sprintf(did, l.processes, threadsEach*l.processes)}
	}
	most, why := l.memory, fmt.Sprintf("used more than %d MiB of memory (R1_MAX_MEMORY_MIB)", l.memory>>20)
	if free < total/20 && total/4 < most {
		most, why = total/4, "was using up the machine's memory"
	}
	if resident > most && ownMemory(all) > most {
		return &ExcessError{did: why}
	}
	return nil
}
