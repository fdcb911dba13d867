// Package source compares two versions of a source file. It says which statements changed, makes a copy that
// records which of them run, and makes copies that are broken on purpose. It does no I/O.
//
// Each ecosystem supplies a Language, whose finder turns a file into an Outline: a tree of units such as functions,
// statements and declarations. Comparing, marking and breaking work on outlines, and are the same for every language.
package source

import (
	"slices"
	"strings"
	"sync"
)

// Change is the change to one source file.
type Change struct {
	Path string
	// Statements are the changed statements that a test must run, in order.
	Statements []Statement
	// Generated files have no statements and no breaks.
	Generated bool

	before, after *Outline
	// units holds the unit of each statement.
	units []*Unit
	// statementOf gives the index of the statement that stands for a unit.
	statementOf map[*Unit]int
	// isNew is true if there was no file before.
	isNew bool
	// lostNames returns the names that only the old version defines or imports, and the functions that old calls no
	// longer fit.
	lostNames func() map[string]bool
}

// Statement is a changed statement.
type Statement struct {
	// Line is the first new or changed line of the statement, counted from 1.
	Line int
	// Markable is false if Marked cannot record the statement, which must then be broken instead.
	Markable bool
}

// Compare finds what changed between two versions of a file. before is nil for a new file, and after is nil for a
// deleted one. The result is nil if the file is not code. If the language has no finder, or either version does not
// parse, each changed hunk of code is one statement that cannot be marked.
func (all Languages) Compare(path string, before, after []byte) *Change {
	lang := all.of(path, before, after)
	if lang == nil {
		return nil
	}
	f := &Change{Path: path, Generated: all.isGenerated(path, before, after), isNew: before == nil}
	f.before, f.after = outlines(lang, path, before, after)
	f.lostNames = sync.OnceValue(f.findLostNames)
	if f.Generated || after == nil {
		return f
	}
	if !f.after.inHunks {
		matchOutlines(f.before, f.after)
	}
	f.findStatements()
	return f
}

// outlines parses both versions, or splits both into hunks if either does not parse.
func outlines(lang *Language, path string, before, after []byte) (old, current *Outline) {
	old, oldErr := parse(lang, path, before)
	current, err := parse(lang, path, after)
	if oldErr != nil || err != nil {
		return hunkOutlines(lang, path, before, after)
	}
	return old, current
}

// ChangesCode reports whether anything differs beyond comments, docstrings and layout.
func (f *Change) ChangesCode() bool {
	return f.before.Directives != f.after.Directives || !slices.EqualFunc(f.before.units, f.after.units, sameCode)
}

func sameCode(a, b *Unit) bool {
	return a.Key == b.Key && a.depth == b.depth
}

// NewNames lists the functions, methods, types, constants, variables, fields and exports that are defined after the
// change and not before. A member is new if its own type lacked it, and is listed without the name of that type.
func (f *Change) NewNames() []string {
	known := setOf(f.before.definedNames()...)
	listed := map[string]bool{}
	var names []string
	for _, qualified := range f.after.definedNames() {
		name := bareName(qualified)
		if !known[qualified] && !listed[name] && name != "_" && name != "" {
			listed[name] = true
			names = append(names, name)
		}
	}
	return names
}

// bareName turns "Stack.push" into "push".
func bareName(qualified string) string {
	return qualified[strings.LastIndexByte(qualified, '.')+1:]
}

func setOf(items ...string) map[string]bool {
	set := make(map[string]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}

// Words is a set of words, with white space between them.
type Words string

// Has reports whether a word is in the set.
func (w Words) Has(word string) bool {
	return strings.Contains(string(w), word) && slices.Contains(strings.Fields(string(w)), word)
}
