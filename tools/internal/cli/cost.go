package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/missions"
	"github.com/r1/r1/libs/text"
)

// bill is spending, summed in each way.
type bill struct {
	Mission string         `json:"mission,omitempty"`
	Cost    contracts.Cost `json:"cost"`
	Calls   int            `json:"calls"`
	Failed  int            `json:"failed"`
	Lost    int            `json:"lost"`

	ByMission []missionSpend    `json:"by_mission"`
	ByTask    []contracts.Spend `json:"by_task,omitempty"`
	ByRole    []contracts.Spend `json:"by_role"`
	ByModel   []contracts.Spend `json:"by_model"`
	// Prices are those that the missions were charged at.
	Prices []contracts.Model `json:"prices"`
}

type missionSpend struct {
	Mission string `json:"mission"`
	contracts.Spend
}

func (a *app) costCommand() *cobra.Command {
	var when period
	var prices bool
	cmd := command("cost [ID]", anyNumber, "Show tokens and dollars for a mission, or for all over a period")
	cmd.Example = "  r1 cost latest\n  r1 cost --since 2026-03 --until 2026-04"
	cmd.ValidArgsFunction = a.completeID
	when.register(cmd.Flags())
	cmd.Flags().BoolVar(&prices, "prices", false,
		"print the price table in force; rows in ~/.config/r1/prices.tsv override it")
	cmd.RunE = a.withMissions(func(ctx context.Context, ids []string) (err error) {
		switch {
		case prices:
			return a.showPrices()
		case len(ids) > 1:
			return errors.New("give one mission's ID, or none for all")
		case len(ids) == 1:
			ids[0], err = a.find(ctx, ids[0])
		}
		if err != nil {
			return err
		}
		b, err := a.bill(ctx, ids, &when)
		if err != nil {
			return err
		}
		if a.json {
			return a.printJSON(b)
		}
		return a.showBill(b)
	})
	return cmd
}

func (a *app) showPrices() error {
	if a.serverURL != "" {
		return errors.New("r1 token whoami shows a server's prices")
	}
	table, err := a.home.Prices()
	if err != nil {
		return err
	}
	if a.json {
		byName := func(x, y contracts.Model) int { return cmp.Compare(x.Name, y.Name) }
		return a.printJSON(slices.SortedFunc(maps.Values(table), byName))
	}
	a.printf("%s", text.Plain(table.String()))
	return nil
}

func (a *app) bill(ctx context.Context, ids []string, when *period) (b bill, err error) {
	var listed []contracts.MissionSummary
	b.ByMission, b.Prices = []missionSpend{}, []contracts.Model{}
	if len(ids) == 1 {
		b.Mission = ids[0]
	} else if listed, err = missions.All(ctx, a.operator.Missions, missions.Filter{}); err != nil {
		return b, err
	}
	for _, m := range slices.Backward(listed) {
		ids = append(ids, m.Mission)
	}
	type key = contracts.Spend
	together := func(key) key { return key{} }
	var all []mission.Charge
	for _, id := range ids {
		s, err := a.operator.State(ctx, id)
		if err != nil && (b.Mission != "" || ctx.Err() != nil) {
			return b, err
		}
		if err != nil {
			a.warn("left out of the sum: " + err.Error())
			continue
		}
		if s.Status() != contracts.Running || a.operator.Stranded(s) {
			s = s.Abandoned()
		}
		charges := slices.DeleteFunc(slices.Clone(s.Charges), func(c mission.Charge) bool { return !when.holds(c.At) })
		for _, sum := range mission.Sum(charges, together) {
			b.ByMission = append(b.ByMission, missionSpend{id, sum})
		}
		for _, m := range mission.EachModel(&s.Spec.Models) {
			if len(charges) > 0 && !slices.Contains(b.Prices, *m) {
				b.Prices = append(b.Prices, *m)
			}
		}
		all = append(all, charges...)
	}
	if b.Mission == "" && a.serverURL == "" {
		charges, err := a.skillCharges(ctx, when)
		if err != nil {
			return b, err
		}
		for _, sum := range mission.Sum(charges, together) {
			b.ByMission = append(b.ByMission, missionSpend{contracts.SkillLog, sum})
		}
		all = append(all, charges...)
	}
	for _, sum := range mission.Sum(all, together) {
		b.Cost, b.Calls = sum.Cost, sum.Calls
		b.Failed, b.Lost = sum.Failed, sum.Lost
	}
	if b.Mission != "" {
		b.ByTask = mission.Sum(all, func(k key) key { return key{Task: k.Task} })
	}
	b.ByRole = mission.Sum(all, func(k key) key { return key{Role: k.Role} })
	b.ByModel = mission.Sum(all, func(k key) key { return key{Model: k.Model} })
	return b, nil
}

// skillCharges returns what skills spent outside missions. A run counts as one call, and its log names no model.
func (a *app) skillCharges(ctx context.Context, when *period) (charges []mission.Charge, err error) {
	seen := map[string]bool{} // That log may hold an event twice.
	err = a.eachEvent(ctx, contracts.SkillLog, func(e journal.Entry) error {
		run, ok := e.Payload.(contracts.SkillInvoked)
		if !ok || run.Cost == (contracts.Cost{}) || !when.holds(e.Event.Time) || seen[e.Event.ID] {
			return nil
		}
		seen[e.Event.ID] = true
		spend := contracts.Spend{Role: contracts.Operator, Model: "(skills)", Calls: 1, Cost: run.Cost}
		charges = append(charges, mission.Charge{At: e.Event.Time, Spend: spend})
		return nil
	})
	return charges, err
}

func (a *app) showBill(b bill) error {
	table := a.table()
	row := func(kind, name string, s contracts.Spend) {
		fmt.Fprintf(table, "%s\t%s\t%d\t%d\t%d\t%d\t%d\t%s\n",
			kind, text.Line(name, 60), s.Calls, s.Input, s.CacheRead, s.CacheWrite, s.Output, text.Dollars(s.USD))
	}
	fmt.Fprintln(table, "\t\tCALLS\tINPUT\tCACHE READ\tCACHE WRITE\tOUTPUT\tCOST")
	for _, s := range b.ByMission {
		row("mission", s.Mission, s.Spend)
	}
	for _, s := range b.ByTask {
		row("task", cmp.Or(s.Task, "(the whole mission)"), s)
	}
	for _, s := range b.ByRole {
		row("role", string(s.Role), s)
	}
	for _, s := range b.ByModel {
		row("model", s.Model, s)
	}
	row("total", "", contracts.Spend{Calls: b.Calls, Cost: b.Cost})
	table.Flush()
	if b.Failed+b.Lost > 0 {
		a.printf("\nOf the calls, %d failed, and %d were cut off and count at their reservation.", b.Failed, b.Lost)
	}
	for _, m := range b.Prices {
		a.printf("\n%s: $%v in and $%v out per million tokens (%s)",
			text.Line(m.Name, 60), m.Price.Input, m.Price.Output, text.Line(m.PriceSource, 200))
	}
	a.printf("\n")
	return nil
}
