// Package bash is the ecosystem of shell scripts, with Bats.
package bash

import (
	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/libs/project/source"
)

// Ecosystem describes it.
func Ecosystem() project.Ecosystem {
	return project.Ecosystem{
		Name:      "bash",
		Languages: source.Languages{language, source.Unparsed(source.HashComments, ".zsh .fish", "zsh")},
		Runners:   []runner.Runner{{Name: bats, Extensions: []string{".bats"}, Narrowing: runner.BySuite, Read: readResults}},
		Shims: []runner.Shim{
			{Programs: []string{bats}, Adapt: adapt},
			{Programs: []string{"bash"}, Needs: ownCopies, Adapt: adapt},
		},
		Detectors: []project.Detector{
			{Reads: []string{".gitmodules", "Makefile"}, Detect: project.Usually(detect), LastResort: true},
		},
		Paths: project.Paths{
			Code:    project.Globs{"*.{sh,bash,bats}"},
			Scripts: project.Globs{"*.{sh,bash,bats}"},
			Tests:   project.Globs{"*.bats", "test{_,-}*.sh", "{test,tests}.sh"},
		},
		Harness: project.Harness{Confines: []project.ConfinesFunc{ownProcess}},
		Commands: project.Commands{
			Routine:      project.Patterns{`^(bats)( |$)`},
			Interpreters: project.Patterns{`(?:ba)?sh`},
			RunsProject:  project.Patterns{`(ba)?sh [^-]`},
			RunsTests:    project.Patterns{`\bbats\b`},
			Linters:      project.Patterns{`shellcheck`},
		},
		Output: project.Output{
			Mismatches:    project.Patterns{`^# -- .* --$`}, // # -- values do not equal --
			Crashes:       project.Patterns{`^# .*: line \d+: .*(command not found|unbound variable|division by 0).*`},
			CompileErrors: project.Patterns{`syntax error`},
			Misfits:       project.Patterns{`^# .*: command not found`},
			Uninstalled:   project.Patterns{`Could not find library '[^']*'`},
		},
		Code: project.Code{
			Declarations: project.Patterns{`@test\s+["']NAME["']`},
			Equalities: []project.Equality{
				{Pattern: `^\s*\[ " *" (?:==?|-eq) (" *"|' *'|\d+) \]\s*$`, Operands: 1},
				{Pattern: `^\s*assert_(?:equal " *"|output) (" *"|' *'|\d+)\s*$`, Operands: 1},
			},
			TestDetection: project.Patterns{`\$\{?BATS_(TEST|RUN|ROOT|SUITE|FILE|VERSION)`},
		},
		Toolchain: project.Toolchain{
			Programs: project.Patterns{bats},
			Installations: []project.Installation{
				{Marks: []string{"libexec/bats-core"}, Parts: []string{"libexec/bats-core", "lib*/bats*"}, Rank: -1},
			},
			PathVariables: []string{"BATS_LIB_PATH"},
		},
	}
}

// ownProcess confines a file of tests to itself, since each runs in a process of its own.
func ownProcess(e project.Edit) string {
	if isSuite(e.Path) {
		return e.Path
	}
	return ""
}
