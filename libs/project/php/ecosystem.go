// Package php is the ecosystem of PHP, with Composer and PHPUnit.
package php

import (
	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/libs/project/source"
)

// settings match those of PHPUnit.
var settings = project.Globs{"phpunit{,.dist}.xml{,.dist}"}

// Ecosystem describes it.
func Ecosystem() project.Ecosystem {
	return project.Ecosystem{
		Name:      "php",
		Languages: source.Languages{language},
		Runners:   []runner.Runner{{Name: phpunit, Extensions: []string{".php"}, Narrowing: runner.BySuite, Read: read}},
		Shims:     []runner.Shim{{Programs: []string{"php", phpunit, "composer"}, Adapt: adapt}},
		Detectors: []project.Detector{
			{Markers: []string{manifest}, Detect: project.Usually(detect), OnlyTooling: onlyTooling},
		},
		Manifests: []project.Manifest{
			{File: manifest, Read: readManifest},
			{File: "composer.lock", Read: readLock, Lock: true},
		},
		Registries: project.Registries{
			Hosts:    []string{"repo.packagist.org", "codeload.github.com"},
			Postgres: project.Patterns{`"ext-(pdo_)?pgsql"`},
			Redis:    project.Patterns{`"(predis/predis|ext-redis)"`},
		},
		Paths: project.Paths{
			Code:           project.Globs{"*.php"},
			Scripts:        project.Globs{"*.php"},
			Tests:          project.Globs{"{Test,test}s/**/*Test.php", "/*Test.php", "*.phpt"},
			TestPlaces:     project.Globs{"Tests/"},
			RunnerSettings: settings,
			ToolSettings:   project.Globs{".php{-cs-fixer,_cs}*", "/{rector,ecs}.php"},
		},
		Harness: project.Harness{
			Mixed: []project.Mixed{{File: manifest, Blend: project.BlendJSON("scripts", "autoload-dev")}},
		},
		Commands: project.Commands{
			Routine:      project.Patterns{`^(composer|php)( |$)`},
			Interpreters: project.Patterns{`php`},
			RunsProject:  project.Patterns{`php [^-]`},
			RunsTests:    project.Patterns{`\b(phpunit|pest)\b`, `\b(composer( run(-script)?)?|artisan) test\b`},
			Linters:      project.Patterns{`phpcs`, `phpstan`, `psalm`, `php-cs-fixer`},
		},
		Output:    output(),
		Code:      code(),
		Toolchain: toolchain(),
		Folders: project.Folders{
			Installed: []project.Installed{{Names: []string{vendor}, Beside: []string{manifest}, Adopt: adopt}},
			Foreign:   []string{vendor},
			Litter:    []string{".phpunit.result.cache", ".phpunit.cache/"},
		},
	}
}

func output() project.Output {
	return project.Output{
		Mismatches:    project.Patterns{`^Failed asserting that`},
		Nulls:         project.Patterns{`Failed asserting that null is not null`},
		Crashes:       project.Patterns{`^` + runner.Uncaught + `[\w\\]+: .*`},
		CompileErrors: project.Patterns{`[Pp]arse error`, `\bParseError: `},
		Misfits: project.Patterns{
			`Call to undefined (method|function)`, `(Class|Interface|Trait) ["']\S+["'] not found`,
			`Undefined (class )?constant`, `Too few arguments to function`, `Unknown named parameter`,
		},
		Undefined:    project.Patterns{`Undefined property`},
		NothingToRun: project.Patterns{`No tests executed!`},
		Uninstalled: project.Patterns{
			`vendor/bin/\w+: (not found|No such file)`, `/usr/bin/env: .?php.?: No such file`,
			`PHPUnit requires the .* extensions`, `Your Composer dependencies require .*`,
			`Error: (Class|Interface|Trait) "\S+" not found`,
		},
	}
}

func code() project.Code {
	const (
		importsTests = `^\s*use \\?PHPUnit\\`
		asserts      = `^\s*(?:\$this->|self::|static::)assert`
		text         = `'[^']*'|"[^"]*"`
	)
	return project.Code{
		Declarations: project.Patterns{`\bfunction NAME\(`},
		Equalities: []project.Equality{
			{Pattern: asserts + `Same\((-?\d+|` + text + `), .*\);\s*$`, Operands: 1},
			// Its comparison is loose, so that any number may equal true.
			{Pattern: asserts + `Equals\((` + text + `), .*\);\s*$`, Operands: 1},
		},
		TestImports:   project.Patterns{importsTests},
		TestDetection: project.Patterns{`(defined|class_exists)\(\s*["']?\\*_*(PHPUNIT|PHPUnit)`},
		Callers:       project.Patterns{`\bdebug_backtrace\(`},
		TestLibrary: project.Patterns{
			`^\s*namespace (PHPUnit|SebastianBergmann)\\`, `SebastianBergmann\\+Comparator\\+Factory`,
		},
		SwitchedOff: project.Patterns{`^ {0,8}\$this->markTest(Skipped|Incomplete)\(`},
		NewSources:  []project.FileRule{{Files: project.Globs{manifest}, Lines: project.Patterns{`"repositories"\s*:`}}},
	}
}
