package host

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"sync"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/project/toolchain"
	"github.com/r1/r1/libs/sandbox"
	"github.com/r1/r1/libs/skill/graph"
	"github.com/r1/r1/libs/skill/invoke"
	"github.com/r1/r1/libs/skill/run"
	"github.com/r1/r1/libs/skill/run/effect"
)

// OneShot is where and how a skill runs outside any mission.
type OneShot struct {
	Dir, Sandbox string
	Model        func(ctx context.Context, name string) (effect.Model, error)
	// Answers holds a person's, by question ID. Ask, if set, can get others.
	Answers map[string]string
	Ask     func(ctx context.Context, question string) (answer string, given bool)
	// Fresh performs the effects though the cache has them.
	Fresh bool
}

func (at OneShot) answer(ctx context.Context, e run.Effect) (string, error) {
	answer, given := at.Answers[e.Name]
	if !given && at.Ask != nil {
		answer, given = at.Ask(ctx, e.Text)
	}
	if !given {
		const format = "a person must answer %q; give that with --answer %s=VALUE, or over MCP under answers"
		return "", fmt.Errorf(format, e.Text, e.Name)
	}
	return answer, nil
}

func (at OneShot) fresh(e run.Effect) bool {
	_, answered := at.Answers[e.Name]
	return at.Fresh || e.Kind == graph.AskUser && answered
}

// credentialFiles are where programs keep secrets, in a home folder.
var credentialFiles = []string{
	".ssh", ".aws", ".gnupg", ".kube", ".docker", ".netrc", ".npmrc", ".pypirc", ".git-credentials",
	".config/gh", ".config/gcloud",
}

// private lists what no skill may touch, whatever it declares.
func (h *Home) private() []string {
	paths := append(h.Env.Settings(""), h.Dir, "/proc", "/sys")
	if home := h.Env.Get("HOME"); home != "" {
		for _, name := range credentialFiles {
			paths = append(paths, filepath.Join(home, name))
		}
	}
	for i, path := range paths {
		target, _ := filepath.EvalSymlinks(path)
		paths[i] = cmp.Or(target, path)
	}
	return paths
}

// logSkill appends to the log of the skills that run outside missions.
func (h *Home) logSkill(ctx context.Context, p contracts.Payload) error {
	return journal.Post(ctx, h.Bus, h.Keys[contracts.Operator], contracts.SkillLog, p)
}

// Invoke makes a call in the operator's name. Unless the call brings a world, as a replay does, it gets this machine.
func (h *Home) Invoke(ctx context.Context, c invoke.Call, at OneShot) (invoke.Report, error) {
	dir, err := filepath.EvalSymlinks(at.Dir)
	if err != nil {
		return invoke.Report{}, err
	}
	if err := h.Ledger().Loss(ctx); err != nil { // What could not be logged is not done.
		return invoke.Report{}, err
	}
	c.By = h.Env.Operator()
	c.Blobs, c.Log = h.Blobs, h.logSkill
	stage := h.stage(ctx, dir, at.Sandbox)
	host := effect.Host{Stage: stage, Model: at.Model, Ask: at.answer, Note: c.Note(), Ledger: h.inquiry(c.Mission)}
	if c.World == nil {
		c.World = effect.Cache{World: host, Dir: h.path("cache", "effects", "one-shot"), State: stage.State, Fresh: at.fresh}
		defer h.trimCache()
	}
	return c.Run(ctx)
}

// stage returns where a skill's files and commands are, outside a mission. Only a skill that runs a command needs a
// sandbox.
func (h *Home) stage(ctx context.Context, dir, sandboxName string) effect.Stage {
	choose := sync.OnceValues(func() (*sandbox.Sandbox, error) { return h.Sandbox(ctx, sandboxName) })
	discover := sync.OnceValue(func() *toolchain.Host { return toolchain.Discover(h.Env).Without(dir, h.Dir) })
	prepare := func(root string) (*sandbox.Sandbox, sandbox.Spec, error) {
		box, err := choose()
		if err != nil {
			return nil, sandbox.Spec{}, err
		}
		tools, layout, offline := discover(), sandbox.LayoutAt(root), toolchain.Mode{}
		spec := sandbox.Spec{
			Root:     root,
			ReadOnly: tools.ReadOnly(),
			Deny:     append(h.private(), tools.Secrets()...),
			Env:      tools.Env(box.Inside(root), offline),
		}
		if err := layout.Create(); err != nil {
			return nil, spec, err
		}
		return box, spec, tools.Seed(layout, box.Inside(root), offline)
	}
	return effect.Stage{Files: effect.Files{Dir: dir, Deny: h.private()}, Prepare: prepare}
}

// inquiry returns the whole ledger, or one mission's part of it.
func (h *Home) inquiry(mission string) effect.Ledger {
	each := func(ctx context.Context, visit func(journal.Entry)) error {
		_, err := h.Ledger().Each(ctx, func(e journal.Entry) error {
			if mission == "" || effect.MissionOf(e) == mission {
				visit(e)
			}
			return ctx.Err()
		})
		return err
	}
	return effect.Ledger{Blobs: h.Blobs, Mission: mission, Each: each}
}
