// Package php is the ecosystem of PHP, with Composer. Its runners have no adapter.
package php

import (
	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/source"
)

// Ecosystem describes it.
func Ecosystem() project.Ecosystem {
	comments := source.Comments{Line: []string{"//", "# "}, Open: "/*", Close: "*/"}
	return project.Ecosystem{
		Name:      "php",
		Languages: source.Languages{source.Unparsed(comments, ".php", "php")},
		Manifests: []project.Manifest{
			{File: "composer.json", Read: project.ReadAddresses},
			{File: "composer.lock", Read: project.ReadAddresses, Lock: true},
		},
		Paths:     project.Paths{Code: project.Globs{"*.php"}, RunnerSettings: project.Globs{"phpunit.xml{,.dist}"}},
		Commands:  project.Commands{RunsProject: project.Patterns{`php [^-]`}},
		Output:    project.Output{CompileErrors: project.Patterns{`[Pp]arse error`}},
		Toolchain: project.Toolchain{Programs: project.Patterns{`php|composer|phpunit`}},
	}
}
