package gateway

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/llm/hosted"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/services/gateway/compose"
)

// chooseModels gives each role of a request its model, and returns any warnings.
func (p *Policy) chooseModels(req *compose.Request) (warnings []string, err error) {
	choice := p.completeChoice(req)
	judgesOnly := req.Source.Change != ""
	if choice.Model == "" && !judgesOnly {
		req.NoModel = p.noDefault
		return nil, nil
	}
	for _, name := range append([]string{choice.Model, choice.Planner, choice.Critic}, choice.Fallbacks...) {
		if err := p.allowsModel(name); err != nil && name != "" && name != llm.ByRule {
			return nil, err
		}
	}
	table, err := p.modelTable()
	if err != nil {
		return nil, err
	}
	if !judgesOnly {
		req.Models, err = table.Choose(choice)
	} else if cmp.Or(choice.Critic, llm.ByRule) != llm.ByRule {
		req.Models.Critic, err = table.Describe(choice, choice.Critic)
	}
	if err != nil && (judgesOnly || req.Model != "") {
		return nil, badRequest("%w", err)
	}
	req.NoModel = err // A fault in the default model matters only if the mission needs one.

	for _, m := range mission.EachModel(&req.Models) {
		p.atLeastListPrice(m)
		if _, known, _ := table.Lookup(m.Name); !known && !judgesOnly && m.Name != choice.Model {
			const format = "%s is counted at --price %s too; if it costs more, the budget will not hold, " +
				"so put its price in prices.tsv"
			warnings = append(warnings, fmt.Sprintf(format, m.Name, choice.Price))
		}
	}
	return slices.Compact(warnings), nil
}

// completeChoice adds the policy's defaults to the models that a request names.
func (p *Policy) completeChoice(req *compose.Request) contracts.ModelChoice {
	choice := req.ModelChoice
	choice.Critic = cmp.Or(choice.Critic, p.Gate.Critic)
	if req.Source.Change != "" {
		choice.Model, choice.Planner = "", ""
		return choice
	}
	if needed := hosted.Provider(req.Agent); needed != "" && needed != llm.Owner(p.Models.Default) {
		choice.Model = cmp.Or(choice.Model, llm.Usual[needed])
	}
	choice.Model = cmp.Or(choice.Model, p.Models.Default)
	return choice
}

func (p *Policy) allowsModel(name string) error {
	var names []string
	for _, a := range p.Models.Allowed {
		names = append(names, a.Name)
	}
	if !p.allows(name) {
		return forbid("does not allow the model %.100q; it allows %s", name, listed(names))
	}
	if _, priced, _ := p.prices.Lookup(name); !priced && (p.Caps.any() || p.Budget.USD != nil) {
		return forbid("limits spending, and has no price for %.100q; have it listed under models.allowed", name)
	}
	return nil
}

// atLeastListPrice undoes a submitter's price that is lower than the server's, and a window that is larger.
func (p *Policy) atLeastListPrice(m *contracts.Model) {
	own, priced, _ := p.prices.Lookup(m.Name)
	if !priced {
		return
	}
	if m.Price.Input < own.Price.Input || m.Price.Output < own.Price.Output ||
		m.Price.CacheRead < own.Price.CacheRead || m.Price.CacheWrite < own.Price.CacheWrite {
		m.Price, m.PriceSource = own.Price, own.PriceSource
	}
	m.Window = min(m.Window, own.Window)
	if m.Name == p.Gate.Critic { // A small window would keep the diff from the reviewer.
		m.Window = own.Window
	}
}
