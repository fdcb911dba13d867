package host

import (
	"fmt"
	"os/exec"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/llm/hosted"
	"github.com/r1/r1/libs/llm/provider"
	"github.com/r1/r1/libs/llm/wire"
	"github.com/r1/r1/libs/settings"
)

// hire makes another agent program a mission's implementer, if it has one.
func hire(e settings.Environ, spec *contracts.Spec, name string) error {
	if name == "" || spec.Models.Implementer == nil {
		return nil
	}
	files, err := e.SettingsFiles("agents.yaml")
	if err != nil {
		return err
	}
	spec.MCPServers = nil // They are tools of r1's own implementer.
	spec.Agent, err = hosted.Find(name, spec.Models.Implementer.Name, files)
	return err
}

// OnlyToken reports whether the one credential for a model is a token, which r1's own planner and reviewer cannot use.
func OnlyToken(e settings.Environ, model string) bool {
	token, _ := provider.Token(llm.Owner(model), e.Get)
	return token != "" && e.Get("ANTHROPIC_API_KEY") == ""
}

func forward(e settings.Environ, agent *contracts.Agent, model string) (wire.Upstream, error) {
	return provider.Forward(model, agent.Name == "claude", e.Get)
}

// agentReady returns an error if a mission's agent program cannot run, and else takes the models that only it asks out
// of the spec.
func agentReady(e settings.Environ, spec *contracts.Spec) error {
	if spec.Agent == nil {
		return nil
	}
	if _, err := exec.LookPath(spec.Agent.Name); err != nil && hosted.IsBuiltIn(spec.Agent.Name) && strings.Contains(spec.Agent.Command, "\n"+spec.Agent.Name+" ") {
		return fmt.Errorf("%s is not on PATH; install it, or leave out --agent", spec.Agent.Name)
	}
	for _, m := range append([]contracts.Model{*spec.Models.Implementer}, spec.Models.Fallbacks...) {
		if llm.Owner(m.Name) != llm.Owner(spec.Models.Implementer.Name) {
			return fmt.Errorf("the agent %s speaks to one provider, so it cannot fall back to %s", spec.Agent.Name, m.Name)
		}
		if _, err := forward(e, spec.Agent, m.Name); err != nil {
			return err
		}
	}
	spec.Models.Implementer, spec.Models.Fallbacks = nil, nil
	return nil
}
