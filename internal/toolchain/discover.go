// Package toolchain makes the user's compilers, interpreters and module caches
// usable in a sandbox, and leaves out the credentials that lie beside them.
package toolchain

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Host is what a machine has installed.
type Host struct {
	vars map[string]string
	home string
	// path holds the directories of PATH that a sandbox may see.
	path     []string
	readOnly []string
	// managers holds the variables that locate version managers without HOME.
	managers map[string]string

	// plain holds the folders that have been looked at for an installation.
	plain map[string]bool

	goModules, cargoHome, mavenRepo string
	userSites                       []string
	// scopes holds the lines of an .npmrc that give a scope its registry.
	scopes []string
}

// Discover inspects the machine that has the given environment. It runs nothing.
func Discover(environ []string) *Host {
	h := &Host{vars: map[string]string{}, managers: map[string]string{}, plain: map[string]bool{}}
	for _, kv := range environ {
		name, value, _ := strings.Cut(kv, "=")
		h.vars[name] = value
	}
	h.home = filepath.Clean(cmp.Or(h.vars["HOME"], "/nonexistent"))
	h.readSettings()
	for _, dir := range filepath.SplitList(h.vars["PATH"] + ":/usr/local/bin:/usr/bin:/bin") {
		if dir = filepath.Clean(dir); !slices.Contains(h.path, dir) && h.allow(dir) {
			h.path = append(h.path, dir)
			h.allowPrograms(dir)
		}
	}
	h.findCaches()
	for _, name := range pathVars {
		h.allow(h.vars[name])
	}
	return h
}

// ReadOnly lists the paths that a sandbox needs for these toolchains.
func (h *Host) ReadOnly() []string { return h.readOnly }

// Without drops what lies under the given directories, such as a project's own
// virtual environment on PATH, which would lead back to the user's checkout.
func (h *Host) Without(dirs ...string) *Host {
	under := func(path string) bool {
		return slices.ContainsFunc(dirs, func(dir string) bool { return dir != h.home && strings.HasPrefix(path+"/", dir+"/") })
	}
	h.path, h.readOnly = slices.DeleteFunc(h.path, under), slices.DeleteFunc(h.readOnly, under)
	return h
}

// Interpreter makes readable the Python that a virtual environment was made from.
func (h *Host) Interpreter(venv string) { h.allowLinks(filepath.Join(venv, "bin", "python")) }

// Secrets lists files with credentials that may lie under a readable path.
func (h *Host) Secrets() []string {
	secrets := []string{"/usr/etc/npmrc", "/usr/local/etc/npmrc", "/usr/local/pip.conf"}
	for _, dir := range h.readOnly {
		for _, name := range []string{"etc/npmrc", "pip.conf", ".condarc"} {
			secrets = append(secrets, filepath.Join(dir, name))
		}
	}
	secrets = slices.DeleteFunc(secrets, func(path string) bool { // Yarn gives up at settings that it cannot read.
		content, err := os.ReadFile(path)
		return errors.Is(err, os.ErrNotExist) || err == nil && !credentialInURL.Match(content) && !credentialKey.Match(content)
	})
	if strings.HasPrefix(h.home, "/usr/") {
		secrets = append(secrets, h.home)
	}
	return secrets
}

// allow makes an existing path readable, unless it would expose far more than a tool.
func (h *Host) allow(path string) bool {
	target, err := filepath.EvalSymlinks(path)
	if err != nil || !filepath.IsAbs(path) || h.broad(path) || h.broad(target) {
		return false
	}
	if !slices.Contains(h.readOnly, path) {
		h.readOnly = append(h.readOnly, path)
	}
	return true
}

// broad reports whether dir holds a user's own files.
func (h *Host) broad(dir string) bool {
	if strings.HasPrefix(h.home+"/", strings.TrimSuffix(dir, "/")+"/") {
		return true
	}
	return slices.Contains([]string{"/tmp", "/var", "/etc", "/root", "/home", "/Users"}, dir) ||
		slices.Contains([]string{"/home", "/Users"}, filepath.Dir(dir)) ||
		slices.Contains([]string{".local", ".config", ".ssh", ".aws"}, filepath.Base(dir))
}

// versionManagers maps a manager's directory to the variable that names it.
var versionManagers = map[string]string{
	".pyenv": "PYENV_ROOT", "pyenv": "PYENV_ROOT", ".rbenv": "RBENV_ROOT", ".nodenv": "NODENV_ROOT",
	".asdf": "ASDF_DATA_DIR", "mise": "MISE_DATA_DIR", ".volta": "VOLTA_HOME",
}

// allowPrograms allows the installations behind the programs in a PATH directory.
func (h *Host) allowPrograms(dir string) {
	root := filepath.Dir(dir)
	if name, ok := versionManagers[filepath.Base(root)]; ok && h.allow(root) {
		h.managers[name] = root
		return
	}
	if exists(filepath.Join(dir, "rustup")) {
		h.findRust(root)
	}
	h.allowInstallation(root)
	names := []string{"go", "node", "npm", "python3", "python", "java", "mvn", "cargo", "ruby"}
	for _, name := range append(names, linksIn(dir)...) {
		h.allowLinks(filepath.Join(dir, name))
	}
}

// crowded is the number of programs at which a folder is taken for the system's, and is read no further.
const crowded = 500

func linksIn(dir string) (names []string) {
	folder, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer folder.Close()
	entries, err := folder.ReadDir(crowded)
	if err != nil || len(entries) == crowded {
		return nil
	}
	for _, e := range entries {
		if e.Type()&os.ModeSymlink != 0 {
			names = append(names, e.Name())
		}
	}
	slices.Sort(names)
	return names
}

// allowLinks follows a program's chain of links, allowing each step and the installation around it.
func (h *Host) allowLinks(program string) {
	for range 16 {
		target, err := os.Readlink(program)
		if err != nil {
			return
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(program), target)
		}
		program = target
		if isSystem(program) {
			continue
		} else if info, err := os.Stat(program); err != nil || !info.Mode().IsRegular() || info.Mode()&0o111 == 0 {
			continue
		}
		if modules, _, ok := strings.Cut(program, "/node_modules/"); ok {
			h.allow(modules + "/node_modules")
		} else if !h.allowInstallation(filepath.Dir(filepath.Dir(program))) {
			h.allow(program)
		}
	}
}

func isSystem(path string) bool {
	return strings.HasPrefix(path, "/usr/") || strings.HasPrefix(path, "/bin/") || strings.HasPrefix(path, "/etc/alternatives/")
}

// installationMarks are found at the root of Go, Java, Maven, Node, Python, Ruby, Rust, conda and Homebrew.
var installationMarks = []string{
	"pkg/tool", "lib/modules", "bin/m2.conf", "include/node", "lib/node_modules", "pyvenv.cfg", "lib/python3*/os.py",
	"lib/ruby", "lib/rustlib", "conda-meta", "Cellar",
}

func (h *Host) allowInstallation(root string) bool {
	if root == "/usr" || slices.Contains(h.readOnly, root) {
		return true
	} else if h.plain[root] {
		return false
	}
	h.plain[root] = true
	for _, mark := range installationMarks {
		if found, _ := filepath.Glob(filepath.Join(root, mark)); found != nil && h.allow(root) {
			h.allowLinks(filepath.Join(root, "bin", "python")) // A virtual environment's interpreter.
			return true
		}
	}
	return false
}

func (h *Host) findRust(cargoHome string) {
	h.cargoHome = cmp.Or(h.vars["CARGO_HOME"], cargoHome)
	for _, dir := range []string{h.vars["RUSTUP_HOME"], h.home + "/.rustup", cargoHome + "/../.rustup", cargoHome + "/../rustup"} {
		if dir = filepath.Clean(dir); h.allow(dir) {
			h.managers["RUSTUP_HOME"] = dir
			return
		}
	}
}

// cargoCaches are the parts of cargo's home that hold downloads and no token.
var cargoCaches = []string{"registry/index", "registry/cache", "git/db"}

func (h *Host) findCaches() {
	gopath, _, _ := strings.Cut(cmp.Or(h.vars["GOPATH"], h.home+"/go"), ":")
	if dir := cmp.Or(h.vars["GOMODCACHE"], gopath+"/pkg/mod"); h.allow(dir) {
		h.goModules = dir
	}
	h.cargoHome = cmp.Or(h.cargoHome, h.vars["CARGO_HOME"], h.home+"/.cargo")
	for _, cache := range cargoCaches {
		h.allow(filepath.Join(h.cargoHome, cache))
	}
	if dir := h.home + "/.m2/repository"; h.allow(dir) {
		h.mavenRepo = dir
	}
	sites, _ := filepath.Glob(cmp.Or(h.vars["PYTHONUSERBASE"], h.home+"/.local") + "/lib/python3*/site-packages")
	for _, site := range sites {
		if h.allow(site) {
			h.userSites = append(h.userSites, site)
		}
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
