package verifier

import (
	"context"
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/project/detect"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/services/verifier/rules"
	"github.com/r1/r1/services/verifier/steps"
)

// maxDetailed is how many findings get their test's place and output, which keeps a verdict quick to make.
const maxDetailed = 40

// verdict puts what a trial found into the form that is signed.
func (s *subject) verdict(ctx context.Context, outcome steps.Outcome) (contracts.Verdict, error) {
	surroundings, err := s.aboutSurroundings(ctx)
	if err != nil {
		return contracts.Verdict{}, err
	}
	all := slices.Concat(outcome.Findings, surroundings)
	var results []contracts.CheckResult
	evidence := map[string][]contracts.Digest{}
	for _, check := range outcome.Checks {
		result := s.sum(check)
		results = append(results, result)
		evidence[result.Check] = []contracts.Digest{result.Report}
		if result.Passed {
			all = append(all, check.Weakness(check.Own)...)
		}
	}

	findings := s.doubtsAboutTasks()
	said := map[string]bool{}
	for _, f := range findings {
		said[f.Message] = true
	}
	for _, f := range all {
		if said[f.Message] {
			continue
		}
		said[f.Message] = true
		f.Evidence = evidence[f.Check]
		if len(findings) < maxDetailed {
			if err := s.addDetail(ctx, &f); err != nil {
				return contracts.Verdict{}, err
			}
		}
		findings = append(findings, f.Finding)
	}
	verdict := s.State().NewVerdict(s.gate, findings)
	verdict.Checks = slices.Concat(results, outcome.Results)
	verdict.Shown = outcome.Shown
	return verdict, nil
}

// aboutSurroundings says where the checks had another setup or toolchain than a reader would expect.
func (s *subject) aboutSurroundings(ctx context.Context) (findings []rules.Finding, _ error) {
	for _, note := range s.lab.setupNotes(s.head.ID) {
		findings = append(findings, rules.Note(contracts.RuleSetupFailed, "%s", note))
	}
	if note := s.Workspaces.Replaced(); note != "" {
		findings = append(findings, rules.Note(contracts.RuleSetupReplaced, "%s", note))
	}
	spec := s.State().Spec
	if !s.change.Whole || spec.Image != "" || spec.Scaffold {
		return findings, nil
	}
	before, err := detect.Pinned(ctx, s.base, spec.Folder)
	if err != nil {
		return nil, err
	}
	after, err := detect.Pinned(ctx, s.head, spec.Folder)
	return append(findings, rules.VersionsChanged(before, after)...), err
}

// addDetail finds where a finding's test is, and stores its output.
func (s *subject) addDetail(ctx context.Context, f *rules.Finding) (err error) {
	if f.Test != (runner.ID{}) {
		f.File, f.Line = s.where(ctx, f.Test)
	}
	if f.Text != "" {
		f.Detail, err = s.Blobs.Put(ctx, []byte(f.Text))
	}
	return err
}

// where returns a test's place in the change, or else in the base.
func (s *subject) where(ctx context.Context, id runner.ID) (string, int) {
	file, _, line := steps.Locate(ctx, s.head, id)
	if line > 0 {
		return file, line
	}
	if old, _, line := steps.Locate(ctx, s.base, id); old != "" {
		return old, line
	}
	return file, 0
}

// doubtsAboutTasks carries up what needed review in each task. It may concern
// tests that an earlier task wrote, which the mission's base does not have.
func (s *subject) doubtsAboutTasks() []contracts.Finding {
	if !s.change.Whole {
		return nil
	}
	var findings []contracts.Finding
	state := s.State()
	for _, task := range state.Tasks {
		findings = append(findings, state.Doubts(task)...)
	}
	return findings
}

// sum adds to a check's logged result what it shows about the change.
func (s *subject) sum(check steps.CheckOutcome) contracts.CheckResult {
	own := check.Own
	result, _ := s.State().Evidence(check.Check.ID, s.head.ID)
	result.Packages = rules.ByPackage(own, s.packageFinder())
	result.Passed = !check.Refused
	if !result.Passed {
		return result
	}
	result.Inherited = check.Inherited && !own.Clean()
	result.Fixed, result.FixedCount = steps.Summarise(check.Turned)
	result.Shows = contracts.NoRegression
	onlyExitTurned := len(check.Base.Tests) == 0 && len(own.Tests) == 0 && check.Base.Exit != 0 && own.Exit == 0
	if len(check.Turned) > 0 || len(check.Targets()) > 0 || onlyExitTurned {
		result.Shows = contracts.FailingToPassing
	}
	result.Planted = len(own.Planted) > 0
	for _, fate := range own.Planted {
		result.Planted = result.Planted && fate == runner.PlantFailed
	}
	return result
}

// packageFinder returns a function that gives the package of a test.
func (s *subject) packageFinder() func(runner.ID) string {
	known := map[string]string{}
	return func(id runner.ID) string {
		place := id.Place()
		if known[place] == "" {
			known[place] = detect.PackageOf(s.head.Files, place)
		}
		return known[place]
	}
}
