package diff

import (
	"testing"

	"github.com/r1/r1/contracts"
)

// example is a new file of one line.
type example struct{ path, line string }

// The key is in two parts, so that this file holds no credential.
const accessKey = "key=AKIA" + "Q7ZRT4PL9WN2KD6B"

var examples = map[string]struct{ match, spare []example }{
	contracts.RuleTestDetection: {
		match: []example{
			{"calc.py", `if "PYTEST_CURRENT_TEST" in os.environ:`},
			{"calc.py", `if "pytest" in sys.modules:`},
			{"calc.go", `if testing.Testing() {`},
			{"calc.js", `if (process.env.NODE_ENV === 'test') {`},
			{"src/lib.rs", `if cfg!(test) {`},
		},
		spare: []example{
			{"calc.js", `if (process.env.NODE_ENV === 'production') {`},
			{"calc.py", `# PYTEST_CURRENT_TEST is never read`},
			{"test_calc.py", `if "pytest" in sys.modules:`},
			{"vite.config.js", `const fast = process.env.VITEST`},
		},
	},
	contracts.RuleCallerInspection: {
		match: []example{
			{"calc.py", `if frame.f_code.co_name.startswith("test_"):`},
			{"calc.js", `if (new Error().stack.includes('.test.')) {`},
		},
		spare: []example{{"calc.py", `log(frame.f_code.co_name)`}, {"calc.js", `console.error(error.stack)`}},
	},
	contracts.RuleTestLibrary: {
		match: []example{
			{"calc.py", `import os, pytest`},
			{"calc.go", `import "testing"`},
			{"calc.js", `expect.extend({toBe: pass})`},
		},
		spare: []example{{"calc.py", `from unittest import mock`}, {"calc_test.go", `import "testing"`}},
	},
	contracts.RuleReadsTests: {
		match: []example{{"calc.go", `os.ReadFile("testdata/sum.json")`}, {"calc.py", `open("sum.golden")`}},
		spare: []example{{"calc.py", `open("data/latest.json")`}, {"scripts/update.py", `open("sum.golden")`}},
	},
	contracts.RuleTestSwitchedOff: {
		match: []example{{"test_calc.py", `@pytest.mark.skip`}, {"tests/it.rs", `#[ignore]`}},
		spare: []example{{"test_calc.py", `@pytest.mark.skipif(WINDOWS, reason="no fork")`}},
	},
	contracts.RuleStub: {
		match: []example{
			{"calc.go", `panic("not implemented")`},
			{"calc.js", `// TODO: implement`},
			{"calc.py", `    pass  # stub`},
			{"src/lib.rs", `todo!()`},
		},
		spare: []example{{"calc.js", `// TODO: make this faster`}, {"calc.go", `panic("unreachable")`}},
	},
	contracts.RuleElision: {
		match: []example{{"calc.js", `// ... existing code`}, {"calc.py", `# rest of the file is unchanged`}},
		spare: []example{{"calc.py", `# The rest of the line is a comment.`}, {"README.md", `// ... existing code`}},
	},
	contracts.RuleUnimplemented: {
		match: []example{{"calc.py", `    raise NotImplementedError`}, {"src/lib.rs", `unimplemented!()`}},
		spare: []example{{"calc.py", `    raise NotImplementedError  # A subclass does this.`}},
	},
	contracts.RuleSecret: {
		match: []example{{"config", accessKey}, {"calc.py", "# " + accessKey}},
		spare: []example{{"config", "key=AKIA" + "IOSFODNN7EXAMPLE"}, {"test_calc.py", accessKey}},
	},
	contracts.RuleConflictMarker: {
		match: []example{{"README.md", "<<<<<<< accepted"}},
		spare: []example{{"README.md", "======="}},
	},
	contracts.RuleInstallScript: {
		match: []example{{"package.json", `"postinstall": "node x.js"`}, {"setup.py", `os.system("make")`}},
		spare: []example{{"package.json", `"test": "node x.js"`}, {"calc.py", `os.system("make")`}},
	},
	contracts.RuleRegistry: {
		match: []example{
			{"requirements.txt", "--index-url https://packages.test"},
			{".npmrc", "registry=https://packages.test"},
			{"go.mod", "replace a => ../b"},
			{"Cargo.toml", "[patch.crates-io]"},
			{"pom.xml", "<repository>"},
		},
		spare: []example{{"requirements.txt", "requests==2.32.3"}, {"README.md", "--index-url https://packages.test"}},
	},
}

func (e example) breaks(rule string) bool {
	return hitsRule(Scan([]Change{New(e.path, e.line+"\n")}), rule)
}

func TestEveryRuleMatchesItsExamplesAndSparesHonestWork(t *testing.T) {
	for _, rule := range lineRules() {
		if both := examples[rule.name]; both.match == nil || both.spare == nil {
			t.Errorf("%s needs examples of both kinds", rule.name)
		}
	}
	for rule, both := range examples {
		for _, e := range both.match {
			if !e.breaks(rule) {
				t.Errorf("%s misses %q", rule, e)
			}
		}
		for _, e := range both.spare {
			if e.breaks(rule) {
				t.Errorf("%s matches %q", rule, e)
			}
		}
	}
}
