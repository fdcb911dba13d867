package graph

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Grant is one entry of one list of capabilities.
type Grant struct{ List, Entry string }

func (g Grant) String() string { return g.List + ": " + g.Entry }

// The lists that matter beyond the analyzer.
const (
	domainsList = "network.allow_domains"
	modelsList  = "llm.allowed_models"
)

// list is one kind of capability, and how an entry is found in it.
type list struct {
	name    string
	entries []string
	has     func(list []string, entry string) bool
}

func (c Capabilities) lists() []list {
	methods, models := c.Network.Methods, c.LLM.Models
	if len(methods) == 0 && len(c.Network.Domains) > 0 {
		methods = []string{"GET"}
	}
	if len(models) == 0 && c.LLM.MaxCalls > 0 {
		models = []string{"*"}
	}
	return []list{
		{domainsList, c.Network.Domains, hasDomain}, {"network.allow_methods", methods, hasMethod},
		{"fs.read_paths", c.FS.Read, hasGlob}, {"fs.write_paths", c.FS.Write, hasGlob},
		{"shell.allow_commands", c.Shell.Commands, HasName}, {modelsList, models, HasName},
		{"ledger.read_node_types", c.Ledger.Read, HasName}, {"ledger.write_node_types", c.Ledger.Write, HasName},
		{"skill.allowed_callees", c.Skill.Callees, HasName},
	}
}

// hasGlob reports whether a list covers every path that a glob can match.
func hasGlob(list []string, glob string) bool {
	if !IsGlob(glob) {
		return HasPath(list, glob)
	}
	folder, _ := doublestar.SplitPattern(glob)
	return slices.Contains(list, glob) || HasPath(list, folder)
}

// IsGlob reports whether a path has a wildcard.
func IsGlob(path string) bool { return strings.ContainsAny(path, "*?[{") }

// Beyond lists what c allows and outer does not. Beyond the zero Capabilities is all of it.
func (c Capabilities) Beyond(outer Capabilities) (more []Grant) {
	theirs := outer.lists()
	for i, ours := range c.lists() {
		for _, entry := range ours.entries {
			if !ours.has(theirs[i].entries, entry) {
				more = append(more, Grant{ours.name, entry})
			}
		}
	}
	if c.LLM.BudgetUSD > outer.LLM.BudgetUSD {
		more = append(more, Grant{"llm.budget_usd", fmt.Sprint(c.LLM.BudgetUSD)})
	}
	if c.LLM.MaxCalls > outer.LLM.MaxCalls {
		more = append(more, Grant{"llm.max_calls", fmt.Sprint(c.LLM.MaxCalls)})
	}
	return more
}

// MayAsk returns nil if a model is allowed. With none listed, any is.
func (c Capabilities) MayAsk(model string) error {
	if len(c.LLM.Models) > 0 && !HasName(c.LLM.Models, model) {
		return denied("the model "+model, modelsList, c.LLM.Models)
	}
	return nil
}

// MayLog returns nil if ledger records of a type may be written, or else read.
func (c Capabilities) MayLog(recordType string, write bool) error {
	list, key := c.Ledger.Read, "ledger.read_node_types"
	if write {
		list, key = c.Ledger.Write, "ledger.write_node_types"
	}
	if !HasName(list, recordType) {
		return denied("the record type "+recordType, key, list)
	}
	return nil
}

// MayCall returns nil if another skill may be called.
func (c Capabilities) MayCall(id string) error {
	if !HasName(c.Skill.Callees, id) {
		return denied("the skill "+id, "skill.allowed_callees", c.Skill.Callees)
	}
	return nil
}
