package rules

import (
	"strings"
	"testing"
)

func TestNudgeChangesOnlyWhatIsSureToBeCompared(t *testing.T) {
	for body, want := range map[string]bool{
		"  assert f(1) == 2":                true,
		"  self.assertEqual(f(1), 'a')":     true,
		"  assert_eq!(f(1), vec![2, 3]);":   true,
		"  expect(f(1)).toEqual({ a: 2 });": true,
		"  assert f(1) == want":             true,
		"  for n in ns:\n    with self.subTest(n=n):\n      self.assertEqual(f(1), n * 2)": true,
		"  assert f(1) == want or lax":             false,
		"  assert f(1) == g(2)":                    false,
		"  assert f(1) == 2 or f(1) == 3":          false,
		"  if linux:\n    assert f(1) == 2":        false,
		"{\n  assert f(1) == 2\n}":                 true,
		"  if (a)\n  {\n    assert f(1) == 2":      false,
		"  unless a\n    assert f(1) == 2":         false,
		"  raises do\n    assert f(1) == 2":        false,
		"  expectException(E)\n  assert f(1) == 2": false,
		"  return\n  assert f(1) == 2":             false,
		"  pass\ndef other():\n  assert f() == 2":  false,
	} {
		source := "def test():\n" + body + "\n"
		got, nudged := Nudge(source, 1)
		if nudged != want || (got != source) != want || strings.Count(got, "f(1)") != strings.Count(source, "f(1)") {
			t.Errorf("%q became %q", source, got)
		}
	}
}

func TestDeclarationTellsNamesakesApart(t *testing.T) {
	const script = "describe('a', () => {\n  test('x', () => {});\n});\n" +
		"describe('b', () => {\n  test('x', () => {});\n});\ntest('x', () => {});\n"
	const rust = "mod a {\n    fn x() {}\n}\n\nmod b {\n    fn x() {}\n}\n"
	const python = "class A(T):\n    def x(self): pass\n\nclass B(T):\n    def x(self): pass\n\nclass C(B): pass\n"
	for _, c := range []struct {
		source, name string
		line         int
	}{
		{script, "a > x", 2}, {script, "b > x", 5}, {script, "x", 7}, {script, "c > x", 0},
		{rust, "file::b::x", 6}, {python, "B.x", 5}, {python, "A::x[1.5]", 2}, {python, "C.x", 0},
	} {
		if got := Declaration(c.source, c.name); got != c.line {
			t.Errorf("%s is on line %d, not %d", c.name, c.line, got)
		}
	}
}

func FuzzNudge(f *testing.F) {
	f.Add("#[test]\nfn t() {\n    assert_eq!(a('\"'), r#\"}\"#);\n}\n", "t")
	f.Add("def test_a():\n    assert f(\"a\") == [1, 'b']  # TODO\n    self.assertEqual(f(1), 2)\n", "test_a")
	f.Add("", "\xdb")
	f.Fuzz(func(t *testing.T, source, name string) {
		if line := Declaration(source, name); line > 0 {
			if nudged, _ := Nudge(source, line); strings.Count(nudged, "\n") != strings.Count(source, "\n") {
				t.Error("a nudge has moved the lines")
			}
		}
	})
}
