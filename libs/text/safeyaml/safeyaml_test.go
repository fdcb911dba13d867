package safeyaml

import (
	"errors"
	"fmt"
	"testing"
)

func TestAliasesAreFollowedUpToALimit(t *testing.T) {
	doubling := func(times int) []byte {
		file := "a0: &a0 [x]\n"
		for i := range times {
			file += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
		}
		return []byte(file)
	}
	var small struct{ A1 [][]string }
	if err := Unmarshal(doubling(8), &small); err != nil || fmt.Sprint(small.A1) != "[[x] [x]]" {
		t.Errorf("got %v, %v", small, err)
	}
	if err := Unmarshal(doubling(100), new(any)); !errors.Is(err, ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}
