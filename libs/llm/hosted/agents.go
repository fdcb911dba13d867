// Package hosted describes the other agent programs that can be a mission's executor.
package hosted

import (
	"cmp"
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/goccy/go-yaml"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/text"
)

// entry is one agent in agents.yaml.
type entry struct {
	// Provider is the only one whose models it can use, or empty for either.
	Provider string `yaml:"provider"`
	// Prepare runs first, in the same shell.
	Prepare string `yaml:"prepare"`
	Command string `yaml:"command"`
	Resume  string `yaml:"resume"`
}

//go:embed agents.yaml
var builtIn []byte

var known = sync.OnceValue(func() (all map[string]entry) {
	_ = yaml.Unmarshal(builtIn, &all) // A test reads it.
	return all
})

// IsBuiltIn reports whether r1 knows an agent by itself. Its program then has its name.
func IsBuiltIn(name string) bool { return known()[name].Command != "" }

// Provider returns the provider whose models a built-in agent needs, if it cares.
func Provider(name string) string { return known()[name].Provider }

// Find returns an agent for a model. The operator's files, of which the last wins, add to those that are built in.
func Find(name, model string, files []string) (*contracts.Agent, error) {
	all := maps.Clone(known())
	for _, path := range files {
		var own map[string]entry
		data, err := disk.ReadInput(path)
		if err != nil {
			return nil, err
		}
		if err := yaml.UnmarshalWithOptions([]byte(text.Decode(data)), &own, yaml.Strict()); err != nil {
			return nil, fmt.Errorf("%s: %s", path, yaml.FormatError(err, false, false))
		}
		maps.Copy(all, own)
	}
	e, found := all[name]
	switch provider := llm.Owner(model); {
	case !found:
		names := text.Some(slices.Sorted(maps.Keys(all)), 20)
		return nil, fmt.Errorf("no agent is named %.80q; use %s, or describe it in ~/.config/r1/agents.yaml", name, names)
	case strings.TrimSpace(e.Command) == "":
		return nil, fmt.Errorf("the agent %s needs a command in agents.yaml", name)
	case llm.Usual[provider] == "" || cmp.Or(e.Provider, provider) != provider:
		usable := cmp.Or(e.Provider, "anthropic/NAME or openai")
		return nil, fmt.Errorf("the agent %s cannot use %s; give --model %s/NAME", name, model, usable)
	}
	agent := &contracts.Agent{Name: name, Command: e.Prepare + "\n" + e.Command}
	if e.Resume != "" {
		agent.Resume = e.Prepare + "\n" + e.Resume
	}
	return agent, nil
}
