package source

import (
	"slices"
	"strconv"
	"strings"
)

// Edited says which tests of a file were edited.
type Edited struct {
	// Names lists the tests that are new or whose code changed: the bare names of functions and methods, or the
	// innermost literal titles of tests that have them.
	Names []string
	// Shared is true if code outside any such test changed too. Imports do not count.
	Shared bool
}

// EditedTests compares two versions of a file that holds tests. Comments, layout and the order of tests are ignored.
// In a file that also holds product code, only the test code is compared.
func (all Languages) EditedTests(path string, before, after []byte) Edited {
	lang := all.of(path, before, after)
	if lang == nil {
		return Edited{}
	}
	old, current := outlines(lang, path, before, after)
	if current.inHunks {
		return Edited{Shared: len(current.Root.Children) > 0}
	}
	oldCode, newCode := old.splitTests(), current.splitTests()
	edited := Edited{Shared: !slices.Equal(oldCode.shared, newCode.shared)}
	for name, header := range newCode.containers {
		if oldHeader, existed := oldCode.containers[name]; existed && oldHeader != header {
			edited.Shared = true
		}
	}
	unchanged := map[testVersion]int{}
	for _, test := range oldCode.tests {
		unchanged[test]++
	}
	listed := map[string]bool{}
	for _, test := range newCode.tests {
		unchanged[test]--
		if unchanged[test] < 0 && !listed[test.name] {
			listed[test.name] = true
			edited.Names = append(edited.Names, test.name)
		}
	}
	return edited
}

// testVersion is a test with its code, apart from the tests inside it.
type testVersion struct{ name, code string }

// splitCode is the code of a test file.
type splitCode struct {
	tests []testVersion
	// shared is the code outside tests, and containers holds the headers of classes and modules by name.
	shared     []string
	containers map[string]string
}

func (o *Outline) splitTests() splitCode {
	code := splitCode{containers: map[string]string{}}
	holdsProduct := o.holdsProduct()
	walk(o.Root.Children, func(u *Unit) bool {
		switch {
		case u.Test != "":
			code.addTest(u)
			return false
		case u.Role == RoleImport, holdsProduct && !u.TestCode:
		case u.Role == RoleContainer && len(u.Children) > 0:
			code.containers[u.qualified] = u.Key
		default:
			code.shared = append(code.shared, u.Key, strconv.Itoa(u.depth))
		}
		return true
	})
	return code
}

func (c *splitCode) addTest(test *Unit) {
	var own []string
	var inner []*Unit
	walk(test.Children, func(u *Unit) bool {
		switch {
		case u.Test != "":
			inner = append(inner, u)
			return false
		case u.ComputedTest:
			c.shared = append(c.shared, fingerprint([]*Unit{u})...)
			return false
		case u.Role != RoleClosure:
			own = append(own, u.Key, strconv.Itoa(u.depth-test.depth))
		}
		return true
	})
	// A group that only holds other tests has no code of its own.
	if len(own) > 0 || len(inner) == 0 {
		c.tests = append(c.tests, testVersion{test.Test, test.Key + "\n" + strings.Join(own, "\n")})
	}
	for _, u := range inner {
		c.addTest(u)
	}
}
