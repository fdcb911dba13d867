package git

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/r1/r1/libs/testenv"
)

func TestStagedAgreesWithGit(t *testing.T) {
	files := map[string]string{"ü/a b": ""}
	for n := range 9 {
		files[strings.Repeat("x", n+1)] = ""
	}
	repo := testenv.NewRepo(t, files)
	repo.Write(map[string]string{"intended": ""})
	for _, step := range []struct {
		command  string
		readable bool
	}{
		{"status", true}, {"add -N intended", true}, {"update-index --index-version 4", false},
		{"update-index --index-version 3", true}, {"update-index --split-index", false},
	} {
		repo.Git(strings.Fields(step.command)...)
		index, _ := os.ReadFile(repo.Dir + "/.git/index")
		staged, ok := Staged(index, repo.Git("rev-parse", "HEAD"))
		var got string
		for _, name := range staged.Paths() {
			got += fmt.Sprintf("%s %s 0\t%s\n", staged[name].Mode, staged[name].ID, name)
		}
		if ok != step.readable || ok && got != repo.Git("-c", "core.quotePath=false", "ls-files", "--stage")+"\n" {
			t.Errorf("after %s: %v, %q", step.command, ok, got)
		}
	}
}

func FuzzStaged(f *testing.F) {
	index, _ := os.ReadFile(testenv.NewRepo(f, map[string]string{"a": "", "b/c": ""}).Dir + "/.git/index")
	f.Add(index)
	f.Fuzz(func(t *testing.T, data []byte) {
		paths, _ := Staged(data, strings.Repeat("0", 40))
		for path := range paths {
			if !strings.Contains(string(data), path+"\x00") {
				t.Errorf("%q is not in the index", path)
			}
		}
	})
}
