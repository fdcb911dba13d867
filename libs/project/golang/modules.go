package golang

import (
	"golang.org/x/mod/modfile"

	"github.com/r1/r1/libs/project"
)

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
