package worker

import (
	"context"
	"fmt"
	"strings"
	"testing"
)

func TestAPanicFailsOnlyItsJob(t *testing.T) {
	err := new(Job).handle(t.Context(), func(context.Context, *Job) error { panic("a slip") })
	if said := fmt.Sprint(err); !strings.Contains(said, "a slip") || !strings.Contains(said, "attempt_test.go") {
		t.Errorf("got %v", err)
	}
}
