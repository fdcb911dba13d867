package missionfile

import (
	"fmt"
	"math"
	"strconv"

	"github.com/goccy/go-yaml/ast"

	"github.com/r1/r1/contracts"
)

// maxRuns limits how often a comparison runs on each side.
const maxRuns = 50

// The values of the key "better".
const (
	betterLower  = "lower"
	betterHigher = "higher"
)

const (
	needsRatio     = "a compare check needs a ratio above 0, such as ratio: 2 for twice as good"
	noHiddenRatios = "a compare check cannot be hidden, since its figures are part of the result; list it under checks"
)

// comparison holds the keys of a compare check as they were given.
type comparison struct {
	ratio  float64
	better string
	runs   *int
}

// addTo returns a check with the comparison's terms.
func (given comparison) addTo(c contracts.Check) contracts.Check {
	c.Ratio = given.ratio
	c.Higher = given.better == betterHigher
	if given.runs != nil {
		c.Runs = *given.runs
	}
	return c
}

// vet says what is wrong with these keys on a check, or returns "".
func (given comparison) vet(c contracts.Check) string {
	if c.Kind != contracts.CompareCheck {
		if given != (comparison{}) {
			return "only a compare check takes ratio, better or runs; add kind: compare"
		}
		return ""
	}
	switch {
	case !validRatio(given.ratio):
		return needsRatio
	case given.better != "" && given.better != betterLower && given.better != betterHigher:
		return fmt.Sprintf("better is lower or higher, and not %.40q", given.better)
	case given.runs != nil && (*given.runs < 1 || *given.runs > maxRuns):
		return fmt.Sprintf("runs must be from 1 to %d", maxRuns)
	case c.NoWorse:
		return "a compare check takes no no_worse; for a number that must not get worse, give a ratio such as 0.95"
	}
	return ""
}

func validRatio(ratio float64) bool { return ratio > 0 && !math.IsInf(ratio, 0) }

func (r *reader) ratio(n ast.Node) float64 {
	ratio, err := strconv.ParseFloat(r.text(n), 64)
	if err != nil || !validRatio(ratio) {
		r.fault(n, "expected a ratio above 0, with no unit, such as 2 for twice as good")
	}
	return ratio
}
