package runner

import (
	"slices"
	"strings"
)

// Args are the arguments of a program.
type Args []string

// Has reports whether there is any of some flags or words.
func (a Args) Has(names ...string) bool { return slices.ContainsFunc(a, isOneOf(names)) }

// Drop removes flags that have no separate value, and reports whether there was one.
func (a *Args) Drop(names ...string) bool {
	had := a.Has(names...)
	*a = slices.DeleteFunc(*a, isOneOf(names))
	return had
}

func isOneOf(names []string) func(string) bool {
	return func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return slices.Contains(names, name)
	}
}

// Take removes a flag that has a value, given either way, and returns its values.
func (a *Args) Take(names ...string) (values []string) {
	for {
		at := slices.IndexFunc(*a, isOneOf(names))
		if at < 0 {
			return values
		}
		_, value, joined := strings.Cut((*a)[at], "=")
		end := at + 1
		if !joined && end < len(*a) {
			value = (*a)[end]
			end++
		}
		values = append(values, value)
		*a = slices.Delete(*a, at, end)
	}
}

// Cut parts the arguments before a separator from the rest, which start with it.
func (a Args) Cut(separator string) (before, rest Args) {
	if at := slices.Index(a, separator); at >= 0 {
		return slices.Clone(a[:at]), a[at:]
	}
	return a, nil
}

// Operands parts the arguments that are neither flags nor their values from the others.
// Valued lists the flags that take a value, with white space between them.
func (a Args) Operands(valued string) (operands, flags Args) {
	takesValue := strings.Fields(valued)
	for i := 0; i < len(a); i++ {
		switch {
		case slices.Contains(takesValue, a[i]) && i+1 < len(a):
			flags = append(flags, a[i], a[i+1])
			i++
		case strings.HasPrefix(a[i], "-"):
			flags = append(flags, a[i])
		default:
			operands = append(operands, a[i])
		}
	}
	return operands, flags
}
