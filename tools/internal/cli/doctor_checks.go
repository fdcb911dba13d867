package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/pack/install"
	"github.com/r1/r1/libs/project/doctor"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/services/host"
	"github.com/r1/r1/tools/internal/operator"
)

// examineProject says what a mission would run here, and unless quick runs it.
func (d *checkup) examineProject(ctx context.Context) {
	exam, err := d.exam(ctx)
	if errors.Is(err, git.ErrNoRepository) || errors.Is(err, git.ErrNoCommit) {
		d.note("project", "warning", "", err)
		return
	}
	if err != nil {
		d.note("project", "error", "", err)
		return
	}
	defer exam.Close()
	var commands []string
	for _, c := range exam.Spec.Checks {
		name := cmp.Or(c.Command, string(c.Kind))
		if c.Kind == contracts.LintCheck {
			name += " (a linter)"
		}
		commands = append(commands, name)
	}
	if commands != nil {
		detail := "check: " + strings.Join(commands, ", ")
		if setup := exam.Spec.Setup.Commands; len(setup) > 0 {
			detail += "; setup: " + strings.Join(setup, ", ")
		}
		d.note("project", "", detail, nil)
	}
	for _, warning := range exam.Warnings {
		d.note("project", "warning", "", errors.New(warning))
	}
	if d.quick || d.box == nil || commands == nil {
		return
	}
	notes, err := exam.Prepare(ctx, d.box)
	if err != nil {
		d.add(diagnosis{"setup", "error", err.Error(), exam.ExplainSetup(ctx, err.Error())})
		return
	}
	if notes != nil { // A mission goes on without a setup that was only detected.
		failure := strings.Join(notes, "; ")
		d.add(diagnosis{"setup", "warning", failure, exam.ExplainSetup(ctx, failure)})
	}
	for _, c := range exam.Spec.Checks {
		if c.Command != "" {
			d.add(d.examineCheck(ctx, exam, c))
		}
	}
}

func (d *checkup) exam(ctx context.Context) (*host.Exam, error) {
	repo, err := d.repository(ctx)
	if err != nil {
		return nil, err
	}
	shelves, err := install.ListShelves(d.env, repo.Root, nil)
	if err != nil {
		return nil, err
	}
	if problems := shelves.Library().Problems(); problems != nil {
		d.note("skills", "warning", "", errors.New(strings.Join(problems, "; ")))
	}
	home, err := d.open(ctx)
	if err != nil {
		return nil, err
	}
	return operator.Of(home, d.machine()).Examine(ctx, repo, d.asked)
}

func (d *checkup) examineCheck(ctx context.Context, exam *host.Exam, c contracts.Check) diagnosis {
	result := diagnosis{Name: "check", Status: "warning"}
	name := "`" + text.Line(c.Command, 100) + "` "
	inside, err := exam.Inside(ctx, c)
	if err != nil {
		return diagnosis{"check", "error", name + "cannot run: " + err.Error(), exam.Explain(ctx, c.Command, err.Error())}
	}
	result.Detail = name + outcome(inside) + " in the sandbox"
	if !d.outside && inside.Exit == 0 {
		result.Status = "ok"
		return result
	}
	ends := "it ends: " + lastLines(inside.Output)
	if !d.outside && !d.confirm(ctx, "Run "+name+"outside the sandbox too, in your checkout, to compare?", false) {
		const hint = "r1 doctor --outside runs it in your checkout too, to compare"
		result.Causes = append(exam.Explain(ctx, c.Command, inside.Output), ends, hint)
		return result
	}
	outside, err := exam.Outside(ctx, c)
	same := outcome(outside) == outcome(inside)
	endsOutside := "outside it ends: " + lastLines(outside.Output)
	switch {
	case err != nil:
		result.Detail += ", and cannot run outside: " + err.Error()
	case same && inside.Exit != 0 && doctor.Counts(inside.Output) == "": // Nothing shows that any test ran.
		result.Detail += ", as it does outside"
		result.Causes = []string{ends, endsOutside}
	case same:
		result.Status = "ok"
		result.Detail += ", as it does outside"
	case inside.Exit == 0 && outside.Exit != 0:
		const hint = "the sandbox has fresh dependencies and services, and your checkout may not"
		result.Detail += ", but " + outcome(outside) + " outside"
		result.Causes = append(exam.Explain(ctx, c.Command, ""), hint, endsOutside)
	default:
		result.Detail += ", but " + outcome(outside) + " outside"
		result.Causes = append(exam.Explain(ctx, c.Command, inside.Output), ends)
	}
	return result
}

func outcome(t host.Tried) string {
	said := "passes"
	if t.Exit != 0 {
		said = fmt.Sprint("exits ", t.Exit)
	}
	return strings.TrimSuffix(said+" ("+doctor.Counts(t.Output)+")", " ()")
}

func lastLines(output string) string {
	output = strings.TrimSpace(text.Plain(output))
	return cmp.Or(strings.ToValidUTF8(output[max(0, len(output)-300):], ""), "with no output")
}
