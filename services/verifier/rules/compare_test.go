package rules

import (
	"math"
	"testing"

	"github.com/r1/r1/contracts"
)

func TestLastNumberReadsWhatProgramsPrint(t *testing.T) {
	for output, want := range map[string]float64{
		"42":                            42,
		"run 1\nrun 2\n0.25\r\n":        0.25,
		"1.5e-3\n":                      0.0015,
		"1,234,567 bytes":               1234567,
		"2048 dist/app2.min.js\n":       2048,
		"p99=12, done":                  12,
		"time:3.5":                      3.5,
		"\x1b[32m7\x1b[0m":              7,
		"best of 5: 900 usec per loop":  0.0009,
		"best of 5: 1.2 msec per loop":  0.0012,
		"took 3s":                       3,
		"4.0K\tdist":                    4096,
		"BenchmarkAdd-8 1000 250 ns/op": 250e-9,
	} {
		if got, err := LastNumber(output); err != nil || math.Abs(got-want) > want*1e-9 {
			t.Errorf("%q gave %v, %v", output, got, err)
		}
	}
	for _, output := range []string{"", "done", "NaN", "1,5", "-3", "real 0m1.502s", "1e999"} {
		if got, err := LastNumber(output); err == nil {
			t.Errorf("%q gave %v", output, got)
		}
	}
}

func TestCompareGivesARatioThatJSONCanHold(t *testing.T) {
	for _, c := range []struct {
		higher              bool
		before, after, want float64
	}{
		{false, 10, 5, 2}, {true, 10, 5, 0.5}, {false, 0, 0, 1}, {false, 3, 0, maxRatio}, {false, 0, 3, 0},
	} {
		got := Compare(contracts.Check{Higher: c.higher}, []float64{c.before}, []float64{c.after})
		if got.Ratio != c.want {
			t.Errorf("%+v gave %v", c, got.Ratio)
		}
	}
}
