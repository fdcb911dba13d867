package rules

import (
	"regexp"
	"slices"
	"strings"

	"github.com/r1/r1/libs/project/ecosystems"
	"github.com/r1/r1/libs/project/runner"
)

// Declaration returns the line, from 1, on which a source file declares a test. It is 0 if there is none, or no telling
// which of several.
func Declaration(source, name string) int {
	name = strings.TrimSuffix(name, "()")
	pattern := ecosystems.All().Code.Declarations.Group()
	declares, err := regexp.Compile(strings.ReplaceAll(pattern, "NAME", regexp.QuoteMeta(runner.Leaf(name))))
	if err != nil { // The name is not UTF-8.
		return 0
	}
	lines := strings.Split(source, "\n")
	var found []int
	for _, at := range declares.FindAllStringIndex(source, maxNamesakes) {
		found = append(found, strings.Count(source[:at[0]], "\n"))
	}
	if len(found) > 1 {
		wanted := groupsOf(name)
		found = slices.DeleteFunc(found, func(i int) bool {
			around := groupsAround(lines, i) // A name may begin with modules that are files.
			fits := len(around) <= len(wanted) && slices.Equal(around, wanted[len(wanted)-len(around):])
			return !fits || len(around) == 0 && len(wanted) > 0
		})
	}
	if len(found) != 1 {
		return 0
	}
	return found[0] + 1
}

const maxNamesakes = 1000

// groupsOf returns the classes, modules or describe blocks in a test's name, outermost first.
func groupsOf(name string) []string {
	parts := strings.Split(name, runner.GroupSeparator)
	if bare, _, _ := strings.Cut(name, "["); len(parts) == 1 && !strings.Contains(bare, " ") {
		parts = strings.Split(strings.ReplaceAll(bare, "::", "."), ".")
	}
	return parts[:len(parts)-1]
}

// groupsAround returns the groups that a line is indented under, outermost first.
func groupsAround(lines []string, i int) (groups []string) {
	depth := indent(lines[i])
	for _, line := range slices.Backward(lines[:i]) {
		if strings.TrimSpace(line) == "" || indent(line) >= depth {
			continue
		}
		depth = indent(line)
		if opened := ecosystems.All().Code.Groups.Captures(line); opened != nil {
			groups = slices.Insert(groups, 0, opened[0][0])
		}
	}
	return groups
}
