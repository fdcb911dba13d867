package steps

import (
	"context"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/services/verifier/rules"
)

// Change is what is to be judged. No step alters it.
type Change struct {
	Aim  contracts.Aim
	Goal string
	// Whole is true at the gate of a mission, and false at that of one task among several.
	Whole bool

	// Base is where the work started, and Head is the change as it is.
	Base, Head Version
	// Guarded is the change's code under the base's harness.
	Guarded Version
	// Lenient is Guarded, but with the change's own version of the Doubtful files.
	Lenient Version
	// OldCode is the base's code under the change's harness.
	OldCode Version

	// Edits lists every changed file.
	Edits []Edit
	// Harness lists the paths whose harness changed, and Doubtful those among them that may be product.
	Harness, Doubtful []string
	// Suites are the only ones of the base that the changes to the harness can affect, if OnlySuites is set.
	Suites     []string
	OnlySuites bool

	// Cases are the visible checks in their order, each with its run on Base.
	Cases       []rules.Case
	Hidden      []Hidden
	Comparisons []contracts.Check
	Lints       []contracts.Check
	// Measured is set if there are comparisons.
	Measured Measured

	// Earlier is set at the gate of a task that others came before.
	Earlier *EarlierWork
	// Accepted lists the tasks whose tests the mission's final code must still pass.
	Accepted []AcceptedTask
	// Item is set at the gate of a task that must show an item of a prose specification.
	Item *contracts.Task

	// Overlap is true if two experiments can run at once and share nothing, not even a port.
	Overlap bool
	// Mendable is true if a refusal goes back to an executor.
	Mendable bool
	// OwnSetup is true if the change alters what setup works from.
	OwnSetup bool
}

// Version is a tree that checks can run on.
type Version struct {
	ID string
	// Old is true if it has the product's code from before the change.
	Old bool
	Files
}

// Files reads a version.
type Files interface {
	Has(path string) bool
	Paths() []string
	ReadAll(ctx context.Context, paths []string) (map[string]string, error)
	// Mentioning lists the files that hold a word.
	Mentioning(ctx context.Context, word string) ([]string, error)
}

// Edit is one changed file.
type Edit struct {
	Path string
	// Before and After are nil where the file is absent. For a file that has moved, Before is from its old place.
	Before, After []byte
	// Opaque is true for what cannot be read as text, such as a link or a huge file.
	Opaque bool
	// Harness is true for a file that holds nothing of the product.
	Harness bool
	// FreeTest is true for a test that is not held to the base's version, such as a new one that a check names.
	FreeTest bool
	// Aside is true for source that no test need run, such as an example.
	Aside bool
}

// Measured is the change's code beside the base's means of measuring it.
type Measured struct {
	// Lenient differs from Strict in having the change's version of the Doubtful files.
	Strict, Lenient Version
	Doubtful        []string
}

// Hidden is a check that the executor never sees.
type Hidden struct {
	// Public stands for it in the contract, and is what a Lab is given.
	Public contracts.Check
	// Secret is what really runs.
	Secret contracts.Check
}

// EarlierWork is what the tasks before this one left.
type EarlierWork struct {
	rules.Earlier
	// Base, Start and Now hold the changed test files at the mission's base, the task's start and its end.
	Base, Start, Now map[string]string
}

// AcceptedTask is a task whose tests a later one has touched.
type AcceptedTask struct {
	rules.Earlier
	ID string
	// Start and End are the trees before and after it.
	Start, End string
	// Final is the mission's last code under the harness that the task left.
	Final Version
}
