package deps

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/mod/modfile"

	"github.com/r1/r1/libs/text/lazy"
)

// readers take what they can from a file. One that is malformed fails setup, which says so.
var readers = map[string]func(*facts, string){
	"package.json": packageJSON, "package-lock.json": npmLock, "npm-shrinkwrap.json": npmLock, "pnpm-lock.yaml": pnpmLock, "yarn.lock": yarnLock,
	"pnpm-workspace.yaml": pnpmWorkspace, "go.mod": goMod, "go.sum": func(*facts, string) {}, "pom.xml": pom, "setup.py": setupPy, "setup.cfg": setupCfg, "Gemfile": gemfile,
	"pyproject.toml": tomlManifest, "Cargo.toml": tomlManifest, "Pipfile": tomlManifest, "Cargo.lock": tomlLock, "uv.lock": tomlLock, "poetry.lock": tomlLock,
}

var fromElsewhere = lazy.Regexp(`^(npm:|github:|gitlab:|git@|[\w-]+/[\w.-]+(#|$))|\.(tgz|tar\.gz)$`)

func packageJSON(f *facts, content string) {
	var p struct {
		Scripts, Dependencies, DevDependencies, OptionalDependencies, PeerDependencies map[string]string
		Overrides, Resolutions, Pnpm                                                   json.RawMessage
	}
	_ = json.Unmarshal([]byte(content), &p)
	for _, group := range []map[string]string{p.Dependencies, p.DevDependencies, p.OptionalDependencies, p.PeerDependencies} {
		for name, version := range group {
			f.need(name, version)
			f.addresses(version)
			if fromElsewhere.MatchString(version) {
				f.sources[version] = true
			}
		}
	}
	for _, name := range strings.Fields("preinstall install postinstall preprepare prepare postprepare pnpm:devPreinstall") {
		f.scripts["the "+name+" script"] = p.Scripts[name]
	}
	f.addresses(string(slices.Concat(p.Overrides, p.Resolutions, p.Pnpm)))
	var pnpm struct{ OnlyBuiltDependencies []string }
	_ = json.Unmarshal(p.Pnpm, &pnpm)
	for _, name := range pnpm.OnlyBuiltDependencies {
		f.scripts["the scripts of "+name] = "allowed"
	}
}

func npmLock(f *facts, content string) {
	var lock struct {
		Packages map[string]struct {
			Version, Resolved string
			Link              bool
		}
	}
	_ = json.Unmarshal([]byte(content), &lock)
	for place, p := range lock.Packages {
		if at := strings.LastIndex(place, "node_modules/"); at >= 0 && !p.Link {
			f.need(place[at+len("node_modules/"):], p.Version)
			f.addresses(p.Resolved)
		}
	}
}

var (
	pnpmPackage = lazy.Regexp(`(?m)^  '?/?(@?[^@\s'(]+)@([^\s'(]+)'?:$`)
	yarnPackage = lazy.Regexp(`(?m)^"?(@?[^@\s"]+)@.*:\n  version:? "?([^"\s]+)`)
	resolution  = lazy.Regexp(`(?m)^\s+(resolution:|resolved ).*`)
	builds      = lazy.Regexp(`(?m)^(onlyBuiltDependencies|allowBuilds|dangerouslyAllowAllBuilds|configDependencies|pnpmfile):.*(\n[ -].*)*`)
)

func pnpmLock(f *facts, content string) { f.listed(pnpmPackage, content) }
func yarnLock(f *facts, content string) { f.listed(yarnPackage, content) }

func (f *facts) listed(entry lazy.Pattern, lock string) {
	for _, m := range entry().FindAllStringSubmatch(lock, -1) {
		f.need(m[1], m[2])
	}
	f.addresses(strings.Join(resolution().FindAllString(lock, -1), "\n"))
}

func pnpmWorkspace(f *facts, content string) {
	settings(f, content)
	for _, m := range builds().FindAllStringSubmatch(content, -1) {
		f.scripts[m[1]] = m[0]
	}
}

var remark = lazy.Regexp(`(?m)(^|\s)[#;].*`)

// settings reads any file in which an address can only be that of a registry.
func settings(f *facts, content string) { f.addresses(remark().ReplaceAllString(content, "")) }

func requirements(f *facts, content string) {
	settings(f, content)
	for line := range strings.Lines(remark().ReplaceAllString(content, "")) {
		line = strings.Trim(line, " \t\\\n")
		if line != "" && line[0] != '-' {
			f.need(line, "")
		}
	}
}

func goMod(f *facts, content string) {
	mod, err := modfile.Parse("go.mod", []byte(content), nil)
	if err != nil {
		return
	}
	for _, r := range mod.Require {
		f.need(r.Mod.Path, r.Mod.Version)
	}
	for _, r := range mod.Replace {
		if r.New.Version != "" && r.New.Path != r.Old.Path {
			f.sources[r.New.Path+" in the place of "+r.Old.Path] = true
		}
	}
}

var (
	needsKey  = lazy.Regexp(`(^|\.)([\w-]*dependencies|dependency-groups\.[^.]+|optional-dependencies\.[^.]+|requires|(dev-)?packages)$`)
	sourceKey = lazy.Regexp(`(^|\.)(sources?|index|patch|replace|registries|[\w-]*index-url|find-links)$`)
)

// tomlManifest walks a manifest, whose keys are not ours to know.
func tomlManifest(f *facts, content string) {
	var walk func(key string, value any)
	walk = func(key string, value any) {
		table, _ := value.(map[string]any)
		list, _ := value.([]any)
		isNeeds := needsKey.MatchString(key) && !strings.HasSuffix(key, "optional-dependencies") && !strings.HasPrefix(key, ".tool.setuptools") && !strings.HasSuffix(key, "poetry.packages")
		if isNeeds || sourceKey.MatchString(key) && !strings.Contains(key, "urls") {
			f.addresses(fmt.Sprint(value))
		}
		for _, item := range list {
			if requirement, ok := item.(string); ok && isNeeds && !strings.HasPrefix(key, ".tool.hatch") {
				f.need(requirement, "")
			}
		}
		for name, inner := range table {
			options, _ := inner.(map[string]any)
			version, _ := inner.(string)
			if detailed, _ := options["version"].(string); isNeeds {
				f.need(name, cmp.Or(version, detailed))
			} else {
				walk(key+"."+name, inner)
			}
		}
		if key == ".build-system.backend-path" {
			f.scripts["the build backend"] = fmt.Sprint(value)
		}
	}
	var manifest map[string]any
	_ = toml.Unmarshal([]byte(content), &manifest)
	walk("", manifest)
}

func tomlLock(f *facts, content string) {
	var lock struct {
		Package []struct{ Name, Version string }
	}
	_ = toml.Unmarshal([]byte(content), &lock)
	for _, p := range lock.Package {
		f.need(p.Name, p.Version)
	}
	f.addresses(strings.Join(lockedPlace().FindAllString(content, -1), "\n"))
}

var (
	lockedPlace = lazy.Regexp(`\b(source|url|git|registry) = "[^"]*"`)
	artifact    = lazy.Regexp(`(?s)<(dependency|plugin|extension)>.*?</artifactId>(\s*<version>[^<]*)?`)
	element     = lazy.Regexp(`<(groupId|artifactId|version)>\s*([^<\s]*)`)
	repository  = lazy.Regexp(`(?s)<(pluginR|r)epositories>.*?</(pluginR|r)epositories>`)
)

func pom(f *facts, content string) {
	for _, entry := range artifact().FindAllString(content, -1) {
		parts := map[string]string{}
		for _, m := range element().FindAllStringSubmatch(entry, -1) {
			parts[m[1]] = m[2]
		}
		f.need(strings.TrimPrefix(parts["groupId"]+":"+parts["artifactId"], ":"), parts["version"])
	}
	f.addresses(strings.Join(repository().FindAllString(content, -1), "\n"))
}

var (
	requires = lazy.Regexp(`(?s)(_requires?|REQUIRE\w*)\s*=\s*(\[.*?\]\s*[,)\n]|\{.*?\})`)
	quoted   = lazy.Regexp(`"[^"\n]*"|'[^'\n]*'`)
	acts     = lazy.Regexp(`(?m)^.*(\bimport\b|\w\(|cmdclass).*$`)
	harmless = lazy.Regexp(`(from setuptools )?import (setuptools|setup|find_packages|, )+|\b(setuptools\.)?(setup|find_(namespace_)?packages)\(`)
	cfgNeeds = lazy.Regexp(`(?m)^\w*_require\w*\s*=(.*(?:\n[ \t]+.*)*)`)
	gem      = lazy.Regexp(`(?m)^\s*gem\s+["']([^"']+)`)
)

// setupPy is a program. Only lines that import or call something other than setuptools count as its script.
func setupPy(f *facts, content string) {
	for _, m := range requires().FindAllStringSubmatch(content, -1) {
		for _, word := range quoted().FindAllString(m[2], -1) {
			f.need(word[1:len(word)-1], "")
		}
		f.addresses(m[2])
	}
	f.scripts["setup.py"] = strings.Join(acts().FindAllString(harmless().ReplaceAllString(content, ""), -1), "\n")
}

func setupCfg(f *facts, content string) {
	for _, m := range cfgNeeds().FindAllStringSubmatch(content, -1) {
		requirements(f, m[1])
	}
}

func gemfile(f *facts, content string) {
	settings(f, content)
	for _, m := range gem().FindAllStringSubmatch(content, -1) {
		f.need(m[1], "")
	}
}
