package rules

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
)

const (
	// standsAlone keeps a digit inside a word, as in "p99" or "app2.js", from counting as a number.
	standsAlone = `(?:^|[^\w.,:/-])`
	// numeral matches "12", "0.5", ".5", "1,024", "1e-3" and "-3".
	numeral = `-?(?:\d[\d,]*(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?`
	// unit matches what may follow, as in "12ms", "12 KiB" and "0m1.5s".
	unit = `(?:[ \t]?(\pL+\d?))?`
)

var (
	number = lazy.Regexp(`(?m)(?:` + standsAlone + `|:)(` + numeral + `)` + unit)
	// grouped matches a number with commas between its thousands: "1,234,567.8".
	grouped = lazy.Regexp(`^[1-9]\d{0,2}(,\d{3})+(\.\d+)?$`)
	// minutes matches how the shell's time prints: "0m1.502s".
	minutes = lazy.Regexp(`^m\d$`)
)

// scales holds the units that programs choose by the size of the number, as multiples of a second or a byte.
var scales = map[string]float64{
	"ns": 1e-9, "nsec": 1e-9, "us": 1e-6, "µs": 1e-6, "μs": 1e-6, "usec": 1e-6, "ms": 1e-3, "msec": 1e-3, "min": 60,
	"k": 1e3, "kB": 1e3, "KB": 1e3, "MB": 1e6, "GB": 1e9,
	"K": 1 << 10, "KiB": 1 << 10, "M": 1 << 20, "MiB": 1 << 20, "G": 1 << 30, "GiB": 1 << 30,
}

// LastNumber returns the last number in a command's output. A time counts in seconds and a size in bytes,
// so that "900 usec" is less than "1.2 msec".
func LastNumber(output string) (float64, error) {
	matches := number().FindAllStringSubmatch(text.Plain(output), -1)
	if matches == nil {
		return 0, errors.New("it printed none")
	}
	last := matches[len(matches)-1]
	digits, suffix := strings.TrimRight(last[1], ","), last[2]
	if grouped.MatchString(digits) {
		digits = strings.ReplaceAll(digits, ",", "")
	}
	value, err := strconv.ParseFloat(digits, 64)
	if err != nil || minutes.MatchString(suffix) {
		return 0, fmt.Errorf("%q is not a plain number; print one such as 1.5", digits+suffix)
	}
	if value < 0 {
		return 0, fmt.Errorf("%s is below zero, so it gives no ratio", digits)
	}
	if scale, ok := scales[suffix]; ok {
		value *= scale
	}
	return value, nil
}

// maxRatio stands for the ratio to zero, which JSON cannot hold.
const maxRatio = 1e9

// Compare sums up the numbers that a comparison printed on each side.
func Compare(check contracts.Check, before, after []float64) contracts.Compared {
	c := contracts.Compared{Before: median(before), After: median(after), Runs: len(after), Ratio: 1}
	more, less := c.Before, c.After
	if check.Higher {
		more, less = c.After, c.Before
	}
	if more != less {
		c.Ratio = math.Min(more/less, maxRatio)
	}
	return c
}

func median(numbers []float64) float64 {
	sorted := slices.Sorted(slices.Values(numbers))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// roundingError keeps 0.3 against 0.1 from falling short of three.
const roundingError = 1e-9

// FallsShort refuses a comparison whose ratio is less than the check requires.
func FallsShort(check contracts.Check, c contracts.Compared) []Finding {
	if c.Ratio >= check.Ratio*(1-roundingError) {
		return nil
	}
	const message = "comparison `%s` went from %.6g to %.6g, a ratio of %.4g where %g is required"
	command := text.Line(check.Command, 120)
	return []Finding{Refuse(contracts.RuleCheckFailed, message, command, c.Before, c.After, c.Ratio, check.Ratio)}
}
