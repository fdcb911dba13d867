// Package runner gets per-test results out of a check without changing its command. Shims stand first on PATH. When
// the check starts a test runner, the shim's adapter plants a test that must fail, records every result, and hides the
// planted failure from whatever called it. Each ecosystem has its own adapters, and package shim installs them.
package runner

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Runner is a test runner that has an adapter.
type Runner struct {
	// Name is how reports and receipts name it.
	Name string
	// Extensions are those of the files that it takes its tests from.
	Extensions []string
	Narrowing  Narrowing
	// Read adds to a call's report the results in what the runner wrote.
	Read func(c *Call, results string)
}

// Narrowing says how well a runner can run a part of its tests.
type Narrowing int

// The narrowings, from the least able.
const (
	// ByName takes only the names of tests.
	ByName Narrowing = iota
	// BySuiteName also takes suites, but may run others of the same name.
	BySuiteName
	// BySuite runs just the suites that it is given.
	BySuite
)

// Shim stands in for the programs that start some runners.
type Shim struct {
	Programs []string
	// Needs, if set, matches files of the project. The shim is installed only if there is one.
	Needs []string
	// Home, if set, is a variable that names an installation, whose programs a script may start by their path.
	// It is made to lead to the shims, which put it back.
	Home string
	// Adapt handles one call of a program. It returns ErrNotTests to have the call passed on as it was.
	Adapt func(*Call) (exit int, err error)
	// Assets, if set, has a folder named assets, whose content is copied to the kit.
	Assets fs.FS
	// SearchPath, if set, is a variable through which an interpreter loads SearchFolder of the kit.
	SearchPath, SearchFolder string
}

// ErrNotTests is the error of an adapter for a call that runs no tests.
var ErrNotTests = errors.New("not a run of tests")

// Options say how the tests of one run are to be treated.
type Options struct {
	// Only narrows the run to some tests or suites, as far as the runner allows.
	// Such a run plants nothing, and its runners exit 0.
	Only []ID `json:"only,omitempty"`
	// Excused failures are recorded, but kept out of a runner's exit code.
	Excused []ID `json:"excused,omitempty"`
	// Unmarked hides the signs by which code can tell that it is under test.
	Unmarked bool `json:"unmarked,omitempty"`
	// Late holds new content for some of the repository's files. It is put in place only when
	// a runner starts, so that a linter before it sees the originals. The caller restores them.
	Late map[string][]byte `json:"late,omitempty"`
}

// Order is what a shim is told. Its paths are as the sandbox sees them.
type Order struct {
	Options
	// Plant is the random part of the planted test's name, in small letters.
	Plant string `json:"name"`
	Root  string `json:"root"`
	// Kit holds the shims and assets, and Out takes the reports.
	Kit string `json:"kit"`
	Out string `json:"out"`
	// SearchPaths are the variables that lead into the kit. Foreign names the folders that get no planted test.
	SearchPaths []string `json:"search_paths"`
	Foreign     []string `json:"foreign"`
}

// Narrowed reports whether only some tests are to run.
func (o Order) Narrowed() bool { return len(o.Only) > 0 }

// Wanted returns the suites of a narrowed run, and its tests' names unless some suite is wanted whole.
func (o Order) Wanted() (suites, names []string) {
	for _, id := range o.Only {
		suites = append(suites, id.Suite)
		names = append(names, id.Name)
	}
	if slices.Contains(names, "") {
		names = nil
	}
	return slices.Compact(slices.Sorted(slices.Values(suites))), slices.Compact(slices.Sorted(slices.Values(names)))
}

// WantedIn reports whether any test of a suite is to run, and returns their names unless all of them are.
func (o Order) WantedIn(suite string) (names []string, wanted bool) {
	for _, id := range o.Only {
		if id.Suite == suite {
			names = append(names, id.Name)
		}
	}
	if !o.Narrowed() || slices.Contains(names, "") {
		return nil, true
	}
	return names, names != nil
}

// Prepend puts a folder of the kit first in the value of a search path.
func (o Order) Prepend(folder, searchPath string) string {
	return strings.Join(append([]string{o.Kit + "/" + folder}, o.outsideKit(searchPath)...), ":")
}

func (o Order) outsideKit(searchPath string) []string {
	inKit := func(dir string) bool { return strings.HasPrefix(dir, o.Kit) }
	return slices.DeleteFunc(filepath.SplitList(searchPath), inKit)
}

// Relative returns a path as a suite is named.
func (o Order) Relative(path string) string {
	abs, _ := filepath.Abs(strings.TrimPrefix(path, "file://"))
	if rel, err := filepath.Rel(o.Root, abs); err == nil && filepath.IsLocal(rel) {
		return rel
	}
	return path
}

// Scratch returns a new file's name. Names sort by time.
func (o Order) Scratch(suffix string) string {
	return filepath.Join(o.Out, fmt.Sprintf("%020d-%d%s", time.Now().UnixNano(), os.Getpid(), suffix))
}
