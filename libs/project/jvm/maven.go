package jvm

import (
	"path/filepath"
	"strings"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
)

func detectMaven(f *project.Folder) (check, setup string) {
	if !f.Has("pom.xml") {
		return "", ""
	}
	if f.Above.Says("pom.xml", "<module>") {
		up, _ := filepath.Rel(f.Dir, f.Above.Dir) // Both lie in the repository.
		down, _ := filepath.Rel(f.Above.Dir, f.Dir)
		return "mvn -B -o test -f " + up + "/pom.xml -am -pl " + text.Word(down), ""
	}
	return "mvn -B -o test", fetchForMaven
}

// fetchForMaven has Surefire start, since it fetches its provider only then, and find no test to run. It cleans up
// afterwards, and not module by module, because one may need what another has built.
const fetchForMaven = "mvn -B -q test '-Dtest=*#onlyFetch' -Dsurefire.failIfNoSpecifiedTests=false " +
	"-DfailIfNoTests=false -Dmaven.test.failure.ignore=true && mvn -B -q clean"

var (
	artifact     = lazy.Regexp(`(?s)<(dependency|plugin|extension)>.*?</artifactId>(\s*<version>[^<]*)?`)
	coordinate   = lazy.Regexp(`<(groupId|artifactId|version)>\s*([^<\s]*)`)
	repositories = lazy.Regexp(`(?s)<(pluginR|r)epositories>.*?</(pluginR|r)epositories>`)
)

func readPOM(f *project.Facts, content string) {
	for _, entry := range artifact().FindAllString(content, -1) {
		parts := map[string]string{}
		for _, m := range coordinate().FindAllStringSubmatch(entry, -1) {
			parts[m[1]] = m[2]
		}
		f.Need(strings.TrimPrefix(parts["groupId"]+":"+parts["artifactId"], ":"), parts["version"])
	}
	f.From(repositories().FindAllString(content, -1)...)
}

// testProperty matches a property that says which tests run, or how.
const testProperty = `<(skipTests|test|groups|excludedGroups|argLine|maven\.test\.[\w.]+|` +
	`surefire\.[\w.]*(skip|clude)[\w.]*)>[^<]*</[\w.]+>`

func blendPOM(code, harness string) string {
	for _, section := range []string{`<profiles>.*?</profiles>`, `<build>.*</build>`, `<modules>.*?</modules>`} {
		var left []string
		code, left = project.BlendSections(code, harness, "(?s)"+section)
		if at := strings.LastIndex(code, "</project>"); at >= 0 {
			code = code[:at] + strings.Join(left, "\n") + code[at:]
		}
	}
	code, _ = project.BlendSections(code, harness, testProperty) // A property has no place of its own to go back to.
	return code
}
