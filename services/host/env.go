package host

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/image"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/llm/provider"
	"github.com/r1/r1/libs/llm/wire"
	"github.com/r1/r1/libs/project/toolchain"
	"github.com/r1/r1/libs/sandbox"
	"github.com/r1/r1/services/gateway/grants"
	"github.com/r1/r1/services/internal/worker"
	"github.com/r1/r1/services/internal/workspace"
)

// missionEnv returns what services need for a mission, with its checkouts in dir. The sandbox may be nil if they run no
// commands.
func (h *Home) missionEnv(j *journal.Journal, box *sandbox.Sandbox, dir string) (*worker.Env, func(), error) {
	s := j.State()
	blobs, hidden := h.Blobs, h.Hidden
	blobs.Held = grants.Held(h.Env, s.Spec, s.Checkout)
	hidden.Blobs.Held = blobs.Held
	pool, err := h.workspaces(workspace.Config{
		Dir:      dir,
		Checkout: s.Checkout,
		Spec:     s.Spec,
		Sandbox:  box,
		Blobs:    blobs,
		By:       s.By,
		Plan:     func() contracts.Plan { return j.State().Plan },
	})
	if err != nil {
		return nil, nil, err
	}
	servers := &connections{env: h.Env, names: s.Spec.MCPServers}
	env := &worker.Env{
		Bus:        h.Bus,
		Blobs:      blobs,
		Hidden:     hidden,
		Keys:       h.Keys,
		Journal:    j,
		Workspaces: pool,
		Amendments: len(s.Amendments),
		Outside:    servers.open,
		Effects:    h.path("cache", "effects"),
		Model:      func(_ *worker.Job, name string) (llm.Client, error) { return provider.Open(name, h.Env.Get) },
		Forward:    func(name string) (wire.Upstream, error) { return forward(h.Env, s.Spec.Agent, name) },
		BeforeTurn: func(context.Context) error { return nil },
		Outage:     func() error { return disk.Full(dir) },
	}
	if box != nil {
		env.Isolation = box.Isolation()
	}
	release := func() {
		servers.close()
		pool.Close()
	}
	return env, release, nil
}

// workspaces completes a mission's workspace configuration from this machine.
func (h *Home) workspaces(c workspace.Config) (*workspace.Pool, error) {
	own := cmp.Or(h.outer, h)
	c.Cache = own.path("cache")
	c.CacheLimit, _ = own.cacheLimit() // Opening the home has warned of a bad setting.
	if c.Sandbox == nil {
		return workspace.NewPool(c)
	}
	private := []string{own.Dir, c.Checkout, h.Env.Get("R1_SECRETS"), h.Env.Get("R1_GRANTS_DIR")}
	c.Hide = slices.DeleteFunc(private, func(path string) bool { return path == "" })

	c.Host = h.toolsFor(c.Spec, c.Checkout).Without(c.Hide...)
	c.Host.Choose(c.Spec.Versions)
	c.Upstream = h.Env.Proxy()
	c.Images = image.For(c.Spec, c.Cache, h.Env)
	c.Grants, c.Unfit = grants.Lend(h.Env, c.Spec, c.Checkout)
	c.Unfit = cmp.Or(c.Unfit, Suits(c.Sandbox, c.Spec))
	return workspace.NewPool(c)
}

// toolsFor returns what a mission's sandboxes get of this machine's programs.
func (h *Home) toolsFor(spec contracts.Spec, checkout string) *toolchain.Host {
	if spec.Image != "" {
		return toolchain.ForImages(h.Env)
	}
	tools := h.toolchains()
	for _, dir := range spec.Setup.Borrowed {
		tools.Interpreter(filepath.Join(checkout, dir))
	}
	tools.AllowNamed(grants.Commands(spec)...)
	if spec.Agent != nil {
		tools.AllowNamed(spec.Agent.Command)
	}
	return tools
}

func (h *Home) toolchains() *toolchain.Host {
	if h.Toolchains != nil {
		return h.Toolchains()
	}
	return toolchain.Discover(h.Env)
}

// ServedEnvs returns the Envs of a server's missions, for this process's workers. It first clears away what killed
// processes left. The sandbox may be nil if the workers run no commands.
func (h *Home) ServedEnvs(box *sandbox.Sandbox) (_ *worker.Envs, closeAll func(), _ error) {
	root, removeRoot, err := disk.Temp(h.path("work"), "serve-")
	if err != nil {
		return nil, nil, err
	}
	envs := worker.NewEnvs(func(ctx context.Context, id string) (*worker.Env, func(), error) {
		return h.servedEnv(ctx, id, box, root)
	})
	return envs, func() { envs.Close(); removeRoot() }, nil
}

func (h *Home) servedEnv(
	ctx context.Context, id string, box *sandbox.Sandbox, root string,
) (*worker.Env, func(), error) {
	j, err := h.Ledger().Read(ctx, id, nil)
	if err != nil {
		return nil, nil, err
	}
	if !j.State().Spec.Served() {
		return nil, nil, errors.New("mission " + id + " is not one of the server's")
	}
	dir, err := os.MkdirTemp(root, id+"-")
	if err != nil {
		return nil, nil, err
	}
	env, closeEnv, err := h.missionEnv(j, box, filepath.Join(dir, "pool"))
	if err != nil {
		return nil, nil, errors.Join(err, disk.Remove(dir))
	}
	env.Effects = filepath.Join(dir, "effects")
	release := func() {
		closeEnv()
		_ = disk.Remove(dir) // The root goes when the process stops.
	}
	return env, release, nil
}
