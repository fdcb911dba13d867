package compose

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/missionfile"
	"github.com/r1/r1/libs/secret"
	"github.com/r1/r1/services/gateway/grants"
)

// defaultBudget holds the limits that apply when nobody sets any, and growth says how those scale to a plan.
var (
	defaultBudget = contracts.Budget{USD: 10, Minutes: 60, Turns: 200}
	growth        = contracts.Growth{
		PerTask: contracts.Budget{USD: 2, Minutes: 12, Turns: 40},
		Most:    contracts.Budget{USD: 200, Minutes: 24 * 60, Turns: 4000},
	}
)

// plannedParallel is the default for tasks that a planner has declared independent. A person's list may rely on its
// order, so its tasks run one at a time.
const plannedParallel = 4

// setLimits sets the budget, in which only the limits that nobody gave may grow with the plan.
func (b *builder) setLimits(context.Context) error {
	spec, given := &b.Spec, b.asked.Budget
	spec.Budget = given.Over(defaultBudget)
	mayGrow := contracts.Growth{PerTask: growth.PerTask, Most: given.Over(growth.Most)}
	parallel := 1
	switch {
	case spec.Tasks != nil || spec.Change != nil:
		spec.Budget = mission.Grow(spec.Budget, mayGrow, len(spec.Tasks))
	case spec.PlanFile != nil:
		spec.Growth = mayGrow
	default:
		spec.Growth, parallel = mayGrow, plannedParallel
	}
	spec.Parallel = cmp.Or(b.asked.Parallel, parallel)
	return nil
}

// setSandbox says what the mission's sandboxes get. From here on, nothing that is stored holds a granted credential.
func (b *builder) setSandbox(context.Context) (err error) {
	spec := &b.Spec
	spec.Grants = b.asked.Grants
	spec.NoPublicRegistries = b.asked.NoPublicRegistries
	if spec.Services, err = missionfile.Services(b.asked.Services); err != nil {
		return fmt.Errorf("services: %w", err)
	}
	b.Blobs.Held = grants.Held(b.Env, *spec, b.Checkout)
	if err := errors.Join(missionfile.Vet(b.asked.Submission), vetGrantedFiles(spec.Files, b.base)); err != nil {
		return err
	}
	if spec.Served() { // Only the workers need have the values.
		return nil
	}
	_, err = grants.Lend(b.Env, *spec, b.Checkout)
	return err
}

// vetGrantedFiles refuses a file that the repository has, or could lead somewhere else.
func vetGrantedFiles(files []string, base *git.Tree) error {
	const format = "cannot grant the file %s, since %s is part of the commit; grant only what git does not track"
	var errs []error
	for _, file := range files {
		for name := file; name != "." && name != "/"; name = path.Dir(name) {
			if base.Has(name) && base.Files[name].Mode != git.Gitlink {
				errs = append(errs, fmt.Errorf(format, file, name))
			}
		}
	}
	return errors.Join(errs...)
}

// refuseCredentials refuses a command that holds a credential, since the receipt shows every command whole.
func (b *builder) refuseCredentials(context.Context) error {
	shown := grants.Commands(b.Spec)
	for _, t := range b.Spec.Tasks {
		shown = append(shown, t.Skill.Input)
	}
	return refuseHeld(grants.Held(b.Env, b.Spec, b.Checkout), shown)
}

func refuseHeld(held secret.Held, shown []string) error {
	for _, command := range shown {
		if clean := held.RedactText(command); clean != command || secret.HasToken(command) {
			return fmt.Errorf("`%s` holds a credential, which the receipt would show; "+
				"pass its variable with --env, and write the command in single quotes", secret.Mask(clean))
		}
	}
	return nil
}
