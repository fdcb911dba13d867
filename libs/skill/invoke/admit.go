package invoke

import (
	"fmt"

	"github.com/r1/r1/libs/skill"
	"github.com/r1/r1/libs/skill/graph"
	"github.com/r1/r1/libs/skill/run"
)

// ForWork returns nil if an agent or a task may use a program. A skill cannot widen the sandbox: only the operator's
// constitution opens the network to it.
func ForWork(l *skill.Library, p *run.Program) error {
	switch {
	case skill.Networked(p) && !l.Constitution.NamesHosts():
		return fmt.Errorf("%s uses the network, which a mission has only if "+
			"the operator's constitution.yaml lists capabilities.network.allow_domains", p.ID)
	case p.Uses[graph.AskUser]:
		return fmt.Errorf("%s asks a person, and a mission runs unattended", p.ID)
	}
	return nil
}

// ForCheck returns nil if a program may be a check, whose result must follow from the tree alone.
func ForCheck(_ *skill.Library, p *run.Program) error {
	const onlyReads = "%s cannot be a check, since it %s; a check may only read files and run commands"
	outside := []string{graph.LLMCall, graph.AskUser, graph.HTTPGet, graph.HTTPPost, graph.LedgerRead, graph.LedgerWrite}
	for _, kind := range outside {
		if p.Uses[kind] {
			return fmt.Errorf(onlyReads, p.ID, "uses "+kind)
		}
	}
	isBool := func(t *graph.Type) bool { return t != nil && t.Kind == "bool" }
	answers := isBool(p.Outputs) || isBool(p.Outputs.Fields["passed"]) || isBool(p.Outputs.Fields["ok"])
	switch {
	case len(p.Capabilities.FS.Write) > 0:
		return fmt.Errorf(onlyReads, p.ID, "has fs.write_paths")
	case !answers && !p.Uses[graph.Assert] && !p.Uses[graph.ShellExec] && len(p.Contracts) == 0:
		return fmt.Errorf("%s cannot be a check, since it has no way to say no; "+
			"give it an assert, a contract, or an output passed that is a bool", p.ID)
	}
	return nil
}
