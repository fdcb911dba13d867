package prove

import (
	"context"
	"slices"

	"github.com/r1/r1/libs/skill/graph"
	"github.com/r1/r1/libs/skill/run"
	"github.com/r1/r1/libs/text"
)

const askOperator = "change the skill, or ask whoever keeps constitution.yaml"

// constitution holds the skill to the operator's policy.
func (a *analysis) constitution() {
	policy := a.Constitution
	for _, grant := range policy.Forbids(a.Capabilities) {
		a.errorf("forbidden-capability", "capabilities."+grant.List, askOperator,
			"the constitution does not allow %s", grant.Entry)
	}
	for _, n := range a.nodes {
		if slices.Contains(policy.ForbidKinds, n.Kind) {
			a.errorf("forbidden-kind", n.path+".kind", askOperator, "the constitution forbids %s", n.Kind)
		} else if f, known := run.Functions[n.Config.Function]; known && f.Call == nil && policy.LimitsLedger() {
			a.errorf("forbidden-capability", n.at("registry_ref"), askOperator,
				"this function reads the whole ledger, and the constitution limits that")
		}
	}
	if policy.Lineage != nil && !slices.Contains(policy.Lineage, a.Lineage.Kind) {
		a.errorf("forbidden-lineage", "lineage.kind", askOperator,
			"the constitution allows only skills whose lineage is one of %q", policy.Lineage)
	}
	if policy.RequireTests && len(a.Tests) == 0 {
		a.errorf("tests-required", "tests", "add one", "the constitution requires tests")
	}
}

// finished is the scope of a contract or a test.
func (a *analysis) finished(name string) *graph.Type {
	return graph.Fields{run.InputsName: a.Inputs, run.OutputsName: a.Outputs}[name]
}

const maxSeconds = 24 * 60 * 60

// contracts checks each contract's form, and proves what can be proved before a run.
func (a *analysis) contracts(ctx context.Context) {
	for i, c := range a.Contracts {
		path := graph.Below("contracts", i)
		a.strayTerms(c, path)
		switch c.Kind {
		case graph.WallTime:
			if c.Seconds <= 0 || c.Seconds > maxSeconds {
				a.errorf("bad-contract", path+".seconds", "give a time above zero, of up to a day", "no run can keep this contract")
			}
		case graph.ActualCost:
			most := a.result.most.usd
			if a.result.most.unpriced {
				most = max(most, a.Capabilities.LLM.BudgetUSD)
			}
			a.After = append(a.After, i)
			if most >= c.USD {
				a.errorf("cost-contract", path+".usd", "raise it, or lower each max_cost_usd",
					"a run can cost %s, which is not under %s", text.Dollars(most), text.Dollars(c.USD))
			}
		case graph.Predicate, graph.ForAll, graph.Exists:
			a.predicate(ctx, i, c, path)
		default:
			kinds := []string{graph.Predicate, graph.ForAll, graph.Exists, graph.WallTime, graph.ActualCost}
			a.errorf("bad-contract", path+".kind", oneOf(kinds), "%q is not a kind of contract", c.Kind)
		}
	}
}

// strayTerms reports what a contract says that its kind would not enforce.
func (a *analysis) strayTerms(c graph.Contract, path string) {
	quantified := c.Kind == graph.ForAll || c.Kind == graph.Exists
	for key, stray := range map[string]bool{
		"seconds": c.Seconds != 0 && c.Kind != graph.WallTime, "usd": c.USD != 0 && c.Kind != graph.ActualCost,
		"binder": c.Binder != "" && !quantified, "iter": c.Iter != nil && !quantified,
		"predicate": c.Predicate != nil && !quantified && c.Kind != graph.Predicate,
	} {
		if stray {
			a.errorf("bad-contract", path+"."+key, "remove it, or give it a contract of its own", "a %s has no %s", c.Kind, key)
		}
	}
}

func (a *analysis) predicate(ctx context.Context, index int, c graph.Contract, path string) {
	predicate, over, in := (*graph.Expr)(c.Predicate), (*graph.Expr)(c.Iter), scope(a.finished)
	if predicate == nil || over == nil && c.Kind != graph.Predicate {
		a.errorf("bad-contract", path, "forall and exists have iter and predicate; predicate has only that",
			"the contract's fields do not suit a %s", c.Kind)
		return
	}
	if over != nil {
		a.nameIsFree(c.Item(), path+".binder")
		in = in.with(c.Item(), a.itemOf(a.typeOf(over, in, path+".iter"), path+".iter"))
	}
	a.want(predicate, graph.Bool, in, path+".predicate")
	refs := slices.Concat(a.refs(predicate, false), a.refs(over, false))
	if slices.ContainsFunc(refs, func(ref string) bool { return root(ref) == run.OutputsName }) {
		a.After = append(a.After, index)
	} else {
		a.Before = append(a.Before, index)
	}
	if a.neverHolds(ctx, predicate) {
		a.errorf("bad-contract", path+".predicate", "say something about inputs or outputs", "the predicate can never hold")
	}
}

func (a *analysis) neverHolds(ctx context.Context, predicate *graph.Expr) bool {
	if f := a.Formulas[predicate]; f != nil && len(f.Refs) == 0 && f.Type == graph.Bool {
		v, _ := f.Eval(ctx, nil)
		return v != true
	}
	return string(predicate.Value) == "false"
}
