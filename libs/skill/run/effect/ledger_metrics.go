package effect

import (
	"context"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/skill/graph"
)

type counter struct {
	Name  string `json:"name"`
	Value int    `json:"value"`
}

type timer struct {
	Name  string `json:"name"`
	Count int64  `json:"count"`
	Total int64  `json:"total_ns"`
	Min   int64  `json:"min_ns"`
	Max   int64  `json:"max_ns"`
	Mean  int64  `json:"avg_ns"`
}

type spend struct {
	Name  string  `json:"name"`
	USD   float64 `json:"total_usd"`
	Count int     `json:"count"`
}

// tally is the metrics, folded from events.
type tally struct {
	counters map[string]counter
	timers   map[string]timer
	costs    map[string]spend
	statuses map[string]contracts.Status
}

func count(into map[string]counter, name string, n int) {
	into[name] = counter{name, into[name].Value + n}
}

func (t tally) time(name string, seconds float64) {
	was, ns := t.timers[name], int64(seconds*1e9)
	if was.Count == 0 {
		was.Min = ns
	}
	count, total := was.Count+1, was.Total+ns
	t.timers[name] = timer{name, count, total, min(was.Min, ns), max(was.Max, ns), total / count}
}

func (t tally) spend(name string, cost contracts.Cost) {
	t.costs[name] = spend{name, t.costs[name].USD + cost.USD, t.costs[name].Count + 1}
	count(t.counters, "tokens.input", cost.Prompt())
	count(t.counters, "tokens.output", cost.Output)
}

func (t tally) add(e journal.Entry) {
	count(t.counters, "events."+strings.TrimPrefix(e.Event.Type, "r1."), 1)
	switch id := e.Event.Mission; p := e.Payload.(type) {
	case contracts.MissionSubmitted, contracts.MissionResumed:
		t.statuses[id] = contracts.Running
	case contracts.MissionPaused:
		t.statuses[id] = contracts.Paused
	case contracts.MissionSealed:
		t.statuses[id] = p.Status
	case contracts.ModelReplied:
		t.spend("model."+p.Model, p.Cost)
	case contracts.ModelFailed:
		t.spend("model."+p.Model, p.Cost)
	case contracts.ModelConsulted:
		t.spend("model."+p.Model, p.Cost)
	case contracts.CheckFinished:
		t.time("checks", p.Seconds)
	case contracts.SkillInvoked:
		t.time("skill."+p.Skill.Name, p.Seconds)
		if id == contracts.SkillLog && p.Cost.USD > 0 {
			t.spend("skill."+p.Skill.Name, p.Cost)
		}
	}
}

func rows[T any](q query, kind string, all map[string]T) []T {
	picked := []T{}
	for _, name := range graph.Names(all) {
		if strings.HasPrefix(name, q.Prefix) && (len(q.Kinds) == 0 || slices.Contains(q.Kinds, kind)) {
			picked = append(picked, all[name])
		}
	}
	return picked
}

func (l Ledger) metrics(ctx context.Context, q query) (graph.Value, error) {
	t := tally{map[string]counter{}, map[string]timer{}, map[string]spend{}, map[string]contracts.Status{}}
	gauges := map[string]counter{}
	err := l.Each(ctx, t.add)
	for _, status := range t.statuses {
		count(gauges, "missions."+string(status), 1)
	}
	answer := struct {
		report
		Counters []counter `json:"counters"`
		Gauges   []counter `json:"gauges"`
		Timers   []timer   `json:"timers"`
		Costs    []spend   `json:"costs"`
	}{
		Counters: rows(q, "counters", t.counters), Gauges: rows(q, "gauges", gauges),
		Timers: rows(q, "timers", t.timers), Costs: rows(q, "costs", t.costs),
	}
	n := len(answer.Counters) + len(answer.Gauges) + len(answer.Timers) + len(answer.Costs)
	answer.report = l.report("metrics-collection", q, n, n)
	return answer, err
}
