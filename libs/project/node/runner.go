package node

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/libs/text/lazy"
)

const valuedFlags = `-r --require --import --loader --experimental-loader -C --conditions --env-file --test-reporter
	--test-reporter-destination --test-concurrency --test-timeout --test-skip-pattern --test-shard
	--test-coverage-include --test-coverage-exclude --test-name-pattern`

var (
	jestProgram   = lazy.Regexp(`(^|/)(\.bin/jest|jest(-cli)?/bin/jest(\.js)?)$`)
	vitestProgram = lazy.Regexp(`(^|/)(\.bin/vitest|vitest/vitest\.mjs)$`)
	mochaProgram  = lazy.Regexp(`(^|/)(\.bin|mocha/bin)/_?mocha(\.js)?$`)
	avaProgram    = lazy.Regexp(`(^|/)(\.bin/ava|ava/(entrypoints/)?cli\.m?js)$`)
	styleProgram  = lazy.Regexp(`(^|/)\.bin/(eslint|prettier|xo|standard|jshint|stylelint)$|/eslint/bin/eslint\.js$`)
	yarnProgram   = lazy.Regexp(`(^|/)yarn((pkg|-[\w.-]+)?(\.c?js)?|(/[\d.]+)?/lib/cli\.js)$`)
)

// adapt tells apart the runners that node starts. Their own launchers find node through PATH.
func adapt(c *runner.Call) (int, error) {
	script, at := "", len(c.Args)
	if operands, _ := c.Args.Operands(valuedFlags); len(operands) > 0 {
		script = operands[0]
		at = slices.Index(c.Args, script)
	}
	// It keeps the name it was called by, so that a wrapper which starts process.argv0 comes back here.
	start := []string{"node"}
	switch {
	case slices.Contains(c.Args[:at], "--test"):
		return adaptNodeTest(c)
	case jestProgram.MatchString(script):
		return adaptJest(c, at+1)
	case vitestProgram.MatchString(script):
		return adaptVitest(c, at+1)
	case mochaProgram.MatchString(script):
		return adaptMocha(c, at+1)
	case avaProgram.MatchString(script):
		return adaptAva(c, at+1)
	case styleProgram.MatchString(script) && c.Narrowed():
		return 0, nil // Such a run only asks about some tests, and a linter often takes longer than they do.
	case yarnProgram.MatchString(script):
		start = []string{c.Program, "--require=" + c.Kit + "/yarn-hook.cjs"}
	}
	return 0, syscall.Exec(c.Program, append(start, c.Args...), os.Environ())
}

// appendLine adds to each script its line, if it has one. The function that it returns reports whether that planted a
// test in a suite.
func appendLine(c *runner.Call, lineFor func(suite, code string) string) func(suite string) bool {
	planted := map[string]bool{}
	for _, file := range c.Sources(isScript) {
		suite := c.Relative(file)
		planted[suite] = c.Rewrite(file, func(code string) string {
			line := lineFor(suite, code)
			if line == "" {
				return code
			}
			return code + "\n// @ts-ignore\n;" + line + "\n"
		})
	}
	return func(suite string) bool { return !c.Narrowed() && planted[suite] }
}

// wantedFiles returns the files of a narrowed run that lie under the current directory.
func wantedFiles(c *runner.Call) (files []string) {
	suites, _ := c.Wanted()
	dir, _ := os.Getwd()
	for _, suite := range suites {
		file := filepath.Join(c.Root, suite)
		if _, err := os.Stat(file); err == nil && strings.HasPrefix(file, dir+"/") && isScript(file) {
			files = append(files, file)
		}
	}
	return files
}
