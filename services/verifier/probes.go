package verifier

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/internal/agent"
	"github.com/r1/r1/internal/hidden"
	"github.com/r1/r1/internal/mission"
	"github.com/r1/r1/internal/service"
	"github.com/r1/r1/internal/shell"
	"github.com/r1/r1/internal/text"
)

const probeIntro = `You are the prober in r1. Someone else is making a change to meet the goal, and you will never see it.
Write extra tests that any correct solution passes, and that a partial one, or one fitted to the existing tests, fails. End by calling submit_probes.
The tools read the repository as it was before the change. Probes run without the network, from its root.`

// Limits on writing probes.
const (
	maxProbes      = 5
	maxProbeTurns  = 12
	maxProbeTries  = 4
	maxProbeMisses = 2
	probeTimeShare = 0.5
	probeSeconds   = 300
	outlineBytes   = 4000
)

type probeArgs struct {
	Path    string `json:"path" jsonschema:"a new test file"`
	Content string `json:"content"`
	Command string `json:"command" jsonschema:"shell command that runs just these tests"`
}

type probesArgs struct {
	Probes []probeArgs `json:"probes" jsonschema:"empty if the goal leaves nothing that a test can be sure of"`
}

// probe runs the independent probes on a tree, having a model write them first if need be.
func probe(ctx context.Context, j *service.Job) error {
	t, err := newTrial(ctx, j)
	if err == nil {
		err = t.runBefore(ctx)
	}
	if err == nil && j.State().Probes == nil {
		err = t.writeProbes(ctx)
	}
	if err != nil {
		return stopOnSetup(err)
	}
	var result contracts.ProbesRun
	for _, digest := range j.State().Probes.Probes {
		passed, output, err := t.runSecret(ctx, t.head.ID, digest)
		if err != nil {
			return stopOnSetup(err)
		} else if !passed {
			result.Failed = append(result.Failed, contracts.FailedProbe{Probe: digest, Output: output})
		}
	}
	return j.Emit(ctx, result)
}

// writeProbes shows a model the goal and the base, and nothing of the change.
func (t *trial) writeProbes(ctx context.Context) error {
	s, misses := t.State(), 0
	goal, err := agent.Goal(ctx, t.Job)
	if err != nil {
		return err
	}
	loop := &agent.Agent{
		Job: t.Job, Model: *s.Spec.Models.Critic, Private: true, MaxTurns: maxProbeTurns, MaxTries: maxProbeTries, Share: probeTimeShare,
		Brief:   probeIntro + goal + agent.Section("How the project's tests are run", agent.CheckList(mission.Visible(s.Spec.Checks))),
		Opening: "Write the probes." + agent.Section("Files", agent.Outline(t.base.Files, "", outlineBytes)),
		Tools: append(agent.Readers(t.base),
			agent.NewTool("try_probe", "Run a probe on the code as it was before the change.", t.tryProbe),
			agent.Ending(agent.NewTool("submit_probes", "Hand in the probes.", t.submitProbes))),
		Said: func(context.Context, string) (string, error) {
			if misses++; misses >= maxProbeMisses {
				return "", service.Stopf(contracts.Blocked, "the model did not call submit_probes")
			}
			return "Hand in the probes by calling submit_probes.", nil
		},
	}
	err = loop.Run(ctx)
	if reason, ok := agent.GaveUp(ctx, err); ok {
		return t.Emit(ctx, contracts.ProbesWritten{Note: text.Line("no independent probe was written: "+reason, 400)})
	}
	return err
}

func (t *trial) vet(p probeArgs) (hidden.Check, error) {
	c := hidden.Check{
		Check: contracts.Check{Kind: contracts.ShellCheck, Origin: contracts.FromPlanner, Command: p.Command, Seconds: probeSeconds},
		Files: []contracts.File{{Path: filepath.Clean(p.Path), Content: []byte(p.Content)}},
	}
	if name := c.Files[0].Path; !filepath.IsLocal(name) || name == "." || t.base.Has(name) || slices.Contains(strings.Split(name, "/"), ".git") {
		return c, fmt.Errorf("%s must be a new file inside the repository", p.Path)
	}
	if err := shell.Vet(p.Command); err != nil {
		return c, fmt.Errorf("the command for %s: %w", p.Path, err)
	}
	return c, nil
}

func (t *trial) tryProbe(ctx context.Context, _ string, args probeArgs) (agent.Output, error) {
	c, err := t.vet(args)
	if err != nil {
		return agent.Failure("%v", err), nil
	}
	b, err := t.oldBench(ctx, t.base.ID)
	if err != nil {
		return agent.Output{}, err
	}
	defer b.close()
	run, err := b.runWithFiles(ctx, c, nil)
	if err != nil {
		return agent.Output{}, err
	}
	return agent.Output{Text: fmt.Sprintf("%s\n[exit code %d]", text.Plain(text.Ends(explain(run), agent.MaxOutput)), run.Exit)}, nil
}

func (t *trial) submitProbes(ctx context.Context, _ string, args probesArgs) (agent.Output, error) {
	if len(args.Probes) > maxProbes {
		return agent.Failure("Give at most %d probes; one file can hold many tests.", maxProbes), nil
	}
	var written contracts.ProbesWritten
	for _, p := range args.Probes {
		c, err := t.vet(p)
		if err != nil {
			return agent.Failure("%v", err), nil
		}
		digest, err := hidden.Put(ctx, t.Hidden, c)
		if err != nil {
			return agent.Output{}, err
		}
		written.Probes = append(written.Probes, digest)
	}
	return agent.Output{}, cmp.Or(t.Emit(ctx, written), agent.ErrEnded)
}
