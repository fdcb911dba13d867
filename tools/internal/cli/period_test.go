package cli

import (
	"testing"
	"time"
)

func FuzzMoment(f *testing.F) {
	for _, seed := range []string{"7d", "36h", "1h30m", "-200000d", "-1h", "2026-03", "2026-03-01T10:00:00Z"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		var m moment
		err := m.Set(value)
		span, notOne := parseSpan(value)
		if notOne == nil && (span < 0 || value[0] == '-' || err != nil || m.After(time.Now())) {
			t.Errorf("%q ago is %v, or %v: %v", value, span, m.Time, err)
		}
	})
}
