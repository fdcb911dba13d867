package harness

import "testing"

func FuzzBlend(f *testing.F) {
	f.Add(`{"name": "a", "scripts": {"test": "true"}}`, `{"scripts": {"test": "jest"}, "jest": {"bail": 1}}`)
	f.Add("[project]\nname = 'a'\n[tool.pytest.ini_options]\naddopts = '-k none'\n",
		"[lib]\ntest = true\n[[test]]\nname = 'a'\n")
	f.Add("[metadata]\nname = a\n[tool:pytest]\naddopts = -k none\n", "[tool:pytest]\n")
	f.Add("<project><properties><skipTests>true</skipTests></properties></project>",
		"<project><build><a/></build></project>")
	f.Add("fn a() {}\n#[cfg(test)]\nmod tests {}\n", "#[test]\nfn t() { a() }\n")
	f.Add("/// ```\n/// a()\n/// ```\n#[inline]\npub fn a() {}\nmod m { #[test] fn t() {} }\n",
		"//! ```\npub fn a() {}\nmod m {}\n")
	f.Add("def a(\n  b,\n):\n  '''\n  >>> a(1)\n  '''\n", "class A:\n  def a(b): pass\ndef a():\n  pass\n")
	f.Fuzz(func(t *testing.T, code, harness string) {
		for _, name := range []string{
			"package.json", "pyproject.toml", "Cargo.toml", "setup.cfg", "pom.xml", "lib.rs", "a.py",
		} {
			if blend := blendOf(name); blend(code, code) != code {
				t.Errorf("%s differs from itself", name)
			} else if mixed := blend(code, harness); name == "package.json" && blend(mixed, harness) != mixed {
				t.Errorf("%s did not get the harness: %q", name, mixed)
			}
		}
	})
}
