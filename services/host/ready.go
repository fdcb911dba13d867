package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/llm/hosted"
	"github.com/r1/r1/libs/llm/provider"
	"github.com/r1/r1/libs/llm/wire"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/sandbox"
	"github.com/r1/r1/libs/settings"
	"github.com/r1/r1/services/gateway/grants"
)

// Sandbox returns the sandbox of a name, or with none the one that the environment asks for.
func (h *Home) Sandbox(ctx context.Context, name string) (*sandbox.Sandbox, error) {
	return sandbox.Choose(ctx, cmp.Or(name, h.Env.Get("R1_SANDBOX"), "auto"))
}

// Suits returns an error if a mission needs more than a sandbox can do.
func Suits(box *sandbox.Sandbox, spec contracts.Spec) error {
	if !mission.HasImages(spec) {
		return nil
	}
	return sandbox.RunsImages(box.Isolation())
}

// Ready returns an error if this process could not run a mission, as when it lacks a key or a granted variable.
func (h *Home) Ready(spec contracts.Spec, checkout string) error {
	if h.Env.Shared() && !spec.Served() {
		return errors.New("R1_NATS_URL is set, so only the services run missions here; pass --server")
	}
	if err := disk.Full(h.Dir); err != nil && !spec.Served() {
		return err
	}
	if spec.Agent != nil {
		if err := h.agentReady(spec); err != nil {
			return err
		}
		spec.Models.Implementer, spec.Models.Fallbacks = nil, nil // Only the agent program asks these.
	}
	for _, m := range mission.EachModel(&spec.Models) {
		if _, err := provider.Open(m.Name, h.Env.Get); err != nil {
			return err
		}
	}
	_, err := grants.Lend(h.Env, spec, checkout)
	return err
}

// agentReady returns an error if another agent program cannot run, or cannot reach its models.
func (h *Home) agentReady(spec contracts.Spec) error {
	agent, models := spec.Agent, spec.Models
	runsByName := hosted.IsBuiltIn(agent.Name) && strings.Contains(agent.Command, "\n"+agent.Name+" ")
	if _, err := exec.LookPath(agent.Name); err != nil && runsByName && spec.Image == "" {
		return fmt.Errorf("%s is not on PATH; install it, or leave out --agent", agent.Name)
	}
	for _, m := range append([]contracts.Model{*models.Implementer}, models.Fallbacks...) {
		if llm.Owner(m.Name) != llm.Owner(models.Implementer.Name) {
			return fmt.Errorf("the agent %s speaks to one provider, so it cannot fall back to %s", agent.Name, m.Name)
		}
		if _, err := forward(h.Env, agent, m.Name); err != nil {
			return err
		}
	}
	return nil
}

func forward(e settings.Environ, agent *contracts.Agent, model string) (wire.Upstream, error) {
	return provider.Forward(model, agent.Name == "claude", e.Get)
}
