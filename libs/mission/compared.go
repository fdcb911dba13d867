package mission

import (
	"fmt"
	"math"
	"strconv"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/text"
)

// RequiredRatio says what a compare check demands of the number that its command prints.
func RequiredRatio(c contracts.Check) string {
	return fmt.Sprintf("at least %s times %s", figure(c.Ratio), direction(c))
}

// DescribeCompared gives the figures that a compare check measured, beside the ratio that it requires.
func DescribeCompared(c contracts.Check, measured contracts.Compared) string {
	reached := strconv.FormatFloat(measured.Ratio, 'f', 2, 64)
	if shown, _ := strconv.ParseFloat(reached, 64); (shown < c.Ratio) != (measured.Ratio < c.Ratio) {
		reached = strconv.FormatFloat(measured.Ratio, 'g', -1, 64) // Rounding would hide on which side it lies.
	}
	return fmt.Sprintf("%s before and %s after, which is %s times %s; %s required (medians of %s)",
		figure(measured.Before), figure(measured.After), reached, direction(c), figure(c.Ratio),
		text.Count(measured.Runs, "run"))
}

func direction(c contracts.Check) string {
	if c.Higher {
		return "higher"
	}
	return "lower"
}

// figure writes a number with about six significant digits, and a large one in full.
func figure(n float64) string {
	if size := math.Abs(n); size >= 1e5 && size < 1e15 {
		return strconv.FormatFloat(n, 'f', 0, 64)
	}
	return strconv.FormatFloat(n, 'g', 6, 64)
}
