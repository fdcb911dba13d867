package sandbox

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/r1/r1/libs/sandbox/inside"
)

// sizes adds up the named lines of a file such as /proc/meminfo, in their own unit.
func sizes(path string, names ...string) (sum int64, ok bool) {
	content, _ := os.ReadFile(path)
	for line := range strings.Lines(string(content)) {
		if fields := strings.Fields(line); len(fields) > 1 && slices.Contains(names, fields[0]) {
			n, _ := strconv.ParseInt(fields[1], 10, 64)
			sum, ok = sum+n, true
		}
	}
	return sum, ok
}

// memory returns the total and the free bytes of the machine, or of r1's container. Both are 0 except on Linux.
func memory() (total, free int64) {
	total, _ = sizes("/proc/meminfo", "MemTotal:")
	free, _ = sizes("/proc/meminfo", "MemAvailable:")
	total, free = total<<10, free<<10
	content, _ := os.ReadFile("/sys/fs/cgroup/memory.max")
	if most, err := strconv.ParseInt(strings.TrimSpace(string(content)), 10, 64); err == nil && most < total {
		used, _ := sizes("/sys/fs/cgroup/memory.stat", "anon", "shmem")
		total, free = most, min(free, most-used)
	}
	return total, free
}

// ownMemory is slow but exact: it leaves out mapped files, and counts once what the processes share.
func ownMemory(all []inside.Process) (sum int64) {
	for _, p := range all {
		if kib, ok := sizes(fmt.Sprintf("/proc/%d/smaps_rollup", p.ID), "Pss_Anon:", "Pss_Shmem:", "SwapPss:"); ok {
			sum += kib << 10
		} else {
			sum += p.Resident
		}
	}
	return sum
}
