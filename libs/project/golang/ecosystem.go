// Package golang is the ecosystem of Go.
package golang

import (
	"context"
	"embed"
	"path"
	"strings"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/libs/project/source"
)

//go:embed assets
var assets embed.FS

// Ecosystem describes it.
func Ecosystem() project.Ecosystem {
	return project.Ecosystem{
		Name:      "golang",
		Languages: source.Languages{language},
		Runners:   []runner.Runner{{Name: goTest, Extensions: []string{".go"}, Narrowing: runner.BySuite, Read: readEvents}},
		Shims:     []runner.Shim{{Programs: []string{"go"}, Adapt: adapt, Assets: assets}},
		Detectors: []project.Detector{{Markers: []string{"go.mod", "go.work"}, Detect: detect, Nests: nests}},
		Manifests: []project.Manifest{
			{File: "go.mod", Read: readModule},
			{File: "go.sum", Read: func(*project.Facts, string) {}, Lock: true},
			{File: "go.work", Read: project.ReadAddresses},
		},
		Registries: project.Registries{
			Hosts:       []string{publicProxy, "sum.golang.org"},
			Redirecting: []string{publicProxy},
			Postgres:    project.Patterns{`jackc/pgx`, `lib/pq`},
			Redis:       project.Patterns{`go-redis`},
		},
		Paths: project.Paths{
			Code:          project.Globs{"*.go"},
			Tests:         project.Globs{"*_test.go"},
			BuildSettings: project.Globs{"go.work"},
			TaskScripts:   project.Globs{"magefile.go"},
		},
		Harness: project.Harness{Owns: []project.OwnsFunc{isHarness}, Confines: []project.ConfinesFunc{packageOf}},
		Commands: project.Commands{
			Routine:     project.Patterns{`^(go (build|clean|env|get|install|test|tool|version|mod download))( |$)`},
			RunsProject: project.Patterns{`go run `},
			RunsTests:   project.Patterns{`\bgo\b.* (test|check)\b`},
			RunsNone:    project.Patterns{`-run[= ]['"]?(\^\$|\$\^|none|xxx)`}, // go test -run '^$'
			Tools:       project.Patterns{`^go run --\w+$`},
			Linters:     project.Patterns{`\bvet\b`},
		},
		Output: project.Output{
			Mismatches:    project.Patterns{`Error Trace:`},                 // testify
			Nulls:         project.Patterns{`Expected value not to be nil`}, // testify
			Crashes:       project.Patterns{`^\s*panic: .*`},
			CompileErrors: project.Patterns{`^\S+\.go:\d+:\d+: `}, // ./calc.go:3:5: undefined: x
			Misfits:       project.Patterns{`undefined:`, `\[build failed\]`},
			Undefined:     project.Patterns{`undefined \(type`, `unknown field`},
			Uninstalled:   project.Patterns{`module lookup disabled by GOPROXY=off`, `requires go >= [\d.]+`},
			NothingToRun:  project.Patterns{`no main module`},
			Cached:        project.Patterns{`ok\s+\S+\s+\(cached\)`},
		},
		Code: project.Code{
			Declarations:  project.Patterns{`\bfunc NAME\(`},
			Equalities:    []project.Equality{{Pattern: `^\s*if .*\bgot != (.*) \{\s*$`, Operands: 1}},
			TestImports:   project.Patterns{`^\s*(import\s+)?"testing"$`},
			TestDetection: project.Patterns{`testing\.Testing\(`, `["']-?test\.(v|run|skip)\b`, `["']\.test["']`},
			TestLibrary:   project.Patterns{`^\s*(import\s+)?(\w+ )?"testing"$`},
			TestFiles:     project.Patterns{`["'][^"'\s]*\*_test\.go["']`},
			NewSources:    []project.FileRule{{Files: project.Globs{"go.mod"}, Lines: project.Patterns{`=>`}}},
		},
		Toolchain: toolchain(),
		Folders: project.Folders{
			Foreign:      []string{"vendor"},
			BuildCaches:  []project.BuildCache{{Dir: "home/.cache/go-build", Marker: "README", Seed: seed}},
			SharedCaches: []project.SharedCache{{Dir: "go/pkg/mod", Variable: "GOMODCACHE", Fills: download}},
		},
	}
}

// isHarness is true for a new module that hides packages from ./..., and for vendored code that changes by itself.
func isHarness(_ context.Context, e project.Edit) (bool, error) {
	startsModule := e.Added() && (path.Base(e.Path) == "go.mod" || path.Base(e.Path) == "go.work")
	if startsModule && e.Base.Has("go.mod") && e.Base.Files.Under(path.Dir(e.Path)) {
		return true, nil
	}
	isVendored := strings.HasPrefix(e.Path, "vendor/") && e.Base.Has("vendor/modules.txt")
	return isVendored && e.Base.Files["go.mod"] == e.Head.Files["go.mod"], nil
}

// packageOf returns the package of a test file, or of new data for its tests.
func packageOf(e project.Edit) string {
	if strings.HasSuffix(e.Path, "_test.go") {
		return path.Dir(e.Path)
	}
	if dir, _, isData := strings.Cut("./"+e.Path, "/testdata/"); isData && e.Added() && e.Base.Has("go.mod") {
		return path.Clean(dir)
	}
	return ""
}
