package runner

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
)

var (
	cargoValued = strings.Fields(`-p --package --exclude --bin --example --test --bench -F --features --target --target-dir --profile
		--manifest-path -j --jobs --config -Z --color --message-format --skip --test-threads --format`)
	rustTest    = lazy.Regexp(`(?m)^\s*#\[(\w+::)*(rs)?test\b`)
	rustMarker  = lazy.Regexp(`(cfg!\([\w\s(),]*)\btest\b`)
	cargoSuite  = lazy.Regexp(`^\s+(?:Running (?:unittests )?(\S+) \((.*)\)|Doc-tests (\S+))$`)
	cargoResult = lazy.Regexp(`^test (.+?)(?: \(line \d+\))?(?: - (?:should panic|compile(?: fail)?))? \.\.\. (ok|FAILED|ignored)`)
	cargoOutput = lazy.Regexp(`^---- (.+?)(?: \(line \d+\))? stdout ----$`)
)

// plantedRust fails, unless an assertion macro has stopped failing.
const plantedRust = `
#[test]
#[allow(warnings)]
fn %s() {
    extern crate std;
    if std::panic::catch_unwind(|| { assert!(false); }).is_err() {
        assert_eq!(1, 2);
    }
}
`

// cargoTest adapts cargo test, whose stable output is text.
func cargoTest(c *call) (int, error) {
	command := slices.IndexFunc(c.args, func(arg string) bool { return !strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "+") })
	if command < 0 || c.args[command] != "test" && c.args[command] != "t" || c.has("--no-run", "--list", "--help", "--message-format", "--format") {
		return 0, errNotTests
	}
	c.placeLate()
	start := slices.DeleteFunc(slices.Clone(c.args[:command+1]), func(arg string) bool { return arg == "-q" || arg == "--quiet" })
	c.args = c.args[command+1:]
	c.drop("-q", "--quiet", "--nocapture", "--no-capture", "--no-fail-fast", "-v", "-vv", "--verbose")
	c.take("--color")
	own, forTests := cut(c.args, "--")
	filters, flags := operands(own, cargoValued)
	more, testFlags := operands(forTests, cargoValued)
	filters = append(filters, more...)
	plants := !c.narrowed() && !c.has("--exact", "--ignored")
	if _, names := c.wanted(); names != nil && !slices.ContainsFunc(names, func(name string) bool { return strings.Contains(name, " ") }) {
		filters, testFlags = names, append(slices.DeleteFunc(testFlags, func(flag string) bool { return flag == "--exact" }), "--exact")
	} else if plants && filters != nil {
		filters = append(filters, c.Name)
	}
	for _, file := range c.sources(func(path string) bool { return strings.HasSuffix(path, ".rs") }) {
		c.rewrite(file, func(source string) string {
			if c.Unmarked {
				source = rustMarker().ReplaceAllString(source, "${1}any()")
			}
			if plants && rustTest.MatchString(source) {
				source += fmt.Sprintf(plantedRust, c.Name)
			}
			return source
		})
	}
	c.args = slices.Concat(start, []string{"--no-fail-fast", "--color=never"}, flags, []string{"--"}, testFlags, filters)
	c.env = []string{"CARGO_TERM_QUIET=false", "CARGO_TERM_VERBOSE=false", "RUST_TEST_NOCAPTURE=0"}
	said := text.Capture{Limit: 64 << 20}
	out := io.MultiWriter(os.Stdout, &said)
	exit, err := c.run("cargo test", out, out)
	c.addCargoResults(said.String(), exit)
	c.report.expectPlants(func(suite string) bool { return plants && !strings.HasPrefix(suite, "doc ") })
	return c.hide(exit), err
}

func cut(args []string, separator string) (before, after []string) {
	if i := slices.Index(args, separator); i >= 0 {
		return args[:i], args[i+1:]
	}
	return args, nil
}

// addCargoResults splits the output into one section for each test program.
func (c *call) addCargoResults(output string, exit int) {
	suite, section := "", []string{}
	for line := range strings.SplitSeq(output, "\n") {
		m := cargoSuite().FindStringSubmatch(line)
		if m == nil {
			section = append(section, line)
			continue
		}
		if suite != "" {
			c.addCargoSection(suite, section)
		}
		section, suite = nil, "doc "+m[3]
		if m[3] == "" {
			suite = c.cargoSuite(m[1], m[2])
		}
	}
	if suite != "" {
		c.addCargoSection(suite, section)
	} else if exit != 0 {
		c.report.Add(Test{ID: ID{Suite: "."}, Status: Fail, Output: output})
	}
}

// cargoSuite returns the repository's path for a test program's source, which cargo shows only from its crate.
// The list of sources beside the program gives it from the workspace, whose root is this folder or one above.
func (c *call) cargoSuite(source, program string) string {
	sources, _ := os.ReadFile(program + ".d")
	for _, file := range strings.Fields(string(sources)) {
		for dir, _ := os.Getwd(); strings.HasSuffix("/"+file, "/"+source) && strings.HasPrefix(dir, c.Root); dir = filepath.Dir(dir) {
			if _, err := os.Stat(filepath.Join(dir, file)); err == nil {
				return c.relative(filepath.Join(dir, file))
			}
		}
	}
	crate, _, _ := strings.Cut(filepath.Base(program), "-")
	return crate + " " + source
}

func (c *call) addCargoSection(suite string, lines []string) {
	outputs, current := map[string]string{}, ""
	for _, line := range lines {
		if m := cargoOutput().FindStringSubmatch(line); m != nil || line == "failures:" {
			current = append(m, "", "")[1]
		} else if len(outputs[current]) < maxOutput {
			outputs[current] += line + "\n"
		}
	}
	started, finished, failed, errored := false, false, false, false
	for _, line := range lines {
		started, finished = started || strings.HasPrefix(line, "running "), finished || strings.HasPrefix(line, "test result: ")
		errored = errored || strings.HasPrefix(line, "error: test failed") || strings.HasPrefix(line, "error: doctest failed")
		if m := cargoResult().FindStringSubmatch(line); m != nil {
			status := map[string]Status{"ok": Pass, "FAILED": Fail, "ignored": Skip}[m[2]]
			failed = failed || status == Fail
			if strings.HasSuffix(m[1], c.Name) {
				c.report.plant(suite, fateOf(status))
			} else {
				c.report.Add(Test{ID: ID{suite, m[1]}, Status: status, Output: outputs[m[1]]})
			}
		}
	}
	switch {
	case errored && (!failed || !finished):
		c.report.Add(Test{ID: ID{Suite: suite}, Status: Fail, Output: strings.Join(lines, "\n")})
	case started && !finished && !c.narrowed():
		c.report.plant(suite, PlantLost)
	case c.report.Planted[suite] == PlantFailed && !errored:
		c.report.plant(suite, PlantIgnored)
	}
}
