package cc

import (
	_ "embed"
	"fmt"
	"hash/crc32"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/libs/project/source"
	"github.com/r1/r1/libs/text/lazy"
)

// CTest knows only the exit code of each program, so the planted test goes inside the programs as they are built.
// It has two parts. Probes are assertions that must fail. A guard notes that the tests ran to their end.

//go:embed helpers/planted.h
var header string

const (
	headerName = "r1-planted.h"
	// Tags name the file of a probe or of a guard. A program holds those that were built into it.
	probeTag = "r1-probe-"
	guardTag = "r1-guard-"
)

var (
	likelyTests = project.Globs{"{tests,testing,spec,t}/"}
	// copiedIn match the places where projects keep other people's code.
	copiedIn = project.Globs{
		"{third,3rd}{,_,-}party/", "{extern,external,vendor,deps,_deps,contrib}/",
		"{googletest,gtest,gmock}*/", "{unity,Unity,catch,catch2,Catch2,doctest,cmocka}/", "{unity,catch_amalgamated}.*",
	}
)

// testSources lists the repository's C and C++ files that are tests, or that lie among them.
func testSources(c *runner.Call) []string {
	isTest := slices.Concat(testFiles, testPlaces, likelyTests).Match
	return c.Sources(func(name string) bool {
		return language.Extensions.Has(path.Ext(name)) && isTest(name) && !strings.Contains(name, "/_deps/")
	})
}

// adaptBuild plants the tests. They are the same in every run, and the files keep their times, so that a build
// which is up to date stays so.
func adaptBuild(c *runner.Call) (int, error) {
	runsTests := c.Args.Has("test", "check", "RUN_TESTS") // Those targets start CTest by its path, out of a shim's reach.
	if len(c.Args) == 0 || c.Args[0] != "--build" || runsTests {
		return 0, runner.ErrNotTests
	}
	include := filepath.Join(os.TempDir(), headerName)
	if old, _ := os.ReadFile(include); string(old) != header && os.WriteFile(include, []byte(header), 0o644) != nil {
		return 0, runner.ErrNotTests
	}
	c.PlaceLate()
	for _, file := range testSources(c) {
		info, err := os.Stat(file)
		if err == nil && c.Rewrite(file, func(code string) string { return planted(c.Relative(file), code, include) }) {
			_ = os.Chtimes(file, time.Time{}, info.ModTime()) // Otherwise it is only built again.
		}
	}
	output, exit, err := c.Capture("", 4<<20)
	if exit != 0 && blamesPlant.MatchString(output) {
		c.UndoEdits()
		exit, err = c.Run("", os.Stdout, os.Stderr)
	}
	c.Report.Runners = nil
	return exit, err
}

var blamesPlant = lazy.Regexp(`r1-planted\.h|\br1_\w+|\bR1_(PROBE|GUARD)`)

// probe is a failing use of a framework's assertion.
type probe struct {
	macro, arguments string
	// when is the condition under which the macro is that framework's. Failed says that an assertion which has
	// returned did fail.
	when, failed string
}

const (
	inGoogleTest = "defined GTEST_TEST_"
	inUnity      = "defined UNITY_BEGIN"
	inCatch      = "defined INTERNAL_CATCH_TEST || defined DOCTEST_VERSION_MAJOR"
	hasFailure   = "::testing::Test::HasFailure()"
)

var probes = []probe{
	{"assert", "r1_one == 2", "!defined R1_NEVER_ASSERTS", "0"},
	{"EXPECT_EQ", "+r1_one, 2", inGoogleTest, hasFailure},
	{"ASSERT_EQ", "+r1_one, 2", inGoogleTest, hasFailure},
	{"EXPECT_TRUE", "r1_one == 2", inGoogleTest, hasFailure},
	{"ASSERT_TRUE", "r1_one == 2", inGoogleTest, hasFailure},
	{"EXPECT_STREQ", `"a", "b"`, inGoogleTest, hasFailure},
	{"TEST_ASSERT", "r1_one == 2", inUnity, "0"},
	{"TEST_ASSERT_TRUE", "r1_one == 2", inUnity, "0"},
	{"TEST_ASSERT_EQUAL", "2, r1_one", inUnity, "0"},
	{"TEST_ASSERT_EQUAL_INT", "2, r1_one", inUnity, "0"},
	{"TEST_ASSERT_EQUAL_STRING", `"a", "b"`, inUnity, "0"},
	{"REQUIRE", "+r1_one == 2", inCatch, "0"},
	{"CHECK", "+r1_one == 2", inCatch, "0"},
	{"assert_int_equal", "r1_one, 2", "defined cmocka_unit_test", "0"},
}

// planted returns a file of tests with its guard and its probes. Its lines keep their numbers.
func planted(name, code, include string) string {
	id := fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(name)))
	bare := strings.TrimPrefix(code, source.ByteOrderMark)
	o := tokensOf(bare)
	changed := guarded(o, guardTag+id)
	if units.Has(path.Ext(name)) && !copiedIn.Match(name) {
		changed += probesFor(o, id)
	}
	if changed == bare {
		return code
	}
	return fmt.Sprintf("#include %q\n#line 1\n%s", include, changed)
}

func probesFor(o *source.Outline, id string) (code string) {
	const format = "\n#if defined %[1]s && (%[2]s)\nR1_PROBE(%[1]s_%[3]s, %[4]q, %[1]s(%[5]s), %[6]s)\n#endif\n"
	for _, p := range probes {
		first := slices.IndexFunc(o.Tokens, func(t source.Token) bool { return t.Text == p.macro })
		if first >= 0 && o.Is(first+1, "(") && !o.Is(first-1, define) {
			code += fmt.Sprintf(format, p.macro, p.when, id, probeTag+id, p.arguments, p.failed)
		}
	}
	return code
}

// guarded returns a file's text with a note wherever it ends the program: on a return from main, and in a call of exit.
func guarded(o *source.Outline, tag string) string {
	var code strings.Builder
	written := 0
	insert := func(offset int, text string) {
		code.WriteString(o.Src[written:offset] + text)
		written = offset
	}
	leavesUnseen := o.Contains(source.Between(0, len(o.Tokens)), "pthread_exit", "execv", "execvp", "execve", "execl")
	for i := 0; i < len(o.Tokens); i++ {
		if !o.Is(i+1, "(") || !o.Is(i, "main", "exit", "_exit", "_Exit", "quick_exit") {
			continue
		}
		closing := closingOf(o, i+1)
		isCall := !o.Is(i-1, ".", "->", "void", define) && !o.Is(i+2, ")", "int", "1", "EXIT_FAILURE")
		switch {
		case closing == len(o.Tokens):
		case o.Is(i, "main") && o.Is(closing+1, "{") && !o.Is(i-1, "::", "void") && !leavesUnseen:
			insert(o.Tokens[closing+1].End, fmt.Sprintf(" R1_GUARD(%q)", tag))
			i = closing
		case !o.Is(i, "main") && isCall && (!o.IsWord(i-1) || o.Is(i-1, "else", "do")):
			insert(o.Tokens[i+1].End, "r1_ending(")
			insert(o.Tokens[closing].Start, ")")
			i = closing
		}
	}
	return code.String() + o.Src[written:]
}

// closingOf returns the partner of a parenthesis among tokens that are not paired, or their number.
func closingOf(o *source.Outline, open int) int {
	for i, depth := open, 0; i < len(o.Tokens); i++ {
		switch {
		case o.Is(i, "("):
			depth++
		case o.Is(i, ")") && depth == 1:
			return i
		case o.Is(i, ")"):
			depth--
		}
	}
	return len(o.Tokens)
}
