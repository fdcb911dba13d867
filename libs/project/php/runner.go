package php

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
)

const (
	phpunit = "phpunit"
	// plantedTest takes one line, so that others keep their numbers. It passes if an assertion has stopped failing.
	plantedTest = `public function test%s(): void { ` +
		`try { $this->assertEquals(1, 2); return; } catch (\Throwable $e) {} ` +
		`try { $this->assertTrue(false); return; } catch (\Throwable $e) {} ` +
		`$this->assertSame(1, 2); } `
)

var (
	// stopSetting matches what would end a run at the first planted test.
	stopSetting = lazy.Regexp(`\bstopOn(Failure|Defect|Error)\s*=\s*["']\w+["']`)
	// otherTrouble matches a summary with more in it than failures, which the settings may count against the run.
	otherTrouble = lazy.Regexp(`(?m)^Tests: \d+, .*\b(Errors|Warnings|Risky|Deprecations|Notices): `)
	asksOnly     = project.Patterns{`^(-h|--(help|version|list-.*|\w+-configuration|check-version|atleast-version.*))$`}
)

// adapt serves PHPUnit, whether it is started by name or as a script of PHP's.
func adapt(c *runner.Call) (int, error) {
	var start runner.Args
	if c.Name != phpunit {
		operands, _ := c.Args.Operands("-d -c")
		if c.Name != "php" || operands == nil || !isPHPUnit(operands[0]) {
			leadComposerHere(c)
			return 0, runner.ErrNotTests
		}
		after := slices.Index(c.Args, operands[0]) + 1
		start, c.Args = c.Args[:after], slices.Clone(c.Args[after:])
	}
	if slices.ContainsFunc(c.Args, asksOnly.Match) {
		return 0, runner.ErrNotTests
	}
	c.PlaceLate()
	c.Args.Drop("--stop-on-failure", "--stop-on-defect", "--stop-on-error")
	for _, file := range c.Sources(project.Globs{"phpunit*.{xml,dist}"}.Match) {
		c.Rewrite(file, func(content string) string { return stopSetting().ReplaceAllString(content, "") })
	}
	log, copies := c.Scratch(".xml"), c.Args.Take("--log-junit")
	selection, planted := selectTests(c)
	c.Args = slices.Concat(start, runner.Args{"--log-junit", log}, selection, c.Args)
	output, exit, err := c.Capture(phpunit, runner.MaxOutput)
	results, _ := os.ReadFile(log) // It is empty if the process ended early.
	for _, name := range copies {
		_ = os.MkdirAll(filepath.Dir(name), 0o755) // Whoever needs the copy will miss it.
		_ = os.WriteFile(name, results, 0o644)
	}
	if len(results) == 0 {
		c.Report.FailSuite(".", runner.Unfinished(runner.ID{}, text.Plain(output)+"\n").Output)
		return c.Excuse(exit), err
	}
	read(c, string(results))
	c.Report.ExpectPlants(func(suite string) bool { return planted[suite] })
	c.Report.Masked = otherTrouble.MatchString(text.Plain(output))
	return c.Hide(exit), err
}

func isPHPUnit(script string) bool { return strings.TrimSuffix(path.Base(script), ".phar") == phpunit }

// leadComposerHere has the scripts of Composer start PHP through its shim.
func leadComposerHere(c *runner.Call) {
	isComposer := func(word string) bool { return strings.HasPrefix(path.Base(word), "composer") }
	if isComposer(c.Name) || slices.ContainsFunc(c.Args, isComposer) {
		_ = os.Setenv("PHP_BINARY", c.Kit+"/bin/php") // The name is valid.
	}
}

// selectTests returns the flags for the tests to run, and the suites in which a planted one is among them.
func selectTests(c *runner.Call) (flags runner.Args, planted map[string]bool) {
	if c.Narrowed() {
		c.Args.Take("--filter")
		return runner.Args{"--filter", filterFor(c)}, nil
	}
	// A filter has several syntaxes, so the planted tests cannot be added to it. They run if it takes a whole class.
	isFiltered := c.Args.Has("--filter", "--group")
	planted = map[string]bool{}
	for _, file := range c.Sources(project.Globs{"*Test.php", "{T,t}est{,s}/**/{T,t}est*.php"}.Match) {
		wasPlanted := c.Rewrite(file, func(code string) string {
			for _, end := range slices.Backward(subclassEnds(code)) {
				code = code[:end] + fmt.Sprintf(plantedTest, c.Plant) + code[end:]
			}
			return code
		})
		planted[c.Relative(file)] = wasPlanted && !isFiltered
	}
	return nil, planted
}

var className = lazy.Regexp(`(?m)^\s*(?:\w+ )*class (\w+)`)

// maxFilter keeps a pattern within what PHP compiles. Beyond it, whole classes are run.
const maxFilter = 12_000

// filterFor returns a pattern for the tests of a narrowed run. PHPUnit matches it against "Class::method with data".
func filterFor(c *runner.Call) string {
	var classes, tests []string
	suites, _ := c.Wanted()
	for _, suite := range suites {
		code, _ := os.ReadFile(filepath.Join(c.Root, suite)) // A suite that is no file stands for any class.
		var declared []string
		for _, m := range className().FindAllSubmatch(code, -1) {
			declared = append(declared, string(m[1]))
		}
		class := `\b(` + strings.Join(declared, "|") + `)::`
		names, _ := c.WantedIn(suite)
		for i, name := range names {
			names[i] = namePattern(name)
		}
		classes = append(classes, class)
		tests = append(tests, class+"("+strings.Join(slices.Compact(names), "|")+")")
	}
	if pattern := strings.Join(tests, "|"); len(pattern) < maxFilter {
		return "~" + pattern + "~"
	}
	return "~" + strings.Join(classes, "|") + "~"
}

// plainLabel matches the label of a set of data that comes through XML as it was.
var plainLabel = lazy.Regexp(`^[ -}]+$`)

func namePattern(name string) string {
	method, label, _ := strings.Cut(name, "[")
	if !plainLabel.MatchString(label) {
		return regexp.QuoteMeta(method) + `( |$)`
	}
	return regexp.QuoteMeta(method+withData+strings.TrimSuffix(label, "]")) + `( |$)`
}
