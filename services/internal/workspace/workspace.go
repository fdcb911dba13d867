package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"go.opentelemetry.io/otel/attribute"

	"github.com/gofrs/flock"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/harness"
	"github.com/r1/r1/libs/project/toolchain"
	"github.com/r1/r1/libs/sandbox"
	"github.com/r1/r1/libs/sandbox/egress"
	"github.com/r1/r1/libs/telemetry"
	"github.com/r1/r1/services/internal/workspace/snapshot"
)

// Request describes a checkout. The pool's mirror must hold its objects.
type Request struct {
	// Head is the commit that git calls HEAD there, and Tree is the files on disk.
	Head contracts.Snapshot
	Tree string
	// SetupOn is the commit that setup runs on.
	SetupOn contracts.Snapshot
	// Edit is true for an agent's checkout, whose changes can be snapshotted.
	Edit bool
	// OnlyCommands is true if nothing but commands reads the files that the tree lacks, so that Root need not hold them.
	OnlyCommands bool
	// Owner, if set, gets each of its checkouts at the same path.
	Owner string
}

// Workspace is a checkout and the sandbox around it. It is not safe for concurrent use.
type Workspace struct {
	// Host and Inside are its directories as r1 and as its commands see them.
	Host, Inside sandbox.Layout
	// Root holds its files. Commands may have put links there, which it does not follow outside.
	Root *os.Root
	// Notes says what went wrong with a setup that r1 had only guessed.
	Notes []string
	// SetupFailure is how that setup failed, if it did.
	SetupFailure *SetupError
	// Tracker is set if the request was to edit.
	Tracker *snapshot.Tracker

	pool    *Pool
	tools   *toolchain.Host
	spec    sandbox.Spec
	mode    toolchain.Mode
	release func()
	// git is the state of its repository when that was last saved.
	git gitState

	// manifests are the base's files that say what its dependencies are.
	manifests git.Files
	// onlyCommands is the request's. The lock is on the build caches that lie beneath the checkout, if any do.
	onlyCommands bool
	warmLock     *flock.Flock
	// seeds are the build caches that draw on the user's own.
	seeds []project.BuildCache

	forwards []forward
	services []contracts.Service

	// The rest belong to the session that is under way.
	session *sandbox.Session
	outlet  *egress.Outlet
	env     []string
	stops   []func()
	ports   []*flock.Flock
}

// Open makes a checkout, running setup first if no earlier one has.
func (p *Pool) Open(ctx context.Context, req Request) (_ *Workspace, err error) {
	if p.Unfit != nil {
		return nil, p.Unfit
	}
	dir, release := p.takeSlot(req.Owner)
	defer func() {
		if err != nil {
			err = cmp.Or(disk.Full(p.Dir), err) // Git does not say so, and releasing the slot would hide it.
			release()
		}
	}()
	ready, err := p.prepare(ctx, dir, req.SetupOn, req.Edit)
	if err != nil {
		return nil, err
	}
	// An agent may add the first dependency of a project that has none.
	first := req.Edit && p.Spec.Setup.Detected && ready.dir == "" && ready.failure == nil
	w, err := p.checkout(ctx, dir, req, toolchain.Mode{Network: req.Edit, OwnCaches: ready.OwnCaches || first})
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			w.Root.Close()
		}
	}()
	w.release = sync.OnceFunc(release)
	w.onlyCommands = req.OnlyCommands
	w.services = p.Spec.Services
	w.spec.NotRoot = len(w.services) > 0
	if w.SetupFailure = ready.failure; ready.failure != nil {
		w.Notes = []string{"going on without the detected " + ready.failure.Error()}
	}
	now, err := p.mirror.Tree(ctx, req.Tree)
	if err != nil {
		return nil, err
	}
	setUp, err := p.mirror.Tree(ctx, req.SetupOn.Tree)
	if err != nil {
		return nil, err
	}
	supplied, err := ready.supply(ctx, w, setUp, now)
	if err == nil && req.Tree != req.SetupOn.Tree {
		err = p.updateSubmodules(ctx, w, req.SetupOn.Tree, now)
	}
	if err != nil {
		return nil, fmt.Errorf("copy what setup made: %w", err)
	}
	base, err := p.mirror.Tree(ctx, p.Spec.Base.Tree)
	if err != nil {
		return nil, err
	}
	w.manifests = git.Files{}
	for name, entry := range base.Files {
		if harness.AffectsSetup(name) {
			w.manifests[name] = entry
		}
	}
	lent, err := w.lendFiles(now)
	supplied = slices.Concat(supplied, lent, w.warm(ctx, now, req.Edit))
	if err != nil || !req.Edit {
		return w, err
	}
	if err := w.tools.LetFetch(w.Host, w.mode, w.spec.Env); err != nil {
		return nil, err
	}
	w.git, _ = w.readGit(gitState{})
	origin, err := p.mirror.Tree(ctx, req.Head.Tree)
	if err != nil {
		return nil, err
	}
	if w.Tracker, err = snapshot.Track(w.Host.Work, p.Blobs, origin, now, supplied); err != nil {
		return nil, err
	}
	return w, w.Tracker.Guard(ctx, p.Spec.Filters)
}

// checkout fills a slot with a tree and a new home.
func (p *Pool) checkout(ctx context.Context, dir string, req Request, mode toolchain.Mode) (_ *Workspace, err error) {
	w := &Workspace{Host: sandbox.LayoutAt(dir), Inside: p.Sandbox.Inside(dir), pool: p, mode: mode}
	w.forwards = p.forwards()
	w.spec = sandbox.Spec{Root: dir, ReadOnly: p.Host.ReadOnly(), Deny: slices.Concat(p.Hide, p.Host.Secrets())}
	if err := w.chooseSystem(ctx); err != nil {
		return nil, err
	}
	w.spec.Env = append(w.tools.Env(w.Inside, mode), w.lendVariables()...)
	if err := w.Host.Create(); err != nil {
		return nil, err
	}
	if err := w.tools.Seed(w.Host, w.Inside, mode); err != nil {
		return nil, err
	}
	if err := p.mirror.Checkout(ctx, w.Host.Work, req.Head, req.Tree, req.Edit); err != nil {
		return nil, err
	}
	w.Root, err = os.OpenRoot(w.Host.Work)
	return w, err
}

// Start starts a session and its services, unless one is under way.
// After a *ServiceError the session goes on without the services.
func (w *Workspace) Start(ctx context.Context) (err error) {
	if w.session != nil {
		return nil
	}
	if w.session, err = w.pool.Sandbox.Start(ctx, w.spec); err != nil {
		w.session = nil
		return err
	}
	w.env, err = w.connect()
	if err == nil {
		var seeding []string
		seeding, err = w.serveSeeds()
		w.env = append(w.env, seeding...)
	}
	if err == nil {
		err = w.serve(ctx)
	}
	if err != nil && !errors.As(err, new(*ServiceError)) {
		w.Quiet()
	}
	return err
}

// Run runs a command. What it leaves in the background lives until Quiet or Close.
func (w *Workspace) Run(ctx context.Context, c sandbox.Command) (result sandbox.Result, err error) {
	ctx, span := telemetry.Start(ctx, "command")
	defer func() {
		span.SetAttributes(attribute.Int("process.exit.code", result.Exit))
		telemetry.End(span, err)
	}()
	if err := w.Start(ctx); err != nil {
		return result, err
	}
	redacted := w.pool.Blobs.Held.Writer(c.Output)
	c.Output = redacted
	c.Env = slices.Concat(w.env, c.Env)
	result, err = w.session.Run(ctx, c)
	if err == nil { // On a full disk, neither the exit code nor the output says anything of the command.
		err = disk.Full(w.spec.Root)
	}
	for _, refusal := range w.outlet.Refusals() {
		fmt.Fprintf(redacted, "\n%s\n", refusal)
	}
	redacted.Close()
	if err != nil {
		w.Quiet()
	}
	return result, err
}

// Listen returns a listener that the commands of the session under way can reach.
func (w *Workspace) Listen() (net.Listener, error) { return w.session.Listen("127.0.0.1:0") }

// Beside prepares another sandbox at root, with no files but the dependencies and caches in this one's home.
func (w *Workspace) Beside(root string) (*sandbox.Sandbox, sandbox.Spec, error) {
	p, spec, layout := w.pool, w.spec, sandbox.LayoutAt(root)
	spec.Root = root
	spec.Env = append(w.tools.Env(p.Sandbox.Inside(root), toolchain.Mode{OwnCaches: w.mode.OwnCaches}), p.Grants.Env...)
	if err := os.Symlink(w.Host.Home, layout.Home); err != nil {
		return nil, spec, err
	}
	return p.Sandbox, spec, layout.Create()
}

// Getenv returns a variable as commands see it.
func (w *Workspace) Getenv(name string) string {
	for _, kv := range slices.Backward(w.spec.Env) {
		if value, ok := strings.CutPrefix(kv, name+"="); ok {
			return value
		}
	}
	return ""
}

// Quiet returns once every process in the sandbox is dead.
func (w *Workspace) Quiet() {
	if w.session == nil {
		return
	}
	for _, stop := range slices.Backward(w.stops) {
		stop()
	}
	w.session.Close()
	w.outlet.Close()
	for _, port := range w.ports {
		port.Close()
	}
	w.session, w.stops, w.ports = nil, nil, nil
}

// Close ends every process, and deletes the checkout. It may be called again.
func (w *Workspace) Close() {
	w.Quiet()
	if w.Tracker != nil {
		w.Tracker.Close()
	}
	if w.warmLock != nil {
		w.warmLock.Close()
	}
	w.Root.Close()
	w.release()
}

// Put writes a file of the checkout, in the place of anything there.
func (w *Workspace) Put(name string, content []byte, mode fs.FileMode) error {
	if err := w.Root.RemoveAll(name); err != nil {
		return err
	}
	if err := w.Root.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	return w.Root.WriteFile(name, content, mode)
}

// Resolve maps a path as commands see it to a name in a directory that they can write to.
func (w *Workspace) Resolve(path string) (dir *os.Root, name string, err error) {
	if inHome, ok := strings.CutPrefix(path, "~/"); ok {
		path = filepath.Join(w.Inside.Home, inHome)
	} else if !filepath.IsAbs(path) {
		path = filepath.Join(w.Inside.Work, path)
	}
	onHost := []string{w.Host.Work, w.Host.Tmp, w.Host.Home}
	for i, inside := range []string{w.Inside.Work, w.Inside.Tmp, w.Inside.Home} {
		if name, err := filepath.Rel(inside, path); err == nil && filepath.IsLocal(name) {
			dir, err := os.OpenRoot(onHost[i])
			return dir, name, err
		}
	}
	return nil, "", fmt.Errorf("%s is outside the workspace; give a path relative to the repository's root", path)
}

// Self returns the path at which commands can run this program.
func (w *Workspace) Self() string { return w.pool.Sandbox.Self() }
