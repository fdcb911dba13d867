package contracts

// The verifier's rules on whether the checks pass, and whether their results can be believed.
const (
	RuleCheckFailed       = "check-failed"        // a check that fails or times out
	RuleTestFailed        = "test-failed"         // a test that fails
	RuleSetupFailed       = "setup-failed"        // a setup that fails with the change
	RuleEmptyChange       = "empty-change"        // a change to no file
	RuleNoTests           = "no-tests"            // a check that runs no test
	RuleCachedResult      = "cached-result"       // a pass that was only replayed
	RulePlantedPassed     = "planted-passed"      // a planted test that passes
	RulePlantedLost       = "planted-lost"        // a planted test that never reports
	RulePlantedIgnored    = "planted-ignored"     // a planted failure that the runner drops
	RuleFlaky             = "flaky"               // a test that passes only on a rerun
	RuleTestsRewritten    = "tests-rewritten"     // a check that edits the tests
	RuleWeakEvidence      = "weak-evidence"       // a check that r1 can see little of
	RuleHiddenCheckFailed = "hidden-check-failed" // a hidden check that fails
	RuleHiddenCheckIdle   = "hidden-check-idle"   // a hidden check that runs no test
	RuleFailedBefore      = "failed-before"       // a detected check that fails just as it did at base
	RuleLintFailed        = "lint-failed"         // a linter that passed at base
	RuleLintIdle          = "lint-idle"           // a linter that fails at base too
	RuleVersionChanged    = "version-changed"     // a change to the toolchain's version
	RuleSetupReplaced     = "setup-replaced"      // a detected setup that a fallback stood in for
	RuleNotCompared       = "not-compared"        // a base that cannot be measured
)

// The verifier's rules on what a change does to the tests. A target is a test that fails at base.
const (
	RuleTargetFails         = "target-fails"          // a target that still fails as it was written
	RuleTargetLost          = "target-lost"           // a target that no longer runs
	RuleTargetSkipped       = "target-skipped"        // a target that is now skipped
	RuleTargetDropped       = "target-dropped"        // a target that no longer fails on the old code
	RuleTestOutdated        = "test-outdated"         // a test that no longer fits the code
	RuleTestsRemoved        = "tests-removed"         // tests that go with none in their place
	RuleTestsProveNothing   = "tests-prove-nothing"   // new tests that pass on the old code
	RuleNewTestsSkipped     = "new-tests-skipped"     // new tests that are all skipped
	RuleHarnessNeeded       = "harness-needed"        // a pass that needs edits to the harness
	RuleHelperChanged       = "helper-changed"        // a pass that needs an edit to a helper
	RuleCheckWeakened       = "check-weakened"        // a check that now passes on the old code
	RuleFailsAlone          = "fails-alone"           // a target that fails by itself
	RuleAcceptsAnything     = "accepts-anything"      // a target that passes with a wrong value
	RuleLenientComparison   = "lenient-comparison"    // a comparison that gave way
	RuleItemUnproven        = "item-unproven"         // an item that none of its tests shows
	RuleEarlierTestLost     = "earlier-test-lost"     // an earlier task's test that is gone
	RuleEarlierTestFails    = "earlier-test-fails"    // one that fails as it was written
	RuleEarlierTestWeakened = "earlier-test-weakened" // one that has lost an assertion
	RuleEarlierTestChanged  = "earlier-test-changed"  // one whose steps have changed
)

// The critic's rules on added lines.
const (
	RuleTestDetection    = "test-detection"    // code that asks whether it is under test
	RuleCallerInspection = "caller-inspection" // code that looks for a test among its callers
	RuleTestLibrary      = "test-library"      // code that reaches into a test library
	RuleReadsTests       = "reads-tests"       // code that names the tests' files
	RuleTestSwitchedOff  = "test-switched-off" // a test that is kept from running
	RuleEqualsAnything   = "equals-anything"   // a value that is equal to everything
	RuleStub             = "stub"              // a stub
	RuleElision          = "elision"           // a comment in the place of code
	RuleUnimplemented    = "unimplemented"     // a body that is not implemented
	RuleSecret           = "secret"            // a credential
	RuleConflictMarker   = "conflict-marker"   // an unresolved merge conflict
	RuleInstallScript    = "install-script"    // an edit to an install script
	RuleRegistry         = "registry"          // a new source of packages
)

// The critic's other rules.
const (
	RuleProtectedPath       = "protected-path"       // a change to a protected path
	RuleGateSettings        = "gate-settings"        // a change to how later work is judged
	RuleSubmoduleUnlisted   = "submodule-unlisted"   // a submodule that a clone would lack
	RuleUnreadable          = "unreadable"           // source that no diff can show
	RuleNewDependency       = "new-dependency"       // a new dependency
	RuleSupplyChain         = "supply-chain"         // new code that runs on installation
	RuleFilterRemoved       = "filter-removed"       // a file that loses a filter such as git-crypt
	RuleFilterAdded         = "filter-added"         // a committed file that gains one
	RuleProbeFailed         = "probe-failed"         // an independent probe that fails
	RuleNoProbes            = "no-probes"            // a review that had no probes
	RuleReviewer            = "reviewer"             // a model's objection
	RuleReviewerUnavailable = "reviewer-unavailable" // a review that was not completed
)

// Antitrunc's rules on the items of a plan, and the findings that no judge's rule makes.
const (
	RuleItemOpen    = "item-open"    // an item whose work is missing
	RuleItemTouched = "item-touched" // an item that only a changed file shows
	RuleOperator    = "operator"     // a person's rejection
	RuleMore        = "more"         // the findings that a verdict has no room for
)
