package calc

import "testing"

func TestPasses(t *testing.T) {
	if got := Divide(6, 2); got != 3 {
		t.Errorf("got %d", got)
	}
}

func TestDiffers(t *testing.T) {
	if got := Divide(6, 2); got != 4 {
		t.Errorf("got %d", got)
	}
}

func TestSkipped(t *testing.T) {
	t.Skip("not yet")
}
