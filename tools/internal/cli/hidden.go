package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob/hidden"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/tools/internal/terminal"
)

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
	return a.stateCommand("hidden", "Show a mission's hidden checks and probes, with their output", a.showHidden)
}

func (a *app) showHidden(ctx context.Context, s *mission.State) error {
	if err := s.Kept(); err != nil {
		return err
	}
	items := []hiddenItem{}
	for _, run := range hiddenRuns(s) {
		item, err := run.read(ctx, a.operator.Files(s.ID).Hidden)
		if err != nil {
			return err
		}
		items = append(items, item)
	}
	if a.json {
		return a.printJSON(items)
	}
	var out strings.Builder
	for _, item := range items {
		fmt.Fprintf(&out, "%s: %s\n$ %s\n%s\n", item.Name, item.Result, item.Command, item.Output)
		for _, path := range slices.Sorted(maps.Keys(item.Files)) {
			fmt.Fprintf(&out, "--- %s\n%s\n", path, item.Files[path])
		}
	}
	shown := cmp.Or(out.String(), "This mission has no hidden check or probe.\n")
	_, err := fmt.Fprint(a.stdout, terminal.Displayed(shown))
	return err
}

// hiddenRun is what the log says of a hidden check or a probe.
type hiddenRun struct {
	name          string
	check, output contracts.Digest
	ran, passed   bool
}

// hiddenRuns lists them as they ran on the mission's tree.
func hiddenRuns(s *mission.State) (runs []hiddenRun) {
	tree := s.Head.Tree
	if s.Sealed != nil {
		tree = s.Sealed.Result.Tree
	}
	for _, c := range s.Spec.Checks {
		if result, ran := s.Evidence(c.ID, tree); c.Kind == contracts.HiddenCheck {
			runs = append(runs, hiddenRun{mission.DescribeCheck(c), c.Secret, result.Output, ran, result.Passed})
		}
	}
	probed, ran := s.Probed[tree]
	for i, probe := range cmp.Or(s.Probes, &contracts.ProbesWritten{}).Probes {
		run := hiddenRun{name: fmt.Sprint("probe ", i+1), check: probe, ran: ran, passed: true}
		for _, failed := range probed.Failed {
			if failed.Probe == probe {
				run.output, run.passed = failed.Output, false
			}
		}
		runs = append(runs, run)
	}
	return runs
}

func (r hiddenRun) read(ctx context.Context, store hidden.Store) (hiddenItem, error) {
	c, err := hidden.Get[hidden.Check](ctx, store, r.check)
	if err != nil {
		return hiddenItem{}, err
	}
	item := hiddenItem{Name: r.name, Command: mission.DescribeCheck(c.Check), Files: map[string]string{}}
	for _, f := range c.Files {
		item.Files[f.Path] = string(f.Content)
	}
	switch {
	case !r.ran:
		item.Result = "not run"
	case r.passed:
		item.Result = "passed"
	default:
		item.Result = "failed"
	}
	if r.output == "" {
		return item, nil
	}
	output, err := hidden.Get[[]byte](ctx, store, r.output)
	item.Output = string(output)
	return item, err
}
