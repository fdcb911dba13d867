package steps

import (
	"fmt"
	"path"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/project/ecosystems"
	"github.com/r1/r1/libs/project/harness"
	"github.com/r1/r1/libs/project/source"
)

// product is what a change does to everything but its tests.
type product struct {
	// files are the changed sources.
	files []productFile
	// statements are those that a test must run. A statement's place in this list is the number of its mark.
	statements []statement
	// unreadable lists the sources that could not be looked into.
	unreadable []string
	// unmeasured lists the changed files that no runner can measure.
	unmeasured []string
	// newNames holds what the change defines, and the names of the files that it adds.
	newNames map[string]bool
}

type productFile struct {
	*source.Change
	// first is the number of its first statement, or -1 if no test need run it.
	first int
}

// statement is a changed statement, and its place among those of its file.
type statement struct {
	source.Statement
	file  *source.Change
	index int
}

func (s statement) place() contracts.Place { return contracts.Place{File: s.file.Path, Line: s.Line} }

func (t *trial) changedProduct() *product {
	return t.product.must(func() *product {
		p := &product{newNames: map[string]bool{}}
		for _, edit := range t.Edits {
			if !harness.IsTest(edit.Path) && !edit.FreeTest {
				p.add(edit)
			}
		}
		return p
	})
}

func (p *product) add(edit Edit) {
	if edit.Opaque && harness.IsProductCode(edit.Path) {
		p.unreadable = append(p.unreadable, edit.Path)
		return
	}
	if edit.Harness && harness.IsCode(edit.Path) {
		return
	}
	if !edit.Harness && edit.After != nil && edit.Before == nil {
		// Other code would ask for a new file by one of these.
		stem, _, _ := strings.Cut(path.Base(edit.Path), ".")
		p.newNames[stem] = true
		p.newNames[harness.ModuleOf(path.Join(path.Dir(edit.Path), stem+path.Ext(edit.Path)))] = true
	}
	var file *source.Change
	if !edit.Opaque && !edit.Harness {
		file = ecosystems.All().Languages.Compare(edit.Path, edit.Before, edit.After)
	}
	if file == nil || file.Generated {
		p.unmeasured = append(p.unmeasured, edit.Path)
		return
	}
	for _, name := range file.NewNames() {
		p.newNames[name] = true
	}
	if edit.Aside {
		p.unmeasured = append(p.unmeasured, edit.Path)
		p.files = append(p.files, productFile{file, -1})
		return
	}
	p.files = append(p.files, productFile{file, len(p.statements)})
	for i, s := range file.Statements {
		p.statements = append(p.statements, statement{s, file, i})
	}
}

// changesCode reports whether any source differs by more than comments and layout.
func (p *product) changesCode() bool {
	for _, file := range p.files {
		if file.ChangesCode() {
			return true
		}
	}
	return len(p.unreadable) > 0
}

// data returns the unmeasured files that can change what a program does, unlike prose and styles.
func (p *product) data() []string {
	var files []string
	for _, file := range p.unmeasured {
		if !harness.IsForPeople(file) {
			files = append(files, file)
		}
	}
	return files
}

// marked is the alteration after which each changed statement leaves a mark when it runs.
func (p *product) marked(when Moment) *Alteration {
	files := func(marks string) map[string][]byte {
		contents := map[string][]byte{}
		for _, file := range p.files {
			if file.first >= 0 && len(file.Statements) > 0 {
				contents[file.Path] = file.Marked(marks, file.first)
			}
		}
		return contents
	}
	return &Alteration{What: "marked", Files: files, When: when}
}

// allMarksIn reports whether a set holds every statement that can be marked.
func (p *product) allMarksIn(reached map[int]bool) bool {
	for number, s := range p.statements {
		if s.Markable && !reached[number] {
			return false
		}
	}
	return true
}

// fault is one way to break one file.
type fault struct {
	source.Break
	path string
}

func (f fault) String() string { return fmt.Sprintf("%s at %s:%d", f.What, f.path, f.Line) }

// faults lists the ways to break the changed code, taking one from each file in turn.
// It leaves out those in a marked statement for which runs is false.
func (p *product) faults(runs func(statement int) bool) []fault {
	var perFile [][]fault
	most := 0
	for _, file := range p.files {
		var faults []fault
		for _, b := range file.Breaks() {
			isMarked := file.first >= 0 && b.Statement >= 0 && file.Statements[b.Statement].Markable
			if !isMarked || runs(file.first+b.Statement) {
				faults = append(faults, fault{b, file.Path})
			}
		}
		perFile = append(perFile, faults)
		most = max(most, len(faults))
	}
	var all []fault
	for turn := range most {
		for _, faults := range perFile {
			if turn < len(faults) {
				all = append(all, faults[turn])
			}
		}
	}
	return all
}
