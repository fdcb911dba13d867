package cli

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"strings"

	"github.com/spf13/cobra"

	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/llm/provider"
	"github.com/r1/r1/libs/sandbox"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/tools/internal/operator"
)

// diagnosis is one line of r1 doctor.
type diagnosis struct {
	Name string `json:"name"`
	// Status is ok, warning (some commands will not work) or error (no mission will).
	Status string `json:"status"`
	Detail string `json:"detail"`
	// Causes are the likely ones, each with what to do.
	Causes []string `json:"causes,omitempty"`
}

// checkup is one run of r1 doctor.
type checkup struct {
	*app
	flags          requestFlags
	asked          operator.Request
	quick, outside bool

	box *sandbox.Sandbox
	all []diagnosis
}

func (a *app) doctorCommand() *cobra.Command {
	d := &checkup{app: a}
	cmd := &cobra.Command{Use: "doctor", Short: "Check this machine, and run the project's setup and checks in the sandbox", Args: exactly(0), RunE: func(cmd *cobra.Command, _ []string) (err error) {
		if d.asked, err = a.request(&d.flags, ""); err != nil {
			return err
		}
		for _, exam := range []struct {
			name, failure string
			run           func(context.Context) (string, error)
		}{
			{"git", "error", examineGit}, {"state", "error", a.examineHome}, {"sandbox", "error", d.examineSandbox}, {"model", "warning", a.examineModel},
		} {
			detail, err := exam.run(cmd.Context())
			d.note(exam.name, exam.failure, detail, err)
		}
		d.examineProject(cmd.Context())
		if a.json {
			return a.printJSON(d.all)
		}
		return context.Cause(cmd.Context())
	}}
	cmd.Flags().BoolVar(&d.quick, "quick", false, "run no setup or check")
	cmd.Flags().BoolVar(&d.outside, "outside", false, "also run the checks in your checkout, with no sandbox, and compare")
	d.flags.registerProject(cmd)
	sandboxFlag(cmd, &a.attend.sandbox)
	return cmd
}

// note adds what an exam found. Failure is the status that an error gives it.
func (d *checkup) note(name, failure, detail string, err error) {
	if err != nil {
		lines := strings.Split(strings.ReplaceAll(err.Error(), "\n- ", "\n"), "\n")
		d.add(diagnosis{Name: name, Status: failure, Detail: lines[0], Causes: lines[1:]})
	} else {
		d.add(diagnosis{Name: name, Status: "ok", Detail: detail})
	}
}

func (d *checkup) add(found diagnosis) {
	d.all = append(d.all, found)
	if found.Status == "error" {
		d.exit = exitFailed
	}
	if d.json {
		return
	}
	c := map[string]colour{"ok": green, "warning": yellow, "error": red}[found.Status]
	fmt.Fprintf(d.stdout, "%s %-8s %s\n", paint(d.stdout, d.env, c, fmt.Sprintf("%-7s", found.Status)), found.Name, text.Line(found.Detail, 2000))
	for _, cause := range found.Causes {
		fmt.Fprintf(d.stdout, "%17s- %s\n", "", text.Line(cause, 2000))
	}
}

func examineGit(ctx context.Context) (string, error) {
	out, err := exec.CommandContext(ctx, "git", "version").Output()
	if err != nil {
		return "", fmt.Errorf("git does not run (%w); install it", err)
	}
	var major, minor int
	if _, err := fmt.Sscanf(string(out), "git version %d.%d", &major, &minor); err == nil && major == 2 && minor < 31 {
		return "", fmt.Errorf("%s is too old; r1 needs 2.31", strings.TrimSpace(string(out)))
	}
	return strings.TrimSpace(string(out)), nil
}

func (a *app) examineHome(ctx context.Context) (string, error) {
	home, err := a.open(ctx)
	if err != nil {
		return "", err
	}
	ids, err := home.Bus.Missions(ctx)
	return home.Dir + " holds " + text.Count(len(ids), "mission"), err
}

func (d *checkup) examineSandbox(ctx context.Context) (string, error) {
	box, err := sandbox.Choose(ctx, cmp.Or(d.attend.sandbox, d.env.Get("R1_SANDBOX"), "auto"))
	d.box = box
	if err != nil {
		return "", err
	}
	return strings.Join(append([]string{box.Isolation().Sandbox}, box.Notes()...), "; "), nil
}

func (a *app) examineModel(context.Context) (name string, err error) {
	name = a.env.Get("R1_MODEL")
	if name == "" {
		if name, err = llm.Default(a.env.Get); err != nil {
			return "", err
		}
	}
	_, err = provider.Open(name, a.env.Get)
	return name + " (no request was made)", err
}
