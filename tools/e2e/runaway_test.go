package e2e

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/r1/r1/contracts"
)

// Each command ends by itself well past its limit, so that a watchdog that fails does the machine no harm.
func TestARunawayCommandIsStoppedAndUndone(t *testing.T) {
	eachSandbox(t, func(t *testing.T, sandbox string) {
		if runtime.GOOS != "linux" {
			t.Skip("only Linux has these limits")
		}
		marker := fmt.Sprint("sleep 61.", len(sandbox))
		w := newWorld(t, answerProject, turns(
			bash("touch junk; for i in $(seq 300); do setsid "+marker+" & done; wait"),
			bash("touch junk; (head -c 400M /dev/zero; "+marker+") | tail -c 400M"),
			bash("head -c 200M /dev/zero > junk; "+marker),
			bash("exec 3> gone; rm gone; head -c 200M /dev/zero >&3; "+marker),
			bash("fallocate -l 90M junk || head -c 90M /dev/zero > junk"),
			bash("ls").And(fix), done))
		w.env = append(w.env, "R1_MAX_PROCESSES=64", "R1_MAX_MEMORY_MIB=128", "R1_MAX_DISK_MIB=32")
		r := w.ends(contracts.Verified, simple("--sandbox", sandbox)...)
		const diskLimit = "R1_MAX_DISK_MIB"
		for i, limit := range []string{"R1_MAX_PROCESSES", "R1_MAX_MEMORY_MIB", diskLimit, diskLimit, diskLimit} {
			w.contains(w.heard(i+1), "was stopped", limit, "changes are undone")
		}
		w.lacks(w.heard(6), "junk")
		equal(w, "files", w.changed(r), "answer.txt")
		equal(w, "a process is left", running(marker), false)
	})
}

func TestARunawayCheckFails(t *testing.T) {
	w := newWorld(t, answerProject, nil)
	w.git("checkout", "-q", "-b", "change")
	w.commit(files{"answer.txt": "42\n", "hog": ""})
	w.env = append(w.env, "R1_MAX_PROCESSES=64")
	const check = "sh check.sh && if test -f hog; then for i in $(seq 300); do sleep 9 & done; wait; fi"
	r := w.ends(contracts.Rejected, "verify", "--base", "main", "--json", "--check", check)
	w.contains(w.blob(r.Findings[0].Detail), "R1_MAX_PROCESSES")
}
