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
	"github.com/r1/r1/tools/internal/terminal"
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
	cmd := leaf("doctor", 0, "Check this machine, and run the project's setup and checks in the sandbox", d.run)
	cmd.Flags().BoolVar(&d.quick, "quick", false, "run no setup or check")
	cmd.Flags().BoolVar(&d.outside, "outside", false, "also run the checks in your checkout, with no sandbox, and compare")
	d.flags.registerProject(cmd)
	sandboxFlag(cmd, &a.attend.sandbox)
	return cmd
}

func (d *checkup) run(ctx context.Context, _ []string) (err error) {
	if d.asked, err = d.request(&d.flags, ""); err != nil {
		return err
	}
	examine := func(name, failure string, exam func(context.Context) (string, error)) {
		detail, err := exam(ctx)
		d.note(name, failure, detail, err)
	}
	if d.serverURL != "" {
		const note = "missions run on %s, with its models and its sandbox; what follows is about this machine"
		d.add(diagnosis{Name: "server", Status: "warning", Detail: fmt.Sprintf(note, d.serverURL)})
	}
	examine("git", "error", examineGit)
	examine("state", "error", d.examineHome)
	examine("sandbox", "error", d.examineSandbox)
	examine("model", "warning", d.examineModel)
	d.examineProject(ctx)
	if d.json {
		return d.printJSON(d.all)
	}
	return context.Cause(ctx)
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
	colours := map[string]terminal.Colour{"ok": terminal.Green, "warning": terminal.Yellow, "error": terminal.Red}
	status := d.paint(colours[found.Status], fmt.Sprintf("%-7s", found.Status))
	d.printf("%s %-8s %s\n", status, found.Name, text.Line(found.Detail, 2000))
	for _, cause := range found.Causes {
		d.printf("%17s- %s\n", "", text.Line(cause, 2000))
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
