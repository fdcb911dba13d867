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

const needsRatio = "a compare check needs a ratio above 0, such as ratio: 2 for twice as good"

const noHiddenRatios = "a compare check cannot be hidden, since its figures are part of the result; " +
	"list it under checks"

// vetComparison says what is wrong with the keys ratio, better and runs on a check, or returns "".
func vetComparison(c contracts.CheckRequest) string {
	compares := c.Kind == contracts.CompareCheck
	switch {
	case !compares && (c.Ratio != 0 || c.Better != "" || c.Runs != nil):
		return "only a compare check takes ratio, better or runs; add kind: compare"
	case !compares:
		return ""
	case !validRatio(c.Ratio):
		return needsRatio
	case c.Better != "" && c.Better != betterLower && c.Better != betterHigher:
		return fmt.Sprintf("better is lower or higher, and not %.40q", c.Better)
	case c.Runs != nil && (*c.Runs < 1 || *c.Runs > maxRuns):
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
