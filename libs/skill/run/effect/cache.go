package effect

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/skill/graph"
	"github.com/r1/r1/libs/skill/run"
)

// Cache performs each keyed effect once, and keeps its result on disk. A failure is not kept.
type Cache struct {
	run.World
	Dir string
	// State identifies the files that a command can see. Without it, commands are not cached.
	State func(context.Context, graph.Capabilities) (string, error)
	// Fresh reports whether to perform an effect even if its result is kept.
	Fresh func(run.Effect) bool
}

// address has the whole request in it, so that no key can bring back the answer to another.
func (c Cache) address(ctx context.Context, e run.Effect) (_ string, err error) {
	state := ""
	if e.Kind == graph.ShellExec {
		state, err = c.State(ctx, e.Program.Capabilities)
	}
	digest := contracts.DigestOf(graph.Encode(graph.List{e.Program.Hash, e.Node, e.Key, e.Request, state}))
	return filepath.Join(c.Dir, digest.Hex()), err
}

// Perform implements run.World.
func (c Cache) Perform(ctx context.Context, e run.Effect) (r run.Result, err error) {
	if !graph.Kinds[e.Kind].Keyed || e.Kind == graph.ShellExec && c.State == nil {
		return c.World.Perform(ctx, e)
	}
	path, err := c.address(ctx, e)
	if err == nil {
		err = os.MkdirAll(c.Dir, 0o700)
	}
	if err != nil {
		return r, environment(err)
	}
	lock := flock.New(path + ".lock")
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return r, environment(err)
	}
	defer lock.Close()
	if kept, err := os.ReadFile(path); err == nil && (c.Fresh == nil || !c.Fresh(e)) {
		r.Value, err = graph.Decode(kept)
		if err == nil {
			r.Cached = true
			return r, nil
		}
	}
	r, err = c.World.Perform(ctx, e)
	if err != nil || failed(r.Value) {
		return r, err
	}
	if now, err := c.address(ctx, e); err != nil || now != path { // A command that changed files must run again.
		return r, err
	}
	return r, environment(disk.Write(path, graph.Encode(r.Value)))
}

// failed reports a failure that allow_failure let through.
func failed(v graph.Value) bool {
	record, _ := v.(graph.Record)
	code, _ := record["exit_code"].(int)
	status, _ := record["status"].(int)
	return code != 0 || status >= 300
}
