package steps

import (
	"context"
	"path"
	"slices"

	"github.com/r1/r1/libs/project/harness"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/services/verifier/rules"
)

// Locate finds where a test is declared, on a best effort. The line is 0 unless that is in just one file.
func Locate(ctx context.Context, files Files, id runner.ID) (file, source string, line int) {
	candidates := mayDeclare(ctx, files, id)
	sources, _ := files.ReadAll(ctx, candidates)
	for _, candidate := range candidates {
		at := rules.Declaration(sources[candidate], id.Name)
		if at > 0 && line > 0 {
			return file, source, 0
		}
		if at > 0 || len(candidates) == 1 {
			file, source, line = candidate, sources[candidate], at
		}
	}
	return file, source, line
}

// mayDeclare lists the files that a test may be in. A Go suite is a folder, and a Rust one is a crate's first file.
func mayDeclare(ctx context.Context, files Files, id runner.ID) []string {
	isRust := path.Ext(id.Suite) == ".rs"
	if files.Has(id.Suite) && !isRust {
		return []string{id.Suite}
	}
	if id.Name == "" {
		return nil
	}
	mentioning, _ := files.Mentioning(ctx, runner.Leaf(id.Name))
	return slices.DeleteFunc(mentioning, func(file string) bool {
		inCrate := isRust && path.Ext(file) == ".rs"
		inPackage := harness.IsTest(file) && path.Dir(file) == id.Suite
		return !inCrate && !inPackage
	})
}
