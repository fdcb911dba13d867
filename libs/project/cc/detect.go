package cc

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/text/lazy"
)

const (
	lists = "CMakeLists.txt"
	// debianGoogleTest is where Debian and Ubuntu keep its source.
	debianGoogleTest = "/usr/src/googletest"
)

var (
	comment      = lazy.Regexp(`(?m)#.*`)
	enablesTests = lazy.Regexp(`(?i)\b(enable_testing\s*\(|include\s*\(\s*CTest\b)`)
	addsTests    = lazy.Regexp(`(?i)\b(add_test|\w+_(discover|add)_tests)\s*\(`)
	projectName  = lazy.Regexp(`(?i)\bproject\s*\(\s*"?([\w-]+)`)
	option       = lazy.Regexp(`(?i)\b(?:cmake_dependent_)?option\s*\(\s*([\w-]+)`)
	// testSwitch matches "FMT_TEST", "JSON_BuildTests" and "ENABLE_UNIT_TESTING".
	testSwitch = lazy.Regexp(`(?i)(^|_|build|enable|with)(unit_?)?test(s|ing)?$|(^|_)tests?_(build|enabled?)$`)
	// otherSwitch matches those that turn tests off, or that ask for more than the usual ones.
	otherSwitch = project.Patterns{
		`(?i)(^|_)(no|skip|disable|without|only|install|use|system|external|run)_`,
		`(?i)fuzz|bench|perf|stress|long|slow|cover|valgrind|mem|sanit|cuda|gpu|mpi|network|online|integration|extra`,
	}
	// testsTarget matches one that builds the tests, where the default one leaves them out.
	testsTarget = lazy.Regexp(`(?i)\badd_custom_target\s*\(\s*((?:build[_-]?|all[_-]|unit[_-]?)?tests)[\s)]`)
	downloads   = lazy.Regexp(`(?i)\b(?:FetchContent_Declare|CPMAddPackage)\s*\(\s*"?([\w:/-]+)`)
)

func detect(f *project.Folder) (check, setup string) {
	scripts := ownScripts(f)
	hasTests := addsTests.MatchString(scripts) || len(f.Matching(`(?i)^(unit_?)?tests?/`)) > 0
	if !f.Has(lists) || !enablesTests.MatchString(scripts) || !hasTests {
		return "", ""
	}
	dir := "build"
	if len(f.Matching(`(?i)^build(/|$)`)) > 0 {
		dir = "cmake-build"
	}
	configure := "cmake -S . -B " + dir + " -DCMAKE_BUILD_TYPE=Debug" + switches(scripts)
	steps := []string{configure, "cmake --build " + dir}
	if m := testsTarget().FindStringSubmatch(scripts); m != nil && strings.Contains(scripts, "EXCLUDE_FROM_ALL") {
		steps = append(steps, "cmake --build "+dir+" --target "+m[1])
	}
	steps = append(steps, "cd "+dir, "ctest --output-on-failure --no-tests=error")
	return strings.Join(steps, " && "), fetching(configure, scripts)
}

// ownScripts returns the project's CMake code, without that of the libraries which it has copied in.
func ownScripts(f *project.Folder) string {
	all := []string{f.Text[lists]}
	for _, name := range slices.Sorted(maps.Keys(f.Text)) {
		isScript := path.Base(name) == lists || path.Ext(name) == ".cmake"
		if isScript && name != lists && !copiedIn.Match(name) {
			all = append(all, f.Text[name])
		}
	}
	return comment().ReplaceAllString(strings.Join(all, "\n"), "")
}

// switches returns the flags that have the tests built.
func switches(scripts string) (flags string) {
	if m := projectName().FindStringSubmatch(scripts); m != nil {
		scripts = strings.ReplaceAll(scripts, "${PROJECT_NAME}", m[1])
	}
	var names []string
	if strings.Contains(scripts, "BUILD_TESTING") {
		names = append(names, "BUILD_TESTING")
	}
	for _, m := range option().FindAllStringSubmatch(scripts, -1) {
		if testSwitch.MatchString(m[1]) && !otherSwitch.Match(m[1]) {
			names = append(names, m[1])
		}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		flags += " -D" + name + "=ON"
	}
	return flags
}

// fetching returns the setup of a project that downloads libraries as it is configured, since checks have no network.
func fetching(configure, scripts string) string {
	wanted := downloads().FindAllStringSubmatch(scripts, -1)
	if wanted == nil {
		return ""
	}
	configure += " -DFETCHCONTENT_UPDATES_DISCONNECTED=ON"
	for _, m := range wanted {
		if name := strings.ToUpper(m[1]); name == "GOOGLETEST" || name == "GTEST" {
			return configure + " || " + configure + " -DFETCHCONTENT_SOURCE_DIR_" + name + "=" + debianGoogleTest
		}
	}
	return configure
}
