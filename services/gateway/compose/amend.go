package compose

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/project/shell"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/services/gateway/grants"
)

// VetAmended refuses in an amendment what Compose would refuse in a submission. The state has the amended contract.
func (c Composer) VetAmended(ctx context.Context, s *mission.State, a contracts.Amendment) error {
	commands := slices.Concat(a.Setup, a.Checks)
	if err := refuseHeld(grants.HeldIn(c.Env, s, strings.Join(commands, "\n")), commands); err != nil {
		return err
	}
	for _, command := range a.Checks {
		if err := shell.Vet(command); errors.Is(err, shell.ErrSyntax) && bashRejects(ctx, command) {
			return fmt.Errorf("check `%s`: %w; mind its quotes", text.Line(command, 200), err)
		}
	}
	if s.Spec.Served() { // Only the workers need have the values.
		return nil
	}
	_, err := grants.Lend(c.Env, s.Spec, s.Checkout)
	return err
}
