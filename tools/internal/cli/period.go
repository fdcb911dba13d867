package cli

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"
)

// moment is a flag that takes a time, a date, or how long ago.
type moment struct {
	time.Time
	given string
}

func (m *moment) String() string { return m.given }
func (*moment) Type() string     { return "time" }

func (m *moment) Set(value string) error {
	m.given = value
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04", "2006-01-02 15:04", time.DateOnly, "2006-01"} {
		if t, err := time.ParseInLocation(layout, value, time.Local); err == nil {
			m.Time = t
			return nil
		}
	}
	ago, err := parseSpan(value)
	if err != nil {
		return errors.New("give a date such as 2026-03-01, an RFC 3339 time, or how long ago, such as 36h or 7d")
	}
	m.Time = time.Now().Add(-ago)
	return nil
}

// parseSpan reads a duration that is not negative, and may be in days.
func parseSpan(value string) (time.Duration, error) {
	count, inDays := strings.CutSuffix(value, "d")
	if days, err := strconv.ParseUint(count, 10, 64); err == nil && inDays && days < 100_000 {
		return time.Duration(days) * 24 * time.Hour, nil
	}
	if strings.HasPrefix(value, "-") {
		return 0, errors.New("it is negative")
	}
	return time.ParseDuration(value)
}

// period is the time from since, up to but not including until.
type period struct{ since, until moment }

func (p *period) register(flags *pflag.FlagSet) {
	flags.Var(&p.since, "since", "from this date or time, or this long ago, such as 7d")
	flags.Var(&p.until, "until", "before this date or time")
}

func (p *period) holds(t time.Time) bool {
	return !t.Before(p.since.Time) && (p.until.IsZero() || t.Before(p.until.Time))
}
