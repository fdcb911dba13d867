package gateway

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/journal/catalog"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/mission"
)

func policy(t *testing.T, yaml string) *Policy {
	p, err := ParsePolicy([]byte(yaml), llm.BuiltIn(), "anthropic/claude-sonnet-5-5")
	if err != nil {
		t.Fatal(err)
	}
	return &p
}

func TestAMissionIsResumedOnlyOnTermsThatThePolicyWouldGiveNow(t *testing.T) {
	for _, yaml := range []string{
		"parallel: 2", "public_registries: false", "gate: {protected: [ci]}", "gate: {checks: [make lint]}",
	} {
		p, s := policy(t, yaml), &mission.State{}
		s.Spec = contracts.Spec{Project: "shop", Parallel: 4}
		if p.allowsResuming(s, s.Budget) == nil {
			t.Errorf("%s: an older mission may go on", yaml)
		}
		_, err := p.tighten(&s.Spec, contracts.Submission{})
		if err := errors.Join(err, p.allowsResuming(s, s.Budget)); err != nil {
			t.Errorf("%s: its own mission may not: %v", yaml, err)
		}
	}
}

func TestCapsCountOneCalendarMonth(t *testing.T) {
	now := time.Date(2030, 3, 1, 0, 30, 0, 0, time.UTC)
	ending := func(ago time.Duration, usd float64) catalog.Ending {
		return catalog.Ending{ReceiptSummary: contracts.ReceiptSummary{Sealed: now.Add(-ago)}, USD: usd}
	}
	entry := func(id, by, project string, cost, budget float64, endings ...catalog.Ending) catalog.Entry {
		summary := contracts.MissionSummary{Mission: id, By: by, Project: project, Cost: contracts.Cost{USD: cost}}
		return catalog.Entry{MissionSummary: summary, Budget: budget, Endings: endings}
	}
	all := uses([]catalog.Entry{
		entry("ended in February", "dev", "shop", 1000, 0, ending(time.Hour, 1000)),
		entry("resumed in March", "Dev", "shop", 101, 0, ending(time.Hour, 100), ending(time.Minute, 101)),
		entry("running", "lead", "Shop", 3, 10),
		entry("elsewhere", "lead", "site", 100, 0, ending(time.Minute, 100)),
		entry("not served", "dev", "", 5000, 0),
	}, []held{
		{contracts.FundsHeld{Mission: "about to start", By: "dev", Project: "site", USD: 0.5}, now.Add(-time.Second)},
		{contracts.FundsHeld{Mission: "never started", By: "dev", Project: "shop", USD: 7000}, now.Add(-2 * holdLife)},
		{contracts.FundsHeld{Mission: "elsewhere", By: "lead", Project: "site", USD: 9000}, now.Add(-2 * time.Minute)},
	}, now)
	caps := policy(t, "caps: {person: 5, project: 20, total: 200, projects: {shop: 30}}").Caps
	got := fmt.Sprint(caps.binding(all, "dev", "shop", "site"))
	if want := fmt.Sprint([]contracts.Allowance{
		{Of: "person dev", CapUSD: 5, UsedUSD: 1.5}, {Of: "project shop", CapUSD: 30, UsedUSD: 11},
		{Of: "project site", CapUSD: 20, UsedUSD: 100.5}, {Of: "the server", CapUSD: 200, UsedUSD: 111.5},
	}); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
