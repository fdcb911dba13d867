package golang

import (
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/text"
)

func detect(f *project.Folder) (check, setup string) {
	var patterns []string
	if work, err := modfile.ParseWork("go.work", []byte(f.Text["go.work"]), nil); err == nil {
		for _, use := range work.Use {
			patterns = append(patterns, text.Word(strings.Replace("./"+path.Clean(use.Path)+"/...", "././", "./", 1)))
		}
	}
	needsModules := patterns != nil || f.Says("go.mod", "require") && !f.Above.Has("go.work")
	if needsModules && !f.Has("vendor/modules.txt") {
		setup = "go mod download"
	}
	if patterns == nil && f.Has("go.mod") {
		patterns = []string{"./..."}
	}
	if patterns != nil && len(f.Matching(`_test\.go$`)) > 0 {
		check = "go test " + strings.Join(slices.Compact(patterns), " ")
	}
	return check, setup
}

func readModule(f *project.Facts, content string) {
	mod, err := modfile.Parse("go.mod", []byte(content), nil)
	if err != nil {
		return
	}
	for _, r := range mod.Require {
		f.Need(r.Mod.Path, r.Mod.Version)
	}
	for _, r := range mod.Replace {
		if r.New.Version != "" && r.New.Path != r.Old.Path {
			f.Sources = append(f.Sources, r.New.Path+" in the place of "+r.Old.Path)
		}
	}
}
