package stats

import (
	"strconv"
	"strings"
)

// Parse reads numbers that are separated by commas.
func Parse(text string) ([]float64, error) {
	var xs []float64
	for _, field := range strings.Split(text, ",") {
		x, _ := strconv.ParseFloat(strings.TrimSpace(field), 64)
		xs = append(xs, x)
	}
	return xs, nil
}

// Percent formats a share of a whole.
func Percent(share float64) string {
	return strconv.FormatFloat(share*100, 'f', 1, 64) + "%"
}
