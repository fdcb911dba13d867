// Package bash is the ecosystem of shell scripts. Its runners have no adapter.
package bash

import (
	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/source"
)

// Ecosystem describes it.
func Ecosystem() project.Ecosystem {
	return project.Ecosystem{
		Name:      "bash",
		Languages: source.Languages{language, source.Unparsed(source.HashComments, ".zsh .fish", "zsh")},
		Paths: project.Paths{
			Code:    project.Globs{"*.{sh,bash}"},
			Scripts: project.Globs{"*.{sh,bash,bats}"},
			Tests:   project.Globs{"*.bats", "test{_,-}*.sh", "{test,tests}.sh"},
		},
		Commands: project.Commands{
			Interpreters: project.Patterns{`(?:ba)?sh`},
			RunsProject:  project.Patterns{`(ba)?sh [^-]`},
			RunsTests:    project.Patterns{`\bbats\b`},
		},
		Output:    project.Output{CompileErrors: project.Patterns{`syntax error`}},
		Toolchain: project.Toolchain{Programs: project.Patterns{`bats`}},
	}
}
