package compose

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob/hidden"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/missionfile"
	"github.com/r1/r1/libs/project/detect"
	"github.com/r1/r1/libs/project/shell"
	"github.com/r1/r1/libs/text"
)

// setChecks takes the setup and the checks that were given, and detects those that were not.
func (b *builder) setChecks(ctx context.Context) error {
	spec := &b.Spec
	project, err := b.inspect(ctx)
	if err != nil {
		return err
	}
	spec.Setup = detectedSetup(project)
	if b.asked.Setup != nil { // Of what would be borrowed, a setup of one's own leaves only the submodules.
		submodules := slices.DeleteFunc(project.Borrowed, b.isIgnored)
		spec.Setup = contracts.Setup{Commands: b.asked.Setup, Borrowed: submodules}
	}

	checks, err := missionfile.Checks(b.asked.Checks)
	if err != nil {
		return err
	}
	if b.asked.Checks == nil {
		checks = detectedChecks(project)
		spec.LeftOut = project.LeftOut
	}
	spec.Versions = b.versions(project)
	if spec.Change != nil {
		for _, t := range b.tasks {
			checks = append(checks, t.Checks...)
		}
	}
	spec.Checks = numbered("", checks)
	spec.KnownFailures = b.asked.KnownFailures
	spec.MayChange = b.asked.MayChange
	spec.Protected = b.asked.Protected
	return b.vetChecks(ctx)
}

func detectedSetup(project detect.Project) contracts.Setup {
	setup := contracts.Setup{Commands: project.Setup, Detected: true, Borrowed: project.Borrowed}
	for _, command := range project.Setup {
		if file := project.From[command]; file != "" && !slices.Contains(setup.From, file) {
			setup.From = append(setup.From, file)
		}
	}
	return setup
}

func detectedChecks(project detect.Project) (checks []contracts.Check) {
	add := func(kind contracts.CheckKind, commands []string, noWorse bool) {
		for _, command := range commands {
			checks = append(checks, contracts.Check{
				Kind:    kind,
				Origin:  contracts.FromR1,
				Command: command,
				From:    project.From[command],
				NoWorse: noWorse,
			})
		}
	}
	add(contracts.TestsCheck, project.Checks, false)
	add(contracts.TestsCheck, project.Others, true)
	if checks != nil { // Linters alone would pass for a project that is tested.
		add(contracts.LintCheck, project.Lints, false)
	}
	return checks
}

// versions returns those that choose the mission's toolchains. The user's usual one has their packages, so it gives
// way to a version that is not pinned only if r1 installs all that the project needs.
func (b *builder) versions(project detect.Project) []contracts.Versions {
	if b.Spec.Image != "" {
		return nil
	}
	setup := b.Spec.Setup
	installsAll := setup.Detected && setup.Commands != nil && !slices.ContainsFunc(setup.Borrowed, b.isIgnored)
	return slices.DeleteFunc(project.Versions, func(v contracts.Versions) bool { return !v.Pinned && !installsAll })
}

func (b *builder) isIgnored(borrowed string) bool { return !b.base.Has(borrowed) }

func numbered(prefix string, checks []contracts.Check) []contracts.Check {
	checks = slices.Clone(checks)
	for i := range checks {
		checks[i].ID = prefix + strconv.Itoa(i+1)
	}
	return checks
}

// vetChecks refuses a check that could never pass, and warns of what is unlikely to do what it seems to.
func (b *builder) vetChecks(ctx context.Context) error {
	all := mission.AllChecks(contracts.Contract{Spec: b.Spec, Plan: contracts.Plan{Tasks: b.Spec.Tasks}})
	if len(all)+len(b.asked.HiddenChecks) == 0 && !b.Spec.ConfirmPlan {
		b.warn("no test command was detected, so the best outcome is needs_review; give one with --check")
	}
	for _, c := range all {
		if c.Command == "" {
			continue
		}
		err := shell.Vet(c.Command)
		if errors.Is(err, shell.ErrSyntax) && mission.MustPass(c) && bashRejects(ctx, c.Command) {
			const advice = "mind its quotes, and that a YAML list in brackets splits at every comma"
			return fmt.Errorf("check `%s`: %w; %s", text.Line(c.Command, 200), err, advice)
		}
		if err == nil {
			err = shell.Doubt(c.Command)
		}
		if err != nil {
			b.warn("check `%s`: %v", c.Command, err)
		}
	}
	for _, glob := range b.Spec.Protected {
		odd := strings.ContainsAny(glob, ", \\~") || filepath.IsAbs(glob)
		covered := func(name string) bool { return mission.Covers([]string{glob}, name) }
		if odd && !slices.ContainsFunc(b.base.Files.Paths(), covered) {
			b.warn("protected: %q matches no file; give a list, with each path from the repository's root", glob)
		}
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

// hideChecks stores the hidden checks, and adds only their salted digests to the contract.
func (b *builder) hideChecks(ctx context.Context) error {
	for i, asked := range b.asked.HiddenChecks {
		check, err := missionfile.Hidden(asked)
		if err != nil {
			return err
		}
		digest, err := hidden.Put(ctx, b.Hidden, check)
		if err != nil {
			return err
		}
		b.Spec.Checks = append(b.Spec.Checks, contracts.Check{
			ID:       fmt.Sprint(mission.HiddenPrefix, i+1),
			Kind:     contracts.HiddenCheck,
			Origin:   contracts.FromUser,
			Secret:   digest,
			Advisory: check.Advisory,
		})
	}
	return nil
}

// inspect detects how the base is set up and tested. Checked-out submodules count as borrowed.
func (b *builder) inspect(ctx context.Context) (detect.Project, error) {
	repo, tree, folder := b.asked.Repo, b.base, b.Spec.Folder
	ignored, ignoredFiles, err := repo.Ignored(ctx)
	if err != nil {
		return detect.Project{}, err
	}
	if b.Spec.Image != "" { // What is installed in the checkout was made for the host's toolchains.
		ignored = nil
	}
	borrowable := slices.DeleteFunc(ignored, func(dir string) bool { return detect.Frozen(repo.Root, dir) })
	project, err := detect.Detect(ctx, tree, borrowable, folder)
	project.Borrowed = append(project.Borrowed, git.CheckedOut(repo.Root, tree.Files)...)
	if change := b.Spec.Change; change != nil && err == nil { // Its code may need the version that it moves to.
		if tree, err = repo.Tree(ctx, change.Tree); err == nil {
			err = project.PinAs(ctx, tree, folder)
		}
	}
	project.PinAsIgnored(repo.Root, ignoredFiles, folder)
	return project, err
}
