package ecosystems_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/ecosystems"
)

// sharedCode matches what must work from the list.
var sharedCode = []string{
	"libs/{project,git,sandbox}/**/*.go",
	"services/{verifier,critic,internal/workspace}/**/*.go",
}

func TestSharedCodeNamesNoEcosystem(t *testing.T) {
	all := ecosystems.All()
	names := slices.Clone(all.Registries.Hosts)
	for _, kind := range all.Folders.Installed {
		names = append(names, kind.Names...)
	}
	for _, d := range all.Detectors {
		names = append(names, d.Markers...)
	}
	for _, r := range all.Runners {
		names = append(append(names, r.Name), r.Extensions...)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == "vendor" }) // That is a common custom too.
	for i, name := range names {
		names[i] = regexp.QuoteMeta(name) + `\b`
		if name[0] != '.' { // An extension follows a name, and anything else starts a word.
			names[i] = `\b` + names[i]
		}
	}
	ownName := project.Patterns(names).Regexp()
	files, _ := doublestar.FilepathGlob("../../../{" + strings.Join(sharedCode, ",") + "}")
	if len(files) == 0 {
		t.Fatal("found no source")
	}
	for _, file := range files {
		isOwn := project.Glob(filepath.Dir(file), "ecosystem.go") != nil
		if isOwn || strings.HasSuffix(file, "_test.go") || strings.Contains(file, "/testdata/") {
			continue
		}
		syntax, err := parser.ParseFile(token.NewFileSet(), file, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		ast.Inspect(syntax, func(node ast.Node) bool {
			if literal, ok := node.(*ast.BasicLit); ok && ownName.MatchString(literal.Value) {
				t.Errorf("%s names %s", file, ownName.FindString(literal.Value))
			}
			_, isImport := node.(*ast.ImportSpec)
			return !isImport
		})
	}
}
