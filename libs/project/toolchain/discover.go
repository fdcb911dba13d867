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

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/ecosystems"
)

// Host is what a machine has installed.
type Host struct {
	machine project.Machine
	// sessions holds each ecosystem's way to prepare one.
	sessions []func(*project.Session)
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

	// announced holds the variables that name the chosen versions, and notes says where a choice may surprise.
	announced map[string]string
	notes     []string

	// inImage is true if sandboxes have an image, and image holds its variables.
	inImage bool
	image   map[string]string
}

// known returns what the ecosystems know of toolchains, with the variables that any program may read.
var known = sync.OnceValue(func() *project.Toolchain {
	all := ecosystems.All().Toolchain
	all.Variables = append([]string{"LANG", "LC_ALL", "TZ"}, all.Variables...)
	all.PathVariables = append([]string{"SSL_CERT_DIR"}, all.PathVariables...)
	bundles := []string{"SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO"}
	all.AuthorityVariables = append(bundles, all.AuthorityVariables...)
	return &all
})

// newHost returns a host of which only the environment is known.
func newHost(environ []string) *Host {
	h := &Host{managers: map[string]string{}, announced: map[string]string{}, installed: map[string]bool{}}
	h.secrets = sync.OnceValue(h.findSecrets)
	m := &h.machine
	m.Lend, m.Hide, m.Vars = h.allow, h.hide, map[string]string{}
	for _, variable := range environ {
		name, value, _ := strings.Cut(variable, "=")
		m.Vars[name] = value
	}
	m.Home = filepath.Clean(cmp.Or(m.Vars["HOME"], "/nonexistent"))
	m.Config = cmp.Or(m.Vars["XDG_CONFIG_HOME"], filepath.Join(m.Home, ".config"))
	return h
}

// Discover inspects the machine that has the given environment. It runs nothing.
func Discover(environ []string) *Host {
	h := newHost(environ)
	m := &h.machine
	for _, dir := range filepath.SplitList(m.Vars["PATH"] + ":/usr/local/bin:/usr/bin:/bin") {
		dir = filepath.Clean(dir)
		if !slices.Contains(m.Path, dir) && h.lendable(dir) {
			m.Path = append(m.Path, dir)
			h.allowToolchain(dir)
		}
	}
	for _, discover := range known().Discover {
		h.sessions = append(h.sessions, discover(m))
	}
	h.allowVariables()
	for _, path := range append(project.Glob("/etc", known().System...), filepath.SplitList(m.Vars["R1_TOOLS"])...) {
		h.allow(filepath.Clean(path))
	}
	for _, dir := range m.Path {
		h.allowPrograms(dir)
	}
	return h
}

// allowVariables cleans the variables that pass into a sandbox, and allows the paths that they name.
func (h *Host) allowVariables() {
	vars := h.machine.Vars
	for _, name := range passed(true) {
		vars[name] = project.WithoutCredentials(vars[name])
	}
	for _, name := range known().PathVariables {
		h.allow(vars[name])
	}
	for _, name := range known().AuthorityVariables {
		if !h.readable(vars[name]) && holdsPrivateKey(vars[name]) {
			h.withKeys = append(h.withKeys, name)
		} else {
			h.allow(vars[name])
		}
	}
}

// passed lists the variables that pass into a sandbox. Everything else stays out.
func passed(network bool) []string {
	names := slices.Concat(known().Variables, known().PathVariables, known().AuthorityVariables)
	if network {
		names = append(names, known().MirrorVariables...)
	}
	return names
}

func holdsPrivateKey(bundle string) bool {
	content, _ := os.ReadFile(bundle) // What cannot be read holds nothing.
	return bytes.Contains(content, []byte("PRIVATE KEY-----"))
}

// ReadOnly lists the paths that a sandbox needs for these toolchains.
func (h *Host) ReadOnly() []string { return h.readOnly }

// Locate returns the user's own cache that a seed draws on. It is empty if there is none, or sandboxes have an image.
func (h *Host) Locate(seed *project.Seed) string {
	if dir := seed.Locate(&h.machine); !h.inImage && filepath.IsAbs(dir) && exists(dir) {
		return dir
	}
	return ""
}

// Without drops what lies under the given directories, such as a project's own
// dependencies on PATH, which would lead back to the user's checkout.
func (h *Host) Without(dirs ...string) *Host {
	dirs = slices.DeleteFunc(slices.Clone(dirs), func(dir string) bool { return dir == h.machine.Home })
	dropped := func(path string) bool { return under(path, dirs) || under(realPath(path), dirs) }
	h.machine.Path = slices.DeleteFunc(h.machine.Path, dropped)
	h.readOnly = slices.DeleteFunc(h.readOnly, dropped)
	return h
}

// Interpreter makes readable the toolchain that a borrowed folder of dependencies was made from.
func (h *Host) Interpreter(borrowed string) {
	if program := ecosystems.Installed(borrowed).Interpreter; program != "" {
		h.allowProgram(filepath.Join(borrowed, program), true)
	}
}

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

func (h *Host) hide(path string) {
	if exists(path) {
		h.private = append(h.private, filepath.Clean(path))
	}
}

// readable reports whether a path has been allowed, or is the system's.
func (h *Host) readable(path string) bool { return isSystem(path) || under(path, h.reached) }

// broad reports whether dir holds a user's own files.
func (h *Host) broad(dir string) bool {
	return strings.HasPrefix(h.machine.Home+"/", strings.TrimSuffix(dir, "/")+"/") ||
		slices.Contains([]string{"/tmp", "/var", "/etc", "/root", "/home", "/Users"}, dir) ||
		slices.Contains([]string{"/home", "/Users"}, filepath.Dir(dir)) ||
		slices.Contains([]string{".local", ".config", ".ssh", ".aws"}, filepath.Base(dir))
}

func isSystem(path string) bool {
	return under(path, []string{"/usr", "/bin", "/sbin", "/etc/alternatives", "/nix/store"})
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

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
