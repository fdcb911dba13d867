package stats

import (
	"math"
	"slices"
	"testing"
)

func TestSummary(t *testing.T) {
	xs := []float64{2, 9, 4}
	if got := Mean(xs); got != 5 {
		t.Errorf("Mean = %v, want 5", got)
	}
	if got := Max(xs); got != 9 {
		t.Errorf("Max = %v, want 9", got)
	}
}

func TestMedian(t *testing.T) {
	for _, c := range []struct {
		xs   []float64
		want float64
	}{
		{[]float64{7}, 7},
		{[]float64{9, 1, 4}, 4},
	} {
		if got := Median(c.xs); got != c.want {
			t.Errorf("Median(%v) = %v, want %v", c.xs, got, c.want)
		}
	}
}

func TestVariance(t *testing.T) {
	if got := Variance([]float64{1, 3, 5, 7}); math.Abs(got-5) > 1e-9 {
		t.Errorf("Variance = %v, want 5", got)
	}
}

func TestParse(t *testing.T) {
	got, err := Parse("1, 2.5")
	if err != nil || !slices.Equal(got, []float64{1, 2.5}) {
		t.Errorf("Parse = %v, %v", got, err)
	}
}
