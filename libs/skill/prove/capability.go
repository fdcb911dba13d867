package prove

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/r1/r1/libs/skill/graph"
	"github.com/r1/r1/libs/skill/run"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
)

// capabilities holds each effect to what the skill declares. What is computed is checked as far as it is known, and
// again when it runs.
func (a *analysis) capabilities() {
	may := a.Capabilities
	for _, n := range a.nodes {
		c := n.Config
		refuse := func(key string, err error) {
			if err != nil {
				a.errorf("undeclared-capability", n.at(key), "declare it under capabilities, or change the node", "%v", err)
			}
		}
		switch n.Kind {
		case graph.HTTPGet, graph.HTTPPost:
			refuse("url", may.MayUse(run.Request{Kind: n.Kind}.Method()))
			refuse("url", a.always(c.URL, n, a.reaches))
		case graph.FSRead, graph.FSWrite:
			refuse("path", a.always(c.Path, n, func(shape string) error { return a.opens(shape, n.Kind == graph.FSWrite) }))
		case graph.ShellExec:
			refuse("command", a.runs(a.Steps[n.Node].Words))
			a.splices(n)
			if i := slices.IndexFunc(may.FS.Write, path.IsAbs); i >= 0 {
				const hint = "have it write under a relative path, or pass its output to fs_write"
				a.warnf("absolute-write-path", n.at("command"), hint, "a command cannot write to %s", may.FS.Write[i])
			}
		case graph.LLMCall:
			refuse("model", may.MayAsk(c.Model))
			if may.LLM.MaxCalls == 0 || may.LLM.BudgetUSD == 0 {
				refuse("model", errors.New("a model needs llm.budget_usd and llm.max_calls"))
			}
		case graph.LedgerRead, graph.LedgerWrite:
			refuse("node_type", may.MayLog(c.NodeType, n.Kind == graph.LedgerWrite))
			if err := graph.CheckRecordType(c.NodeType); err != nil && n.Kind == graph.LedgerWrite {
				a.errorf("bad-value", n.at("node_type"), "choose another type", "%v", err)
			}
		case graph.EmitArtifact:
			valid := func(shape string) error { return graph.CheckArtifactName(strings.ReplaceAll(shape, hole, "*")) }
			if err := a.always(c.Name, n, valid); err != nil {
				a.errorf("bad-value", n.at("name"), "choose another name", "%v", err)
			}
		case graph.SkillCall:
			refuse("skill", may.MayCall(c.Skill))
			if callee := a.Steps[n.Node].Callee; callee != nil {
				for _, more := range callee.Capabilities.Beyond(may) {
					refuse("skill", fmt.Errorf("%s may do more than its caller: %s", c.Skill, more))
				}
			}
		}
	}
	a.budget()
}

func (a *analysis) budget() {
	a.result.most = a.effort()
	if most, llm := a.result.most, a.Capabilities.LLM; llm.MaxCalls > 0 && llm.BudgetUSD > 0 {
		if most.calls > float64(llm.MaxCalls) {
			a.errorf("over-budget", "capabilities.llm.max_calls", "raise it, or call less",
				"a run can make %.0f calls, and the limit is %d", most.calls, llm.MaxCalls)
		}
		if most.usd > llm.BudgetUSD+rounding {
			a.errorf("over-budget", "capabilities.llm.budget_usd", "raise it, or lower max_cost_usd",
				"the calls can cost %s, over the budget of %s", text.Dollars(most.usd), text.Dollars(llm.BudgetUSD))
		}
	}
}

const rounding = 1e-9

// always returns the first fault that check finds among an operand's shapes.
func (a *analysis) always(e *graph.Expr, n placed, check func(shape string) error) error {
	for _, shape := range a.shapes(e, n) {
		if err := check(shape); err != nil {
			return err
		}
	}
	return nil
}

var (
	schemes  = []string{"http://", "https://"}
	urlStart = lazy.Regexp(`(?i)^(https?://)([^/?#]*)`)
	// wholeHost matches a name or an address that needs nothing more, with any port.
	wholeHost = lazy.Regexp(`(\.[a-z]{2,}|\.\d+|^localhost)(:\d*)?$`)
)

// reaches takes a hole right after a whole host name for a port or a path, and not for more of the name.
func (a *analysis) reaches(shape string) error {
	may, parts := a.Capabilities, urlStart().FindStringSubmatch(shape)
	start, _, open := strings.Cut(strings.ToLower(shape), hole)
	switch {
	case !open:
		return may.MayReach(shape)
	case len(may.Network.Domains) == 0:
		return errors.New("network.allow_domains is empty")
	case parts == nil && slices.ContainsFunc(schemes, func(s string) bool { return strings.HasPrefix(s, start) }):
		return nil
	case parts == nil:
		return may.MayReach(start)
	case !strings.Contains(parts[2], hole):
		return may.MayReach(parts[0])
	}
	known, rest, _ := strings.Cut(strings.ToLower(parts[2]), hole)
	known = known[strings.LastIndexByte(known, '@')+1:]
	if strings.Contains(rest, "@") || slices.ContainsFunc(may.Network.Domains, func(entry string) bool {
		mayBeUnder := strings.HasPrefix(entry, "*.") && (rest != "" || !wholeHost.MatchString(known))
		return entry == "*" || strings.HasPrefix(strings.ToLower(entry), known) || mayBeUnder
	}) {
		return nil
	}
	return may.MayReach(parts[1] + known)
}

func (a *analysis) opens(shape string, write bool) error {
	if start, _, open := strings.Cut(shape, hole); open {
		return a.Capabilities.MayOpenSome(start, write)
	}
	return a.Capabilities.MayOpen(shape, write)
}

// runs demands that the fixed start of a command is enough to allow it, so that no input chooses the program.
func (a *analysis) runs(words []*graph.Expr) error {
	var known []string
	for i, word := range words {
		start, whole := word.Start()
		known = append(known, start)
		if !whole && i == 0 {
			return errors.New("the program's name is computed")
		}
		if !whole {
			return a.Capabilities.MayRun(strings.Join(known, " ") + "…")
		}
	}
	if len(a.Capabilities.Shell.Commands) == 0 {
		return errors.New("shell.allow_commands is empty")
	}
	if known == nil {
		return nil // The command has been reported.
	}
	return a.Capabilities.MayRun(strings.Join(known, " "))
}
