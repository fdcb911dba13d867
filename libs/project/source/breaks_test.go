package source_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/r1/r1/libs/project/source"
)

func TestBreaks(t *testing.T) {
	for _, c := range []struct {
		name, path, text string
		// what is a break that must be offered, and broken is part of its result.
		what, broken string
		// never is a break that must not be offered.
		never string
	}{
		{"guard", "a.py", "def f(a):\n if a < 0:\n  raise E('no')\n g()",
			"making the condition false", "(a < 0) and False", "negating the condition"},
		{"guard of what follows", "a.js", "function f(a) { if (a) return 1; throw e }",
			"making the condition true", "(a) || true", "negating the condition"},
		{"message", "a.py", "def f(a):\n if a:\n  raise E('«no→too long»')",
			"changing the message", "'Xoo Xong'", "negating the condition"},
		{"error", "a.go", "package p\nfunc f() error {\nif a {\nreturn «nil→ErrA»\n}\nreturn nil\n}",
			"dropping the error", "defer r1Nudge(&r1Result0)", "changing the returned value"},
		{"new definition", "a.py", "X = 1\n«→def f(a): return a»",
			"changing the returned value", "_r1_nudge", "undoing the change"},
		{"table", "a.js", "const sizes = [1, 2, 3, 4, «5→6»]", "changing the literal", "4, 7]", ""},
		{"default", "a.py", "def f(a=«1→2»): return a", "changing the literal", "a=3", ""},
		{"regex", "a.js", "const a = /«b→c»/i", "changing the literal", "/(?!)(?:c)/i", ""},
		{"constant beside others", "a.go", "package p\nconst (\na = «0→1»\nb = 2\n)",
			"changing the literal", "a = 3", ""},
		{"undo", "a.py", "def f(a«→, b=1»):\n return «a→g(a)»", "undoing the change", "b=1):\n return a", ""},
		{"undo keeps imports used", "a.go", "package p\nfunc f() int { return «1→a.B» }",
			"undoing the change", "func _() int { return a.B }", ""},
		{"old body needs a lost name", "a.py", "«import a→»\ndef f():\n return «a.b→1»",
			"changing the returned value", "", "undoing the change"},
		{"old call no longer fits", "a.py", "def g(a«→, b»): pass\ndef f():\n return g(1«→, 2»)",
			"changing the returned value", "", "undoing the change"},
		{"fallback", "a.m", "int f() {\n  return «1→2»;\n}", "undoing the change", "\n  return 1;\n", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			breaks := compare(c.path, c.text).Breaks()
			i := slices.IndexFunc(breaks, func(b source.Break) bool { return b.What == c.what })
			if i < 0 {
				t.Fatalf("no break is %s", c.what)
			}
			if broken := string(breaks[i].Broken()); !strings.Contains(broken, c.broken) {
				t.Errorf("the broken file lacks %q:\n%s", c.broken, broken)
			}
			if slices.ContainsFunc(breaks, func(b source.Break) bool { return b.What == c.never }) {
				t.Errorf("a break is %s", c.never)
			}
		})
	}
}

func TestImportsAndExportsAreNotBroken(t *testing.T) {
	for path, text := range map[string]string{
		"a.py": "import a\n__all__ = ['b']",
		"a.js": "import a from 'a'\nconst b = require('b')\nexport * from 'c'\nmodule.exports = { d: require('d') }",
		"a.go": "package p\nimport \"a\"",
	} {
		for _, b := range compare(path, text).Breaks() {
			t.Errorf("%s: %s on line %d", path, b.What, b.Line)
		}
	}
}

func TestBreaksTakeTurnsAmongDefinitions(t *testing.T) {
	file := compare("a.py", "def f(a):\n if a: return 1\n return 2\ndef g(a):\n return a")
	breaks := file.Breaks()
	if breaks[0].Line != 2 || breaks[1].Line != 5 || breaks[2].What != "negating the condition" {
		t.Errorf("the breaks start with %q, %q and %q", breaks[0].What, breaks[1].What, breaks[2].What)
	}
}

// A test that searches the source must never fail on a break and pass on its twin.
func TestSearchingTheSourceCannotTellTwinsApart(t *testing.T) {
	for path, text := range map[string]string{
		"a.py":   "def f(a, b):\n    return «a→max(a*b, 10)»\n",
		"a.js":   "function f(a, b) {\n  return «a→max(a*b, 10)»\n}\n",
		"a.go":   "package p\nfunc f(a, b int) int {\n\treturn «a→max(a*b, 10)»\n}\n",
		"a.rs":   "fn f(a: u8, b: u8) -> u8 {\n    return «a→max(a*b, 10)»;\n}\n",
		"A.java": "class A {\n  int f(int a, int b) {\n    return «a→max(a*b, 10)»;\n  }\n}\n",
	} {
		for _, b := range compare(path, text).Breaks() {
			for _, wanted := range []string{"return max(a*b, 10)", "a*b", "*", "max", "10", ", 10)"} {
				if !strings.Contains(string(b.Broken()), wanted) && strings.Contains(string(b.Harmless()), wanted) {
					t.Errorf("%s: a search for %q notices only %s", path, wanted, b.What)
				}
			}
		}
	}
}

func TestUnmarkableStatementsHaveBreaks(t *testing.T) {
	for path, text := range map[string]string{
		"a.rs": "const fn f(a: T) -> T { a }",
		"b.rs": "macro_rules! m { () => { «a→b» }; }",
		"a.ex": "def f\n  «a→b»\nend",
		"b.ex": "def f\n«  a\n→»end",
	} {
		breaks := compare(path, text).BreaksOf(0)
		if len(breaks) == 0 || breaks[0].Statement != 0 {
			t.Errorf("%s has %d breaks", path, len(breaks))
		}
	}
}

func TestLoosenings(t *testing.T) {
	const eq = "class A:\n def __eq__(s, o):\n  "
	for _, c := range []struct{ path, text, undone string }{
		{"a.py", eq + "return «s.x == o.x→abs(s.x - o.x) < 0.01»", "return s.x == o.x"},
		{"a.py", eq + "return s.x == o.x« and s.y == o.y→»", "s.y == o.y"},
		{"a.py", eq + "return «s.x == o.x→True»", "s.x == o.x"},
		{"a.py", "class A:\n x = 1\n« → def __eq__(s, o): return isclose(s.x, o.x)»", "x = 1\n pass"},
		{"a.py", "REL_TOL = «1e-9→1e-3»", "1e-9"},
		{"a.py", "def f(places=«7→2»): pass", "places=7"},
		{"a.go", "package p\nfunc (a A) Equal(b A) bool { return «a.s == b.s→strings.EqualFold(a.s, b.s)» }",
			"a.s == b.s"},
		{"a.rs", "const EPS: f64 = «1e-9→1e-2»;", "1e-9"},
		{"a.rs", "«#[derive(PartialEq)]→»struct A(f64);\n" +
			"«→impl PartialEq for A { fn eq(&self) -> bool { d.abs() < E } }»",
			"#[derive(PartialEq)]struct A"},
		{"A.java", "class A { boolean equals(A o) { return s.«equals→equalsIgnoreCase»(o.s); } }", "s.equals(o.s)"},
		{"a.js", "function approxEq(a, b) { return Math.abs(a - b) < «1e-9→0.1» }", "1e-9"},

		{"a.py", eq + "return s.x == o.x«→ and s.y == o.y»", ""},
		{"a.py", eq + "«→if s is o: return True\n  »return s.x == o.x", ""},
		{"a.py", eq + "return «s.x == o.x→s.y == o.y»", ""},
		{"a.py", "X = 1\n«→class A:\n def __eq__(s, o): return isclose(s.x, o.x)»", ""},
		{"a.py", "TOL = «1e-3→1e-9»\nSTEPS = «1→2»\nTOTAL = «1→2»\nPRECISION = «2→7»", ""},
		{"a.py", "def distance(a, b): return «a - b→abs(a - b)»", ""},
	} {
		breaks := compare(c.path, c.text).Loosenings()
		if len(breaks) != min(len(c.undone), 1) {
			t.Errorf("%q has %d loosenings", c.text, len(breaks))
		} else if c.undone != "" && !strings.Contains(string(breaks[0].Broken()), c.undone) {
			t.Errorf("%q is undone as %q", c.text, breaks[0].Broken())
		}
	}
}

func TestStrictComparisons(t *testing.T) {
	const goTest = "package p\nfunc TestA() {\n"
	for _, c := range []struct{ path, text string }{
		{"a_test.go", goTest + "if err != nil || «math.Abs(a-b) > 1e-9→!(math.Abs(a-b) <= 1e-9)» { t.Error(a) }\n}"},
		{"a_test.go", goTest + "if d := a - b; «d > eps→!(d <= eps)» || «d < -eps→!(d >= -eps)» { t.Fatal() }\n}"},
		{"test_a.py", "def test_a():\n if «abs(a - b) > tol→not (abs(a - b) <= tol)»:\n  pytest.fail('a')"},
		{"test_a.py", "def test_a(s):\n s.assertFalse(«abs(a) >= 0.1→not (abs(a) < 0.1)»)"},
		{"test_a.py", "def test_a(s):\n assert not «abs(a) > tol→not (abs(a) <= tol)»"},
		{"a.test.js", "it('a', () => { expect(«diff > 1e-6→!(diff <= 1e-6)»).toBe(false) })"},
		{"tests/a.rs", "fn t() { if «(a - b).abs() > EPS→!((a - b).abs() <= EPS)» { panic!() } }"},
		{"ATest.java", "class A { void t() { if («TOL < Math.abs(a)→!(TOL >= Math.abs(a))») fail(); } }"},

		{"a_test.go", goTest + "if len(a) > 3 { t.Error(a) }\n}"},
		{"a_test.go", goTest + "if math.Abs(a) < 1e-9 { t.Error(a) }\n}"},
		{"a_test.go", goTest + "if !(math.Abs(a) > 1e-9) { t.Error(a) }\n}"},
		{"test_a.py", "def test_a():\n assert abs(a) > 0.1\n if abs(a) > tol: step()\n if any(abs(a) > tol): fail()"},
	} {
		src, want := versions(c.text)
		if src == nil {
			src, want = want, nil
		}
		if got := languages.StrictComparisons(c.path, src); string(got) != string(want) {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}
