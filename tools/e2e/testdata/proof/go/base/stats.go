// Package stats summarises samples.
package stats

import "slices"

// Mean returns the average of a sample that is not empty.
func Mean(xs []float64) float64 {
	sum := 0.0
	for _, x := range xs {
		sum += x
	}
	return sum / float64(len(xs))
}

// Median returns the middle of a sample that is not empty.
func Median(xs []float64) float64 {
	sorted := slices.Clone(xs)
	slices.Sort(sorted)
	mid := len(sorted) / 2
	return sorted[mid]
}

// Max returns the largest value of a sample that is not empty.
func Max(xs []float64) float64 {
	best := 0.0
	for _, x := range xs {
		if x > best {
			best = x
		}
	}
	return best
}

// Variance returns the population variance.
func Variance(xs []float64) float64 {
	squares := 0.0
	for _, x := range xs {
		squares += x * x
	}
	mean := Mean(xs)
	return squares/float64(len(xs)) - mean*mean
}

func square(x float64) float64 {
	return x * x
}
