// Package toolchain makes the user's compilers, interpreters and module caches
// usable in a sandbox, and leaves out the credentials that lie beside them.
package toolchain

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// Host is what a machine has installed.
type Host struct {
	vars map[string]string
	home string
	// path holds the directories of PATH that a sandbox may see.
	path     []string
	readOnly []string
	// reached has each readable path under its own name and its real one.
	reached []string
	// managers holds the variables that locate version managers without HOME.
	managers map[string]string

	// installed tells, for each folder that has been looked at, whether it is an installation. Roots lists those that
	// are, and managed those of version managers.
	installed      map[string]bool
	roots, managed []string
	// private lists what stays hidden under a readable path, whatever it holds.
	private []string
	secrets func() []string
	// withKeys lists the variables whose bundle of certificates holds a private key too. A copy without it is lent.
	withKeys []string

	goModules, cargoHome, mavenRepo string
	userSites                       []string
	// scopes holds the lines of an .npmrc that give a scope its registry.
	scopes []string
}

// Discover inspects the machine that has the given environment. It runs nothing.
func Discover(environ []string) *Host {
	h := &Host{vars: map[string]string{}, managers: map[string]string{}, installed: map[string]bool{}}
	h.secrets = sync.OnceValue(h.findSecrets)
	for _, kv := range environ {
		name, value, _ := strings.Cut(kv, "=")
		h.vars[name] = value
	}
	h.home = filepath.Clean(cmp.Or(h.vars["HOME"], "/nonexistent"))
	h.readSettings()
	for _, dir := range filepath.SplitList(h.vars["PATH"] + ":/usr/local/bin:/usr/bin:/bin") {
		dir = filepath.Clean(dir)
		if !slices.Contains(h.path, dir) && h.lendable(dir) {
			h.path = append(h.path, dir)
			h.allowToolchain(dir)
		}
	}
	h.findCaches()
	for _, name := range pathVars {
		if slices.Contains(authorityVars, name) && !h.readable(h.vars[name]) && holdsPrivateKey(h.vars[name]) {
			h.withKeys = append(h.withKeys, name)
		} else {
			h.allow(h.vars[name])
		}
	}
	h.allowPackages(h.vars["PIP_FIND_LINKS"])
	for _, path := range filepath.SplitList(h.vars["R1_TOOLS"]) {
		h.allow(filepath.Clean(path))
	}
	for _, dir := range h.path {
		h.allowPrograms(dir)
	}
	return h
}

// ReadOnly lists the paths that a sandbox needs for these toolchains.
func (h *Host) ReadOnly() []string { return h.readOnly }

// Without drops what lies under the given directories, such as a project's own
// virtual environment on PATH, which would lead back to the user's checkout.
func (h *Host) Without(dirs ...string) *Host {
	dirs = slices.DeleteFunc(slices.Clone(dirs), func(dir string) bool { return dir == h.home })
	dropped := func(path string) bool { return under(path, dirs) || under(realPath(path), dirs) }
	h.path, h.readOnly = slices.DeleteFunc(h.path, dropped), slices.DeleteFunc(h.readOnly, dropped)
	return h
}

// Interpreter makes readable the Python that a virtual environment was made from.
func (h *Host) Interpreter(venv string) { h.allowProgram(filepath.Join(venv, "bin", "python"), true) }

// lendable reports whether a path exists, and is not one that would expose far more than a tool.
func (h *Host) lendable(path string) bool {
	target, err := filepath.EvalSymlinks(path)
	return err == nil && filepath.IsAbs(path) && !h.broad(path) && !h.broad(target)
}

// allow makes a path readable, with all that is under it, if it is lendable.
func (h *Host) allow(path string) bool {
	if !h.lendable(path) {
		return false
	}
	if !slices.Contains(h.readOnly, path) {
		h.readOnly = append(h.readOnly, path)
		h.reached = append(h.reached, path, realPath(path))
	}
	return true
}

// readable reports whether a path has been allowed, or is the system's.
func (h *Host) readable(path string) bool {
	return isSystem(path) || under(path, h.reached)
}

// under reports whether a path is one of some folders, or lies in one.
func under(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return strings.HasPrefix(path+"/", dir+"/") })
}

// realPath follows the links in a path, if it exists.
func realPath(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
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

// allowToolchain allows the toolchain that a folder on PATH is part of, if it is part of one.
func (h *Host) allowToolchain(dir string) {
	root := filepath.Dir(dir)
	if exists(filepath.Join(dir, "rustup")) {
		h.findRust(root)
	}
	switch {
	case h.allowManager(root), isSystem(realPath(dir)):
		h.allow(dir)
		h.allowInstallation(root)
	case filepath.Base(root) == "node_modules":
		h.allowModules(root)
	case !h.allowInstallation(root):
		h.allowInstallation(dir)
	}
}

func isSystem(path string) bool {
	return under(path, []string{"/usr", "/bin", "/sbin", "/etc/alternatives", "/nix/store"})
}

func holdsPrivateKey(bundle string) bool {
	content, _ := os.ReadFile(bundle) // What cannot be read holds nothing.
	return bytes.Contains(content, []byte("PRIVATE KEY-----"))
}

// allowPackages allows the archives in the folders where pip is told to look for some, which may be a user's downloads.
func (h *Host) allowPackages(places string) {
	for place := range strings.FieldsSeq(places) {
		place = strings.TrimPrefix(place, "file://")
		packages := slices.Concat(glob(place, "*.whl"), glob(place, "*-[0-9]*.tar.gz"), glob(place, "*-[0-9]*.zip"))
		if len(packages) == len(glob(place, "*")) {
			packages = []string{place}
		}
		for _, path := range packages {
			h.allow(path)
		}
	}
}

func (h *Host) findRust(cargoHome string) {
	h.cargoHome = cmp.Or(h.vars["CARGO_HOME"], cargoHome)
	for _, dir := range []string{h.vars["RUSTUP_HOME"], h.home + "/.rustup", cargoHome + "/../.rustup", cargoHome + "/../rustup"} {
		dir = filepath.Clean(dir)
		if h.allow(dir) {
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
		h.private = append(h.private, glob(dir, "cache/vcs")...) // Whole clones, with the addresses that they came from.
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
