package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/missionfile"
	"github.com/r1/r1/libs/text"
)

func (a *app) planCommand() *cobra.Command {
	var edit bool
	var file string
	const short = "Print a mission's plan, or change it"
	cmd := a.stateCommand("plan", short, func(ctx context.Context, s *mission.State) error {
		if s.Digest == "" {
			return refusal{fmt.Errorf("mission %s has no plan yet", s.ID)}
		}
		if file != "" {
			return a.replacePlan(ctx, s, file)
		}
		written, err := missionfile.WritePlan(ctx, a.operator.Files(s.ID).Blobs, s.Plan)
		if err != nil {
			return err
		}
		if edit {
			return a.editPlan(ctx, s, written)
		}
		return a.printPlan(s, written)
	})
	cmd.Long = "Print a mission's plan, or change it while the mission is paused, has ended or awaits approval\n" +
		"(see r1 run --confirm-plan). Tasks that were accepted must stay.\n" +
		"The receipt names you, and every task that you drop."
	cmd.Flags().BoolVar(&edit, "edit", false, "change it in $VISUAL or $EDITOR")
	cmd.Flags().StringVarP(&file, "file", "f", "", "replace it with the plan in this `file`")
	cmd.MarkFlagsMutuallyExclusive("edit", "file")
	cmd.PreRunE = notEmpty("file")
	return cmd
}

func (a *app) printPlan(s *mission.State, written string) error {
	if !a.json {
		_, err := fmt.Fprint(a.stdout, displayedCode(written))
		return err
	}
	plan, err := missionfile.ParsePlan("the plan", []byte(written))
	if err != nil {
		return err
	}
	plan.Contract = s.Digest
	return a.printJSON(plan)
}

func (a *app) editPlan(ctx context.Context, s *mission.State, written string) error {
	if a.operator.Stranded(s) {
		return refusal{fmt.Errorf("the process that ran mission %s has gone; stop its clock with r1 pause %[1]s", s.ID)}
	}
	if s.Status() == contracts.Running {
		return refusal{fmt.Errorf("mission %s is running; stop it first with r1 pause %[1]s", s.ID)}
	}
	if s.Status() == contracts.Verified || s.Status() == contracts.Cancelled {
		return refusal{fmt.Errorf("mission %s is %s, so its plan is final; start a new one", s.ID, s.Status())}
	}
	dir, err := os.MkdirTemp("", "r1-plan-")
	if err != nil {
		return err
	}
	file := filepath.Join(dir, "plan.yaml")
	if err := os.WriteFile(file, []byte(written), 0o600); err != nil {
		return err
	}
	program := cmp.Or(a.env.Get("VISUAL"), a.env.Get("EDITOR"), "vi")
	editor := exec.CommandContext(ctx, "sh", "-c", program+` "$1"`, "r1", file)
	editor.Env = a.env
	editor.Stdin = os.Stdin
	editor.Stdout, editor.Stderr = a.stderr, a.stderr
	if err := editor.Run(); err != nil {
		return fmt.Errorf("the editor failed (%w), so the plan stays as it was; set EDITOR, or pass --file", err)
	}
	if err := a.replacePlan(ctx, s, file); err != nil {
		return fmt.Errorf("%w\nYour edit is kept; correct it, and run r1 plan %s --file %s", err, s.ID, file)
	}
	return os.RemoveAll(dir)
}

func (a *app) replacePlan(ctx context.Context, was *mission.State, file string) error {
	data, err := disk.ReadInput(file)
	if err != nil {
		return fmt.Errorf("cannot read the plan: %w", err)
	}
	plan, err := missionfile.ParsePlan(file, data)
	if err != nil {
		return err
	}
	plan.Contract = was.Digest
	s, err := a.operator.EditPlan(ctx, was, plan)
	if err != nil {
		return err
	}
	if s.Digest == was.Digest {
		return a.confirmed(ctx, s, "The plan is as it was.")
	}
	next := "resume"
	if s.AwaitsPlan() {
		next = "approve"
	}
	tasks := text.Count(len(s.Plan.Tasks), "task")
	return a.confirmed(ctx, s, "The plan now has %s. Go on with r1 %s %s.", tasks, next, s.ID)
}
