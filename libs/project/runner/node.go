package runner

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/r1/r1/libs/text/lazy"
)

var (
	nodeValued = strings.Fields(`-r --require --import --loader --experimental-loader -C --conditions --env-file --test-reporter
		--test-reporter-destination --test-concurrency --test-timeout --test-skip-pattern --test-shard --test-coverage-include --test-coverage-exclude`)
	jestProgram   = lazy.Regexp(`(^|/)(\.bin/jest|jest(-cli)?/bin/jest(\.js)?)$`)
	vitestProgram = lazy.Regexp(`(^|/)(\.bin/vitest|vitest/vitest\.mjs)$`)
	yarnProgram   = lazy.Regexp(`(^|/)yarn((pkg|-[\w.-]+)?(\.c?js)?|(/[\d.]+)?/lib/cli\.js)$`)
	scriptFile    = lazy.Regexp(`\.[cm]?[jt]sx?$`)
	importsRunner = lazy.Regexp(`["']node:test["']`)
)

// nameSeparator joins a JavaScript test's name to those of its groups.
const nameSeparator = " > "

// node tells apart the runners that node starts. Jest's and Vitest's own launchers find node through PATH.
func node(c *call) (int, error) {
	plain, _ := operands(c.args, append(nodeValued, "--test-name-pattern"))
	script := len(c.args)
	if len(plain) > 0 {
		script = slices.Index(c.args, plain[0])
	}
	switch {
	case slices.Contains(c.args[:script], "--test"):
		return nodeTest(c)
	case len(plain) > 0 && jestProgram.MatchString(plain[0]):
		return jest(c, script)
	case len(plain) > 0 && vitestProgram.MatchString(plain[0]):
		return vitest(c, script)
	case len(plain) > 0 && yarnProgram.MatchString(plain[0]):
		return 0, syscall.Exec(c.program, slices.Concat([]string{c.program, "--require=" + c.Kit + "/yarn-hook.cjs"}, c.args), os.Environ())
	}
	// It keeps the name it was called by, so that a wrapper which starts process.argv0 comes back here.
	return 0, syscall.Exec(c.program, append([]string{"node"}, c.args...), os.Environ())
}

// appendTo adds a line to each script that is wanted, and reports whether a suite has it.
func (c *call) appendTo(line string, wanted func(path, source string) bool) func(suite string) bool {
	var suites []string
	for _, file := range c.sources(scriptFile.MatchString) {
		suite := c.relative(file)
		if c.rewrite(file, func(source string) string {
			if !wanted(suite, source) {
				return source
			}
			return source + "\n// @ts-ignore\n;" + line + "\n"
		}) {
			suites = append(suites, suite)
		}
	}
	return func(suite string) bool { return !c.narrowed() && slices.Contains(suites, suite) }
}

// wantedFiles returns the files of a narrowed run that lie under the current directory.
func (c *call) wantedFiles() (files []string) {
	suites, _ := c.wanted()
	dir, _ := os.Getwd()
	for _, suite := range suites {
		file := filepath.Join(c.Root, suite)
		if _, err := os.Stat(file); err == nil && strings.HasPrefix(file, dir+"/") && scriptFile.MatchString(file) {
			files = append(files, file)
		}
	}
	return files
}

func nodeTest(c *call) (int, error) {
	c.placeLate()
	patterns := c.take("--test-name-pattern")
	files, flags := operands(c.args, nodeValued)
	planted := func(string) bool { return false }
	if _, names := c.wanted(); c.narrowed() {
		files = c.wantedFiles()
		if files == nil {
			return 0, nil
		}
		if names != nil {
			patterns = nil
		}
		for _, name := range names {
			for part := range strings.SplitSeq(name, nameSeparator) {
				patterns = append(patterns, "^"+regexp.QuoteMeta(part)+"$")
			}
		}
	} else {
		line := fmt.Sprintf(`globalThis[Symbol.for(%[1]q)]?.((test, options, body) => test(%[1]q, options, body));`, c.Name)
		planted = c.appendTo(line, func(_, source string) bool { return importsRunner.MatchString(source) })
		if patterns != nil {
			patterns = append(patterns, c.Name)
		}
	}
	for _, pattern := range patterns {
		flags = append(flags, "--test-name-pattern="+pattern)
	}
	if !c.has("--test-reporter") {
		flags = append(flags, "--test-reporter=tap")
	}
	if !c.has("--test-reporter-destination") {
		flags = append(flags, "--test-reporter-destination=stdout")
	}
	results := c.scratch(".jsonl")
	c.args = slices.Concat([]string{"--require=" + c.Kit + "/node-hook.cjs"}, flags,
		[]string{"--test-reporter=" + c.Kit + "/node-reporter.mjs", "--test-reporter-destination=" + results}, files)
	exit, err := c.run("node --test", os.Stdout, os.Stderr)
	data, _ := os.ReadFile(results)
	for line := range strings.Lines(string(data)) {
		c.addNodeResult(line)
	}
	c.report.expectPlants(planted)
	if len(c.report.With(Fail)) == 0 && !c.narrowed() {
		return exit, err
	}
	return c.hide(exit), err
}

func (c *call) addNodeResult(line string) {
	var e struct {
		File, Output, Stderr                    string
		Names                                   []string
		Failed, Skipped, Todo, Group, Inherited bool
		Seconds                                 float64
	}
	if json.Unmarshal([]byte(line), &e) != nil || len(e.Names) == 0 {
		return
	}
	t := Test{ID: ID{c.relative(e.File), strings.Join(e.Names, nameSeparator)}, Status: Pass, Seconds: e.Seconds, Output: e.Output}
	if e.Failed {
		t.Status = Fail
	}
	switch {
	case e.Names[len(e.Names)-1] == c.Name && !e.Skipped:
		c.report.plant(t.Suite, fateOf(t.Status))
	case e.Names[len(e.Names)-1] == c.Name, e.Group && (!e.Failed || e.Inherited):
	case len(e.Names) == 1 && c.relative(e.Names[0]) == t.Suite && e.Failed: // The file itself, which is reported if it has no tests or its process fails.
		c.report.Add(Test{ID: ID{Suite: t.Suite}, Status: Fail, Output: e.Stderr + e.Output})
	case len(e.Names) == 1 && c.relative(e.Names[0]) == t.Suite:
		if source, _ := os.ReadFile(e.File); strings.Contains(string(source), c.Name) && !c.has("--test-name-pattern") {
			c.report.plant(t.Suite, PlantLost)
		} else if !importsRunner().Match(source) { // A plain script, whose exit code is its result.
			c.report.Add(Test{ID: ID{t.Suite, "(script)"}, Status: Pass, Seconds: e.Seconds})
		}
	default:
		if e.Skipped || e.Todo {
			t.Status, t.Todo = Skip, e.Todo
		}
		c.report.Add(t)
	}
}
