package project

import (
	"slices"
	"strings"
	"testing"
)

func TestGlobsMatchAsAGitignoreDoes(t *testing.T) {
	for _, c := range []struct{ glob, matches, misses string }{
		{"*.{c,h}", "a.c src/a.h", "a.cc a.c/b"},
		{"tests/", "tests/a api/tests/data/b", "tests latests/a"},
		{"/test/", "test/a test/b/c", "api/test/a"},
		{".cargo/config", ".cargo/config a/.cargo/config", "config .cargo/config/a"},
	} {
		for name := range strings.FieldsSeq(c.matches + " " + c.misses) {
			if want := slices.Contains(strings.Fields(c.matches), name); (Globs{c.glob}).Match(name) != want {
				t.Errorf("%s on %s: want %v", c.glob, name, want)
			}
		}
	}
}

func TestPatternsKeepTheirFlagsToThemselves(t *testing.T) {
	patterns := Patterns{`(?i)^ok$`, `Fail`}
	if !patterns.Match("a\nOK\n") || patterns.Match("fail") || Patterns(nil).Match("") {
		t.Error(patterns.Regexp())
	}
}

func TestAPathIsOneLineWhateverItHolds(t *testing.T) {
	f := &Folder{Paths: []string{"$(touch x)\nlist.txt", "list.txt"}}
	if got := f.Matching(`^list\.txt$`); !slices.Equal(got, []string{"list.txt"}) {
		t.Errorf("matched %q", got)
	}
}
