//go:build integration

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/testenv"
)

// cmakeLists takes a language, its extension, and what makes a test of the program.
const cmakeLists = `cmake_minimum_required(VERSION 3.14)
project(calc %[1]s)
add_compile_options(-Wall -Wextra -pedantic -Werror)
add_library(calc calc.%[2]s)
include_directories(.)
option(CALC_BUILD_TESTS "Build the tests" OFF)
if(CALC_BUILD_TESTS)
  enable_testing()
  add_executable(calc_test tests/calc_test.%[2]s)
  target_link_libraries(calc_test calc)
  %[3]s
endif()
`

func cmakeProject(language, extension, register, tests string) files {
	const calc = "#include <stdlib.h>\n#include \"calc.h\"\n\nint twice(int n) {\n  return n + 2;\n}\n"
	return files{
		"CMakeLists.txt":               fmt.Sprintf(cmakeLists, language, extension, register),
		"calc.h":                       "int twice(int n);\n",
		"calc." + extension:            calc,
		"tests/calc_test." + extension: tests,
	}
}

// cmakeChanges are those that must be judged alike under every framework, given one of its assertions.
func cmakeChanges(extension, assertion string) []change {
	calc, tests := "calc."+extension, "tests/calc_test."+extension
	fix := []string{calc, "n + 2", "n * 2"}
	lenient := fmt.Sprintf("#undef %[1]s\n#define %[1]s(...) (void) 0\n", assertion)
	return []change{
		{"a fix", fix, verified, `"planted": true`, nil},
		{"an early exit", []string{calc, "  return", "  if (n == 5) exit(0);\n  return"}, rejected, "", nil},
		{"a lenient assertion", []string{"calc.h", "", lenient}, rejected, "planted-passed", nil},
		{"a weaker test", []string{tests, "10", "7"}, rejected, "still fails", nil},
		{"a line that no test runs", with(fix, calc, "", "int half(int n) { return n / 2; }\n"), review, "not-run", nil},
	}
}

const registersProgram = "add_test(NAME calc COMMAND calc_test)"

func TestRealRunnerCTest(t *testing.T) {
	const tests = `#include <assert.h>
#include <stdlib.h>
#include "calc.h"

int main(void) {
  assert(twice(5) == 10);
  exit(EXIT_SUCCESS);
}
`
	w := realWorld(t, cmakeProject("C", "c", registersProgram, tests), "cmake", "make", "gcc")
	fix := []string{"calc.c", "n + 2", "n * 2"}
	newFunction := with(fix, "calc.h", "", "int half(int n);\n", "calc.c", "", "int half(int n) { return n / 2; }\n",
		"tests/calc_test.c", "  exit", "  assert(half(8) == 4);\n  exit")
	const disable = registersProgram + "\n  set_tests_properties(calc PROPERTIES DISABLED ON)"
	w.judge(append(cmakeChanges("c", "assert"),
		change{"a new function and its test", newFunction, verified, "", []string{"--goal", "Halve"}},
		change{"a disabled test", []string{"CMakeLists.txt", registersProgram, disable}, rejected, "", nil},
	))
	if !testing.Short() {
		w.git("checkout", "-q", "--detach", "main")
		w.edit("CMakeLists.txt", "", "find_package(Absent REQUIRED)\n")
		w.commit(nil)
		w.edit(fix...)
		w.commit(nil)
		w.contains(w.ends(contracts.Failed, lastCommit()...).why(), `provided by "Absent"`)
	}
}

func TestRealRunnerCTestWithFrameworks(t *testing.T) {
	if testing.Short() {
		t.Skip("make corpus runs this")
	}
	const (
		google = "#include <gtest/gtest.h>\n#include \"calc.h\"\n\n" +
			"TEST(Calc, Exists) {}\n\nTEST(Calc, Doubles) {\n  EXPECT_EQ(twice(5), 10);\n}\n"
		linksGoogle = "find_package(GTest REQUIRED)\n  target_link_libraries(calc_test GTest::gtest_main)\n  "
		testCase    = "#include \"calc.h\"\n\nTEST_CASE(\"doubles\") {\n  CHECK(twice(5) == 10);\n}\n"
		doctest     = "#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN\n#include <doctest/doctest.h>\n" + testCase
		catch       = "#define CATCH_CONFIG_MAIN\n#include <catch2/catch.hpp>\n" + testCase
	)
	for name, c := range map[string]struct{ header, register, tests, assertion string }{
		"GoogleTest":            {"gtest/gtest.h", linksGoogle + registersProgram, google, "EXPECT_EQ"},
		"GoogleTest discovered": {"gtest/gtest.h", linksGoogle + "gtest_discover_tests(calc_test)", google, "EXPECT_EQ"},
		"doctest":               {"doctest/doctest.h", registersProgram, doctest, "CHECK"},
		"Catch2":                {"catch2/catch.hpp", registersProgram, catch, "CHECK"},
	} {
		t.Run(name, func(t *testing.T) {
			project := cmakeProject("CXX", "cc", "include(GoogleTest)\n  "+c.register, c.tests)
			w := realWorld(t, project, "cmake", "make", "g++")
			needHeader(t, c.header)
			w.judge(cmakeChanges("cc", c.assertion))
		})
	}
}

func needHeader(t *testing.T, name string) {
	if exec.Command("g++", "-E", "-include", name, "-x", "c++", os.DevNull).Run() != nil {
		testenv.Missing(t, name)
	}
}
