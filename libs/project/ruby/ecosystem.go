// Package ruby is the ecosystem of Ruby, with Bundler.
package ruby

import (
	"embed"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/libs/project/source"
)

//go:embed assets
var assets embed.FS

// Ecosystem describes it.
func Ecosystem() project.Ecosystem {
	var runners []runner.Runner
	for _, name := range []string{"rspec", "minitest", "test-unit"} {
		r := runner.Runner{Name: name, Extensions: []string{".rb"}, Narrowing: runner.BySuite, Read: runner.ReadRecords}
		runners = append(runners, r)
	}
	return project.Ecosystem{
		Name:      "ruby",
		Languages: source.Languages{language},
		Runners:   runners,
		Shims: []runner.Shim{
			{Programs: []string{"ruby", "bundle", "bundler", "rake", "rspec", "rails"}, Adapt: adapt, Assets: assets},
		},
		Detectors: []project.Detector{{
			Markers:     []string{"Gemfile"},
			Reads:       append([]string{"Rakefile"}, helpers...),
			LooseTests:  project.Patterns{specFile, testFile},
			Detect:      project.Usually(detect),
			OnlyTooling: onlyTooling,
		}},
		Manifests: []project.Manifest{
			{File: "{Gemfile,gems.rb}", Read: readGemfile},
			{File: "*.gemspec", Read: readGems},
			{File: "{Gemfile.lock,gems.locked}", Read: readLock, Lock: true},
		},
		Registries: project.Registries{
			Hosts:    []string{"rubygems.org", "index.rubygems.org"},
			Postgres: project.Patterns{`\bgem ["']pg["']`},
			Redis:    project.Patterns{`\bgem ["'](redis|sidekiq)["']`},
		},
		Paths: project.Paths{
			Code:           project.Globs{"*.rb"},
			Scripts:        project.Globs{"*.rb"},
			Tests:          project.Globs{"*_spec.rb", "test_*.rb", "test/**/spec_*.rb"},
			RunnerSettings: project.Globs{".rspec", ".simplecov"},
			BuildSettings:  project.Globs{"Rakefile"},
			SetupSettings:  project.Globs{".bundle/config"},
			TaskScripts:    project.Globs{"*.rake"},
		},
		Commands: project.Commands{
			Routine:      project.Patterns{`^(gem|bundle|ruby)( |$)`},
			Interpreters: project.Patterns{`ruby`},
			RunsProject:  project.Patterns{`ruby [^-]`},
			RunsTests:    project.Patterns{`\brspec\b`, `\b(rake|rails) (test|spec)\b`, `\bruby\b.* -I ?(\S*:)?(test|spec)\b`},
			Linters:      linters,
		},
		Output:    output(),
		Code:      code(),
		Toolchain: toolchain(),
		Folders:   project.Folders{Litter: []string{".rspec_status"}},
	}
}

func output() project.Output {
	return project.Output{
		Mismatches:      project.Patterns{`^RSpec::\w+::\w*Expectation\w*Error`, `^Minitest::Assertion`},
		Nulls:           project.Patterns{`expected: not nil`, `Expected nil to not be nil`, `was expected to not be nil`},
		Crashes:         project.Patterns{`^` + runner.Uncaught + `[\w:]+: .*`},
		UnwantedCrashes: project.Patterns{`expected no Exception, got`, `Exception raised:`},
		CompileErrors:   project.Patterns{`\.rb:\d+: syntax errors? `},
		Misfits: project.Patterns{
			`undefined (local variable or )?method`, `uninitialized constant`, `cannot load such file`,
			`wrong number of arguments`, `unknown keywords?:`,
		},
		Undefined:    project.Patterns{`to respond to`},
		NothingToRun: project.Patterns{`Don't know how to build task`},
		Uninstalled: project.Patterns{
			`cannot load such file -- [^/.\s]\S*`, `Could not find (gem )?\S+ in locally installed`,
		},
	}
}

func code() project.Code {
	const importsTests = `^\s*require[\s(]+["'](rspec|minitest|test/unit)\b`
	return project.Code{
		Declarations: project.Patterns{`\b(it|specify|example|scenario|test) ["']NAME["']`, `\bdef NAME\r?\n`},
		Groups:       project.Patterns{`^\s*(?:RSpec\.)?(?:describe|context)[ (]+(?:["'](.*)["']|([A-Z][\w:]*)).* do\s*$`},
		Equalities: []project.Equality{
			{Pattern: `^\s*expect\(.*\)\.to (?:eq|eql|be)\((.*)\)\s*$`, Operands: 1},
			{Pattern: `^\s*expect\(.*\)\.to (?:eq|eql) (.*\S)\s*$`, Operands: 1},
			{Pattern: `^\s*assert_equal\((.*)\)\s*$`, Operands: 1},
			{Pattern: `^\s*assert_equal ([^#]*[^#\s,])\s*$`, Operands: 1},
			{Pattern: `^\s*[^#]*\.must_equal[ (]([^#()]*[^#()\s,])\)?\s*$`, Operands: 1},
		},
		TestImports:    project.Patterns{importsTests},
		TestDetection:  project.Patterns{`(defined\?[ (]+|const_defined\?[ (]+["':])(::)?(RSpec|Minitest)\b`},
		Callers:        project.Patterns{`\bcaller(_locations)?\b`},
		TestLibrary:    project.Patterns{importsTests, `^\s*(class|module) (::)?(RSpec|Minitest)::`},
		SwitchedOff:    project.Patterns{`^\s*x(it|specify|describe|context) ["'A-Z]`},
		EqualsAnything: project.Patterns{`def (==|eql\?)\(\w+\)(\s*=\s*|\s*;\s*|\s+)true\s*($|;|end\b)`},
		NewSources: []project.FileRule{
			{Files: project.Globs{".bundle/config", ".gemrc"}, Lines: project.Patterns{`BUNDLE_MIRROR|:sources:`}},
		},
	}
}
