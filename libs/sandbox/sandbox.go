// Package sandbox runs the commands that models and repositories supply.
//
// A Session is one confined process tree. Its commands can write only under
// the session's root, read only the system's programs and the paths they were
// given, and reach no network but loopback, where the caller may Listen. Background processes
// live until Close, or until r1 itself dies.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/sandbox/inside"
)

// Spec describes a session.
type Spec struct {
	// Root is the host directory that holds the session's Layout.
	Root string
	// ReadOnly lists host paths that commands may read, beside the system's.
	ReadOnly []string
	// Deny lists host paths that stay hidden even under a readable path.
	Deny []string
	// Env is the whole environment of every command.
	Env []string
	// NotRoot has commands run as nobody if r1 runs as root and the sandbox can do so. Databases refuse to run as root.
	NotRoot bool
	// Image, if set, is the session's system.
	Image *Image
	// Layers are roots like this one, from the highest. Their work and home folders show through the session's, and are
	// never changed. They need a sandbox that TakesLayers.
	Layers []string

	// bare leaves out the system's settings, since each mount takes time and a probe needs none of them.
	bare bool
}

// Layout names a session's directories. Commands cannot write to Tools.
type Layout struct {
	Work, Home, Tmp, Tools string
	// Image is the root of the session's image, in the host's view of one that has an image.
	Image string
	// Layers are the session's, in the host's view of one that has some.
	Layers []string
}

// LayoutAt returns the host's view of the session rooted at root.
func LayoutAt(root string) Layout {
	return Layout{
		Work:  filepath.Join(root, "work"),
		Home:  filepath.Join(root, "home"),
		Tmp:   filepath.Join(root, "tmp"),
		Tools: filepath.Join(root, "tools"),
	}
}

func (l Layout) writable() []string { return []string{l.Work, l.Home, l.Tmp} }

// Create makes the directories that are missing.
func (l Layout) Create() error {
	for _, dir := range append(l.writable(), l.Tools) {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
	}
	return nil
}

// A backend is one way to confine a session.
type backend struct {
	isolation contracts.Isolation
	// inside returns the layout as commands see it.
	inside func(root string) Layout
	// self returns the path of this program as commands see it.
	self func(exe string) string
	// command returns the process that starts a confined supervisor.
	command func(exe string, spec Spec) (*exec.Cmd, error)
}

// weak reports whether the backend lets commands reach the user's local servers.
func (b backend) weak() bool { return b.isolation.Network != "namespace" }

// Sandbox starts sessions with one backend that is known to work here.
type Sandbox struct {
	backend
	exe    string
	notes  []string
	limits limits
	layers layerSupport
}

// Choose returns the named sandbox after running a command in it. The name
// "auto" means the first that works, and never a weak one or "none".
func Choose(ctx context.Context, name string) (*Sandbox, error) {
	exe, err := os.Executable()
	if err == nil {
		exe, err = filepath.EvalSymlinks(exe)
	}
	if err != nil {
		return nil, fmt.Errorf("find r1's own program: %w", err)
	}
	limits, err := readLimits(os.Getenv)
	if err != nil {
		return nil, err
	}
	if name == "none" {
		const note = "no sandbox: commands can read and change everything that you can"
		return &Sandbox{backend: unconfined, exe: exe, notes: []string{note}, limits: limits}, nil
	}
	if _, err := os.Stat(os.TempDir()); err != nil {
		return nil, fmt.Errorf("%w; make that folder, or change TMPDIR", err)
	}
	var failures, names []string
	for _, b := range backends {
		names = append(names, b.isolation.Sandbox)
		if name != b.isolation.Sandbox && (name != "auto" || b.weak()) {
			continue
		}
		s := &Sandbox{backend: b, exe: exe, notes: caveats(b.isolation.Sandbox), limits: limits}
		err := s.probe(ctx)
		if err == nil {
			return s, nil
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		failures = append(failures, fmt.Sprintf("\n- %s does not work here: %v", b.isolation.Sandbox, err))
	}
	if name != "auto" && failures == nil {
		return nil, fmt.Errorf("unknown sandbox %q: use auto, %s or none", name, strings.Join(names, ", "))
	}
	advice := remedy(exe)
	if name != "auto" {
		advice = "Leave the choice to r1 with --sandbox auto."
	}
	return nil, fmt.Errorf("no working sandbox%s\n%s\nTo run with no sandbox at all, pass --sandbox none",
		strings.Join(failures, ""), advice)
}

func (s *Sandbox) probe(ctx context.Context) error {
	root, err := os.MkdirTemp("", "r1-probe-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(root)
	path := "PATH=" + os.Getenv("PATH") + ":/usr/bin:/bin"
	session, err := s.Start(ctx, Spec{Root: root, bare: true, Env: []string{path}})
	if refused, ok := errors.AsType[*os.PathError](err); ok && refused.Op == "fork/exec" {
		return fmt.Errorf("the system refuses to start it (%w)", refused.Err)
	}
	if err != nil {
		return err
	}
	defer session.Close()
	var out strings.Builder
	res, err := session.Run(ctx, Command{Script: ": > probe", Timeout: 20 * time.Second, Output: &out})
	if err == nil && res.Exit != 0 {
		err = errors.New("a shell does not start: " + strings.TrimSpace(out.String()))
	}
	return err
}

// Isolation states what this sandbox enforces.
func (s *Sandbox) Isolation() contracts.Isolation { return s.isolation }

// Notes tells the user what this sandbox lacks.
func (s *Sandbox) Notes() []string { return s.notes }

// Inside returns the layout of the session at root as its commands see it.
func (s *Sandbox) Inside(root string) Layout { return s.inside(root) }

// Self returns the path at which commands can run this program.
func (s *Sandbox) Self() string { return s.self(s.exe) }

func same(path string) string { return path }

var unconfined = backend{
	isolation: contracts.Isolation{Sandbox: "none", Files: "none", Network: "none"},
	inside:    LayoutAt,
	self:      same,
	command:   func(exe string, _ Spec) (*exec.Cmd, error) { return command(exe, inside.GuardArg), nil },
}
