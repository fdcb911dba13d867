package operator

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/missions"
	"github.com/r1/r1/libs/secret"
	"github.com/r1/r1/libs/web"
	"github.com/r1/r1/services/gateway/grants"
	"github.com/r1/r1/services/host"
)

// clearingUp is how long the process that ran a mission may take to let go of it.
const clearingUp = 15 * time.Second

// Order gives a mission an order, and returns its state after that.
func (o *Operator) Order(ctx context.Context, id string, order missions.Order) (*mission.State, error) {
	if _, err := o.Missions.Order(ctx, id, order); err != nil {
		return nil, err
	}
	return o.State(context.WithoutCancel(ctx), id)
}

// Words takes out of a person's text the credentials that this machine knows, which a server's gateway may not.
func (o *Operator) Words(s *mission.State, said string) string {
	return grants.HeldIn(o.Env, s, said).Scrub(said)
}

// EditPlan replaces a mission's plan. Like Words, it keeps back the credentials that this machine knows.
func (o *Operator) EditPlan(ctx context.Context, s *mission.State, plan contracts.PlanRequest) (*mission.State, error) {
	held := grants.HeldIn(o.Env, s, fmt.Sprint(plan))
	for i, t := range plan.Tasks {
		plan.Tasks[i].Goal = held.RedactText(t.Goal)
	}
	if err := refuseHeld(held, plan); err != nil {
		return nil, err
	}
	return o.Order(ctx, s.ID, missions.EditPlan(plan))
}

// refuseHeld returns an error if what is about to be sent holds a credential where redacting would break it.
func refuseHeld(held secret.Held, sent any) error {
	data, _ := json.Marshal(sent) // It is about to be sent as JSON.
	if !held.Added(nil, data) {
		return nil
	}
	return errors.New("a command holds a credential, which the receipt would show; " +
		"put it in a variable, and grant that with --env")
}

// Approve accepts a result or a plan. It leaves a plan waiting if this machine would have to run it, and cannot.
func (o *Operator) Approve(
	ctx context.Context, s *mission.State, d contracts.Decision, sandboxName string,
) (*mission.State, error) {
	if s.AwaitsPlan() && o.RunsHere(s) {
		if _, err := o.Prepare(ctx, s.Spec, s.Checkout, sandboxName); err != nil {
			return nil, fmt.Errorf("%w; then run r1 approve %s again", err, s.ID)
		}
	}
	return o.Order(ctx, s.ID, missions.Approve(d))
}

// Pause stops a mission, and returns once its commands on this machine are gone.
func (o *Operator) Pause(ctx context.Context, id string) (*mission.State, error) {
	s, err := o.Order(ctx, id, missions.Pause{})
	if err != nil {
		return nil, fmt.Errorf("cannot pause: %w", err)
	}
	if o.RunsHere(s) {
		o.Home.AwaitRelease(ctx, id, clearingUp)
	}
	return s, nil
}

// Cancel ends a mission for good. The caller should then Conclude it.
func (o *Operator) Cancel(ctx context.Context, id string) (*mission.State, error) {
	s, err := o.Order(ctx, id, missions.Cancel{})
	if err != nil {
		return nil, fmt.Errorf("cannot cancel: %w", err)
	}
	if o.RunsHere(s) {
		o.Home.RemoveCheckouts(id)
	}
	return s, nil
}

// ErrSettled is the error for a mission that resuming would not change.
var ErrSettled = errors.New("the mission cannot go on as it is")

// Resume sets a mission going again. The caller must then Follow it or Detach it.
func (o *Operator) Resume(ctx context.Context, s *mission.State, asked contracts.Resumption, sandboxName string) error {
	if NotRunning(s) && !s.Resumable(asked) {
		return ErrSettled
	}
	s = s.AsAmended(asked.Amendment)
	commands := slices.Concat(asked.Setup, asked.Checks)
	if err := refuseHeld(grants.HeldIn(o.Env, s, fmt.Sprint(commands)), commands); err != nil {
		return err
	}
	order := missions.Resume{Resumption: asked}
	order.Answer = o.Words(s, asked.Answer)
	if o.RunsHere(s) {
		patience := time.Second
		if NotRunning(s) {
			patience = clearingUp
		}
		if !o.Home.AwaitRelease(ctx, s.ID, patience) {
			return host.AlreadyAttended(s.ID)
		}
		box, err := o.Prepare(ctx, s.Spec, s.Checkout, sandboxName)
		if err != nil {
			return fmt.Errorf("%w; then run r1 resume %s", err, s.ID)
		}
		order.Isolation = box.Isolation()
	}
	if _, err := o.Missions.Order(ctx, s.ID, order); err != nil {
		return NotRun{err}
	}
	return nil
}

// Unattended wraps missions for a caller who follows none, as the console does. Each order then has its whole effect:
// a mission that it sets going gets a process in the background, and one that it ends is concluded.
func (o *Operator) Unattended(m missions.Missions) missions.Missions { return unattended{m, o} }

type unattended struct {
	missions.Missions
	operator *Operator
}

func (u unattended) Order(ctx context.Context, id string, order missions.Order) (contracts.Mission, error) {
	before, err := u.operator.State(ctx, id)
	if err != nil {
		return contracts.Mission{}, err
	}
	if _, onlyWords := order.(missions.Steer); onlyWords || !u.operator.RunsHere(before) {
		return u.Missions.Order(ctx, id, order)
	}
	if err := u.prepare(ctx, before, order); err != nil {
		return contracts.Mission{}, web.Error{Status: http.StatusConflict, Err: err}
	}
	_, refused := u.Missions.Order(ctx, id, order)
	ctx = context.WithoutCancel(ctx)
	if err := errors.Join(refused, u.carryOut(ctx, before)); err != nil {
		return contracts.Mission{}, err
	}
	return u.Get(ctx, id)
}

// prepare returns an error if this machine could not act on an order.
func (u unattended) prepare(ctx context.Context, s *mission.State, order missions.Order) error {
	home := u.operator.Home
	if NotRunning(s) && !home.AwaitRelease(ctx, s.ID, clearingUp) {
		return fmt.Errorf("the process that ran mission %s is still clearing up, so nothing was done; try again", s.ID)
	}
	starts, outcome := false, ""
	switch order := order.(type) {
	case missions.Resume:
		starts = !home.Attended(s.ID)
		s = s.AsAmended(order.Amendment)
	case missions.Approve:
		starts = s.AwaitsPlan()
	case missions.Retry:
		starts, outcome = true, "it cannot be retried, so it was not rejected: "
	}
	if !starts {
		return nil
	}
	if err := home.Ready(s.Spec, s.Checkout); err != nil {
		return fmt.Errorf("%s%w; then start r1 ui again", outcome, err)
	}
	return nil
}

// carryOut acts on whatever an order has made of a mission.
func (u unattended) carryOut(ctx context.Context, before *mission.State) error {
	o := u.operator
	s, err := o.State(ctx, before.ID)
	switch {
	case err != nil || s.Seq == before.Seq:
		return err
	case s.Status() == contracts.Paused:
		o.Home.AwaitRelease(ctx, s.ID, clearingUp)
		return nil
	case s.Status() == contracts.Running:
		return o.Detach(ctx, s.ID)
	}
	go o.Notify(ctx, s)
	return o.Deliver(ctx, s)
}
