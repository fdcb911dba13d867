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
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/missionfile"
	"github.com/r1/r1/libs/text"
)

func (a *app) planCommand() *cobra.Command {
	var edit bool
	var file string
	cmd := a.missionCommand("plan", "Print a mission's plan, or change it", func(ctx context.Context, id string) error {
		j, err := a.read(ctx, id)
		if err != nil {
			return err
		}
		s := j.State()
		if s.Digest == "" {
			return refusal{fmt.Errorf("mission %s has no plan yet", id)}
		}
		written, err := missionfile.WritePlan(ctx, a.site.Files(id).Blobs, s.Plan)
		switch {
		case err != nil:
			return err
		case file != "":
			return a.replacePlan(ctx, j, file)
		case edit && s.Status() == contracts.Running:
			return refusal{fmt.Errorf("mission %s is running; stop it first with r1 pause %[1]s", id)}
		case edit && (s.Status() == contracts.Verified || s.Status() == contracts.Cancelled):
			return refusal{fmt.Errorf("mission %s is %s, so its plan is final; start a new one", id, s.Status())}
		case edit:
			return a.editPlan(ctx, j, written)
		case a.json:
			plan, err := missionfile.ParsePlan("the plan", []byte(written))
			plan.Contract = s.Digest
			return cmp.Or(err, a.printJSON(plan))
		}
		_, err = fmt.Fprint(a.stdout, displayedCode(written))
		return err
	})
	cmd.Long = "Print a mission's plan, or change it while the mission is paused, has ended or awaits approval (see r1 run --confirm-plan).\n" +
		"Tasks that were accepted must stay. The receipt names you, and every task that you drop."
	cmd.Flags().BoolVar(&edit, "edit", false, "change it in $VISUAL or $EDITOR")
	cmd.Flags().StringVarP(&file, "file", "f", "", "replace it with the plan in this `file`")
	cmd.MarkFlagsMutuallyExclusive("edit", "file")
	cmd.PreRunE = notEmpty("file")
	return cmd
}

func (a *app) editPlan(ctx context.Context, j *journal.Journal, written string) error {
	dir, err := os.MkdirTemp("", "r1-plan-")
	if err != nil {
		return err
	}
	file := filepath.Join(dir, "plan.yaml")
	editor := exec.CommandContext(ctx, "sh", "-c", cmp.Or(a.env.Get("VISUAL"), a.env.Get("EDITOR"), "vi")+` "$1"`, "r1", file)
	editor.Env, editor.Stdin, editor.Stdout, editor.Stderr = a.env, os.Stdin, a.stderr, a.stderr
	if err := os.WriteFile(file, []byte(written), 0o600); err != nil {
		return err
	} else if err = editor.Run(); err != nil {
		return fmt.Errorf("the editor failed (%w), so the plan stays as it was; set EDITOR, or pass --file", err)
	} else if err = a.replacePlan(ctx, j, file); err != nil {
		return fmt.Errorf("%w\nYour edit is kept; correct it, and run r1 plan %s --file %s", err, j.ID(), file)
	}
	return os.RemoveAll(dir)
}

func (a *app) replacePlan(ctx context.Context, j *journal.Journal, file string) error {
	data, err := disk.ReadInput(file)
	if err != nil {
		return fmt.Errorf("cannot read the plan: %w", err)
	}
	asked, err := missionfile.ParsePlan(file, data)
	if err != nil {
		return err
	}
	was := j.State()
	asked.Contract = was.Digest
	if a.server != nil {
		_, err = a.server.EditPlan(ctx, j.ID(), asked)
	} else if edit, fault := a.home.PlanEdit(ctx, was, asked); edit != nil && fault == nil {
		err = a.order(ctx, j, edit)
	} else {
		err = fault
	}
	if err = cmp.Or(err, j.Sync(ctx)); err != nil {
		return err
	}
	s, next := j.State(), "resume"
	if s.Digest == was.Digest {
		return a.confirmed(ctx, s, "The plan is as it was.")
	}
	if s.AwaitsPlan() {
		next = "approve"
	}
	return a.confirmed(ctx, s, "The plan now has %s. Go on with r1 %s %s.", text.Count(len(s.Plan.Tasks), "task"), next, s.ID)
}
