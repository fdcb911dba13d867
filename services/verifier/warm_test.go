package verifier_test

import (
	"fmt"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/services/host/hosttest"
)

func TestBasesWithTheSameManifestsShareABuildCache(t *testing.T) {
	t.Parallel()
	// The first base to fill the cache leaves its answer there. The check passes if the file named from has that one.
	const build = `mkdir -p ~/.cache/go-build
[ -e ~/.cache/go-build/README ] || cp answer.txt ~/.cache/go-build/README
cmp from ~/.cache/go-build/README
`
	h := hosttest.New(t, files{"go.mod": "module a\n", "build.sh": build}, nil)
	commits := 0
	verifyOn := func(base files) {
		t.Helper()
		commits++
		h.Commit(base)
		h.Commit(files{"notes.md": fmt.Sprintln(commits)})
		h.Ends(contracts.Verified, "{checks: [sh build.sh], setup: []}", hosttest.LastCommit)
	}
	verifyOn(files{"answer.txt": "first", "from": "first"})
	verifyOn(files{"answer.txt": "second", "from": "first"})
	verifyOn(files{"answer.txt": "third", "from": "third", "go.mod": "module b\n"})
}
