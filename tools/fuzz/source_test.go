package fuzz

import (
	"bytes"
	"strings"
	"testing"

	"github.com/r1/r1/libs/git/diff"
	"github.com/r1/r1/libs/project/harness"
	"github.com/r1/r1/libs/skill/graph"
	"github.com/r1/r1/libs/skill/run"
	"github.com/r1/r1/services/verifier/rules"
)

func FuzzSource(f *testing.F) {
	f.Add("fn a() {}\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn t() { assert_eq!(a('\"'), r#\"}\"#); /* } */ }\n}\n", "t")
	f.Add("def test_a():\n    assert f(\"a\") == [1, 'b']  # TODO\n    self.assertEqual(f(1), 2)\n", "test_a")
	f.Add("diff --git a/a.go b/a.go\n--- a/a.go\n+++ b/a.go\n@@ -1,2 +1,2 @@\n a\n-b\n+panic(\"not implemented\")\n", "a.go")
	f.Add("", "\xdb")
	f.Fuzz(func(t *testing.T, source, name string) {
		if code, _ := harness.SplitRust(source); len(code) > len(source) {
			t.Error("the code has grown")
		}
		if line := rules.Declaration(source, name); line > 0 {
			if nudged, _ := rules.Nudge(source, line); strings.Count(nudged, "\n") != strings.Count(source, "\n") {
				t.Error("a nudge has moved the lines")
			}
		}
		files, _ := diff.Parse(source)
		files = append(files, diff.New(name, source))
		for _, hit := range append(diff.Scan(files), diff.Unfinished(files)...) {
			if hit.Rule == "" {
				t.Errorf("%+v has no rule", hit)
			}
		}
		diff.Parts(files, 100)
	})
}

func FuzzRecording(f *testing.F) {
	f.Add([]byte(`{"fetch": {"status": 200, "body": [1, 2.5, null]}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = run.ParseRecording(data)
		if value, err := graph.Decode(data); err == nil {
			if again, err := graph.Decode(graph.Encode(value)); err != nil || !bytes.Equal(graph.Encode(again), graph.Encode(value)) {
				t.Errorf("%s does not survive being written: %v", data, err)
			}
		}
	})
}
