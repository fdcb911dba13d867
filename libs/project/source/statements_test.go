package source_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/r1/r1/libs/project/source"
)

// editPattern matches "«old→new»", which stands for one text before a change and another after it.
var editPattern = regexp.MustCompile(`(?s)«(.*?)→(.*?)»`)

// versions expands the edits in a text. A text without any is a new file.
func versions(text string) (before, after []byte) {
	after = []byte(editPattern.ReplaceAllString(text, "$2"))
	if editPattern.MatchString(text) {
		before = []byte(editPattern.ReplaceAllString(text, "$1"))
	}
	return before, after
}

func compare(path, text string) *source.Change {
	before, after := versions(text)
	return languages.Compare(path, before, after)
}

type statementCase struct {
	name, text string
	lines      []int
}

func checkStatements(t *testing.T, path string, cases []statementCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			crlf := "\ufeff" + strings.ReplaceAll(c.text, "\n", "\r\n")
			for _, text := range []string{c.text, c.text + "\n", crlf} {
				var lines []int
				for _, statement := range compare(path, text).Statements {
					lines = append(lines, statement.Line)
					if statement.Markable == strings.HasPrefix(c.name, "unmarkable") {
						t.Errorf("line %d: Markable = %v", statement.Line, statement.Markable)
					}
				}
				if !slices.Equal(lines, c.lines) {
					t.Fatalf("lines = %v, want %v in %q", lines, c.lines, text)
				}
			}
		})
	}
}

func TestGoStatements(t *testing.T) {
	const f = "package p\nfunc f() (int, error) {\n"
	checkStatements(t, "a.go", []statementCase{
		{"layout", f + "«g(1, 2)→// Why.\ng(\n1,\n2,\n)»\n}", nil},
		{"declarations", "package p\nimport \"a\"\nconst c = 1\nvar v = g()\nfunc f() {\nvar x int\n}", nil},
		{"first changed line", f + "g(1,\n«2→3»)\n}", []int{4}},
		{"error branch", f + "if err != nil {\nlog.Print(err)\nreturn 0, fmt.Errorf(\"a: %w\", err)\n}\n}", []int{3}},
		{"made-up value", f + "if err != nil {\nreturn 42, nil\n}\n}", []int{3, 4}},
		{"cleanup", f + "if err != nil {\nundo()\nreturn 0, err\n}\n}", []int{3, 4, 5}},
		{"tail call", f + "if a {\nreturn g()\n}\n}", []int{3, 4}},
		{"deleted line", f + "a()\n«b()\n→»c()\n}", []int{4}},
		{"deleted last line", f + "a()\nb()\n«c()\n→»}", []int{4}},
		{"deleted else", f + "a()\nif b {\nc()\n}« else {\nd()\n}→»\ne()\n}", []int{4}},
		{"emptied function", "package p\nfunc f() {\n«a()→»\n}", []int{2}},
		{"deleted function", f + "a()\n}\n«func g() { b() }→»", nil},
		{"moved function", "package p\n«func g() { b() }→»\nfunc f() { a() }\n«→func g() { b() }»", nil},
		{"renamed function", "package p\nfunc «f→g»() { a() }", nil},
		{"else if", f + "if a {\nb()\n} else if «c→d» {\ne()\n}\n}", []int{5}},
		{"case", f + "switch a {\ncase «1→2»:\nb()\nc()\n}\n}", []int{5}},
		{"closure", "package p\nvar f = func() {\na()\n}", []int{3}},
		{"only panics", f + "panic(1)\n}", []int{3}},
		{"unmarkable syntax error", f + "a(«→(»)\n}", []int{3}},
	})
}

func TestPythonStatements(t *testing.T) {
	const f = "def f():\n"
	checkStatements(t, "a.py", []statementCase{
		{"layout", f + "«  return g('a', 1)→\t'''Why.'''\n\treturn (g(\n\"a\",\n1,\n))  # Why.»", nil},
		{"tuple of one", f + " return (1«→,»)", []int{2}},
		{"declarations", "import a\nX = g()\nclass C:\n y: int = 1\n def f(self): ...\n def g(self):\n  pass",
			nil},
		{"abstract", "class C:\n @abstractmethod\n def f(s):\n  return 1\n def g(s):\n  raise NotImplementedError",
			nil},
		{"type checking", "if TYPE_CHECKING:\n import a\n g()", nil},
		{"main", "g()\nif __name__ == '__main__':\n x = 1", []int{1, 2, 3}},
		{"error branch", f + " if a:\n  msg = 'no'\n  raise E(msg)", []int{2}},
		{"except", f + " «a()→try:\n  a()\n except E as e:\n  raise F from e»", []int{3}},
		{"swallowed error", f + " try:\n  a()\n except E:\n  «raise→pass»", []int{5}},
		{"dedent", f + " for a in b:\n  c()\n«  → »d()", []int{4}},
		{"unwrapped", f + " a()\n« if b:\n →» c()", []int{3}},
		{"elif", f + " if a: b()\n elif «c→d»: e()", []int{3}},
		{"match", f + " match a:\n  case «1→2»:\n   b()", []int{4}},
		{"one line", f + " if a: return 1", []int{2, 2}},
		{"lambda", "double = lambda x: 2 * x", []int{1}},
		{"replaced by pass", f + " «a()→pass»", []int{1}},
		{"latin-1", "# coding: latin-1\n" + f + " return '\xe9'", []int{3}},
		{"unmarkable indentation", f + "  a()\n«  → »b()", []int{3}},
	})
}

func TestJavaScriptStatements(t *testing.T) {
	const f = "function f() {\n"
	checkStatements(t, "a.tsx", []statementCase{
		{"layout", f + "«if (a) g('b', x => x);→if (a) {\ng(\"b\", (x) => x,)\n}»\n}", nil},
		{"imports", "import a from 'a'\nconst b = require('b')\nexport { a }\nmodule.exports = { b }", nil},
		{"types", "type A = () => { b: 1 }\ninterface B { c(): void }\nlet d: { e: () => void }\nenum E { F }", nil},
		{"members", "abstract class A {\nb = 1\nc?: Set<B>\nabstract d(): void\ne(): { f: 1 } {\nreturn g\n}\n}",
			[]int{6}},
		{"no semicolons", f + "let a = b\n.c()\nd++\nconst e = g as H<I>\nreturn\n}", []int{2, 4, 5, 6}},
		{"arrows", "export const f = <A, B>(a: A): B =>\ng(a)\nconst h = [1].map(x => x)", []int{2}},
		{"object", "export default {\na() {\nb()\n},\nc: () => d,\ne: function () {\ng()\n} }", []int{3, 5, 7}},
		{"error branches", f + "if (e) return callback(e)\nif (b) throw e\nif (c) { reject(e); return }\n}",
			[]int{2, 3, 4}},
		{"regex", f + "a(/[/{]/, b / c, `${`}`}`)\n}", []int{2}},
		{"element", f + "return <a b={() => {\nc()\n}}>it's {d}</a>\n}", []int{2, 3}},
		{"element layout", f + "return «<a>b c</a>→(\n<a>\nb\nc\n</a>\n)»\n}", nil},
		{"case", f + "switch (a) {\ncase 1:\n«→case 2:\n»b()\n}\n}", []int{5}},
		{"deleted in a callback", "a(() => {\n«b()\n→»c()\n})", []int{2}},
	})
}

func TestRustStatements(t *testing.T) {
	const f = "fn f() -> u8 {\n"
	checkStatements(t, "src/a.rs", []statementCase{
		{"layout", f + "match a { «B => c(1)→B => {\nc(\n1,\n)\n}» }\n}", nil},
		{"declarations", "use a::{b};\nconst C: u8 = if D { 1 } else { 2 };\ntrait T { fn f(); }\nstruct S(u8);", nil},
		{"tests", "#[cfg(test)]\nmod tests { fn g() { a(); } }\n#[test]\nfn t() { b(); }", nil},
		{"not test", "#[cfg(not(test))]\n" + f + "1\n}", []int{3}},
		{"arms", f + "match a {\nOk(b) => b,\nErr(e) => return Err(e),\n_ => unreachable!(),\n}\n}", []int{2, 3}},
		{"pattern", f + "match a {\n«1→2» => {\nb()\n}\n}\n}", []int{4}},
		{"let else", f + "let Some(A { b }) = c else {\nreturn 0;\n};\nb\n}", []int{2, 3, 5}},
		{"if in an expression", f + "let a = if\n«b→c» { 1 } else { 2 };\na\n}", []int{2}},
		{"static closure", "static A: Lazy<u8> = Lazy::new(|| {\nb()\n});", []int{2}},
		{"unmarkable const fn", "const " + f + "1\n}", []int{2}},
		{"unmarkable macro", "macro_rules! a {\n() => { «1→2» };\n}", []int{2}},
	})
}

func TestJavaStatements(t *testing.T) {
	const f = "class A { int f() {\n"
	checkStatements(t, "A.java", []statementCase{
		{"layout", f + "«if (a) b();→if (a) {\n/* Why. */ b();\n}»\n} }", nil},
		{"declarations", "import a.B;\nenum E { C(1); int d = 2; abstract void e(); }\n@interface F { int g(); }", nil},
		{"locals", f + "Map<A, B[]> a;\nint b = 1;\n} }", []int{3}},
		{"catch", f + "try {\na();\n} catch (E e) {\nthrow new F(e);\n} finally {\nb();\n}\n} }", []int{2, 3, 7}},
		{"anonymous class", "class A { B b = new B() {\nvoid c() {\nd();\n}\n}; }", []int{3}},
		{"arrows", f + "return switch (a) {\ncase «1→2» -> 3;\ndefault -> 4;\n};\n} }", []int{3}},
		{"overloads", "class A {\n«→void f(int a) { b(); }»\nvoid f() { c(); }\n}", []int{2}},
	})
}

func TestShellStatements(t *testing.T) {
	checkStatements(t, "a.sh", []statementCase{
		{"layout", "«if a; then b; fi→# Why.\nif a\nthen\n  b\nfi»", nil},
		{"declarations", "set -e\n. ./a.sh\nB=1\nC=$(d)", []int{4}},
		{"error branch", "a || {\necho no >&2\nexit 1\n}", []int{1}},
		{"function", "f() {\nlocal a\nb\n}", []int{3}},
		{"here-document", "a\ncat <<END\n«b→c»\nEND\nd", []int{2}},
		{"unmarkable statuses", "a | b\necho «1→${PIPESTATUS[0]}»", []int{2}},
	})
	checkStatements(t, "bin/tool", []statementCase{
		{"shell", "#!/bin/sh\na", []int{2}},
		{"python", "#!/usr/bin/env python3\nX = 1\na()", []int{3}},
		{"node", "#!/usr/bin/env node\nconst x = 1\na()", []int{3}},
	})
}

func TestRubyStatements(t *testing.T) {
	const f = "def f\n"
	checkStatements(t, "a.rb", []statementCase{
		{"layout", f + "«a('b') { |c| d }→# Why.\na(\n\"b\",\n) do |c|\nd\nend»\nend", nil},
		{"declarations", "require 'a'\nmodule B\nC = d\nattr_reader :e\nprivate\ndef f; end\nend", nil},
		{"error branches", f + "raise A unless b\nc\nrescue D => e\nwarn e\nend", []int{2, 3}},
		{"modifier", f + "return 1 if a\nend", []int{2, 2}},
		{"elsif", f + "if a then b\nelsif «c→d»\ne\nend\nend", []int{3}},
		{"case", f + "x = case a\nwhen «1→2»\nb\nelse c\nend\nend", []int{4}},
		{"chain", f + "a\n.b(c,\nd) +\ne\ng\nend", []int{2, 6}},
		{"keywords as names", f + "a.end(if: :do).class\nwhile b do c end\nend", []int{2, 3, 3}},
		{"literals", f + "a(/end #/, %w[do (], ?(, \"#{\"}\"}\", b / c)\nd\nend", []int{2, 3}},
		{"here-document", f + "a(<<~END)\n«if→def»\nEND\nb\nend", []int{2}},
		{"endless method", "def f(a) = a\ndef g=(a)\nb\nend", []int{1, 3}},
		{"default", "def f(a = «1→2»)\nb\nend", []int{2}},
		{"unmarkable syntax error", f + "«→if a\n»end", []int{2}},
	})
}

func TestPHPStatements(t *testing.T) {
	const f = "<?php function f() {\n"
	checkStatements(t, "a.php", []statementCase{
		{"layout", f + "«a('b');→# Why.\na(\n\"b\",\n);»\n}", nil},
		{"declarations", "<?php\nnamespace A;\nuse B\\{C, D};\nclass E { use F; const G = 1; public ?int $h; }", nil},
		{"error branches", f + "if ($a) throw new E();\ntry { b(); }\ncatch (E $e) { error_log($e); }\n}", []int{2, 3, 3}},
		{"elseif", f + "if ($a) b();\nelseif («$c→$d») e();\n}", []int{3}},
		{"case", f + "switch (true) {\ncase $a->b():\n«c→d»();\n}\n}", []int{4}},
		{"closure", f + "a(function () use ($b) {\n«c→d»();\n});\n}", []int{3}},
		{"anonymous class", f + "return new class(1) extends A {\nfunction b() { «c→d»(); }\n};\n}", []int{3}},
		{"default", "<?php function f($a = «1→2») {\nb();\n}", []int{2}},
		{"unmarkable markup", "<p>\n<?php «a→b»() ?>\n</p>", []int{2}},
		{"unmarkable block with no braces", f + "if ($a):\n«b→c»();\nendif;\n}", []int{3}},
	})
}

func TestCStatements(t *testing.T) {
	const f = "int f(void) {\n"
	checkStatements(t, "a.cc", []statementCase{
		{"layout", f + "«a(1);→/* Why. */\na(\n1\n);»\n}", nil},
		{"declarations", "#include <a.h>\n#define B 1\nint c = 2;\nchar *d(int e);\nint f() {\nconst T<U> *g;\n}", nil},
		{"error branches", f + "if (!a) return NULL;\nif (b) {\nperror(c);\ngoto fail;\n}\n}", []int{2, 3}},
		{"macro that loops", f + "EACH(a, b) {\n«c→d»();\n}\ne();\n}", []int{3}},
		{"macro with no semicolon", f + "BEGIN\nif (a) {\n«b→c»();\n}\n}", []int{4}},
		{"both branches", f + "#ifdef A\n«b→c»();\n#else\n«d→e»();\n#endif\n}", []int{3, 5}},
		{"constructor", "struct A {\nA() : b{1}, c(2) {\n«d→e»();\n}\n};", []int{3}},
		{"template", "template <class T = int>\nauto f(T a) -> decltype(a) {\n«b→c»();\n}", []int{3}},
		{"lambda", f + "a([&](int b) {\n«c→d»(R\"(})\", 1'000);\n});\n}", []int{3}},
		{"unmarkable macro", "#define A(b) \\\n«c→d»(b)", []int{2}},
		{"unmarkable unpaired braces", "#if A\nint f() {\n#else\nint g() {\n#endif\n«a→b»();\n}", []int{6}},
	})
}

func TestFallbackStatements(t *testing.T) {
	checkStatements(t, "a.m", []statementCase{
		{"layout", "int f() {«→ /* Why. */\n» return 1; }", nil},
		{"unmarkable hunks", "int f() {\na(«1→2»);\nb(«1→2»);\nc();\n«d();\n→»e();\n}", []int{2, 5}},
	})
}

func TestASignatureCountsWhereItDoesSomething(t *testing.T) {
	checkStatements(t, "a.py", []statementCase{
		{"a default", "def keep(days=«30→0»):\n    return days", []int{2}},
		{"a decorator", "«@admin_only\n→»def drop():\n    return 1", []int{2}},
		{"an annotation", "def keep(days«→: int» = 30)«→ -> int»:\n    return days", nil},
	})
}

func TestEachAddedFunctionOfAnotherLanguageCounts(t *testing.T) {
	checkStatements(t, "a.m", []statementCase{
		{"unmarkable functions", "int a;«→\nint one(void) {\n  return 1;\n}\nint two(void)\n{\n  return 2;\n}»", []int{2, 5}},
		{"a prototype", "int a;«→\n#include <math.h>\nchar *name(int id);»", nil},
	})
}
