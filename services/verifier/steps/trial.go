package steps

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/project/ecosystems"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/services/verifier/rules"
)

// trial is the judging of one change. Steps share only its facts, each of which is found out once, by whoever
// needs it first, and never changes. So any step can be taken by itself.
type trial struct {
	Change
	lab Lab
	log Log

	// early holds, for some cases, a run on the change that was made before the first step.
	early []*rules.Run

	own         fact[[]*rules.Run]
	guarded     fact[[]guardedRun]
	guarding    fact[guarding]
	oldCode     fact[[]oldCodeRun]
	hidden      fact[[]hiddenRun]
	compared    fact[[]comparison]
	product     fact[*product]
	tests       fact[testEdits]
	marked      facts[string, *rules.Run]
	linted      fact[[]lintRun]
	lintResults fact[[]contracts.CheckResult]
	reach       fact[reach]
	goal        fact[goalEvidence]
	coverage    fact[coverage]
}

// fact is a value that is worked out at most once.
type fact[T any] struct {
	once  sync.Once
	known atomic.Bool
	value T
	err   error
}

func (f *fact[T]) get(find func() (T, error)) (T, error) {
	f.once.Do(func() {
		f.value, f.err = find()
		f.known.Store(f.err == nil)
	})
	return f.value, f.err
}

// must is get for a value whose working out cannot fail.
func (f *fact[T]) must(find func() T) T {
	value, _ := f.get(func() (T, error) { return find(), nil })
	return value
}

// peek returns the value if it has been worked out.
func (f *fact[T]) peek() (value T, known bool) {
	if !f.known.Load() {
		return value, false
	}
	return f.value, true
}

// facts holds a fact for each key.
type facts[K comparable, T any] struct{ byKey sync.Map }

func (f *facts[K, T]) get(key K, find func() (T, error)) (T, error) {
	one, _ := f.byKey.LoadOrStore(key, &fact[T]{})
	return one.(*fact[T]).get(find)
}

// needsEvidence is false for one task among several, and for a mission of format 1.
func (t *trial) needsEvidence() bool { return t.Whole && t.Aim != "" }

func (t *trial) isAdvisory(check string) bool {
	for _, c := range t.Cases {
		if c.Check.ID == check {
			return c.Check.Advisory
		}
	}
	return slices.ContainsFunc(t.Comparisons, func(c contracts.Check) bool { return c.ID == check && c.Advisory })
}

// decides reports whether a check runs tests or scripts, and has a say in the verdict.
func decides(c rules.Case) bool { return c.HasHarness() && !c.Check.Advisory }

// about ties findings to a check.
func about(check contracts.Check, findings ...rules.Finding) []rules.Finding {
	findings = slices.Clone(findings)
	for i := range findings {
		findings[i].Check = check.ID
	}
	return findings
}

// buildsFor returns the checks before a case that may make what it needs.
func (t *trial) buildsFor(index int) []contracts.Check {
	buildCommand := ecosystems.All().Commands.Builds.With(`\b(build|compile|generate|install)\b`)
	var builds []contracts.Check
	for _, c := range t.Cases[:index] {
		looksLikeOne := c.HasHarness() && c.Base.Runners == nil && buildCommand.Match(c.Check.Command)
		if c.Check.Kind == contracts.BuildCheck || looksLikeOne {
			builds = append(builds, c.Check)
		}
	}
	return builds
}

// maxPicks is the most tests that are named on a command line.
const maxPicks = 100

// narrow returns the picks that run some tests. If they are many, their suites run whole.
func narrow(tests []runner.Test) []runner.ID {
	if len(tests) <= maxPicks {
		return runner.IDs(tests)
	}
	var suites []string
	for _, test := range tests {
		suites = append(suites, test.Suite)
	}
	return wholeSuites(suites)
}

func wholeSuites(suites []string) []runner.ID {
	var picks []runner.ID
	for _, suite := range slices.Compact(slices.Sorted(slices.Values(suites))) {
		picks = append(picks, runner.ID{Suite: suite})
	}
	return picks
}
