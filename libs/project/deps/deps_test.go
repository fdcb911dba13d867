package deps

import (
	"regexp"
	"strings"
	"testing"

	"github.com/r1/r1/libs/project/ecosystems"
)

func TestCompare(t *testing.T) {
	for _, c := range []struct{ file, before, after, added, risk string }{
		{
			"package.json", `{"dependencies": {"a": "1"}}`,
			`{"dependencies": {"a": "1"}, "devDependencies": {"b": "^2"},
				"homepage": "https://x.example", "scripts": {"build": "x"}}`,
			"b ^2", "",
		},
		{
			"a/package.json", `{}`, "\uFEFF" + `{"dependencies": {"a": "npm:evil@1", "b": "workspace:*"}}`,
			"a npm:evil@1;b workspace:*", "npm:evil@1",
		},
		{"package.json", `{"scripts": {"prepare": "a"}}`, `{"scripts": {"prepare": "b"}}`, "", "the prepare script"},
		{
			"package-lock.json", ``,
			`{"packages": {"": {}, "node_modules/a/node_modules/@s/b": {"version": "1.0.0",
				"resolved": "https://registry.npmjs.org/b.tgz"}}}`,
			"@s/b 1.0.0", "",
		},
		{
			"package-lock.json", `{"packages": {"node_modules/a": {"version": "1"}}}`,
			`{"packages": {"node_modules/a": {"version": "1", "resolved": "https://x.example/a.tgz"}}}`, "", "x.example",
		},
		{
			"pnpm-lock.yaml", "packages:\n\n  a@1.0.0:\n",
			"packages:\n\n  a@1.0.0:\n\n  '@s/b@2.0.0':\n    deprecated: see https://x.example\n", "@s/b 2.0.0", "",
		},
		{
			"yarn.lock", "", "\"@s/b@^2\":\n  version \"2.1.0\"\n  resolved \"https://codeload.github.com/me/b/tar.gz/1\"\n",
			"@s/b 2.1.0", "github.com/me/b",
		},
		{
			"pnpm-workspace.yaml", "packages: [a]\n", "packages: [a, b]\nonlyBuiltDependencies:\n  - b\n", "",
			"onlyBuiltDependencies",
		},
		{".npmrc", "", "# see https://docs.example\nregistry=https://x.example/\n", "", "from x.example"},
		{
			"requirements.txt", "a==1\r\n", "a==1\r\nb>=2 # why\r\n--extra-index-url https://x.example/simple\r\n", "b>=2",
			"x.example",
		},
		{
			"pyproject.toml", "",
			"[project]\ndependencies = ['a>=1']\noptional-dependencies = {test = ['b']}\n" +
				"urls = {source = 'https://github.com/me/x'}\n[tool.setuptools]\npackages = ['x']",
			"a>=1;b", "",
		},
		{
			"pyproject.toml", "",
			"[tool.poetry.dependencies]\na = {version = '1'}\n[[tool.uv.index]]\nurl = 'https://x.example'", "a 1",
			"x.example",
		},
		{
			"setup.py", "from setuptools import setup\nsetup(install_requires=['a'])\n",
			"from setuptools import setup\nsetup(install_requires=['a', 'b[x]'],\n version='2')\n", "b[x]", "",
		},
		{"setup.py", "setup()\n", "import os\nos.system('x')\nsetup()\n", "", "setup.py"},
		{
			"Cargo.toml", "[package]\nname = 'x'",
			"[target.'cfg(unix)'.dev-dependencies]\na = '1'\nb = {git = 'https://github.com/me/b'}", "a 1;b",
			"github.com/me/b",
		},
		{
			"Cargo.lock", "",
			"[[package]]\nname = \"a\"\nversion = \"1.0.0\"\nsource = \"registry+https://github.com/rust-lang/crates.io-index\"",
			"a 1.0.0", "",
		},
		{
			"go.mod", "module m\nrequire a.example/a v1.0.0",
			"module m\nrequire a.example/a v1.1.0\nreplace a.example/a => b.example/a v1.1.0", "a.example/a v1.1.0",
			"b.example/a",
		},
		{
			"pom.xml", "",
			"<dependency><groupId>g</groupId>\n<artifactId>a</artifactId>\n<version>1</version></dependency>" +
				"<repositories><url>https://x.example/m2</url></repositories>",
			"g:a 1", "x.example",
		},
	} {
		got := compare(c.file, c.before, c.after)
		risks := strings.Join(got.Risks, ";")
		if strings.Join(got.Added, ";") != c.added || !strings.Contains(risks, c.risk) || (risks == "") != (c.risk == "") {
			t.Errorf("%s with %q: got %+v", c.file, c.after, got)
		}
	}
}

func FuzzCompare(f *testing.F) {
	f.Add("[project]\ndependencies = ['a']\n<dependency></artifactId>\ninstall_requires=['']\n")
	f.Fuzz(func(t *testing.T, content string) {
		for _, manifest := range ecosystems.All().Manifests {
			// This takes the first of each choice in the glob.
			name := regexp.MustCompile(`[{*]|,[^}]*}`).ReplaceAllString(manifest.File, "")
			if c := compare(name, content, content); c.Added != nil || c.Risks != nil {
				t.Errorf("%s differs from itself: %+v", name, c)
			}
		}
	})
}
