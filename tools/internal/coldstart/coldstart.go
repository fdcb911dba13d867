// Package coldstart puts off the first garbage collection, which would otherwise come several times while the program
// starts, and free next to nothing. The target for start-up needs that. It imports little, so it is initialised early.
package coldstart

import (
	"os"
	"runtime"
	"runtime/debug"
)

// firstPercent has the first collection come at a heap of 20 MiB, not 4.
const firstPercent = 500

func init() {
	if os.Getenv("GOGC") != "" {
		return
	}
	runtime.AddCleanup(new([32]byte), func(usual int) {
		if chosen := debug.SetGCPercent(usual); chosen != firstPercent {
			debug.SetGCPercent(chosen)
		}
	}, debug.SetGCPercent(firstPercent))
}
