package jvm

import (
	_ "embed"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/text/lazy"
)

const (
	wrapper    = "gradlew"
	wrapperJar = "gradle/wrapper/gradle-wrapper.jar"
	// distributions is the host of Gradle itself.
	distributions = "services.gradle.org"
	provideGradle = "r1-provide-gradle"
)

var (
	gradleBuilds = []string{"build.gradle", "build.gradle.kts"}
	gradleRoots  = []string{"settings.gradle", "settings.gradle.kts"}

	//go:embed helpers/provide-gradle.sh
	provideGradleScript string
	//go:embed helpers/fetch.gradle
	fetchScript string
)

func detectGradle(f *project.Folder) (check, setup string) {
	const test = " --offline test"
	isBuild := f.Has(gradleBuilds...) || f.Has(gradleRoots...)
	if !isBuild || f.Has("pom.xml") || len(f.Matching(`(^|/)\w*[tT]ests?/.*\.(java|kt|groovy|scala)$`)) == 0 {
		return "", ""
	}
	if !f.Has(gradleRoots...) && f.Above.Has(gradleRoots...) {
		up, _ := filepath.Rel(f.Dir, f.Above.Dir) // Both lie in the repository.
		return gradleOf(f.Above, up) + test, ""
	}
	program := gradleOf(f, ".")
	setup = program + " -q -Dorg.gradle.configuration-cache=false -Pr1.fetch test"
	if program != gradle {
		setup = provideGradle + " && " + setup
	}
	return program + test, setup
}

// gradleOf returns the command that starts a build's Gradle, given the way to its folder.
func gradleOf(root *project.Folder, way string) string {
	if root.Has(wrapper) && root.Has(wrapperJar) {
		return "bash " + filepath.Join(way, wrapper) // It is often committed with no leave to run.
	}
	return gradle
}

// discoverGradle lends the versions that wrappers have fetched, and the libraries. The settings beside them stay out.
func discoverGradle(m *project.Machine) func(*project.Session) {
	home := m.Vars["GRADLE_USER_HOME"]
	if home == "" {
		home = m.Home + "/.gradle"
	}
	hasLibraries := m.Lend(home + "/caches/modules-2")
	links := map[string]string{}
	var markers []string
	for _, marker := range project.Glob(home, "wrapper/dists/*/*/*.zip.ok") {
		for _, lib := range project.Glob(filepath.Dir(marker), "*/lib") {
			if dir := filepath.Dir(lib); m.Lend(lib) && m.Lend(dir+"/bin") {
				links[strings.TrimPrefix(dir, home)] = dir
				markers = append(markers, strings.TrimPrefix(marker, home))
			}
		}
	}
	return func(s *project.Session) {
		s.Env["GRADLE_USER_HOME"] = s.Inside.Home + "/.gradle"
		s.Env["GRADLE_OPTS"] = javaFolders(s) + " -Dorg.gradle.caching=false -Dorg.gradle.daemon=false"
		if hasLibraries {
			s.Env["GRADLE_RO_DEP_CACHE"] = home + "/caches"
		}
		s.Tools[gradleSettings] = ""
		s.Tools["bin/"+provideGradle] = provideGradleScript
		s.Home[".gradle/init.d/r1-fetch.gradle"] = fetchScript
		s.Links[".gradle/"+gradleSettings] = s.Inside.Tools + "/" + gradleSettings
		for name, dir := range links {
			s.Links[".gradle"+name] = dir
		}
		for _, name := range markers {
			s.Home[".gradle"+name] = ""
		}
	}
}

var (
	// notation captures the name and any version in "group:artifact:version", and namedParts the same in its long form.
	notation   = lazy.Regexp(`["']([\w-]+(?:\.[\w-]+)*:[\w.-]+)(?::([^"':\s]+))?["']`)
	namedParts = lazy.Regexp(`group\W+([\w.-]+)\W+name\W+([\w.-]+)(?:\W+version\W+([\w.+-]+))?`)
	pluginID   = lazy.Regexp(`\bid[ (]+["']([\w.-]+)["']\)? +version[ (]+["']([^"']+)`)
	repository = lazy.Regexp(`\b(?:maven|ivy)\s*(?:\([^)]*|\{[^}]*)`)
)

// readGradle reads a script or a catalog of versions. A script is code, so this finds only what it says outright.
func readGradle(f *project.Facts, content string) {
	for _, pattern := range []lazy.Pattern{notation, pluginID} {
		for _, m := range pattern().FindAllStringSubmatch(content, -1) {
			f.Need(m[1], m[2])
		}
	}
	for _, m := range namedParts().FindAllStringSubmatch(content, -1) {
		f.Need(fmt.Sprintf("%s:%s", m[1], m[2]), m[3])
	}
	f.From(repository().FindAllString(content, -1)...)
}
