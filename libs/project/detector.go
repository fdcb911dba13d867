package project

import (
	"slices"
	"strings"

	"github.com/r1/r1/libs/project/ci"
)

// Detector works out how one kind of project runs its tests and gets its dependencies.
type Detector struct {
	// Markers are the names of the files that make a folder a package.
	Markers []string
	// Reads names the other files that Detect needs the text of. It also gets the first few that Samples match.
	Reads   []string
	Samples Patterns
	// LooseTests match the tests that can run with no manifest above them.
	LooseTests Patterns
	// Detect returns the commands for a folder, to be run there.
	Detect func(*Folder) Recipe
	// Nests, if set, reports whether a folder's tests leave out those of the packages in its subfolders.
	Nests func(*Folder) bool
	// OnlyTooling, if set, reports whether a folder's manifest serves only such tools as a formatter.
	OnlyTooling func(*Folder) bool
	// LastResort is true for one that is asked only if no other has found a check.
	LastResort bool
}

// Folder is a folder of a tree, with the text of the files that say most about it. Its paths start there.
type Folder struct {
	Dir string
	// Paths are in order.
	Paths []string
	Text  map[string]string
	// Jobs are those of the project's CI, each with the commands that it runs in this folder.
	Jobs []ci.Job
	// Installed holds the folders of dependencies that it can borrow.
	Installed []string
	// Above is the project that it lies in, or nil.
	Above *Folder
}

// Has reports whether the folder has any of some files. The nil folder has none.
func (f *Folder) Has(names ...string) bool {
	return f != nil && slices.ContainsFunc(names, func(name string) bool {
		_, found := slices.BinarySearch(f.Paths, name)
		return found
	})
}

// Says reports whether one of the folder's files holds a text. The nil folder says nothing.
func (f *Folder) Says(name, text string) bool {
	return f != nil && strings.Contains(f.Text[name], text)
}

// Matching lists the paths that match a pattern.
func (f *Folder) Matching(patterns ...string) []string {
	wanted := Patterns{"(?-m)" + Patterns(patterns).Group()}.Regexp() // A path is one line, whatever it holds.
	return slices.DeleteFunc(slices.Clone(f.Paths), func(name string) bool { return !wanted.MatchString(name) })
}
