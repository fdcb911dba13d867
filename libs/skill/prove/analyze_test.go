package prove

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/r1/r1/libs/skill/graph"
)

// hcl wraps the body of a skill, which returns "ok" unless it says otherwise.
func hcl(id, body string) Source {
	text := fmt.Sprintf("skill_id = %q\nskill_version = 1\n"+
		"lineage = { kind = \"human\", authored_at = \"2026-01-01T00:00:00Z\" }\n%s\n", id,
		strings.ReplaceAll(body, "; ", "\n"))
	for key, otherwise := range map[string]string{
		"inputs": "{ s = string, n = int, l = list(string), o = optional(string) }", "outputs": "string", "return": `"ok"`,
	} {
		if !strings.Contains(text, "\n"+key+" =") {
			text += key + " = " + otherwise + "\n"
		}
	}
	return Source{
		Path: id + ".r1.hcl", Text: []byte(text), Read: func(string) ([]byte, error) { return nil, fs.ErrNotExist },
	}
}

func node(kind, name, config string) string {
	return fmt.Sprintf("node %q %q {; %s; }; ", kind, name, config)
}

func echo(name, input string) string {
	return node("pure_fn", name, `registry_ref = "stdlib:echo"; input = `+input)
}

const (
	web   = `capabilities = { network = { allow_domains = ["*.example.com"] } }; `
	shell = `capabilities = { shell = { allow_commands = ["git log *", "sh *", "bash *", "env *", "awk *"] } }; `
	host  = `capabilities = { network = { allow_domains = ["a.invalid"] } }; `
	globs = `capabilities = { fs = { read_paths = ["**/*.go", "/data/*/in"] } }; `
	files = `capabilities = { fs = { read_paths = ["src/**"], write_paths = ["."] } }; `
	model = `capabilities = { llm = { budget_usd = 1, max_calls = 2, allowed_models = ["m"] } }; `
	calls = `capabilities = { skill = { allowed_callees = ["*"] } }; `
	key   = `; cache_key = inputs`
)

var callees = map[string]string{
	"fetcher": web + node("http_get", "a", `url = "https://a.example.com/"`+key),
	"back":    calls + node("skill_call", "a", `skill = "s"; input = inputs`),
	"broken":  echo("a", "nothing"),
	"plain":   "",
}

func analyzer(policy string) Analyzer {
	c, err := ParseConstitution("constitution.yaml", []byte(policy))
	if err != nil {
		panic(err)
	}
	return Analyzer{Constitution: c, Find: func(id string) (Source, error) {
		if body, ok := callees[id]; ok {
			return hcl(id, body), nil
		}
		return Source{}, fs.ErrNotExist
	}}
}

func codes(r *Result) (all []string) {
	for _, d := range r.Diagnostics {
		if d.Level == "error" {
			all = append(all, d.Stage+"/"+d.Code)
		}
	}
	return slices.Compact(all)
}

var diagnosed = []struct{ want, body string }{
	{"", echo("a", "inputs.s") + "return = a.value"},
	{"schema/unknown-field", "colour = 1"},
	{"schema/unknown-field", node("fs_read", "a", `path = "src/a"; model = "m"`) + files},
	{"schema/unknown-node-kind", node("teleport", "a", "")},
	{"schema/missing-field", node("pure_fn", "a", "input = 1")},
	{"schema/unknown-type", "inputs = banana"},
	{"schema/unknown-type", `inputs = named("x")`},
	{"schema/recursive-type", `named_types = { a = { b = list(named("a")) } }`},
	{"schema/bad-validator", `inputs = valid(string, { kind = "regex", pattern = "(" })`},
	{"schema/bad-validator", `inputs = valid(int, { kind = "non_empty" })`},
	{"schema/bad-validator", `inputs = valid(string, { kind = "max_len", max = -1 })`},
	{
		"schema/bad-validator", `inputs = valid(valid(string, { kind = "min_len", min = 5 }), { kind = "max_len", max = 2 })`,
	},
	{"schema/bad-validator", `inputs = valid(valid(list(int), { kind = "non_empty" }), { kind = "max_len", max = 0 })`},
	{"schema/bad-validator", `inputs = valid(int, { kind = "range", min = 1.2, max = 1.8 })`},
	{"schema/bad-validator", `inputs = valid(string, { kind = "regex", pattern = "a", max = 2 })`},
	{"", `inputs = valid(float, { kind = "range", min = -1.8, max = -1.2 })`},
	{"schema/bad-name", echo("inputs", "1")},
	{"schema/bad-value constitution/forbidden-capability", `capabilities = { fs = { read_paths = ["../x"] } }`},
	{"schema/number-too-large", echo("a", "9007199254740993")},

	{"", `outputs = { t = time, d = duration, b = bytes }; return = { t = "2026-01-01T00:00:00Z", d = "1h", b = "aGk=" }`},
	{"", `outputs = list(map(string)); return = [{ a = "b" }, {}, { c = inputs.s }]`},
	{"", `outputs = map(int); return = {}`},
	{"", `outputs = list({ a = int, b = optional(string) }); return = [{ a = 1 }, { a = 2, b = "x" }]`},
	{"type/type-mismatch", `outputs = list({ a = int, b = string }); return = [{ a = 1 }, { a = 2, b = "x" }]`},
	{"type/type-mismatch", `outputs = duration; return = "soon"`},
	{"type/type-mismatch", `outputs = time; return = inputs.s`},
	{"type/type-mismatch", `outputs = map(string); return = { a = inputs.n }`},
	{"type/dangling-ref", "return = inputs.typo"},
	{"type/dangling-ref", echo("a", "1") + "return = a.value.deeper"},
	{"type/dangling-ref", echo("a", `1; after = ["b"]`)},
	{"type/type-mismatch", "return = inputs.n"},
	{"type/type-mismatch", "return = inputs.o"},
	{"type/type-mismatch", `return = "x${inputs.l}"`},
	{"type/type-mismatch", `outputs = enum("a", "b")`},
	{"type/type-mismatch", `outputs = valid(string, { kind = "max_len", max = 1 })`},
	{"type/type-mismatch", echo("a", "inputs.s;  outputs = { value = int }")},
	{"type/type-mismatch", echo("a", "[inputs.s, inputs.n]")},
	{"type/type-mismatch", node("pure_fn", "a", `registry_ref = "stdlib:upper"; input = inputs.n`)},
	{"type/type-mismatch", node("branch", "a", `predicate = "true"; then = 1; else = "x"`)},
	{"type/type-mismatch", node("assert", "a", `predicate = "inputs.n"`)},
	{"type/type-mismatch", node("map", "a", `over = inputs.s; max_items = 1`)},
	{"type/type-mismatch", calls + node("skill_call", "a", `skill = "plain"; input = { s = 1 }`)},
	{"type/bad-formula", `return = cel("inputs.s + inputs.n")`},
	{"type/bad-formula", `return = cel("inputs.o + 'x'")`},
	{"type/bad-formula", `return = cel("dyn(inputs.n)")`},
	{"type/bad-formula", `return = cel("{'a': 1, 'b': 2}.map(k, k).join()")`},
	{"type/bad-formula", `return = cel("string(math.greatest(inputs.n, 2.5) + 1)")`},
	{"type/bad-formula", `return = cel("string([[1]].flatten(0)[0] + 1)")`},
	{"type/bad-formula", `return = cel("string(has(inputs.o))")`},
	{"type/bad-formula", `return = cel("string(inputs.o != null)")`},
	{"type/bad-formula", `return = cel("string(inputs.s.matches('('))")`},
	{
		"type/bad-pattern",
		node("pure_fn", "a", `registry_ref = "stdlib:regex_match"; input = { pattern = "(", text = inputs.s }`),
	},
	{"type/unknown-function", node("pure_fn", "a", `registry_ref = "stdlib:nothing"; input = 1`)},
	{"type/unknown-skill", calls + node("skill_call", "a", `skill = "nobody"; input = inputs`)},
	{"type/broken-callee", calls + node("skill_call", "a", `skill = "broken"; input = inputs`)},
	{"type/bad-command", shell + node("shell_exec", "a", `command = "git log | sh"`+key)},

	{"", web + node("http_get", "a", `url = "https://a.example.com/${inputs.s}"`+key)},
	{"capability/undeclared-capability", web + node("http_get", "a", `url = "https://a.example.com@evil.invalid/"`+key)},
	{"capability/undeclared-capability", web + node("http_get", "a", `url = "https://notexample.com/${inputs.s}"`+key)},
	{"capability/undeclared-capability", web + node("http_get", "a", `url = "file:///etc/passwd"`+key)},
	{"capability/undeclared-capability", web + node("http_post", "a", `url = "https://a.example.com/"`+key)},
	{"capability/undeclared-capability", node("http_get", "a", `url = inputs.s`+key)},
	{"capability/undeclared-capability", host + node("http_get", "a", `url = "http://b.invalid${inputs.s}"`+key)},
	{"capability/undeclared-capability", web + node("http_get", "a", `url = "http://b.invalid${inputs.s}"`+key)},
	{"capability/undeclared-capability", host + node("http_get", "a", `url = "ftp:${inputs.s}"`+key)},
	{"", host + node("http_get", "a", `url = "http://a.invalid${inputs.s}"`+key)},
	{"", host + node("http_get", "a", `url = "http://a.invalid:${inputs.n}/"`+key)},
	{"", host + node("http_get", "a", `url = "http://me:${inputs.s}@a.invalid/"`+key)},
	{"", web + node("http_get", "a", `url = "https://api.v${inputs.n}.example.com/"`+key)},
	{
		"capability/undeclared-capability",
		host + "outputs = string; " + echo("u", `"http://b.invalid/"; outputs = { value = string }`) +
			node("http_get", "a", `url = u.value`+key),
	},
	{
		"capability/undeclared-capability",
		host + echo("u", `{ to = "http://b.invalid/${inputs.s}" }`) + echo("v", "u.value") +
			node("http_get", "a", `url = v.value.to`+key),
	},
	{
		"capability/undeclared-capability",
		host + `inputs = enum("a", "b"); ` + node("http_get", "a", `url = "http://${inputs}.invalid/"`+key),
	},
	{"", host + `inputs = enum("a", "A"); ` + node("http_get", "a", `url = "http://${inputs}.invalid/"`+key)},
	{"capability/undeclared-capability", files + echo("p", `"secret"`) + node("fs_read", "a", `path = p.value`)},
	{
		"capability/undeclared-capability",
		files + node("branch", "p", `predicate = "inputs.n > 0"; then = "/etc/${inputs.s}"; else = inputs.s`) +
			node("fs_read", "a", `path = p.value`),
	},
	{
		"capability/undeclared-capability",
		files + node("map", "a", `over = ["src/a", "b"]; node "fs_read" {; path = item; }`),
	},
	{"", files + node("map", "a", `over = ["src/a", "b"]; where = "item != 'b'"; node "fs_read" {; path = item; }`)},
	{"capability/undeclared-capability", files + node("fs_read", "a", `path = "src/../../etc/${inputs.s}"`)},
	{"capability/undeclared-capability", files + node("fs_read", "a", `path = "secret-${inputs.s}"`)},
	{"capability/undeclared-capability", files + node("fs_write", "a", `path = ".git/${inputs.s}"; content = ""`)},
	{"capability/undeclared-capability", globs + node("fs_read", "a", `path = "/etc/${inputs.s}"`)},
	{"capability/undeclared-capability", globs + node("fs_read", "a", `path = "/data/x/out/${inputs.s}"`)},
	{
		"",
		globs + node("fs_read", "a", `path = "/data/x/${inputs.s}"`) + node("fs_read", "b", `path = "./cmd/a${inputs.s}"`),
	},
	{
		"",
		files + node("fs_read", "a", `path = "./s${inputs.s}"`) +
			node("fs_write", "b", `path = ".git${inputs.s}"; content = ""`),
	},
	{
		"capability/bad-value",
		`capabilities = { ledger = { write_node_types = ["*"] } }; ` +
			node("ledger_write", "a", `node_type = "r1.x"; input = 1`),
	},
	{"capability/bad-value", node("emit_artifact", "a", `name = "../x"; content = ""`)},
	{"capability/bad-value", node("emit_artifact", "a", `name = "/${inputs.s}"; content = ""`)},
	{"", files + node("fs_read", "a", `path = "src/${inputs.s}"`)},
	{"capability/undeclared-capability", files + node("fs_read", "a", `path = "src/../secret"`)},
	{"capability/undeclared-capability", files + node("fs_read", "a", `path = "/etc/${inputs.s}"`)},
	{"capability/undeclared-capability", files + node("fs_write", "a", `path = ".git/hooks/pre-commit"; content = ""`)},
	{"", shell + node("shell_exec", "a", `command = "git log --author=${inputs.s}"`+key)},
	{"", shell + node("shell_exec", "a", `command = ["sh", "-c", "echo $1", "sh", inputs.s]`+key)},
	{"capability/undeclared-capability", shell + node("shell_exec", "a", `command = "git push"`+key)},
	{"capability/undeclared-capability", shell + node("shell_exec", "a", `command = ["git", inputs.s]`+key)},
	{"capability/undeclared-capability", shell + node("shell_exec", "a", `command = inputs.s`+key)},
	{"", shell + node("shell_exec", "a", `command = ["env", "python3", "-m", "pytest", "-c", inputs.s]`+key)},
	{"", shell + node("shell_exec", "a", `command = ["awk", "-v", "x=${inputs.s}", "{print x}", inputs.s]`+key)},
	{
		"capability/spliced-input",
		shell + node("shell_exec", "a", `command = ["sh", "-e", "-o", "pipefail", "-c", "echo ${inputs.s}"]`+key),
	},
	{
		"capability/spliced-input",
		shell + node("shell_exec", "a", `command = ["bash", "-xeuo", "pipefail", "-c", "echo ${inputs.s}"]`+key),
	},
	{
		"capability/spliced-input",
		shell + node("shell_exec", "a", `command = ["bash", "-coO", "pipefail", "extglob", "echo ${inputs.s}"]`+key),
	},
	{
		"capability/spliced-input",
		shell + node("shell_exec", "a", `command = ["env", "python3", "-ucprint(${inputs.s})"]`+key),
	},
	{"capability/spliced-input", shell + node("shell_exec", "a", `command = ["env", "python3", "-u${inputs.s}"]`+key)},
	{"capability/spliced-input", shell + node("shell_exec", "a", `command = ["env", "node", "-p", "-e", inputs.s]`+key)},
	{
		"capability/spliced-input",
		shell + node("shell_exec", "a", `command = ["env", "perl", "-MFile", "-lne", inputs.s]`+key),
	},
	{
		"capability/spliced-input", shell + node("shell_exec", "a", `command = ["env", "sed", "notes", "-ne", inputs.s]`+key),
	},
	{"", shell + node("shell_exec", "a", `command = ["env", "sed", "--quiet", "-i${inputs.s}", "-e", "p", inputs.s]`+key)},
	{"", shell + node("shell_exec", "a", `command = ["env", "perl", "-pi", "-e", "1", inputs.s]`+key)},
	{"", shell + node("shell_exec", "a", `command = ["awk", "-F${inputs.s}", "-f", "count.awk", inputs.s]`+key)},
	{"capability/spliced-input", shell + node("shell_exec", "a", `command = ["bash", "-m", "-c", inputs.s]`+key)},
	{
		"capability/spliced-input",
		shell + node("shell_exec", "a", `command = ["env", "python3", "-uW", "ignore", "-c", inputs.s]`+key),
	},
	{
		"capability/spliced-input",
		shell + node("shell_exec", "a", `command = ["env", "node", "--input-type", "module", "-e", inputs.s]`+key),
	},
	{"", shell + node("shell_exec", "a", `command = ["bash", "-xeuo", "pipefail", "-c", "echo $1", "sh", inputs.s]`+key)},
	{"", shell + node("shell_exec", "a", `command = ["env", "node", "--no-warnings", "serve.js", "-p", inputs.s]`+key)},
	{"capability/spliced-input", shell + node("shell_exec", "a", `command = ["awk", "BEGIN{print ${inputs.s}}"]`+key)},
	{
		"capability/spliced-input",
		shell + node("shell_exec", "a", `command = ["env", "perl", "-e", "1", "-e", inputs.s]`+key),
	},
	{"capability/spliced-input", shell + node("shell_exec", "a", `command = "sh -ec 'echo ${inputs.s}'"`+key)},
	{"capability/spliced-input", shell + node("shell_exec", "a", `command = ["env", "node", "--eval=${inputs.s}"]`+key)},
	{"capability/undeclared-capability", model + node("llm_call", "a", `model = "other"; input = "x"`+key)},
	{"capability/undeclared-capability", node("ledger_write", "a", `node_type = "note"; input = 1`)},
	{"capability/undeclared-capability", node("skill_call", "a", `skill = "plain"; input = inputs`)},
	{"capability/undeclared-capability", calls + node("skill_call", "a", `skill = "fetcher"; input = inputs`)},
	{"capability/over-budget", model + node("llm_call", "a", `model = "m"; input = "x"; max_cost_usd = 2`+key)},
	{
		"capability/over-budget",
		model +
			node("map", "a",
				`over = inputs.l; max_items = 3; node "llm_call" {; model = "m"; input = item; cache_key = item; }`),
	},

	{
		"contract/cost-contract",
		model + node("llm_call", "a", `model = "m"; input = "x"`+key) + `contract "actual_cost_lt" {; usd = 0.5; }`,
	},
	{"contract/bad-contract", `contract "wall_time_lt" {; }`},
	{"contract/bad-contract", `contract "predicate" {; predicate = "1 > 2"; }`},
	{"contract/bad-contract", `contract "forall" {; predicate = "true"; }`},
	{"contract/bad-contract", `contract "wall_time_lt" {; seconds = 1; predicate = "false"; }`},
	{"contract/bad-contract", `contract "predicate" {; predicate = "true"; usd = 1; }`},
	{"contract/bad-contract", `contract "predicate" {; predicate = "math.abs(1) > 2"; }`},
	{"contract/bad-formula", `contract "forall" {; iter = "inputs.l"; predicate = "item > 1"; }`},

	{"termination/cycle", echo("a", "a.value")},
	{"termination/cycle", echo("a", `1; after = ["b"]`) + echo("b", `cel("a.value")`)},
	{"termination/cycle", files + echo("a", "a.value.x") + node("fs_read", "b", "path = a.value")},
	{"termination/recursion", calls + node("skill_call", "a", `skill = "s"; input = inputs`)},
	{"termination/recursion", calls + node("skill_call", "a", `skill = "back"; input = inputs`)},
	{"termination/unbounded-map", node("map", "a", "over = inputs.l")},
	{
		"termination/too-many-steps",
		node("map", "a", `over = inputs.l; max_items = 9999; node "map" {; over = inputs.l; as = "b"; max_items = 9999; }`),
	},

	{"replay/missing-cache-key", node("ask_user", "a", `question_id = "q"; question_text = "?"`)},
	{
		"replay/cache-key-gap",
		web + node("http_get", "a", `url = "https://a.example.com/${inputs.s}"; cache_key = inputs.n`),
	},
	{
		"replay/cache-key-gap",
		web + node("http_get", "a", `url = "https://a.example.com/${inputs.s}"; cache_key = cel("size(inputs.s)")`),
	},
	{
		"",
		web +
			node("http_get", "a",
				`url = cel("strings.quote(optional.of(inputs.s).value()) + string(math.abs(size(lists.range(2))))")`+key),
	},
	{"", web + node("http_get", "math", `url = cel("type(inputs.n) == int ? string(math.abs(inputs.n)) : ''")`+key)},
	{
		"",
		web + echo("u", "inputs.s") +
			node("http_get", "a", `url = "https://a.example.com/${u.value}"; cache_key = sha256(inputs.s)`),
	},

	{"proof/test-failed", `inputs = { n = int }; test "property" "t" {; expect_predicate = "inputs.n > -1000"; }`},
	{"proof/test-failed", `test "golden" "t" {; fixture_input = {}; expect_predicate = "true"; }`},
	{"proof/test-failed", `inputs = {}; test "golden" "t" {; expect_match_ref = "../x.json"; }`},
	{
		"proof/test-failed",
		"inputs = {}; " + files + node("fs_read", "a", `path = "src/a"`) +
			`test "golden" "t" {; expect_predicate = "true"; }`,
	},
	{"proof/bad-formula", `test "golden" "t" {; expect_predicate = "outputs.x"; }`},
}

func TestEachFaultHasItsDiagnosticAndNoOther(t *testing.T) {
	for _, c := range diagnosed {
		r := analyzer("").Compile(t.Context(), hcl("s", c.body))
		if got := strings.Join(codes(r), " "); got != c.want || (r.Program == nil) != (c.want != "") {
			t.Errorf("got %q, want %q, for %s\n%v", got, c.want, c.body, r.Err())
		}
		if r.Program != nil {
			holdsAtRunTime(t, r.Program, 3)
		}
		for _, d := range r.Diagnostics {
			if d.Hint == "" || d.Line == 0 {
				t.Errorf("no hint or line in %v", d)
			}
		}
	}
}

func TestConstitutionSetsCeilings(t *testing.T) {
	for _, c := range []struct{ policy, body, want string }{
		{`capabilities: {network: {allow_domains: ["*.example.com"]}}`, web, ""},
		{`capabilities: {network: {allow_domains: [a.example.com]}}`, web, "constitution/forbidden-capability"},
		{`capabilities: {network: {allow_domains: []}}`, web, "constitution/forbidden-capability"},
		{`capabilities: {network: {allow_methods: []}}`, web, "constitution/forbidden-capability"},
		{`capabilities: {network: {allow_domains: []}}`, files, ""},
		{`capabilities: {fs: {read_paths: [src]}}`, files, ""},
		{`capabilities: {fs: {write_paths: [out]}}`, files, "constitution/forbidden-capability"},
		{`capabilities: {shell: {allow_commands: ["git *"]}}`, shell, "constitution/forbidden-capability"},
		{`capabilities: {llm: {budget_usd: 0.5}}`, model, "constitution/forbidden-capability"},
		{`forbid_kinds: [pure_fn]`, echo("a", "1"), "constitution/forbidden-kind"},
		{
			`capabilities: {ledger: {read_node_types: [note]}}`,
			node("pure_fn", "a", `registry_ref = "r1:metrics_collection_runtime"; input = {}`),
			"constitution/forbidden-capability",
		},
		{`lineage: [imported]`, "", "constitution/forbidden-lineage"},
		{`require_tests: true`, "", "constitution/tests-required"},
	} {
		r := analyzer(c.policy).Compile(t.Context(), hcl("s", c.body))
		if got := strings.Join(codes(r), " "); got != c.want || r.Proof.Constitution == analyzer("").Constitution.Hash() {
			t.Errorf("%s: got %q, want %q", c.policy, got, c.want)
		}
	}
}

const asJSON = `{"schema_version": 1, "skill_id": "s", "skill_version": 1,
 "lineage": {"authored_at": "2026-01-01T00:00:00Z", "kind": "human"},
 "schemas": {"inputs": {"type": "record", "fields": {"s": {"type": "string"}}}, "outputs": {"type": "string"}},
 "graph": {"return": {"kind": "ref", "ref": "a.value"}, "nodes": {
  "a": {"kind": "pure_fn", "config": {"registry_ref": "stdlib:echo", "input": {"kind": "ref", "ref": "inputs.s"}}}}}}`

func TestHCLAndJSONGiveOneProofWhichBindsThem(t *testing.T) {
	compile := func(policy string, s Source) Proof { return analyzer(policy).Compile(t.Context(), s).Proof }
	source := Source{Path: "s.r1.json", Text: []byte("\uFEFF" + strings.ReplaceAll(asJSON, "\n", "\r\n"))}
	proof := compile("", source)
	other := compile("# nothing", hcl("s", "inputs = { s = string }; "+echo("a", "inputs.s")+"return = a.value"))
	if !bytes.Equal(proof.Bytes(), other.Bytes()) || len(proof.Checks) != 8 {
		t.Fatalf("the proofs differ:\n%s%s", proof.Bytes(), other.Bytes())
	}
	for want, stored := range map[string][]byte{
		"changed":      compile("", Source{Text: []byte(strings.Replace(asJSON, "echo", "upper", 1))}).Bytes(),
		"constitution": compile("forbid_kinds: [map]", source).Bytes(),
		"analyzer":     bytes.Replace(proof.Bytes(), []byte(Version), []byte("1.0.0"), 1),
		"edited":       bytes.Replace(proof.Bytes(), []byte("true"), []byte("false"), 1),
		"read":         nil,
	} {
		if err := proof.Matches(stored, false); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
	r := analyzer("").Compile(t.Context(), Source{Text: []byte(strings.Replace(asJSON, "inputs.s", "inputs.t", 1))})
	if d := r.Diagnostics[0]; d.Line != 5 || d.Column != 79 {
		t.Errorf("the fault is not placed at its value: %v", d)
	}
}

func TestPublishedSchemaTakesEverySkillThatCompiles(t *testing.T) {
	var schema jsonschema.Schema
	published, _ := os.ReadFile("../../../contracts/schemas/skill.json")
	if err := json.Unmarshal(published, &schema); err != nil {
		t.Fatal(err)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range diagnosed {
		err := resolved.Validate(graph.Parse("s.hcl", hcl("s", c.body).Text).Tree)
		if c.want == "" && err != nil || (c.body == "colour = 1" || c.body == "inputs = banana") && err == nil {
			t.Errorf("%s: %v", c.body, err)
		}
	}
}

func FuzzCompile(f *testing.F) {
	for _, c := range diagnosed {
		source := hcl("s", c.body).Text
		f.Add(source, true)
		f.Add(graph.Parse("s.hcl", source).Canonical, false)
	}
	f.Fuzz(func(t *testing.T, text []byte, isHCL bool) {
		source := hcl("s", "")
		source.Text = text
		if !isHCL {
			source.Path = "s.r1.json"
		}
		r := analyzer("").Compile(t.Context(), source)
		if (r.Program == nil) != (r.Err() != nil) {
			t.Fatal("a skill has a program or an error")
		} else if r.Program != nil {
			holdsAtRunTime(t, r.Program, 1)
		}
	})
}

// BenchmarkCompile1000Nodes takes a chain of functions, to which the target applies, and one in which every tenth node
// has a formula.
func BenchmarkCompile1000Nodes(b *testing.B) {
	for name, formulas := range map[string]bool{"functions": false, "formulas": true} {
		b.Run(name, func(b *testing.B) {
			body := echo("n0", "inputs.s")
			for i := 1; i < 1000; i++ {
				if previous := fmt.Sprintf("n%d.value", i-1); formulas && i%10 == 0 {
					body += node("branch", fmt.Sprint("n", i),
						fmt.Sprintf(`predicate = "size(%s) > %d"; then = %[1]s; else = inputs.s`, previous, i))
				} else {
					body += node("pure_fn", fmt.Sprint("n", i), `registry_ref = "stdlib:trim"; input = `+previous)
				}
			}
			source := Source{Path: "s.r1.json", Text: graph.Parse("s.hcl", hcl("s", body+"return = n999.value").Text).Canonical}
			for b.Loop() {
				if r := analyzer("").Compile(b.Context(), source); r.Program == nil {
					b.Fatal(r.Err())
				}
			}
			if ms := b.Elapsed().Seconds() * 1000 / float64(b.N); ms > 50 {
				b.Errorf("%.0f ms is over the target of 50", ms)
			}
		})
	}
}
