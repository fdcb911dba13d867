package node

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/text/lazy"
)

// manifest is a package.json.
type manifest struct {
	Scripts, Dependencies, DevDependencies, OptionalDependencies, PeerDependencies map[string]string
	Workspaces, Overrides, Resolutions, Pnpm                                       json.RawMessage
	PackageManager, Main                                                           string
}

func parseManifest(content string) (m manifest) {
	_ = json.Unmarshal([]byte(content), &m) // What can be read of it will do.
	return m
}

func (m manifest) hasTests() bool {
	return m.Scripts["test"] != "" && !strings.Contains(m.Scripts["test"], "no test specified")
}

func scriptsOf(content string) []string {
	return slices.Collect(maps.Values(parseManifest(content).Scripts))
}

// fromElsewhere matches the versions "npm:other@1", "github:me/a", "me/a#main" and "a.tgz".
var fromElsewhere = lazy.Regexp(`^(npm:|github:|gitlab:|git@|[\w-]+/[\w.-]+(#|$))|\.(tgz|tar\.gz)$`)

const installScripts = "preinstall install postinstall preprepare prepare postprepare pnpm:devPreinstall"

func readPackage(f *project.Facts, content string) {
	m := parseManifest(content)
	groups := []map[string]string{m.Dependencies, m.DevDependencies, m.OptionalDependencies, m.PeerDependencies}
	for _, group := range groups {
		for name, version := range group {
			f.Need(name, version)
			f.From(version)
			if fromElsewhere.MatchString(version) {
				f.Sources = append(f.Sources, version)
			}
		}
	}
	for name := range strings.FieldsSeq(installScripts) {
		f.Scripts["the "+name+" script"] = m.Scripts[name]
	}
	f.From(string(m.Overrides), string(m.Resolutions), string(m.Pnpm))
	var pnpm struct{ OnlyBuiltDependencies []string }
	_ = json.Unmarshal(m.Pnpm, &pnpm) // There may be none.
	for _, name := range pnpm.OnlyBuiltDependencies {
		f.Scripts["the scripts of "+name] = "allowed"
	}
}

func readNpmLock(f *project.Facts, content string) {
	var lock struct {
		Packages map[string]struct {
			Version, Resolved string
			Link              bool
		}
	}
	_ = json.Unmarshal([]byte(content), &lock) // What can be read of it will do.
	for place, p := range lock.Packages {
		if at := strings.LastIndex(place, modules+"/"); at >= 0 && !p.Link {
			f.Need(place[at+len(modules+"/"):], p.Version)
			f.From(p.Resolved)
		}
	}
}

var (
	// These capture the name and the version of a locked package.
	pnpmPackage = lazy.Regexp(`(?m)^  '?/?(@?[^@\s'(]+)@([^\s'(]+)'?:$`)
	yarnPackage = lazy.Regexp(`(?m)^"?(@?[^@\s"]+)@.*:\n  version:? "?([^"\s]+)`)
	resolution  = lazy.Regexp(`(?m)^\s+(resolution:|resolved ).*`)
)

func readLock(entry lazy.Pattern) func(*project.Facts, string) {
	return func(f *project.Facts, content string) {
		for _, m := range entry().FindAllStringSubmatch(content, -1) {
			f.Need(m[1], m[2])
		}
		f.From(resolution().FindAllString(content, -1)...)
	}
}

// buildSetting matches a setting that lets code run on installation, with the lines below it.
var buildSetting = lazy.Regexp(
	`(?m)^(onlyBuiltDependencies|allowBuilds|dangerouslyAllowAllBuilds|configDependencies|pnpmfile):.*(\n[ -].*)*`)

func readPnpmWorkspace(f *project.Facts, content string) {
	project.ReadAddresses(f, content)
	for _, m := range buildSetting().FindAllStringSubmatch(content, -1) {
		f.Scripts[m[1]] = m[0]
	}
}
