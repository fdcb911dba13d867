// Package cc is the ecosystem of C and C++, with CMake and CTest.
package cc

import (
	"io/fs"
	"path"
	"runtime"
	"strconv"
	"strings"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/libs/project/source"
)

const (
	// units are the extensions of the files that are compiled by themselves.
	units source.Words = ".c .cc .cpp .cxx"
	// compilerCache is where ccache keeps its objects, in the home.
	compilerCache = ".cache/ccache"
)

var (
	testFiles = project.Globs{
		"{test,tests,unittest}_*.{c,cc,cpp,cxx}", "*[_.-]{test,tests,unittest}.{c,cc,cpp,cxx}",
		"/{test,tests}.{c,cc,cpp,cxx}",
	}
	testPlaces = project.Globs{"unit{,_,-}test{,s}/", "{test,Tests,Test}/**/*.{c,cc,cpp,cxx,h,hh,hpp,hxx}"}
)

// Ecosystem describes it.
func Ecosystem() project.Ecosystem {
	return project.Ecosystem{
		Name:      "cc",
		Languages: source.Languages{language, source.Unparsed(source.SlashComments, ".cu .m .mm", "")},
		Runners:   []runner.Runner{{Name: ctest, Extensions: strings.Fields(string(units)), Read: read}},
		Shims: []runner.Shim{
			{Programs: []string{"cmake"}, Adapt: adaptBuild},
			{Programs: []string{ctest}, Adapt: adaptTests},
		},
		Detectors: []project.Detector{{
			Reads:      []string{lists},
			Samples:    project.Patterns{`^([^/]+/){1,2}CMakeLists\.txt$`, `^cmake/[^/]*\.cmake$`},
			LooseTests: project.Patterns{`^tests?/(CMakeLists\.txt|[^/]*\.(c|cc|cpp|cxx))$`},
			Detect:     project.Usually(detect),
			LastResort: true, // Another language's package may build a part of itself with CMake.
		}},
		Paths: project.Paths{
			Code:           project.Globs{"*.{c,cc,cpp,cxx,h,hh,hpp,hxx}"},
			Tests:          testFiles,
			TestPlaces:     testPlaces,
			RunnerSettings: project.Globs{"CTest{Custom,Config}.cmake{,.in}"},
			BuildSettings:  project.Globs{lists, "*.cmake", "CMakePresets.json", "meson.build"},
		},
		Commands: project.Commands{
			Routine:   project.Patterns{`^(cmake|ctest|ninja)( |$)`},
			RunsTests: project.Patterns{`\bctest\b`},
			Builds:    project.Patterns{`\b(cmake|g?cc)\b`},
			Linters:   project.Patterns{`clang-(format|tidy)`, `cppcheck`},
		},
		Output: output(),
		Code:   code(),
		Toolchain: project.Toolchain{
			Programs: project.Patterns{`cmake|ctest|ninja|meson|ccache|cc|c\+\+|gcc|g\+\+|clang|clang\+\+`},
			Chief:    []string{"cmake", ctest},
			Installations: []project.Installation{
				{Marks: []string{"bin/cmake", "share/cmake*"}, Parts: []string{"share/cmake*"}, Shared: project.PrefixParts},
			},
			Discover: []project.DiscoverFunc{discover},
		},
		Folders: project.Folders{
			Marked:      []project.MarkedFolder{{Marker: "CMakeCache.txt", Owns: buildOwns}},
			BuildCaches: []project.BuildCache{{Dir: "home/" + compilerCache, Marker: "tmp"}},
		},
	}
}

func output() project.Output {
	return project.Output{
		// These are the words of assert, GoogleTest and doctest.
		Mismatches: project.Patterns{`Assertion .*failed`, `:\d+: Failure$`, `is NOT correct!`},
		Nulls:      project.Patterns{`:FAIL: Expected Non-NULL`},
		Crashes:    project.Patterns{`^` + runner.Uncaught + `[\w ]+: .*`},
		// calc.c:3:5: error: expected ';'
		CompileErrors: project.Patterns{`:\d+:(\d+:)? (fatal )?error\b`, `undefined reference`},
		Misfits: project.Patterns{
			`undefined reference to`, `was not declared in this scope`, `(has no|is not a) member`, `\bundeclared\b`,
			`implicit declaration of function`, `no matching function for call`, `too (few|many) arguments to function`,
		},
		NothingToRun: project.Patterns{`No tests were found`},
		Uninstalled: project.Patterns{
			`Could NOT find \w+ \(missing: .*`, `Could not find a package configuration file provided by.*`,
			`No CMAKE_\w+_COMPILER could be found`, `CMake [\d.]+ or higher is required`,
			`CMake was unable to find a build program`, `Could not find executable \S+`,
			`does not contain a CMakeLists\.txt file`, `(Build|Download) step for \S+ failed`,
		},
	}
}

func code() project.Code {
	// Only a literal is nudged, since a name with a capital may well be the function under test.
	const (
		literal = `(-?\d+|"[^"]*")`
		equal   = `^\s*(?:(?:EXPECT|ASSERT)_(?:STR)?EQ|TEST_ASSERT_EQUAL(?:_INT|_STRING)?) ?\(`
		library = `^\s*#\s*include [<"](gtest/|gmock/|catch2/|doctest|unity\.h|cmocka\.h)`
	)
	return project.Code{
		Declarations: project.Patterns{`\bTEST(_[FP])?\(\w+,\s*NAME\)`, `\bTEST_CASE\("NAME"`},
		Equalities: []project.Equality{
			{Pattern: equal + literal + `, .*\);\s*$`, Operands: 1},
			{Pattern: equal + `.*, ` + literal + `\);\s*$`, Operands: 1},
			{Pattern: `^\s*(?:REQUIRE|CHECK) ?\( ?[^!?]* == ` + literal + ` ?\);\s*$`, Operands: 1},
		},
		TestImports:   project.Patterns{library},
		TestDetection: project.Patterns{`getenv\("(GTEST|CTEST)_`},
		TestLibrary:   project.Patterns{`^\s*#\s*undef (EXPECT_|ASSERT_(EQ|TRUE)|TEST_ASSERT)`},
		SwitchedOff:   project.Patterns{`^\s*TEST(_[FP])?\(\w+,\s*DISABLED_`},
	}
}

// discover has builds use every core, and share their objects if the machine has ccache.
func discover(m *project.Machine) func(*project.Session) {
	hasCache := m.Holding("ccache") != nil
	return func(s *project.Session) {
		s.Env["CMAKE_BUILD_PARALLEL_LEVEL"] = strconv.Itoa(runtime.NumCPU())
		if dir := s.Inside.Home + "/" + compilerCache; hasCache {
			s.Set("CMAKE_C_COMPILER_LAUNCHER=ccache", "CMAKE_CXX_COMPILER_LAUNCHER=ccache")
			s.Set("CCACHE_DIR="+dir, "CCACHE_TEMPDIR="+dir+"/tmp")
		}
	}
}

// buildOwns takes all of a build for generated, unless it lies among the sources.
func buildOwns(build fs.FS, name string, _ bool) bool {
	_, err := fs.Lstat(build, lists)
	return err != nil || path.Base(name) == "CMakeFiles" || path.Base(name) == "_deps"
}
