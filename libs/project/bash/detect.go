package bash

import (
	"path"
	"slices"
	"strings"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
)

var (
	// notOwn matches the folders that hold Bats itself, its libraries, or the data of tests.
	notOwn = project.Globs{"{.*,bats-*,test_helper,libs,vendor,node_modules,fixture,fixtures,testdata,example,examples}/"}
	// submodule captures the folder of a submodule that is Bats.
	submodule = lazy.Regexp(`(?m)^\s*path\s*=\s*((?:\S+/)?bats(?:-core)?)\s*$`)
)

func detect(f *project.Folder) (check, setup string) {
	if f.Says("Makefile", "bats") && len(f.Matching(`\.(c|cc|cpp)$`)) > 0 {
		return "", "" // Only make knows how to build what the tests run.
	}
	program, own := bats, ""
	if m := submodule().FindStringSubmatch(f.Text[".gitmodules"]); m != nil {
		own = m[1]
		// A clone may lack its submodules.
		program = `PATH="$PWD"/` + text.Word(own) + `/bin:$PATH bats`
	}
	if copies := f.Matching(`(^|/)bats(-core)?/bin/bats$`); len(copies) > 0 {
		own = path.Dir(path.Dir(copies[0]))
		program = text.Word("./" + copies[0])
	}
	var folders []string
	for _, file := range f.Matching(`\.bats$`) {
		if !notOwn.Match(file) && !strings.HasPrefix(file, own+"/") {
			folders = append(folders, text.Word(path.Dir(file)))
		}
	}
	if folders == nil {
		return "", ""
	}
	return program + " " + strings.Join(slices.Compact(slices.Sorted(slices.Values(folders))), " "), ""
}
