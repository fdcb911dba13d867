package detect

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
)

var goTest = lazy.Regexp(`_test\.go$`)

func golang(s *source) (check, setup string) {
	patterns := []string{"./..."}
	if work, err := modfile.ParseWork("go.work", []byte(s.text["go.work"]), nil); err == nil && len(work.Use) > 0 {
		patterns = nil
		if !s.has("vendor/modules.txt") {
			setup = "go mod download"
		}
		for _, use := range work.Use {
			patterns = append(patterns, text.Word(strings.Replace("./"+path.Clean(use.Path)+"/...", "././", "./", 1)))
		}
	} else if !s.has("go.mod") {
		return "", ""
	} else if strings.Contains(s.text["go.mod"], "require") && !s.has("vendor/modules.txt") && (s.above == nil || !s.above.has("go.work")) {
		setup = "go mod download"
	}
	if len(s.matching(goTest)) > 0 {
		check = "go test " + strings.Join(slices.Compact(patterns), " ")
	}
	return check, setup
}

var cargoDependency = lazy.Regexp(`(?m)^\[[\w.'"() =-]*dependencies(\]\s*\w|\.)|^source = |^\[workspace[\].]`)

func rust(s *source) (check, setup string) {
	if !s.has("Cargo.toml") {
		return "", ""
	}
	isWorkspace := func(s *source) bool { return s != nil && strings.Contains(s.text["Cargo.toml"], "[workspace") }
	if cargoDependency.MatchString(s.text["Cargo.toml"]+"\n"+s.text["Cargo.lock"]) && (isWorkspace(s) || !isWorkspace(s.above)) {
		setup = "cargo fetch"
	}
	check = "cargo test"
	if isWorkspace(s) {
		check += " --workspace"
	}
	return check, setup
}

func maven(s *source) (check, setup string) {
	switch {
	case !s.has("pom.xml"):
		return "", ""
	case s.above != nil && strings.Contains(s.above.text["pom.xml"], "<module>"):
		up, _ := filepath.Rel(s.dir, s.above.dir)
		down, _ := filepath.Rel(s.above.dir, s.dir)
		return "mvn -B -o test -f " + up + "/pom.xml -am -pl " + text.Word(down), ""
	}
	// Surefire fetches its JUnit provider only when it runs tests.
	return "mvn -B -o test", "mvn -B -q test clean -Dmaven.test.failure.ignore=true"
}
