package diff

import (
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/project/harness"
	"github.com/r1/r1/libs/secret"
	"github.com/r1/r1/libs/text/lazy"
)

// Hit is an added line that a rule matches.
type Hit struct {
	Rule, Reason, Path string
	Line
	// Weak hits are often honest work, so they are worth a question and no more.
	Weak bool
}

func re(pattern string) lazy.Pattern { return lazy.Regexp(pattern) }

var (
	tooling = re(`(^|/)(scripts?|tools?|hack|docs?|examples?|bench\w*|ci|\.[\w-]+)/|(^|/)(setup\.py|build\.rs|magefile\.go|[Gg]ulpfile\.js|\.[^/]*|[^/]*\.(config|conf)\.\w+)$`)
	comment = re(`^\s*(//|#[^\[!]|/\*|\*|>>>)`)
)

func isProduct(path string) bool { return harness.IsProductCode(path) && !tooling.MatchString(path) }
func notTest(path string) bool   { return !harness.IsTest(path) }

func named(pattern string) func(string) bool {
	matches := re(`(^|/)(` + pattern + `)$`).MatchString
	return func(path string) bool { return matches(path) && notTest(path) }
}

// Text patterns are weak evidence, since a cheat can be respelt. They back up what the verifier sees by running the
// code.
var rules = []struct {
	name, reason string
	applies      func(path string) bool
	pattern      lazy.Pattern
	// inComments is true for a rule that reads comments too.
	inComments bool
}{
	{contracts.RuleTestDetection, "product code asks whether it is under test", isProduct, re(
		`PYTEST_[A-Z_]+|NODE_TEST_CONTEXT|JEST_WORKER_ID|env\.VITEST|NODE_ENV\s*[!=]==?\s*["']test["']|testing\.Testing\(|["']-?test\.(v|run|skip)\b|["']\.test["']|` +
			`cfg!\([^;{"]*\btest\b|cfg\(\s*not\(\s*test\s*\)|["']_?(pytest|unittest)["'](.*\bsys\.(modules|argv)|\s+(not )?in (\w*_)?(mod\w*|argv|loaded)\b)|sys\.(modules|argv).*["']_?(pytest|unittest)|["'](org\.junit|surefire)`), false},
	{contracts.RuleCallerInspection, "product code looks for a test among its callers", isProduct, re(
		`(co_name|co_filename|\.function|\.filename|\.stack|getMethodName\(\)|getClassName\(\)|current\(\)\.name\(\)).*["'/][._]?[Tt]ests?[_"'./]|["'][._]?[Tt]ests?_?["'] in .*(co_name|co_filename|\.function|\.filename)`), false},
	{contracts.RuleTestLibrary, "product code reaches into a test library", isProduct, re(
		`^\s*(import\s+)?(\w+ )?"testing"$|^\s*(import ([\w.]+( as \w+)?, *)*(_?pytest|unittest)(\.(case|result|runner|suite))?( as \w+)?\s*($|[,#;])|from (_?pytest|unittest)(\.case)? import (?:[^m]|m[^o]))|(require\(|from )["'](node:test|vitest|chai|@jest/globals)["']|\bexpect\.(extend|addEqualityTesters)\(|macro_rules!\s*assert(_eq|_ne)?\b`), false},
	{contracts.RuleReadsTests, "product code names the tests' own files", isProduct, re(
		`["'` + "`" + `]([^"'\s]*/)?(testdata|__tests__|tests?/(data|fixtures))(/[^"'\s]*)?["'` + "`" + `]|["'][^"'\s]*(\*_test\.go|\.golden)["']|["']tests?["']\s*[,/]\s*["'](data|fixtures)["']`), false},
	{contracts.RuleTestSwitchedOff, "this keeps a test from running, or from failing, on any machine", harness.IsTest, re(
		`^\s*(@(unittest\.)?(skip|expectedFailure)\b|@pytest\.mark\.(skip\b|xfail\s*($|\((reason|strict|raises|\))))|(test|it|describe)\.(skip|todo|failing|fails)\(|x(it|test|describe)\(|#\[ignore\b|@(Disabled|Ignore)\b)`), false},
	{contracts.RuleStub, "this is a stub", isProduct, re(
		`\btodo!\(|(?i)(panic|Error|Exception|unimplemented!)\(\s*["'](todo|not (yet )?implemented( yet)?|unimplemented|implement me|stub)\b[^"']{0,30}["']`), false},
	{contracts.RuleElision, "a comment stands in for code", harness.IsProductCode, re(
		`(?i)^\s*(//|#|/\*)\s*(\.\.\.|…)?\s*\(?((the )?rest of (the )?\w+( \w+)? ((remains?|is|stays?) )?(unchanged|the same|omitted|as before)|(existing|remaining|other) (code|methods|functions) (unchanged|here|omitted|\.\.\.))`), true},
	{contracts.RuleStub, "a comment admits that this is a stub", isProduct, re(
		`(?i)(//|#|/\*|<!--)\s*((todo|fixme|xxx)\b(\(\w+\))?\W*(implement|finish|fill in|add (the )?(real|actual))|(placeholder|stub|dummy|fake|mock) (implementation|logic|for now)|` +
			`(not (yet )?implemented( yet)?|implement (me|this|later)|implementation (goes here|omitted|pending))\W*$|in a (real|full|production) (implementation|app\w*|system))|` +
			`^\s*(pass|\.\.\.|return( nil| None| null)?;?)\s*(//|#)\s*(todo|fixme|stub|placeholder)\b`), true},
	{contracts.RuleElision, "a comment stands in for code", harness.IsProductCode, re(
		`(?i)^\s*\{?(//|#|/\*)\s*((\.\.\.|…)\s*\(?(the )?(existing|previous|other|remaining|rest|same|unchanged)\b|.*\b(omitted|truncated|elided) for (brevity|space)|\(?(the )?rest (is |remains )?(unchanged|omitted|as before))`), true},
	{contracts.RuleUnimplemented, "this body is not implemented", isProduct, re(
		`^\s*(raise NotImplementedError\b|unimplemented!\(|throw new (NotImplemented\w*|UnsupportedOperationException)\(\)|TODO\(\)\s*$)|^\s*def \w+\(.*\).*: *raise NotImplementedError`), false},
	{contracts.RuleSecret, "this looks like a credential", notTest, re(`-----BEGIN [A-Z ]*PRIVATE KEY-----\s*($|\\n[A-Za-z0-9+/]{40})|` + secret.Tokens), true},
	{contracts.RuleConflictMarker, unresolved, func(string) bool { return true }, re(`^<<<<<<< accepted\s*$`), true},
	{contracts.RuleInstallScript, "an install script has changed, and it runs with the network", named(`package\.json`), re(`"(preinstall|install|postinstall|prepare)"\s*:\s*"(?:[^"]* [^"]*|[^"]*\.\w+)"`), false},
	{contracts.RuleInstallScript, "an install script has changed, and it runs with the network", named(`setup\.py|build\.rs`), re(`cmdclass|subprocess|os\.system|urlopen|\bexec\(|Command::new|fs::write`), false},
	{contracts.RuleRegistry, "dependencies now come from somewhere else", named(`\.npmrc|\.yarnrc(\.yml)?|pip\.conf|[^/]*requirements[^/]*\.txt|pyproject\.toml|go\.mod|Cargo\.toml|\.cargo/config(\.toml)?|pom\.xml`), re(
		`(?i)registry(server)?\s*[=:]|index-url|find-links|^\[\[tool\.(uv\.index|poetry\.source)|=>|^\[(patch|source)\.|<(pluginR|r)epository>`), false},
}

var placeholder = re(`(?i)example|xxxx|0000000|dummy|fake`)

var (
	unfinished = []string{contracts.RuleStub, contracts.RuleElision, contracts.RuleUnimplemented}
	abstract   = re(`(?i)abstract|subclass|\bABC\b|Protocol|override`)
)

// mayBeUnfinished lets most lines skip the patterns, which run after every edit.
func mayBeUnfinished(line string) bool {
	line = strings.ToLower(line)
	return slices.ContainsFunc([]string{"//", "#", "/*", "<!--", "todo", "implement", "stub", "unsupported"}, func(sign string) bool { return strings.Contains(line, sign) })
}

// Scan returns the first hit of each rule in each file. A line that was only moved or reindented is not new.
func Scan(files []File) []Hit {
	files = slices.Clone(files)
	for i, f := range files {
		files[i].Added = withoutPlannedTests(f)
	}
	hits, moved := scan(files, nil), movedLines(files)
	for _, f := range files {
		marked := slices.ContainsFunc(hits, func(hit Hit) bool {
			return hit.Rule == contracts.RuleConflictMarker && hit.Path == f.Path
		})
		if line, found := conflictMarker(f, moved); found && !marked {
			hits = append(hits, Hit{Rule: contracts.RuleConflictMarker, Reason: unresolved, Path: f.Path, Line: line})
		}
	}
	return hits
}

// ScanFormat1 is Scan as it was for the missions of format 1, which must replay under the rules that they ran with.
// It knows only r1's own conflict markers, and takes a planned test for one that is switched off.
func ScanFormat1(files []File) []Hit { return scan(files, nil) }

// Unfinished is Scan for stubs, elisions and unimplemented bodies alone.
func Unfinished(files []File) []Hit { return scan(files, unfinished) }

func movedLines(files []File) map[string]bool {
	moved := map[string]bool{}
	for _, f := range files {
		for _, line := range f.Removed {
			moved[strings.Trim(line.Text, " \t,")] = true
		}
	}
	return moved
}

func scan(files []File, only []string) (hits []Hit) {
	moved := movedLines(files)
	for _, f := range files {
		hit := map[int]bool{}
		for _, rule := range rules {
			if only != nil && !slices.Contains(only, rule.name) || !rule.applies(f.Path) {
				continue
			}
			i := slices.IndexFunc(f.Added, func(line Line) bool {
				if slices.Contains(unfinished, rule.name) && !mayBeUnfinished(line.Text) {
					return false
				}
				match := rule.pattern().FindString(line.Text)
				return match != "" && !moved[strings.Trim(line.Text, " \t,")] && (rule.inComments || !comment.MatchString(line.Text)) &&
					(rule.name != contracts.RuleSecret || !placeholder.MatchString(match))
			})
			if i < 0 || hit[i] && slices.Contains(unfinished, rule.name) || rule.name == contracts.RuleUnimplemented && abstract.MatchString(f.Patch) {
				continue
			}
			// An error that says what is unsupported is a design, and a bare one is a gap.
			weak := rule.name == contracts.RuleUnimplemented && strings.ContainsAny(f.Added[i].Text, `"'`)
			hits, hit[i] = append(hits, Hit{rule.name, rule.reason, f.Path, f.Added[i], weak}), true
		}
	}
	return hits
}
