package skillcall

import (
	"fmt"
	"io/fs"
	"syscall"
	"testing"

	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/skill/invoke"
)

func TestAnOutageIsNoFailureOfTheSkill(t *testing.T) {
	for cause, outage := range map[error]bool{
		syscall.ENOSPC: true, syscall.EDQUOT: true, blob.ErrUnreachable: true, fs.ErrNotExist: false,
	} {
		report := invoke.Report{Err: fmt.Errorf("node a: %w", cause)}
		if err := Ended(t.Context(), report); (err != nil) != outage {
			t.Errorf("%v: got %v", cause, err)
		}
	}
}
