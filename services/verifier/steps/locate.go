package steps

import (
	"context"
	"path"
	"slices"

	"github.com/r1/r1/libs/project/ecosystems"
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

// mayDeclare lists the files that a test may be in. A suite may be a file, a folder or a whole program.
func mayDeclare(ctx context.Context, files Files, id runner.ID) []string {
	if files.Has(id.Suite) && !ecosystems.Tests(id.Suite).Inline() {
		return []string{id.Suite}
	}
	if id.Name == "" {
		return nil
	}
	mentioning, _ := files.Mentioning(ctx, runner.Leaf(id.Name))
	return slices.DeleteFunc(mentioning, func(file string) bool {
		inPackage := harness.IsTest(file) && path.Dir(file) == id.Suite
		return !mayShareProgram(file, id.Suite) && !inPackage
	})
}

// mayShareProgram reports whether a file may hold tests of a suite that is a whole program.
func mayShareProgram(file, suite string) bool {
	return path.Ext(file) == path.Ext(suite) && ecosystems.Tests(suite).Inline()
}
