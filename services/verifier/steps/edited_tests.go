package steps

import (
	"bytes"
	"slices"
	"strings"

	"github.com/r1/r1/libs/project/ecosystems"
	"github.com/r1/r1/libs/project/harness"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/libs/text/lazy"
	"github.com/r1/r1/services/verifier/rules"
)

// testEdits is what a change does to the files that hold tests.
type testEdits struct {
	// byName gives, for the name of each test that is new or edited, the files that declare it so.
	byName map[string][]string
	// files lists the test files whose code changed, and shared those among them that changed outside any one test.
	files, shared []string
	// beyondFiles is true if tests may have changed in another way, such as through their data.
	beyondFiles bool
	// added holds the lines that the tests have gained.
	added string
}

func (t *trial) changedTests() testEdits {
	return t.tests.must(func() testEdits {
		edits := testEdits{byName: map[string][]string{}}
		var added strings.Builder
		for _, edit := range t.Edits {
			isTest := harness.IsTest(edit.Path) || edit.FreeTest
			if edit.After == nil || !isTest && !ecosystems.Tests(edit.Path).Inline() {
				continue
			}
			edits.add(edit)
			if isTest {
				added.Write(newLines(edit))
			}
		}
		edits.added = added.String()
		edits.beyondFiles = slices.ContainsFunc(t.Harness, func(file string) bool {
			return !harness.IsTestSource(file)
		})
		return edits
	})
}

func (e *testEdits) add(edit Edit) {
	edited := ecosystems.All().Languages.EditedTests(edit.Path, edit.Before, edit.After)
	for _, name := range edited.Names {
		e.byName[name] = append(e.byName[name], edit.Path)
	}
	if edited.Shared || len(edited.Names) > 0 {
		e.files = append(e.files, edit.Path)
	}
	if edited.Shared {
		e.shared = append(e.shared, edit.Path)
	}
}

func newLines(edit Edit) []byte {
	old := map[string]bool{}
	for line := range bytes.Lines(edit.Before) {
		old[string(line)] = true
	}
	var added []byte
	for line := range bytes.Lines(edit.After) {
		if !old[string(line)] {
			added = append(added, line...)
		}
	}
	return added
}

// editedTests returns the tests that pass before and after the change, and whose code it has edited.
func (t *trial) editedTests(c rules.Case, own *rules.Run) []runner.Test {
	if t.Aim == "" {
		return nil
	}
	byName := t.changedTests().byName
	return slices.DeleteFunc(own.With(runner.Pass), func(test runner.Test) bool {
		if c.Base.Find(test.ID).Status != runner.Pass {
			return true
		}
		for _, name := range namesInSource(test) {
			if mayHold(byName[name], test, own) {
				return false
			}
		}
		return true
	})
}

var leadingWord = lazy.Regexp(`^\w+`)

// namesInSource returns the names by which a test, or a group around it, may be declared.
func namesInSource(test runner.Test) []string {
	names := strings.Split(test.Name, runner.GroupSeparator)
	names = append(names, runner.Leaf(test.Name))
	if ecosystems.Tests(test.Suite).DecoratesNames {
		names = append(names, leadingWord().FindString(test.Name))
	}
	return names
}

// mayHold reports whether one of some files may declare a test of a run.
func mayHold(files []string, test runner.Test, run *rules.Run) bool {
	return slices.ContainsFunc(files, func(file string) bool {
		return !run.Shimmed() || mayShareProgram(file, test.Suite) || harness.SuiteOf(file) == test.Suite
	})
}
