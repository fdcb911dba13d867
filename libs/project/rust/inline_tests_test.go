package rust

import (
	"strings"
	"testing"
)

func FuzzSplitTests(f *testing.F) {
	f.Add("fn a() {}\n#[cfg(test)]\nmod tests {\n  #[test]\n  fn t() { assert_eq!(a('\"'), r#\"}\"#); /* } */ }\n}\n")
	f.Fuzz(func(t *testing.T, file string) {
		if code, _ := splitTests(file); len(code) > len(file) || strings.Count(code, "\n") != strings.Count(file, "\n") {
			t.Errorf("the code has grown, or its lines have moved: %q", code)
		}
	})
}
