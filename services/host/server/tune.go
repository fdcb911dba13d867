package server

import (
	"runtime"
	"runtime/debug"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/settings"
)

// processors is how many the machine, or the container, has.
var processors = runtime.GOMAXPROCS(0)

// slots suits a role's work: checks need processors, and the rest mostly waits for a model.
func slots(role contracts.Role) int {
	switch role {
	case contracts.Verifier:
		return max(2, processors)
	case contracts.Executor:
		return 16
	}
	return 64
}

// tune suits Go's runtime to a process that holds the store, unless the operator has. Go is slow to take a
// processor back from a thread that waits for the disk, so without some to spare a busy server idles.
func tune(env settings.Environ) {
	if env.Shared() {
		return
	}
	if env.Get("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(processors + 6)
	}
	if env.Get("GOGC") == "" {
		debug.SetGCPercent(200)
	}
}
