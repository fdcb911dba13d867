package prove

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/skill/graph"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/safeyaml"
)

// Constitution is an operator's policy on deterministic skills. It sets ceilings on what a skill may declare, so what
// holds a skill to its declarations holds it to the policy too. The zero one forbids nothing.
type Constitution struct {
	// Capabilities has a skill's own form. A list that is left out sets no ceiling, and an empty one allows nothing.
	Capabilities graph.Capabilities `json:"capabilities,omitzero"`
	ForbidKinds  []string           `json:"forbid_kinds,omitempty"`
	// Lineage lists the kinds of author whose skills may run, or is nil for all.
	Lineage      []string `json:"lineage,omitzero"`
	RequireTests bool     `json:"require_tests,omitempty"`
}

// ParseConstitution reads a constitution. An empty file is the zero one.
func ParseConstitution(path string, data []byte) (c Constitution, err error) {
	source := []byte(text.Decode(data))
	if err := safeyaml.Unmarshal(source, &c, yaml.Strict()); err != nil {
		const keys = "capabilities, forbid_kinds, lineage and require_tests"
		return c, fmt.Errorf("%s: %s; its keys are %s", path, yaml.FormatError(err, false, false), keys)
	}
	for _, kind := range c.ForbidKinds {
		if _, known := graph.Kinds[kind]; !known {
			kinds := strings.Join(graph.Names(graph.Kinds), ", ")
			return c, fmt.Errorf("%s: %q is not a kind of node; they are %s", path, kind, kinds)
		}
	}
	var given struct {
		Capabilities struct {
			LLM struct {
				BudgetUSD *float64 `json:"budget_usd"`
				MaxCalls  *int     `json:"max_calls"`
			} `json:"llm"`
		} `json:"capabilities"`
	}
	_ = safeyaml.Unmarshal(source, &given) // It has just been read.
	usd, calls := given.Capabilities.LLM.BudgetUSD, given.Capabilities.LLM.MaxCalls
	if usd != nil && !(*usd > 0 && *usd <= math.MaxFloat64) || calls != nil && *calls < 1 {
		return c, fmt.Errorf("%s: a ceiling on llm must be above zero; "+
			"to allow no model, put llm_call in forbid_kinds", path)
	}
	return c, nil
}

// ceiling returns the most that a skill may declare.
func (c Constitution) ceiling() graph.Capabilities {
	most := c.Capabilities
	for list, anything := range map[*[]string][]string{
		&most.Network.Domains: {"*"}, &most.Network.Methods: {"GET", "POST"},
		&most.FS.Read: {".", "/"}, &most.FS.Write: {".", "/"}, &most.Shell.Commands: {"*"},
		&most.LLM.Models: {"*"}, &most.Ledger.Read: {"*"}, &most.Ledger.Write: {"*"}, &most.Skill.Callees: {"*"},
	} {
		if *list == nil {
			*list = anything
		} else if len(*list) == 0 { // In a skill, an empty list of methods or models has a default.
			*list = []string{"\x00"}
		}
	}
	most.LLM.BudgetUSD = cmp.Or(most.LLM.BudgetUSD, math.MaxFloat64)
	most.LLM.MaxCalls = cmp.Or(most.LLM.MaxCalls, math.MaxInt32)
	return most
}

// Forbids lists the capabilities that pass a ceiling.
func (c Constitution) Forbids(declared graph.Capabilities) []graph.Grant {
	return slices.DeleteFunc(declared.Beyond(c.ceiling()), func(g graph.Grant) bool {
		return g.List == "network.allow_methods" && c.Capabilities.Network.Methods == nil
	})
}

// LimitsLedger reports whether any of the ledger is closed to skills.
func (c Constitution) LimitsLedger() bool {
	return slices.Contains(c.ForbidKinds, graph.LedgerRead) || !graph.HasName(c.ceiling().Ledger.Read, "r1.*")
}

// NamesHosts reports whether the operator has listed the hosts that skills may reach.
func (c Constitution) NamesHosts() bool { return c.Capabilities.Network.Domains != nil }

// Hash identifies what the policy says, however it is written.
func (c Constitution) Hash() contracts.Digest {
	c.Capabilities = c.ceiling()
	data, _ := json.Marshal(c) // ParseConstitution has refused numbers that do not encode.
	return contracts.DigestOf(data)
}
