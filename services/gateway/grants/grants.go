// Package grants finds what a mission's grants stand for on this machine, and which of those values are credentials
// that must stay out of the log.
package grants

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/secret"
	"github.com/r1/r1/libs/settings"
	"github.com/r1/r1/services/internal/outside"
	"github.com/r1/r1/services/internal/workspace"
)

// ownCredentials are the variables that r1 itself reads a credential from.
var ownCredentials = []string{
	"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL", "CLAUDE_CODE_OAUTH_TOKEN",
	"OPENAI_API_KEY", "OPENAI_BASE_URL",
	"AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_BEARER_TOKEN_BEDROCK",
	"R1_TOKEN", "R1_NATS_PASSWORD", "R1_WEBHOOK_SECRET", "R1_WEBHOOK_URL",
	"COSIGN_PASSWORD", "GH_TOKEN", "GITHUB_TOKEN",
}

// Credentials returns r1's own credentials, and those of its MCP servers.
func Credentials(e settings.Environ) secret.Held {
	var variables []string
	servers, _ := MCPServers(e) // A mission that would use them reports a fault in the file.
	for _, name := range slices.Concat(ownCredentials, servers.Variables()) {
		variables = append(variables, name+"="+e.Get(name))
	}
	return secret.Hold(variables)
}

// MCPServers returns the servers that the operator lists. A repository cannot list any.
func MCPServers(e settings.Environ) (outside.Servers, error) {
	files, err := e.SettingsFiles("mcp.json")
	if err != nil {
		return nil, err
	}
	servers := outside.Servers{}
	for _, path := range files {
		if err := servers.Read(path); err != nil {
			return nil, err
		}
	}
	return servers, nil
}

// Lend returns what a mission's grants stand for. With no checkout, as on a server, its files are in R1_GRANTS_DIR.
func Lend(e settings.Environ, spec contracts.Spec, checkout string) (workspace.Lent, error) {
	lent, err := workspace.Lend(spec.Grants, e.Lookup, cmp.Or(checkout, e.Get("R1_GRANTS_DIR")))
	lent.Public = public(spec)
	switch {
	case err == nil:
		return lent, nil
	case checkout == "":
		return lent, fmt.Errorf("%w; ask whoever runs the server", err)
	}
	return lent, fmt.Errorf("%w; supply it, or leave the grant out", err)
}

// Held returns Credentials, and those among a mission's grants that this process has.
func Held(e settings.Environ, spec contracts.Spec, checkout string) secret.Held {
	lent, _ := Lend(e, spec, checkout) // What is missing cannot leak.
	return Credentials(e).With(lent.Held())
}

// Commands lists the shell text in a mission's setup, services and checks.
func Commands(spec contracts.Spec) []string {
	all := slices.Clone(spec.Setup.Commands)
	for _, s := range spec.Services {
		all = slices.Concat(all, []string{s.Command, s.Ready, s.Init, s.Entrypoint}, s.Env, s.Environment)
	}
	for _, c := range mission.AllChecks(contracts.Contract{Spec: spec, Plan: contracts.Plan{Tasks: spec.Tasks}}) {
		all = append(all, c.Command)
	}
	return all
}

// public lists the texts of a contract that events and the receipt must have whole.
func public(spec contracts.Spec) []string {
	all := append(Commands(spec), spec.Base.Commit, spec.Base.Tree, spec.Image)
	if c := spec.Change; c != nil {
		all = append(all, c.Commit, c.Tree)
	}
	for _, m := range []*contracts.Model{spec.Models.Planner, spec.Models.Implementer, spec.Models.Critic} {
		if m != nil {
			all = append(all, m.Name)
		}
	}
	return all
}
