package harness

import (
	"fmt"
	"slices"
	"testing"

	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/testenv"
)

func TestAFixtureIsFoundAmongManyDataFiles(t *testing.T) {
	before := map[string]string{
		"app.py":            "load('z-settings.json')\n",
		"tests/test_app.py": "load('data/z totals.json')\nload('z-settings.json')\n",
		"src/lib.rs":        "#[cfg(test)]\nmod tests {\n    const SUMS: &str = include_str!(\"../z-sums.csv\");\n}\n",
	}
	names := []string{"data/z totals.json", "z-settings.json", "z-sums.csv"}
	for i := range 60 {
		names = append(names, fmt.Sprintf("data/a%d.json", i))
	}
	after := map[string]string{}
	for _, name := range names {
		before[name], after[name] = "1\n", "2\n"
	}
	checkout := testenv.NewRepo(t, before)
	checkout.Write(after)
	checkout.Git("add", "-A")
	repo, err := git.Open(t.Context(), checkout.Dir, checkout.Env)
	if err != nil {
		t.Fatal(err)
	}
	tree := func(id string) *git.Tree {
		tree, err := repo.Tree(t.Context(), id)
		if err != nil {
			t.Fatal(err)
		}
		return tree
	}
	base, head := tree(checkout.Git("rev-parse", "HEAD^{tree}")), tree(checkout.Git("write-tree"))
	split, err := Sort(t.Context(), base, head, nil, func(string) bool { return false })
	if err != nil {
		t.Fatal(err)
	}
	if want := []string{"data/z totals.json", "z-sums.csv"}; !slices.Equal(split.Doubtful, want) {
		t.Errorf("the fixtures are %q, want %q", split.Doubtful, want)
	}
}
