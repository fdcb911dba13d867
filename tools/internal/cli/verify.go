package cli

import (
	"github.com/spf13/cobra"

	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/tools/internal/operator"
)

func (a *app) verifyCommand() *cobra.Command {
	var f requestFlags
	var change operator.Change
	var goal string
	var includeDirty bool
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Put anyone's change through the gate, with no model or key",
		Long: "Judge the change between two commits as if an agent had claimed it, and seal a receipt.\n" +
			"The rules come from the base commit and from you, never from the change.",
		Example: `  r1 verify
  r1 verify --base HEAD~1 --check 'make test'
  r1 verify --include-dirty --markdown summary.md`,
		Args:    exactly(0),
		PreRunE: notEmpty("base", "head", "file", "goal", "image"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			req, err := a.request(&f, goal)
			if err != nil {
				return err
			}
			req.Change, req.IncludeDirty = &change, includeDirty
			return a.start(cmd.Context(), req)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&change.Base, "base", "",
		"`revision` that the change is headed for; it is judged from their merge base (default: the main branch)")
	flags.StringVar(&change.Head, "head", "", "`revision` that holds the change (default: HEAD)")
	flags.BoolVar(&includeDirty, "include-dirty", false, "judge your files as they are, committed or not")
	flags.StringVar(&goal, "goal", "",
		"what the change is meant to do, which a test must then show (default: only no regression is claimed)")
	f.register(cmd)
	f.models.register(flags, llm.ByRule)
	f.limits.register(flags, " (default 10)", "", " (default 1h)")
	_ = flags.MarkHidden("max-turns") // No model does any work.
	sandboxFlag(cmd, &a.attend.sandbox)
	a.exports.register(flags)
	return cmd
}
