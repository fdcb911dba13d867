package host

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/mission/grant"
	"github.com/r1/r1/libs/secret"
	"github.com/r1/r1/libs/settings"
	"github.com/r1/r1/services/internal/workspace"
)

// ownCredentials are the variables that r1 itself reads a credential from.
var ownCredentials = []string{
	"ANTHROPIC_API_KEY", "OPENAI_API_KEY", "ANTHROPIC_BASE_URL", "OPENAI_BASE_URL", "R1_TOKEN", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "COSIGN_PASSWORD", "R1_NATS_PASSWORD",
	"ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN", "AWS_BEARER_TOKEN_BEDROCK", "R1_WEBHOOK_SECRET", "R1_WEBHOOK_URL", "GH_TOKEN", "GITHUB_TOKEN",
}

// Credentials returns r1's own, and its MCP servers'.
func Credentials(e settings.Environ) secret.Held {
	var variables []string
	servers, _ := mcpServers(e) // A mission that would use them reports a fault in the file.
	for _, name := range slices.Concat(ownCredentials, servers.Variables()) {
		variables = append(variables, name+"="+e.Get(name))
	}
	return secret.Hold(variables)
}

// lend returns what a mission's grants stand for. With no checkout, as on a server, its files are in R1_GRANTS_DIR.
func lend(e settings.Environ, spec contracts.Spec, checkout string) (workspace.Lent, error) {
	values, err := workspace.Lend(spec.Grants, e.Lookup, cmp.Or(checkout, e.Get("R1_GRANTS_DIR")))
	values.Public = public(spec)
	if err != nil && checkout == "" {
		err = fmt.Errorf("%w; ask whoever runs the server", err)
	} else if err != nil {
		err = fmt.Errorf("%w; supply it, or leave the grant out", err)
	}
	return values, err
}

// Held returns Credentials, and those among a mission's grants that this process has.
func Held(e settings.Environ, spec contracts.Spec, checkout string) secret.Held {
	values, _ := lend(e, spec, checkout) // What is missing cannot leak.
	return Credentials(e).With(values.Held())
}

func commands(spec contracts.Spec) []string {
	all := slices.Clone(spec.Setup.Commands)
	for _, s := range spec.Services {
		all = slices.Concat(all, []string{s.Command, s.Ready, s.Init}, s.Env)
	}
	for _, c := range mission.AllChecks(contracts.Contract{Spec: spec, Plan: contracts.Plan{Tasks: spec.Tasks}}) {
		all = append(all, c.Command)
	}
	return all
}

// public lists the texts of a contract that events and the receipt must have whole.
func public(spec contracts.Spec) []string {
	all := append(commands(spec), spec.Base.Commit, spec.Base.Tree)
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

// noCredentialIn refuses a command that holds a credential, since the receipt shows every command whole.
func (h *Home) noCredentialIn(spec contracts.Spec, checkout string) error {
	held := Held(h.Env, spec, checkout)
	shown := commands(spec)
	for _, t := range spec.Tasks {
		shown = append(shown, t.Skill.Input)
	}
	for _, command := range shown {
		if clean := held.RedactText(command); clean != command || secret.HasToken(command) {
			return fmt.Errorf("`%s` holds a credential, which the receipt would show; "+
				"pass its variable with --env, and write the command in single quotes", secret.Mask(clean))
		}
	}
	return nil
}

// vetGrants refuses a file that the repository has, or could lead somewhere else.
func vetGrants(g contracts.Grants, base *git.Tree) error {
	errs := []error{grant.Vet(g)}
	for _, file := range g.Files {
		for name := file; name != "." && name != "/"; name = path.Dir(name) {
			if base.Has(name) && base.Files[name].Mode != git.Gitlink {
				errs = append(errs, fmt.Errorf("cannot grant the file %s, since %s is part of the commit; grant only what git does not track", file, name))
			}
		}
	}
	return errors.Join(errs...)
}

// allowance is what an operator has let one checkout's r1.yaml have.
type allowance struct {
	Checkout string           `json:"checkout"`
	Grants   contracts.Grants `json:"grants"`
}

func (h *Home) allowancePath(checkout string) string {
	return h.path("allowed", contracts.DigestOf([]byte(checkout)).Hex()+".json")
}

// Allowed returns the grants that a checkout's r1.yaml gets when it asks for them.
func (h *Home) Allowed(checkout string) (contracts.Grants, error) {
	var a allowance
	data, err := os.ReadFile(h.allowancePath(checkout))
	if errors.Is(err, os.ErrNotExist) {
		return a.Grants, nil
	}
	if err = cmp.Or(err, json.Unmarshal(data, &a)); err != nil {
		return a.Grants, fmt.Errorf("cannot read %s (%w); run r1 allow again", h.allowancePath(checkout), err)
	}
	return a.Grants, nil
}

// Allow replaces what Allowed returns.
func (h *Home) Allow(checkout string, g contracts.Grants) error {
	data, err := json.MarshalIndent(allowance{checkout, g}, "", "  ")
	return cmp.Or(err, disk.Write(h.allowancePath(checkout), data))
}
