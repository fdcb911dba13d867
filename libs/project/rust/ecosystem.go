// Package rust is the ecosystem of Rust, with Cargo.
package rust

import (
	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/libs/project/source"
)

// Ecosystem describes it.
func Ecosystem() project.Ecosystem {
	const settings = ".cargo/config{,.toml}"
	return project.Ecosystem{
		Name:      "rust",
		Languages: source.Languages{language},
		Runners: []runner.Runner{
			{Name: cargoTest, Extensions: []string{".rs"}, Narrowing: runner.ByName, Read: readResults},
		},
		Shims:     []runner.Shim{{Programs: []string{"cargo"}, Adapt: adapt}},
		Detectors: []project.Detector{{Markers: []string{"Cargo.toml"}, Reads: []string{"Cargo.lock"}, Detect: detect}},
		Manifests: []project.Manifest{
			{File: "Cargo.toml", Read: readManifest},
			{File: "Cargo.lock", Read: project.ReadTOMLLock, Lock: true},
		},
		Registries: project.Registries{
			Hosts:    []string{"crates.io", "index.crates.io", "static.crates.io"},
			Indexes:  []string{"github.com/rust-lang/crates.io-index"},
			Settings: project.Patterns{project.URLSetting(`registry|index`)},
			Postgres: project.Patterns{`tokio-postgres`},
			Redis:    project.Patterns{`^redis\b`},
		},
		Paths: project.Paths{
			Code:           project.Globs{"*.rs"},
			Tests:          project.Globs{"test_*.rs", "{test,tests}.rs"},
			RunnerSettings: project.Globs{settings, ".config/nextest.toml"},
			SetupSettings:  project.Globs{settings},
			ToolSettings:   project.Globs{"build.rs"},
			IndexNames:     []string{"mod"},
		},
		Harness: project.Harness{
			Owns: []project.OwnsFunc{isOnlyForTests},
			Mixed: []project.Mixed{
				{File: "*.rs", Blend: blend},
				{File: "Cargo.toml", Blend: project.BlendTOML(
					"test", "profile", "lib.test", "lib.doctest", "lib.harness", "package.autotests",
					"workspace.default-members", "workspace.exclude",
				)},
			},
		},
		Commands: project.Commands{
			Routine:     project.Patterns{`^(rustup|rustc|cargo (build|check|fetch|install|test|update))( |$)`},
			RunsProject: project.Patterns{`cargo run `},
			RunsTests:   project.Patterns{`\bcargo\b.* (test|check)\b`},
			Tools:       project.Patterns{`^cargo run --\w+$`},
			Linters:     project.Patterns{`clippy`},
		},
		Output: project.Output{
			Mismatches: project.Patterns{`^assertion .*failed`, `did not panic as expected`},
			Nulls:      project.Patterns{`assertion failed: .*\.is_some\(\)`},
			// These are Rust's own panics. Any other is taken for a test's assertion.
			Crashes: project.Patterns{
				`^thread .* panicked at.*\n?.*(attempt to|out of (bounds|range)|unwrap\(\)|unreachable|implemented).*`,
			},
			CrashPlaces:   project.Patterns{`^thread .* panicked at \S*`},
			CompileErrors: project.Patterns{`\berror\[E\d+\]`},
			Misfits:       project.Patterns{`error\[E\d+\]`},
		},
		Code: project.Code{
			Declarations:   project.Patterns{`\bfn NAME\(`},
			Groups:         project.Patterns{`^\s*(?:pub(?:\(\w+\))? )?mod (\w+)`},
			Equalities:     []project.Equality{{Pattern: `^\s*assert_eq!\((.*)\);?\s*$`, Operands: 2}},
			TestDetection:  project.Patterns{`cfg!\([^;{"]*\btest\b`, `cfg\(\s*not\(\s*test\s*\)`},
			Callers:        project.Patterns{`current\(\)\.name\(\)`},
			TestLibrary:    project.Patterns{`macro_rules!\s*assert(_eq|_ne)?\b`},
			SwitchedOff:    project.Patterns{`^\s*#\[ignore\b`},
			Stubs:          project.Patterns{`\btodo!\(`},
			Unimplemented:  project.Patterns{`^\s*unimplemented!\(`},
			EqualsAnything: project.Patterns{`fn eq\(.*\) -> bool \{\s*true\s*\}`},
			InstallScripts: []project.FileRule{
				{Files: project.Globs{"build.rs"}, Lines: project.Patterns{`Command::new|fs::write|subprocess|\bexec\(`}},
			},
			NewSources: []project.FileRule{
				{Files: project.Globs{"Cargo.toml", settings}, Lines: project.Patterns{`registry\s*=`, `^\[(patch|source)\.`}},
			},
		},
		Toolchain: project.Toolchain{
			Programs: project.Patterns{`cargo|rustc|rustdoc|rustup`},
			Chief:    []string{"cargo"},
			Installations: []project.Installation{
				{Marks: []string{"lib/rustlib"}, Parts: []string{"lib/rustlib"}, Shared: project.PrefixParts},
			},
			Variables:          []string{"RUSTUP_TOOLCHAIN"},
			AuthorityVariables: []string{"CARGO_HTTP_CAINFO"},
			Discover:           []project.DiscoverFunc{discover},
		},
		Folders: project.Folders{
			Foreign:     []string{"target", "vendor"},
			BuildCaches: []project.BuildCache{{Dir: "work/target", Marker: "CACHEDIR.TAG", Needs: "Cargo.toml"}},
		},
	}
}
