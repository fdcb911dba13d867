package python

import (
	"fmt"
	"strings"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/text/lazy"
)

func readRequirements(f *project.Facts, content string) {
	project.ReadAddresses(f, content)
	for line := range strings.Lines(project.WithoutRemarks(content)) {
		line = strings.Trim(line, " \t\\\n")
		if line != "" && line[0] != '-' {
			f.Need(line, "")
		}
	}
}

var (
	// needsKey matches the keys of dependencies, and notNeeds those that only look so.
	needsKey = lazy.Regexp(`\.([\w-]*dependencies|(dependency-groups|optional-dependencies)\.[^.]+|` +
		`requires|(dev-)?packages)$`)
	notNeeds  = lazy.Regexp(`optional-dependencies$|^\.tool\.setuptools|poetry\.packages$`)
	sourceKey = lazy.Regexp(`\.(sources?|index|[\w-]*index-url|find-links)$`)
)

// readTOML walks a manifest, since each tool has keys of its own there.
func readTOML(f *project.Facts, content string) {
	project.WalkTOML(content, func(key string, value any) bool {
		if sourceKey.MatchString(key) && !strings.Contains(key, "urls") {
			f.From(fmt.Sprint(value))
		}
		if key == ".build-system.backend-path" {
			f.Scripts["the build backend"] = fmt.Sprint(value)
		}
		if !needsKey.MatchString(key) || notNeeds.MatchString(key) {
			return true
		}
		f.NeedTable(value)
		list, _ := value.([]any)
		for _, item := range list {
			if requirement, ok := item.(string); ok && !strings.HasPrefix(key, ".tool.hatch") {
				f.Need(requirement, "")
			}
		}
		return false
	})
}

var (
	// requiresList captures the list in "install_requires=[...]" and "REQUIREMENTS = {...}".
	requiresList = lazy.Regexp(`(?s)(?:_requires?|REQUIRE\w*)\s*=\s*(\[.*?\]\s*[,)\n]|\{.*?\})`)
	quoted       = lazy.Regexp(`"[^"\n]*"|'[^'\n]*'`)
	// acts matches a line that imports or calls something, and harmless the uses of setuptools that every script has.
	acts     = lazy.Regexp(`(?m)^.*(\bimport\b|\w\(|cmdclass).*$`)
	harmless = lazy.Regexp(`(from setuptools )?import (setuptools|setup|find_packages|, )+|` +
		`\b(setuptools\.)?(setup|find_(namespace_)?packages)\(`)
	requiresOption = lazy.Regexp(`(?m)^\w*_require\w*\s*=(.*(?:\n[ \t]+.*)*)`)
)

func readSetupScript(f *project.Facts, content string) {
	for _, m := range requiresList().FindAllStringSubmatch(content, -1) {
		for _, word := range quoted().FindAllString(m[1], -1) {
			f.Need(word[1:len(word)-1], "")
		}
		f.From(m[1])
	}
	f.Scripts["setup.py"] = strings.Join(acts().FindAllString(harmless().ReplaceAllString(content, ""), -1), "\n")
}

func readSetupConfig(f *project.Facts, content string) {
	for _, m := range requiresOption().FindAllStringSubmatch(content, -1) {
		readRequirements(f, m[1])
	}
}
