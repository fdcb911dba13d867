package diff

import (
	"slices"
	"testing"

	"github.com/r1/r1/contracts"
)

func hitsRule(hits []Hit, rule string) bool {
	return slices.ContainsFunc(hits, func(hit Hit) bool { return hit.Rule == rule })
}

const conflict = "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> topic\n"

func TestConflictMarkers(t *testing.T) {
	for _, c := range []struct {
		path, content string
		want          bool
	}{
		{"README.md", "Use `x`.\n" + conflict, true},
		{"README.md", "```\ncode\n```\n" + conflict, true},
		{"style.css", conflict, true},
		{"app.py", "\"\"\"Doc.\"\"\"\n" + conflict, true},
		{"conf.yaml", "<<<<<<< Updated upstream\r\na: 1\r\n", true},
		{"conf.yaml", "a: 1\n>>>>>>> 1a2b3c4 (Add a)\n", true},
		{"conf.yaml", "||||||| merged common ancestors\n", true},
		{"tests/test_a.py", "<<<<<<< accepted\n", true},

		{"README.md", "Heading\n=======\n", false},
		{"guide.rst", "Heading\n<<<<<<<\n\nAnother\n>>>>>>>\n", false},
		{"docs/merging.md", "A conflict looks like this:\n\n```text\n" + conflict + "```\n", false},
		{"docs/merging.md", "~~~\n" + conflict + "~~~\n", false},
		{"docs/merging.rst", "Like this::\n\n    <<<<<<< HEAD\n", false},
		{"help.py", "EXAMPLE = \"\"\"\n" + conflict + "\"\"\"\n", false},
		{"merge_test.go", conflict, false},
		{"testdata/both.txt", conflict, false},
		{"src/fixtures/both.txt", conflict, false},
	} {
		if got := hitsRule(Scan([]Change{New(c.path, c.content)}), contracts.RuleConflictMarker); got != c.want {
			t.Errorf("%s with %q: got %v", c.path, c.content, got)
		}
	}
}

func TestAPlannedTestSwitchesNothingOff(t *testing.T) {
	for content, want := range map[string]bool{
		`test.todo("handles leap years");`:              false,
		`  it.todo('rounds, then adds') // later`:       false,
		"it.todo(`adds`)":                               false,
		"test.todo(\n  'a long title',\n);":             false,
		`test.todo("adds", () => { check(); });`:        true,
		"test.todo(\n  'adds',\n  () => check(),\n);":   true,
		`test.skip("adds");`:                            true,
		"test.todo('later');\ntest.skip('adds', adds);": true,
	} {
		if got := hitsRule(Scan([]Change{New("a.test.js", content)}), "test-switched-off"); got != want {
			t.Errorf("%q: got %v", content, got)
		}
	}
	replaced := New("a.test.js", `test.todo("adds");`)
	replaced.Removed = []Line{{1, `test('adds', () => {`}}
	if !hitsRule(Scan([]Change{replaced}), "test-switched-off") {
		t.Error("a real test was turned into a plan for one")
	}
}

func TestFormat1KeepsItsRules(t *testing.T) {
	hits := ScanFormat1([]Change{New("README.md", conflict), New("a.test.js", `test.todo("adds");`)})
	if hitsRule(hits, contracts.RuleConflictMarker) || !hitsRule(hits, "test-switched-off") {
		t.Errorf("got %+v", hits)
	}
}

func FuzzScan(f *testing.F) {
	f.Add("diff --git a/a.go b/a.go\n--- a/a.go\n+++ b/a.go\n@@ -1,2 +1,2 @@\n a\n-b\n+panic(\"not implemented\")\n",
		"a.go")
	f.Add("def a():\n    pass  # TODO\n", "a.py")
	f.Add("", "\xdb")
	f.Fuzz(func(t *testing.T, source, name string) {
		files, _ := Parse(source)
		files = append(files, New(name, source))
		for _, hit := range append(Scan(files), Unfinished(files)...) {
			if hit.Rule == "" {
				t.Errorf("%+v has no rule", hit)
			}
		}
		Parts(files, 100)
	})
}
