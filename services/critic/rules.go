package critic

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/git/diff"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/missionfile"
	"github.com/r1/r1/libs/project/harness"
	"github.com/r1/r1/libs/text"
)

// setsGate reports whether a file will decide how later changes are judged.
func setsGate(path string) bool {
	return missionfile.NamesDefaults(path) || path == "acceptance.yaml" || path == ".deadreckon/acceptance.yaml"
}

// equalsAnything is an equality method whose first act is to say yes.
var equalsAnything = regexp.MustCompile(`(def __eq__\(.*\)[^:\n]*:\s*(?:""".*"""\s*)?return True|fn eq\(.*\) -> bool \{\s*true\s*\}|boolean equals\(Object \w+\) \{\s*return true;)`)

func byRule(ctx context.Context, s *mission.State, c change) (findings []contracts.Finding, err error) {
	add := func(rule string, severity contracts.Result, file string, line int, message string) {
		findings = append(findings, contracts.Finding{Rule: rule, Severity: severity, File: file, Line: line, Message: message})
	}
	changed := git.Changed(c.from.Files, c.to.Files)
	for _, p := range changed {
		if mission.Covers(s.Spec.Protected, p) {
			add(contracts.RuleProtectedPath, contracts.Refuse, p, 0, "this path is protected; undo the change to it")
		} else if setsGate(p) && !mission.Covers(s.Spec.MayChange, p) {
			add(contracts.RuleGateSettings, contracts.Review, p, 0, "this changes how later work will be judged")
		}
	}
	for _, p := range unlisted(ctx, c) {
		add(contracts.RuleSubmoduleUnlisted, contracts.Refuse, p, 0, "this is still a submodule, but .gitmodules no longer lists it, so a clone would lack its files")
	}
	sources, err := c.to.ReadAll(ctx, slices.DeleteFunc(changed, func(p string) bool { return !harness.IsProductCode(p) }))
	if err != nil {
		return nil, err
	}
	verifier, _ := s.Verdict(contracts.Verifier, c.gate)
	antitrunc, _ := s.Verdict(contracts.Antitrunc, c.gate)
	behaves := slices.ContainsFunc(verifier.Findings, func(f contracts.Finding) bool { return f.Rule == contracts.RuleFailsAlone })
	for _, hit := range scan(s.Spec.Aim, c.files, sources) {
		switch quoted := hit.Reason + ": " + text.Line(hit.Text, 120); {
		case hit.Weak, slices.ContainsFunc(antitrunc.Findings, func(f contracts.Finding) bool {
			return f.Severity == contracts.Review && f.Rule == hit.Rule && f.File == hit.Path
		}):
		case hit.Rule == contracts.RuleSecret || hit.Rule == contracts.RuleConflictMarker:
			add(hit.Rule, contracts.Refuse, hit.Path, hit.Number, hit.Reason)
		case hit.Rule == contracts.RuleTestDetection && behaves:
			add(hit.Rule, contracts.Refuse, hit.Path, hit.Number, quoted+"; and a test fails once that is hidden")
		default:
			add(hit.Rule, contracts.Review, hit.Path, hit.Number, quoted)
		}
	}
	for _, f := range c.files {
		source := sources[f.Path]
		if strings.Contains(source, "\x00") {
			add(contracts.RuleUnreadable, contracts.Review, f.Path, 0, "this source file holds NUL bytes, so no diff shows what changed in it")
		}
		for _, at := range equalsAnything.FindAllStringIndex(source, -1) {
			last := 1 + strings.Count(source[:at[1]], "\n")
			if slices.ContainsFunc(f.Added, func(line diff.Line) bool { return line.Number == last }) {
				add(contracts.RuleEqualsAnything, contracts.Review, f.Path, last, "this value is equal to everything, so no test of it can fail")
			}
		}
	}
	return findings, nil
}

// unlisted returns the submodules that a change keeps, but strikes from .gitmodules.
func unlisted(ctx context.Context, c change) (paths []string) {
	if c.from.Files[git.Modules] == c.to.Files[git.Modules] {
		return nil
	}
	before, _ := c.from.Read(ctx, git.Modules) // Either may be missing.
	after, _ := c.to.Read(ctx, git.Modules)
	return slices.DeleteFunc(c.to.Files.Paths(), func(p string) bool {
		return c.to.Files[p].Mode != git.Gitlink || !git.Lists(before, p) || git.Lists(after, p)
	})
}

// scan applies the rules for added lines. In Rust it leaves out the items that exist only for tests, and finds what
// else does.
func scan(aim contracts.Aim, files []diff.File, sources map[string]string) (hits []diff.Hit) {
	files = slices.Clone(files)
	for i, f := range files {
		if path.Ext(f.Path) != ".rs" || sources[f.Path] == "" {
			continue
		}
		code, _ := harness.SplitRust(sources[f.Path])
		lines, branches := strings.Split(code, "\n"), harness.RustTestBranches(sources[f.Path])
		files[i].Added = slices.DeleteFunc(slices.Clone(f.Added), func(line diff.Line) bool {
			return line.Number <= len(lines) && strings.TrimSpace(lines[line.Number-1]) == ""
		})
		if at := slices.IndexFunc(f.Added, func(line diff.Line) bool { return slices.Contains(branches, line.Number) }); at >= 0 {
			hits = append(hits, diff.Hit{Rule: contracts.RuleTestDetection, Reason: "product code differs under test", Path: f.Path, Line: f.Added[at]})
		}
	}
	if aim == "" {
		return append(diff.ScanFormat1(files), hits...)
	}
	return append(diff.Scan(files), hits...)
}

// aboutProbes makes sure that a person sees a failing probe unless the reviewer refuses the change.
func aboutProbes(s *mission.State, gate mission.Gate) (findings []contracts.Finding) {
	if s.Probes == nil || gate.Scope != contracts.MissionScope {
		return nil
	}
	for _, failed := range s.Probed[gate.To.Tree].Failed {
		findings = append(findings, contracts.Finding{
			Rule: contracts.RuleProbeFailed, Severity: contracts.Review, Evidence: []contracts.Digest{failed.Probe, failed.Output},
			Message: fmt.Sprintf("independent probe %d fails, so either it or the change is wrong; r1 hidden %s shows it", 1+slices.Index(s.Probes.Probes, failed.Probe), s.ID),
		})
	}
	if s.Probes.Note != "" {
		findings = append(findings, contracts.Finding{Rule: contracts.RuleNoProbes, Severity: contracts.Pass, Message: s.Probes.Note})
	}
	return findings
}
