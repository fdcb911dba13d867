package toolchain

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/sandbox"
)

// Mode says how a session gets its dependencies.
type Mode struct {
	// Network is true for setup and for an agent, which have the proxy.
	Network bool
	// OwnCaches gives the session writable module caches, for a mission whose
	// setup fills them. Otherwise it reads the user's.
	OwnCaches bool
}

// keylessBundle is among the tools if the user's own bundle of certificates cannot be lent.
const keylessBundle = "certificates.pem"

func newSession(inside sandbox.Layout, mode Mode) *project.Session {
	return &project.Session{
		Inside:    inside,
		Network:   mode.Network,
		OwnCaches: mode.OwnCaches,
		Env:       map[string]string{},
		Home:      map[string]string{},
		Tools:     map[string]string{},
		Links:     map[string]string{},
	}
}

// session works out all that a new one starts with.
func (h *Host) session(inside sandbox.Layout, mode Mode) *project.Session {
	s := newSession(inside, mode)
	s.Set("HOME="+inside.Home, "TMPDIR="+inside.Tmp, "USER="+cmp.Or(h.machine.Vars["USER"], "r1"), "LANG=C.UTF-8")
	// Whatever would wait for a person fails or goes on.
	s.Set("TERM=dumb", "PAGER=cat", "GIT_PAGER=cat", "EDITOR=false", "GIT_EDITOR=false", "GIT_TERMINAL_PROMPT=0")
	s.Set("GIT_CONFIG_NOSYSTEM=1", "DO_NOT_TRACK=1")
	// Root cannot give a file away in a sandbox, and tar would fail for trying.
	s.Set("TAR_OPTIONS=--no-same-owner")
	s.Home[".gitconfig"] = "[user]\n\tname = r1\n\temail = r1@localhost\n[init]\n\tdefaultBranch = main\n"
	maps.Copy(s.Env, h.managers)
	maps.Copy(s.Env, h.announced)
	h.applyImage(s)
	for _, name := range h.passed(mode.Network) {
		if value := h.machine.Vars[name]; value != "" {
			s.Env[name] = value
		}
	}
	for _, name := range h.withKeys {
		s.Env[name] = inside.Tools + "/" + keylessBundle
	}
	s.Path = []string{inside.Home + "/.local/bin"}
	for _, prepare := range h.sessions {
		prepare(s)
	}
	s.Env["PATH"] = strings.Join(slices.Concat([]string{inside.Tools + "/bin"}, s.Path, h.machine.Path), ":")
	return s
}

// Env returns the whole environment for a session that sees the given layout.
func (h *Host) Env(inside sandbox.Layout, mode Mode) []string {
	return environ(h.session(inside, mode))
}

// Seed fills a new session's home and tools, given its layout from outside and from inside.
func (h *Host) Seed(host, inside sandbox.Layout, mode Mode) error {
	s := h.session(inside, mode)
	if h.withKeys != nil {
		s.Tools[keylessBundle] = string(h.Authorities())
	}
	return errors.Join(os.MkdirAll(host.Home+"/.local/bin", 0o755), writeFiles(host, s))
}

// LetFetch lets an agent add dependencies, given the environment that its session has.
func (h *Host) LetFetch(host sandbox.Layout, mode Mode, env []string) error {
	s := newSession(sandbox.Layout{}, mode)
	s.Set(env...)
	for _, letFetch := range known().Fetch {
		letFetch(&h.machine, s)
	}
	return writeFiles(host, s)
}

func environ(s *project.Session) (variables []string) {
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		variables = append(variables, name+"="+s.Env[name])
	}
	return variables
}

func writeFiles(host sandbox.Layout, s *project.Session) (err error) {
	for name, content := range s.Home {
		err = errors.Join(err, put(filepath.Join(host.Home, name), content, 0o644))
	}
	for name, content := range s.Tools {
		err = errors.Join(err, put(filepath.Join(host.Tools, name), content, 0o755))
	}
	for name, target := range s.Links {
		link := filepath.Join(host.Home, name)
		if err := os.MkdirAll(filepath.Dir(link), 0o755); err != nil {
			return err
		}
		err = errors.Join(err, os.Symlink(target, link))
	}
	return err
}

func put(path, content string, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), mode)
}
