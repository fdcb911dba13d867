package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob/hidden"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/services/host"
)

func (a *app) verifyCommand() *cobra.Command {
	var c contractFlags
	var change host.Change
	var goal string
	var includeDirty bool
	cmd := &cobra.Command{
		Use: "verify", Short: "Put anyone's change through the gate, with no model or key", Args: exactly(0),
		Long:    "Judge the change between two commits as if an agent had claimed it, and seal a receipt.\nThe rules come from the base commit and from you, never from the change.",
		Example: "  r1 verify\n  r1 verify --base HEAD~1 --check 'make test'\n  r1 verify --include-dirty --markdown summary.md",
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := cmd.Context()
			req, err := c.request(goal, a.warn)
			if err != nil {
				return err
			}
			req.IncludeDirty = includeDirty
			if a.serverURL != "" {
				return a.submit(ctx, &c, req, &change)
			}
			home, err := a.openFor(ctx, &c.models)
			if err = cmp.Or(c.checkLocal(), err); err != nil {
				return err
			}
			if cmp.Or(c.models.Critic, llm.ByRule) != llm.ByRule {
				if req.Models.Critic, err = c.models.model(c.models.Critic); err != nil {
					return err
				}
			}
			repo, err := a.repository(ctx)
			if err != nil {
				return err
			}
			draft, err := home.ComposeChange(ctx, repo, req, change)
			if err != nil {
				return err
			}
			return a.start(ctx, draft, c.sandbox)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&change.Base, "base", "", "`revision` that the change is headed for; it is judged from their merge base (default: the main branch)")
	flags.StringVar(&change.Head, "head", "", "`revision` that holds the change (default: HEAD)")
	flags.BoolVar(&includeDirty, "include-dirty", false, "judge your files as they are, committed or not")
	flags.StringVar(&goal, "goal", "",
		"what the change is meant to do, which a test must then show (default: only no regression is claimed)")
	c.register(cmd)
	c.models.register(flags, llm.ByRule)
	c.limits.register(flags, " (default 10)", "", " (default 1h)")
	_ = flags.MarkHidden("max-turns") // There is no implementer.
	a.exports.register(flags)
	cmd.PreRunE = notEmpty("base", "head", "file", "goal")
	return cmd
}

// hiddenItem is a hidden check or a probe, as the operator may read it.
type hiddenItem struct {
	Name    string            `json:"name"`
	Command string            `json:"command"`
	Files   map[string]string `json:"files,omitempty"`
	// Result is passed, failed or "not run", on the mission's tree.
	Result string `json:"result"`
	Output string `json:"output,omitempty"`
}

func (a *app) hiddenCommand() *cobra.Command {
	return a.missionCommand("hidden", "Show a mission's hidden checks and probes, with their output", func(ctx context.Context, id string) error {
		j, err := a.read(ctx, id)
		if err != nil {
			return err
		}
		secrets, err := a.secrets(ctx, j.State())
		if err != nil {
			return err
		}
		if a.json {
			return a.printJSON(secrets)
		}
		shown := ""
		for _, s := range secrets {
			shown += fmt.Sprintf("%s: %s\n$ %s\n%s\n", s.Name, s.Result, s.Command, s.Output)
			for path, content := range s.Files {
				shown += fmt.Sprintf("--- %s\n%s\n", path, content)
			}
		}
		_, err = fmt.Fprint(a.stdout, displayed(cmp.Or(shown, "This mission has no hidden check or probe.\n")))
		return err
	})
}

func (a *app) secrets(ctx context.Context, s *mission.State) ([]hiddenItem, error) {
	if err := s.Kept(); err != nil {
		return nil, err
	}
	tree := s.Head.Tree
	if s.Sealed != nil {
		tree = s.Sealed.Result.Tree
	}
	all := []hiddenItem{}
	add := func(name string, check, output contracts.Digest, ran, passed bool) error {
		c, err := hidden.Get[hidden.Check](ctx, a.site.Files(s.ID).Hidden, check)
		item := hiddenItem{Name: name, Command: mission.DescribeCheck(c.Check), Files: map[string]string{}, Result: "not run"}
		for _, f := range c.Files {
			item.Files[f.Path] = string(f.Content)
		}
		if ran {
			item.Result = map[bool]string{true: "passed", false: "failed"}[passed]
		}
		if output != "" && err == nil {
			var said []byte
			said, err = hidden.Get[[]byte](ctx, a.site.Files(s.ID).Hidden, output)
			item.Output = string(said)
		}
		all = append(all, item)
		return err
	}
	for _, c := range s.Spec.Checks {
		if result, ran := s.Evidence(c.ID, tree); c.Kind == contracts.HiddenCheck {
			if err := add(mission.DescribeCheck(c), c.Secret, result.Output, ran, result.Passed); err != nil {
				return nil, err
			}
		}
	}
	run, ran := s.Probed[tree]
	for i, probe := range cmp.Or(s.Probes, &contracts.ProbesWritten{}).Probes {
		var output contracts.Digest
		for _, failed := range run.Failed {
			if failed.Probe == probe {
				output = failed.Output
			}
		}
		if err := add(fmt.Sprint("probe ", i+1), probe, output, ran, output == ""); err != nil {
			return nil, err
		}
	}
	return all, nil
}
