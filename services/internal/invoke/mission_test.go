package invoke

import (
	"fmt"
	"io/fs"
	"syscall"
	"testing"

	"github.com/r1/r1/libs/blob"
)

func TestAnOutageIsNoFailureOfTheSkill(t *testing.T) {
	for cause, outage := range map[error]bool{syscall.ENOSPC: true, syscall.EDQUOT: true, blob.ErrUnreachable: true, fs.ErrNotExist: false} {
		report := Report{Err: fmt.Errorf("node a: %w", cause)}
		if err := report.Ended(t.Context()); (err != nil) != outage {
			t.Errorf("%v: got %v", cause, err)
		}
	}
}
