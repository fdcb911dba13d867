package toolchain

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/r1/r1/libs/secret"
	"github.com/r1/r1/libs/text/lazy"
)

// installation is a kind of folder that a toolchain is installed in. Marks and parts are patterns under its root.
type installation struct {
	// marks must all be there.
	marks []string
	// parts are what is lent of it, since the user may keep files of their own beside them. Nil stands for all of it.
	parts []string
	// shared parts are lent too, unless the root is also a project's. The programs in bin are then lent one by one.
	shared []string
}

var prefixParts = []string{"bin", "lib", "lib64", "libexec", "include", "share", "ssl", "etc"}

var installations = []installation{
	{marks: []string{"pkg/tool", "bin/go"}},
	{marks: []string{"lib/modules", "bin/java"}},
	{marks: []string{"bin/m2.conf"}, parts: []string{"bin", "boot", "lib", "conf/logging", "conf/toolchains.xml"}},
	{marks: []string{"Cellar"}, parts: []string{
		"bin", "sbin", "lib", "include", "share", "opt", "Cellar", "Caskroom", "Frameworks", "Homebrew", "Library",
		"etc/openssl*", "etc/ca-certificates",
	}},
	{marks: []string{"conda-meta"}, parts: []string{"lib/python3*"}, shared: []string{"[^.]*"}},
	{marks: []string{"pyvenv.cfg"}, parts: []string{"pyvenv.cfg", "lib/py*", "lib64"}, shared: prefixParts},
	{marks: []string{"lib/python3*/os.py"}, parts: []string{"lib/python3*"}, shared: prefixParts},
	{marks: []string{"include/node"}, parts: []string{"include/node", "lib/node_modules"}, shared: prefixParts},
	{marks: []string{"lib/ruby"}, parts: []string{"lib/ruby"}, shared: prefixParts},
	{marks: []string{"lib/rustlib"}, parts: []string{"lib/rustlib"}, shared: prefixParts},
	{marks: []string{"lib/node_modules"}, parts: []string{"lib/node_modules"}},

	// .NET, Zig and pnpm keep their programs at the root.
	{marks: []string{"dotnet", "host/fxr"}, parts: []string{"host", "sdk*", "shared", "packs", "templates"}},
	{marks: []string{"zig", "lib/std"}, parts: []string{"lib"}},
	{marks: []string{"global/*/node_modules"}, parts: []string{"global", ".tools", "nodejs"}},
}

// projectMarks show that a folder is somebody's work, whatever else has been installed in it.
var projectMarks = []string{".git", ".hg", ".env", "pyproject.toml", "setup.py", "package.json", "Gemfile"}

// glob lists what matches a pattern under a folder. Unlike filepath.Glob, it takes the folder's own name as it is, and
// lists a folder only for a part of the pattern that needs it.
func glob(dir, pattern string) (found []string) {
	if !strings.ContainsAny(pattern, "*[") {
		if path := filepath.Join(dir, pattern); exists(path) {
			return []string{path}
		}
		return nil
	}
	first, rest, _ := strings.Cut(pattern, "/")
	if !strings.ContainsAny(first, "*[") {
		return glob(filepath.Join(dir, first), rest)
	}
	entries, _ := os.ReadDir(dir) // What cannot be listed has no match.
	for _, e := range entries {
		if matches, _ := filepath.Match(first, e.Name()); matches {
			found = append(found, glob(filepath.Join(dir, e.Name()), rest)...)
		}
	}
	return found
}

// allowInstallation allows the toolchain at a root, and reports whether there is one.
func (h *Host) allowInstallation(root string) bool {
	if found, seen := h.installed[root]; seen {
		return found
	}
	has := func(pattern string) bool { return glob(root, pattern) != nil }
	at := slices.IndexFunc(installations, func(kind installation) bool {
		return !slices.ContainsFunc(kind.marks, func(mark string) bool { return !has(mark) })
	})
	h.installed[root] = root != "/usr" && at >= 0 && h.lendable(root)
	if !h.installed[root] {
		return false
	}
	for _, part := range installations[at].lent(root) {
		if !h.readable(part) {
			h.allow(part)
		}
	}
	if settings := root + "/conf/settings.xml"; has("bin/m2.conf") && !holdsMavenPassword(settings) {
		h.allow(settings)
	}
	h.roots = append(h.roots, root)
	if has("pyvenv.cfg") {
		h.Interpreter(root)
	}
	return true
}

// lent returns the paths that are lent of an installation. That is its root, if it holds nothing else.
func (kind installation) lent(root string) (paths []string) {
	patterns := kind.parts
	if !slices.ContainsFunc(projectMarks, func(mark string) bool { return exists(filepath.Join(root, mark)) }) {
		patterns = slices.Concat(kind.shared, kind.parts)
	}
	for _, pattern := range patterns {
		paths = append(paths, glob(root, pattern)...)
	}
	other := func(entry string) bool {
		return !slices.Contains(paths, entry) && !boilerplate.MatchString(filepath.Base(entry))
	}
	if kind.parts == nil || !slices.ContainsFunc(glob(root, "*"), other) {
		return []string{root}
	}
	return paths
}

var (
	boilerplate   = lazy.Regexp(`^((README|CHANGELOG)\.md|LICENSE|\.gitignore|CACHEDIR\.TAG)$`)
	xmlComment    = lazy.Regexp(`(?s)<!--.*?-->`)
	mavenPassword = lazy.Regexp(`<(password|passphrase|httpHeaders)>`)
)

func holdsMavenPassword(settings string) bool {
	content, _ := os.ReadFile(settings) // What cannot be read holds nothing.
	inForce := xmlComment().ReplaceAllString(string(content), "")
	return mavenPassword.MatchString(inForce) || secret.InScript(inForce)
}

// allowModules allows a folder of Node's packages, without what builds have left in it.
func (h *Host) allowModules(dir string) {
	if !h.readable(dir) && h.allow(dir) {
		h.private = append(h.private, glob(dir, ".cache")...)
	}
}

// versionManagers maps a manager's directory to the variable that names it.
var versionManagers = map[string]string{
	".pyenv": "PYENV_ROOT", "pyenv": "PYENV_ROOT", ".rbenv": "RBENV_ROOT", ".nodenv": "NODENV_ROOT",
	".asdf": "ASDF_DATA_DIR", "mise": "MISE_DATA_DIR", ".volta": "VOLTA_HOME",
}

// allowManager allows a version manager with all that it has installed, and reports whether there is one at a root.
func (h *Host) allowManager(root string) bool {
	variable, known := versionManagers[filepath.Base(root)]
	inUse := func(name string) bool { return exists(filepath.Join(root, name)) }
	if !known || !slices.ContainsFunc([]string{"shims", "versions", "installs", "tools"}, inUse) || !h.allow(root) {
		return false
	}
	if h.managers[variable] == "" {
		h.private = append(h.private, glob(root, "vars")...) // The variables that rbenv-vars gives to every program.
		for _, pattern := range []string{"versions/*", "versions/*/envs/*", "installs/*/*", "tools/image/*/*"} {
			h.managed = append(h.managed, glob(root, pattern)...)
		}
	}
	h.managers[variable] = root
	return true
}

// settingsFiles are where an installation keeps settings and variables, which may be credentials.
var settingsFiles = []string{
	"etc/npmrc", "pip.conf", ".condarc", "condarc", "conda-meta/state", "etc/conda/activate.d/*",
	"lib/python3*/site-packages/sitecustomize.py",
}

// activation matches the scripts that enter a virtual environment. People add their variables to them.
const activation = "bin/*[aA]ctivate*"

// Secrets lists the files and folders with credentials that may lie under a readable path.
func (h *Host) Secrets() []string { return h.secrets() }

func (h *Host) findSecrets() []string {
	secrets := slices.Clone(h.private)
	suspects := []string{"/usr/etc/npmrc", "/usr/local/etc/npmrc", "/usr/local/pip.conf"}
	for _, root := range slices.Concat(h.roots, h.managed) {
		for _, pattern := range settingsFiles {
			suspects = append(suspects, glob(root, pattern)...)
		}
		secrets = append(secrets, glob(root, ".env*")...)
		if exists(root + "/pyvenv.cfg") {
			secrets = append(secrets, glob(root, activation)...)
		}
	}
	// Only those that hold one are hidden, since Yarn gives up at settings that it cannot read.
	for _, path := range suspects {
		content, err := os.ReadFile(path)
		if !os.IsNotExist(err) && (err != nil || holdsCredential(string(content))) {
			secrets = append(secrets, path)
		}
	}
	for _, root := range h.roots {
		secrets = append(secrets, h.scriptsWithCredentials(root+"/bin")...)
	}
	if strings.HasPrefix(h.home, "/usr/") {
		secrets = append(secrets, h.home)
	}
	return secrets
}

var credentialKey = lazy.Regexp(`(?i)auth|token|pass|key|secret|/t/`)

func holdsCredential(settings string) bool {
	return credentialKey.MatchString(settings) || secret.CleanURLs(settings) != settings || secret.InScript(settings)
}

// scriptsWithCredentials lists those in a folder that is lent whole, where the user may have put scripts of their own.
func (h *Host) scriptsWithCredentials(dir string) (found []string) {
	entries, _ := os.ReadDir(dir)
	if !h.readable(dir) || len(entries) >= crowded {
		return nil
	}
	for _, e := range entries {
		path := filepath.Join(dir, e.Name())
		if !e.Type().IsRegular() {
			continue
		}
		if script, _, _ := inspect(path); secret.InScript(script) {
			found = append(found, path)
		}
	}
	return found
}
