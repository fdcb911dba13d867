package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/r1/r1/libs/skill/graph"
)

// perform has the world do what a node asks, if the skill may.
func (f *frame) perform(ctx context.Context, name string, n *graph.Node, o *operands) (graph.Value, error) {
	e := Effect{Program: f.Program, Node: name, AllowFailure: n.Config.AllowFailure}
	e.Gives, e.Unread = f.Steps[n].Gives, f.Steps[n].Unread
	e.Request = o.request(ctx, n)
	if n.Config.CacheKey != nil {
		e.Key = string(graph.Encode(o.value(ctx, n.Config.CacheKey)))
	}
	if o.err != nil {
		return nil, o.err
	}
	if err := permits(f.Capabilities, e.Request); err != nil {
		return nil, err
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if n.Kind == graph.LLMCall {
		var err error
		if e.MaxUSD, err = f.allowance(cmp.Or(n.Config.MaxCostUSD, math.Inf(1))); err != nil {
			return nil, err
		}
	}
	result, err := f.world.Perform(ctx, e)
	for at := f; at != nil; at = at.caller {
		at.usd += result.Cost.USD
	}
	total := &f.outcome.Cost
	total.USD, total.Usage = total.USD+result.Cost.USD, total.Add(result.Cost.Usage)
	if err != nil {
		return nil, err
	}
	// The value goes through JSON, so that a run sees exactly what its replay will.
	done := Performed{f.ID, name, e.Request, graph.Encode(result.Value)}
	f.outcome.Recording.Effects = append(f.outcome.Recording.Effects, done)
	if result.Cached {
		f.outcome.Cached++
	}
	v, err := graph.Decode(done.Result)
	if err == nil {
		v, err = conform(e.Gives, v, name)
	}
	if err != nil {
		return nil, fmt.Errorf("the answer is not what the node declares: %s", err.Error())
	}
	return v, nil
}

// allowance counts a call of a model against this skill and its callers, and returns what it may cost.
func (f *frame) allowance(usd float64) (float64, error) {
	for at := f; at != nil; at = at.caller {
		at.calls++
		if at.calls > at.Capabilities.LLM.MaxCalls {
			return 0, fmt.Errorf("%s has used its llm.max_calls of %d", at.ID, at.Capabilities.LLM.MaxCalls)
		}
		usd = min(usd, at.Capabilities.LLM.BudgetUSD-at.usd)
	}
	return usd, nil
}

func (o *operands) request(ctx context.Context, n *graph.Node) Request {
	c := n.Config
	r := Request{Kind: n.Kind, Name: cmp.Or(c.Model, c.QuestionID, c.NodeType, c.Function), Limit: c.Limit}
	r.URL, r.Path, r.System = o.text(ctx, c.URL), o.text(ctx, c.Path), o.text(ctx, c.SystemPrompt)
	if content := cmp.Or(c.Input, c.Question, c.Body, c.Content); content != nil {
		v := o.value(ctx, content)
		if takes := o.Steps[n].Takes; takes != nil && o.err == nil {
			v, o.err = conform(takes, v, "input")
		}
		_, plain := v.(string)
		r.Text, r.JSON = graph.Show(v), !plain
	}
	for _, word := range o.Steps[n].Words {
		arg := o.text(ctx, word)
		start, whole := word.Start()
		if start == "" && !whole && strings.HasPrefix(arg, "-") && !slices.Contains(r.Args, "--") && o.err == nil {
			o.err = fmt.Errorf("the computed argument %.80q would be read as an option; "+
				"the command must put -- before it", arg)
		}
		r.Args = append(r.Args, arg)
	}
	return r
}

// permits returns nil if some capabilities allow a request.
func permits(c graph.Capabilities, r Request) error {
	switch r.Kind {
	case graph.HTTPGet, graph.HTTPPost:
		return errors.Join(c.MayUse(r.Method()), c.MayReach(r.URL))
	case graph.FSRead, graph.FSWrite:
		return c.MayOpen(r.Path, r.Kind == graph.FSWrite)
	case graph.ShellExec:
		return c.MayRun(strings.Join(r.Args, " "))
	case graph.LLMCall:
		return c.MayAsk(r.Name)
	case graph.LedgerRead:
		return c.MayLog(r.Name, false)
	case graph.LedgerWrite:
		return cmp.Or(c.MayLog(r.Name, true), graph.CheckRecordType(r.Name))
	}
	return nil
}

// Method returns the HTTP method of a request.
func (r Request) Method() string { return strings.ToUpper(strings.TrimPrefix(r.Kind, "http_")) }
