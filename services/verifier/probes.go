package verifier

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob/hidden"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/project/shell"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/services/internal/agent"
	"github.com/r1/r1/services/internal/worker"
	"github.com/r1/r1/services/verifier/rules"
	"github.com/r1/r1/services/verifier/steps"
)

const probeIntro = "You are the prober in r1. Someone else is making a change to meet the goal, " +
	"and you will never see it.\n" +
	"Write extra tests that any correct solution passes, and that a partial one, or one fitted to the existing tests, " +
	"fails. End by calling submit_probes.\n" +
	"The tools read the repository as it was before the change. Probes run without the network, from its root."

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
func probe(ctx context.Context, j *worker.Job) error {
	s, err := openSubject(ctx, j)
	if err != nil {
		return stopOnSetup(err)
	}
	defer s.lab.close()
	if j.State().NeedsProbes() {
		if err := s.writeProbes(ctx); err != nil {
			return stopOnSetup(err)
		}
	}
	var result contracts.ProbesRun
	for _, digest := range j.State().Probes.Probes {
		output, err := s.runProbe(ctx, digest)
		if err != nil {
			return stopOnSetup(err)
		}
		if output != "" {
			result.Failed = append(result.Failed, contracts.FailedProbe{Probe: digest, Output: output})
		}
	}
	return j.Emit(ctx, result)
}

const idleProbe = "This probe's test runner ran no test, so it shows nothing. Its filter or its path is wrong.\n"

// runProbe runs a stored probe on the change. If it fails, or runs no test, its output is stored and returned.
func (s *subject) runProbe(ctx context.Context, digest contracts.Digest) (contracts.Digest, error) {
	stored, err := hidden.Get[hidden.Check](ctx, s.Hidden, digest)
	if err != nil {
		return "", err
	}
	probe := steps.Hidden{Public: publicFace(digest), Secret: stored.Check}
	result, err := s.change.RunSecret(ctx, s.lab, s.change.Head, probe)
	if err != nil || result.Passed && !result.Idle {
		return "", err
	}
	if result.Idle {
		result.Output = idleProbe + result.Output
	}
	return hidden.Put(ctx, s.Hidden, []byte(result.Output))
}

func publicFace(probe contracts.Digest) contracts.Check {
	return contracts.Check{Kind: contracts.HiddenCheck, Secret: probe}
}

// writeProbes shows a model the goal and the base, and nothing of the change.
func (s *subject) writeProbes(ctx context.Context) error {
	spec, misses := s.State().Spec, 0
	goal, err := agent.Goal(ctx, s.Job)
	if err != nil {
		return err
	}
	checks := agent.Section("How the project's tests are run", agent.CheckList(mission.Visible(spec.Checks)))
	loop := &agent.Agent{
		Job:      s.Job,
		Model:    *spec.Models.Critic,
		Private:  true,
		MaxTurns: maxProbeTurns,
		MaxTries: maxProbeTries,
		Share:    probeTimeShare,
		Brief:    probeIntro + goal + checks,
		Opening:  "Write the probes." + agent.Section("Files", agent.Outline(s.base.Files, "", outlineBytes)),
		Tools: append(agent.Readers(s.base),
			agent.NewTool("try_probe", "Run a probe on the code as it was before the change.", s.tryProbe),
			agent.Ending(agent.NewTool("submit_probes", "Hand in the probes.", s.submitProbes))),
		Said: func(context.Context, string) (string, error) {
			misses++
			if misses >= maxProbeMisses {
				return "", worker.Stopf(contracts.Blocked, "the model did not call submit_probes")
			}
			return "Hand in the probes by calling submit_probes.", nil
		},
	}
	err = loop.Run(ctx)
	if reason, ok := agent.GaveUp(ctx, err); ok {
		return s.Emit(ctx, contracts.ProbesWritten{Note: text.Line("no independent probe was written: "+reason, 400)})
	}
	return err
}

func (s *subject) vet(p probeArgs) (hidden.Check, error) {
	c := hidden.Check{
		Check: contracts.Check{
			Kind:    contracts.ShellCheck,
			Origin:  contracts.FromPlanner,
			Command: p.Command,
			Seconds: probeSeconds,
		},
		Files: []contracts.File{{Path: filepath.Clean(p.Path), Content: []byte(p.Content)}},
	}
	name := c.Files[0].Path
	inGit := slices.Contains(strings.Split(name, "/"), ".git")
	if !filepath.IsLocal(name) || name == "." || s.base.Has(name) || inGit {
		return c, fmt.Errorf("%s must be a new file inside the repository", p.Path)
	}
	if err := shell.Vet(p.Command); err != nil {
		return c, fmt.Errorf("the command for %s: %w", p.Path, err)
	}
	return c, nil
}

func (s *subject) tryProbe(ctx context.Context, _ string, args probeArgs) (agent.Output, error) {
	c, err := s.vet(args)
	if err != nil {
		return agent.Failure("%v", err), nil
	}
	digest, err := hidden.Put(ctx, s.Hidden, c)
	if err != nil {
		return agent.Output{}, err
	}
	experiment := steps.Experiment{On: s.change.Base, Check: publicFace(digest), Exact: true, Checkout: steps.Fresh}
	run, err := s.lab.Run(ctx, experiment)
	if err != nil {
		return agent.Output{}, err
	}
	said := text.Plain(text.Ends(steps.Explain(run), agent.MaxOutput))
	if rules.Idle(c.Command, run) {
		said = idleProbe + said
	}
	return agent.Output{Text: fmt.Sprintf("%s\n[exit code %d]", said, run.Exit)}, nil
}

func (s *subject) submitProbes(ctx context.Context, _ string, args probesArgs) (agent.Output, error) {
	if len(args.Probes) > maxProbes {
		return agent.Failure("Give at most %d probes; one file can hold many tests.", maxProbes), nil
	}
	var written contracts.ProbesWritten
	for _, p := range args.Probes {
		c, err := s.vet(p)
		if err != nil {
			return agent.Failure("%v", err), nil
		}
		digest, err := hidden.Put(ctx, s.Hidden, c)
		if err != nil {
			return agent.Output{}, err
		}
		written.Probes = append(written.Probes, digest)
	}
	if err := s.Emit(ctx, written); err != nil {
		return agent.Output{}, err
	}
	return agent.Output{}, agent.ErrEnded
}
