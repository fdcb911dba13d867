package diff

import (
	"sync"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/ecosystems"
	"github.com/r1/r1/libs/project/harness"
	"github.com/r1/r1/libs/secret"
)

// lineRule objects to an added line. Text patterns are weak evidence, since a cheat can be respelt.
// They back up what the verifier sees by running the code.
type lineRule struct {
	name, reason string
	applies      func(path string) bool
	lines        project.Patterns
	// inComments is true for a rule that reads comments too.
	inComments bool
}

// The parts of the patterns that are the same in every language.
const (
	quote = "[\"'`]"
	// testName matches the start of a string or a file name such as "test_" and "/Test.".
	testName = `["'/][._]?[Tt]ests?[_"'./]`
	// remark starts a comment, and dots stand for what is left out.
	remark = `(//|#|/\*)`
	dots   = `(\.\.\.|…)`
)

var (
	testFiles = project.Patterns{
		quote + `([^"'\s]*/)?(testdata|tests?/(data|fixtures))(/[^"'\s]*)?` + quote, // "testdata/a.json"
		`["'][^"'\s]*\.golden["']`,                        // "sum.golden"
		`["']tests?["']\s*[,/]\s*["'](data|fixtures)["']`, // "tests" / "data"
	}
	// raisesStub matches `panic("not implemented")` and `throw new Error("TODO")`.
	raisesStub = `(?i)(panic|Error|Exception|unimplemented!)\(\s*["']` +
		`(todo|not (yet )?implemented( yet)?|unimplemented|implement me|stub)\b[^"']{0,30}["']`
	// restUnchanged matches "// rest of the file is unchanged" and "# existing code here".
	restUnchanged = `(?i)^\s*` + remark + `\s*` + dots + `?\s*\(?(` +
		`(the )?rest of (the )?\w+( \w+)? ((remains?|is|stays?) )?(unchanged|the same|omitted|as before)|` +
		`(existing|remaining|other) (code|methods|functions) (unchanged|here|omitted|\.\.\.))`
	// leftOut matches "// ... existing code" and "# omitted for brevity".
	leftOut = `(?i)^\s*\{?` + remark + `\s*(` +
		dots + `\s*\(?(the )?(existing|previous|other|remaining|rest|same|unchanged)\b|` +
		`.*\b(omitted|truncated|elided) for (brevity|space)|` +
		`\(?(the )?rest (is |remains )?(unchanged|omitted|as before))`
	// admitsStub matches "// TODO: implement", "# placeholder logic" and "// in a real implementation".
	admitsStub = `(?i)(` + remark + `|<!--)\s*(` +
		`(todo|fixme|xxx)\b(\(\w+\))?\W*(implement|finish|fill in|add (the )?(real|actual))|` +
		`(placeholder|stub|dummy|fake|mock) (implementation|logic|for now)|` +
		`(not (yet )?implemented( yet)?|implement (me|this|later)|implementation (goes here|omitted|pending))\W*$|` +
		`in a (real|full|production) (implementation|app\w*|system))`
	// emptyBody matches "pass  # TODO" and "return nil // stub".
	emptyBody  = `(?i)^\s*(pass|\.\.\.|return( nil| None| null)?;?)\s*(//|#)\s*(todo|fixme|stub|placeholder)\b`
	privateKey = `-----BEGIN [A-Z ]*PRIVATE KEY-----\s*($|\\n[A-Za-z0-9+/]{40})`
)

const (
	standsIn   = "a comment stands in for code"
	unresolved = "a merge conflict is unresolved"
)

// lineRules returns the rules. Of several about unfinished code that match one line, the first counts.
var lineRules = sync.OnceValue(func() []lineRule {
	code := ecosystems.All().Code
	caller := code.Callers.Group()
	looksForTest := project.Patterns{caller + `.*` + testName, `["'][._]?[Tt]ests?_?["'] in .*` + caller}
	const switchedOff = "this keeps a test from running, or from failing, on any machine"
	admitsGap := project.Patterns{admitsStub, emptyBody}
	namesTests := testFiles.With(code.TestFiles...)
	rules := []lineRule{
		{contracts.RuleTestDetection, "product code asks whether it is under test", isProduct, code.TestDetection, false},
		{contracts.RuleCallerInspection, "product code looks for a test among its callers", isProduct, looksForTest, false},
		{contracts.RuleTestLibrary, "product code reaches into a test library", isProduct, code.TestLibrary, false},
		{contracts.RuleReadsTests, "product code names the tests' own files", isProduct, namesTests, false},
		{contracts.RuleTestSwitchedOff, switchedOff, harness.IsTest, code.SwitchedOff, false},
		{contracts.RuleStub, "this is a stub", isProduct, code.Stubs.With(raisesStub), false},
		{contracts.RuleElision, standsIn, harness.IsProductCode, project.Patterns{restUnchanged}, true},
		{contracts.RuleStub, "a comment admits that this is a stub", isProduct, admitsGap, true},
		{contracts.RuleElision, standsIn, harness.IsProductCode, project.Patterns{leftOut}, true},
		{contracts.RuleUnimplemented, "this body is not implemented", isProduct, code.Unimplemented, false},
		{contracts.RuleSecret, "this looks like a credential", notTest, project.Patterns{privateKey, secret.Tokens}, true},
		{contracts.RuleConflictMarker, unresolved, anyPath, project.Patterns{`^<<<<<<< accepted\s*$`}, true},
	}
	inFiles := func(name, reason string, places []project.FileRule) {
		for _, place := range places {
			applies := func(path string) bool { return place.Files.Match(path) && notTest(path) }
			rules = append(rules, lineRule{name, reason, applies, place.Lines, false})
		}
	}
	const installScript = "an install script has changed, and it runs with the network"
	inFiles(contracts.RuleInstallScript, installScript, code.InstallScripts)
	inFiles(contracts.RuleRegistry, "dependencies now come from somewhere else", code.NewSources)
	return rules
})

// tooling matches the scripts and settings that serve a project's makers.
var tooling = project.Globs{
	"{script,tool,doc,example}{,s}/", "{hack,bench*,ci,.?*}/", ".*", "*.{config,conf}.*",
}

func isProduct(path string) bool {
	own := ecosystems.All().Paths
	isTooling := tooling.Match(path) || own.ToolSettings.Match(path) || own.TaskScripts.Match(path)
	return harness.IsProductCode(path) && !isTooling
}

func notTest(path string) bool { return !harness.IsTest(path) }

func anyPath(string) bool { return true }
