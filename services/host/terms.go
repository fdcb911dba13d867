package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/mission/grant"
	"github.com/r1/r1/libs/missionfile"
	"github.com/r1/r1/libs/project/detect"
	"github.com/r1/r1/libs/project/shell"
	"github.com/r1/r1/libs/text"
)

// builtIn holds the limits that apply when nobody sets any, and growth says how those scale to a plan.
var (
	builtIn = contracts.Budget{USD: 10, Minutes: 60, Turns: 200}
	growth  = contracts.Growth{PerTask: contracts.Budget{USD: 2, Minutes: 12, Turns: 40}, Most: contracts.Budget{USD: 200, Minutes: 24 * 60, Turns: 4000}}
)

// plannedParallel is the default for tasks that a planner has declared independent. A person's list may rely on its
// order.
const plannedParallel = 4

// fillBudget lets only the limits that nobody gave grow.
func fillBudget(spec *contracts.Spec, given contracts.Limits) {
	spec.Budget, spec.Growth = given.Over(builtIn), contracts.Growth{PerTask: growth.PerTask, Most: given.Over(growth.Most)}
	if spec.Tasks != nil || spec.Change != nil {
		spec.Budget, spec.Growth = mission.Grow(spec.Budget, spec.Growth, len(spec.Tasks)), contracts.Growth{}
	}
}

// withDefaults lays what the operator said over the repository's defaults, which cannot grant themselves anything.
func (h *Home) withDefaults(
	ctx context.Context, d *Draft, repo *git.Repository, tree *git.Tree, given missionfile.File,
) (missionfile.File, error) {
	defaults, err := CommittedDefaults(ctx, tree)
	if err != nil {
		return given, err
	}
	return h.overDefaults(ctx, d, repo, tree, defaults, given)
}

func (h *Home) overDefaults(
	ctx context.Context, d *Draft, repo *git.Repository, tree *git.Tree, defaults DefaultsFile, given missionfile.File,
) (missionfile.File, error) {
	f, err := layDefaults(ctx, tree, defaults, given.Checks != nil)
	d.Warnings = append(d.Warnings, f.Warnings...)
	allowed, how := contracts.Grants{}, "allow it with "
	if err == nil && d.Spec.Project == "" {
		allowed, err = h.Allowed(repo.Root)
		how = "allow it for good with r1 allow, or once with "
	}
	within, beyond := grant.Split(f.Grants, grant.Join(allowed, given.Grants))
	for _, g := range beyond {
		d.warn("%s asks for %s, which was not granted; %s%s", cmp.Or(defaults.Path, "acceptance.yaml"), g, how, g.Option())
	}
	f.Grants = grant.Of(within...)
	if given.Goal != "" && given.Goal != f.Goal {
		f.Tasks = nil // They belong to another goal.
	}
	return given.Over(f), err
}

// fillSandbox says what a mission's sandboxes get, and keeps the credentials among that out of all that is stored from
// now on.
func (h *Home) fillSandbox(d *Draft, tree *git.Tree, f missionfile.File) error {
	spec := &d.Spec
	spec.Grants, spec.NoPublicRegistries, spec.Services = f.Grants, f.NoPublicRegistries, f.Services
	h.Blobs.Held = Held(h.Env, *spec, d.lender())
	if err := vetGrants(spec.Grants, tree); err != nil || spec.Project != "" {
		return err
	}
	_, err := lend(h.Env, *spec, d.Checkout)
	return err
}

// lender is the checkout that granted files come from. On a server there is none, and only the workers have the values.
func (d *Draft) lender() string {
	if d.Spec.Project != "" {
		return ""
	}
	return d.Checkout
}

func numbered(prefix string, checks []contracts.Check) []contracts.Check {
	checks = slices.Clone(checks)
	for i := range checks {
		checks[i].ID = prefix + strconv.Itoa(i+1)
	}
	return checks
}

// fillChecks takes the checks and setup that were given, and detects those that were not.
func (d *Draft) fillChecks(ctx context.Context, repo *git.Repository, tree *git.Tree, f missionfile.File) error {
	spec := &d.Spec
	project, err := inspect(ctx, repo, tree, spec.Folder)
	if err != nil {
		return err
	}
	spec.Setup = contracts.Setup{Commands: project.Setup, Detected: true, Borrowed: project.Borrowed}
	if f.Setup != nil {
		spec.Setup = contracts.Setup{Commands: f.Setup, Borrowed: slices.DeleteFunc(project.Borrowed, func(p string) bool { return !tree.Has(p) })}
	}
	if f.Checks == nil {
		for i, command := range slices.Concat(project.Checks, project.Others) {
			f.Checks = append(f.Checks, contracts.Check{Kind: contracts.TestsCheck, Origin: contracts.FromR1, Command: command, NoWorse: i >= len(project.Checks)})
		}
	}
	for _, t := range f.Tasks {
		if spec.Change != nil {
			f.Checks = append(slices.Clip(f.Checks), t.Checks...)
		}
	}
	spec.Checks = numbered("", f.Checks)
	all := mission.AllChecks(contracts.Contract{Spec: *spec, Plan: contracts.Plan{Tasks: spec.Tasks}})
	if len(all)+len(f.HiddenChecks) == 0 && !spec.ConfirmPlan {
		d.warn("no test command was detected, so the best outcome is needs_review; give one with --check")
	}
	for _, c := range all {
		if err := d.vetCheck(ctx, c); err != nil {
			return err
		}
	}
	for _, glob := range spec.Protected {
		odd := strings.ContainsAny(glob, ", \\~") || filepath.IsAbs(glob)
		if odd && !slices.ContainsFunc(tree.Files.Paths(), func(name string) bool { return mission.Covers([]string{glob}, name) }) {
			d.warn("protected: %q matches no file; give a list, with each path from the repository's root", glob)
		}
	}
	return nil
}

// vetCheck refuses a check that could never pass, and warns of one that is unlikely to do what it seems to.
func (d *Draft) vetCheck(ctx context.Context, c contracts.Check) error {
	if c.Command == "" {
		return nil
	}
	err := shell.Vet(c.Command)
	if errors.Is(err, shell.ErrSyntax) && !c.Advisory && !c.NoWorse && bashRejects(ctx, c.Command) {
		return fmt.Errorf("check `%s`: %w; mind its quotes, and that a YAML list in brackets splits at every comma", text.Line(c.Command, 200), err)
	}
	if err = cmp.Or(err, shell.Doubt(c.Command)); err != nil {
		d.warn("check `%s`: %v", c.Command, err)
	}
	return nil
}

// bashRejects has the real shell read a command without running it, since r1's own parser does not know all of its
// syntax.
func bashRejects(ctx context.Context, command string) bool {
	read := exec.CommandContext(ctx, "bash", "-O", "extglob", "-n")
	read.Env, read.Stdin = []string{}, strings.NewReader(command)
	return errors.As(read.Run(), new(*exec.ExitError))
}

// inspect inspects a tree of a repository. Checked-out submodules count as borrowed.
func inspect(ctx context.Context, repo *git.Repository, tree *git.Tree, folder string) (detect.Project, error) {
	ignored, _, err := repo.Ignored(ctx)
	if err != nil {
		return detect.Project{}, err
	}
	project, err := detect.Detect(ctx, tree, slices.DeleteFunc(ignored, func(dir string) bool { return detect.Frozen(repo.Root, dir) }), folder)
	project.Borrowed = append(project.Borrowed, git.CheckedOut(repo.Root, tree.Files)...)
	return project, err
}
