package steps

import (
	"context"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/services/verifier/rules"
)

// Lab runs checks. It must be safe for concurrent use.
type Lab interface {
	// Run carries out an experiment. Every process that it started is dead when it returns.
	Run(context.Context, Experiment) (*rules.Run, error)
}

// Experiment is one run of one check.
type Experiment struct {
	On      Version
	Check   contracts.Check
	Options runner.Options
	// Exact asks for the exit code that the check has with no planted test, which may take a second run.
	Exact bool
	// Checkout says which checkout to use.
	Checkout Checkout
	// Alter, if set, changes some files for this run only.
	Alter *Alteration
	// Builds are earlier checks that may make what this one needs. They run first, unless they already have.
	Builds []contracts.Check
	// Limit, if set, takes the place of the check's own time limit.
	Limit time.Duration
}

// Checkout names a working copy of a version. Runs in one see what earlier ones left behind.
type Checkout int

// The checkouts.
const (
	// Main is where a version's checks run in order, as the user would run them.
	Main Checkout = iota
	// Side is where the product's code is marked and broken.
	Side
	// Linted is where the linters run, so that they do not read what the tests have left behind.
	Linted
	// Fresh is a new checkout for one run.
	Fresh
)

// Alteration is a temporary change to some files of a version.
type Alteration struct {
	// What tells it from the other alterations of a trial.
	What string
	// Files returns the new contents. A marked statement must make its mark in the given folder.
	Files func(marks string) map[string][]byte
	When  Moment
}

// Moment is when altered files are put in place.
type Moment int

// The moments, from the usual to the rare.
const (
	// BeforeCheck lets the check build the altered code.
	BeforeCheck Moment = iota
	// BeforeRunner gets altered code past a linter that the check runs first.
	BeforeRunner
	// BeforeSetup is for code that setup builds or installs.
	BeforeSetup
)

// SetupFailed is the error of a Lab that cannot install what the change depends on.
type SetupFailed struct{ Err error }

func (e *SetupFailed) Error() string { return e.Err.Error() }
func (e *SetupFailed) Unwrap() error { return e.Err }

// Log is the mission's record of the runs that count as evidence.
type Log interface {
	// Runs returns the recorded runs of checks on a tree, or nil unless it has them all.
	Runs(ctx context.Context, tree string, checks []contracts.Check) ([]*rules.Run, error)
	// Record adds a run.
	Record(ctx context.Context, tree string, check contracts.Check, run *rules.Run) error
	// RecordResult stores the output of a hidden check or a comparison, notes that in its result, and adds the result.
	RecordResult(ctx context.Context, check contracts.Check, result *contracts.CheckResult, output string) error
}
