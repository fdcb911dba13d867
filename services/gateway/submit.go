package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/evidence/canonical"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/journal/bus"
	"github.com/r1/r1/libs/missions"
	"github.com/r1/r1/libs/telemetry"
	"github.com/r1/r1/libs/web"
	"github.com/r1/r1/libs/web/access"
	"github.com/r1/r1/services/gateway/compose"
)

const (
	idBytes = 6
	maxKey  = 200
	// maxTerms leaves room in an event for its signatures.
	maxTerms = 900 << 10
)

// Submit implements missions.Missions.
func (s Session) Submit(
	ctx context.Context, asked contracts.Submission, from missions.Origin,
) (contracts.Mission, error) {
	m, _, err := s.submit(ctx, compose.Request{Submission: asked, Origin: from}, nil)
	return m, err
}

// unpacker gives a request that came with no open repository one, and returns what identifies the request.
type unpacker func(context.Context, *compose.Request) (contracts.Digest, error)

// submit starts a mission, unless the request's key has started one already. Unpack is called only if the policy
// allows what is asked for.
func (s Session) submit(
	ctx context.Context, req compose.Request, unpack unpacker,
) (m contracts.Mission, created bool, err error) {
	id, err := s.missionID(req.Key)
	if err != nil {
		return m, false, err
	}
	ctx, span := telemetry.Start(telemetry.In(ctx, id, ""), "mission.submitted")
	defer func() { telemetry.End(span, err) }()

	req.By = s.caller.Person
	if req.Project, err = s.project(req); err != nil {
		return m, false, err
	}
	notes, err := s.g.Policy.admit(&req)
	if err != nil {
		return m, false, err
	}
	var identity contracts.Digest
	if unpack != nil {
		if identity, err = unpack(ctx, &req); err != nil {
			return m, false, err
		}
	}
	log, err := s.g.read(ctx, id)
	if err != nil {
		return m, false, err
	}
	var warnings []string
	if log.State().Seq == 0 {
		warnings, err = s.g.create(ctx, log.Journal, req, identity)
		created = err == nil
	}

	state := log.State()
	anotherWasFirst := state.Seq > 0 && errors.As(err, new(journal.Refusal))
	if err != nil && !anotherWasFirst {
		return m, false, err
	}
	if state.Request != identity {
		return m, false, conflict("that idempotency key started mission %s, which asked for something else; "+
			"use a new key", id)
	}
	m = s.g.report(state)
	m.Warnings = slices.Concat(notes, warnings)
	return m, created, nil
}

// missionID returns a new ID, or the one that follows from a person's idempotency key.
func (s Session) missionID(key string) (string, error) {
	if key == "" {
		return journal.RandomID(idBytes), nil
	}
	if len(key) > maxKey {
		return "", badRequest("Idempotency-Key is over the limit of %d bytes", maxKey)
	}
	return contracts.DigestOf([]byte(strings.ToLower(s.caller.Person) + "\n" + key)).Hex()[:2*idBytes], nil
}

// project returns the project that a request belongs to, if the caller may submit there. A person's own missions
// belong to none.
func (s Session) project(req compose.Request) (string, error) {
	if s.g.Policy.personal {
		if req.Project != "" || req.Key != "" || req.Repo == nil {
			return "", badRequest("--project, --idempotency-key and --repo are for a server; " +
				"say which server with --server URL, or R1_SERVER")
		}
		return "", nil
	}
	name, own := req.Project, s.caller.Projects
	if name == "" && len(own) == 1 && access.CheckProject(own[0]) == nil {
		name = own[0]
	}
	name = cmp.Or(name, strings.Join(strings.Fields(req.Source.Name), "-"))
	if err := access.CheckProject(name); err != nil {
		return "", badRequest("%w; choose one with --project", err)
	}
	if !access.Sees(s.caller, name) {
		const format = "the token of %s is for the projects %v, and not %s; choose one with --project"
		return "", web.Errorf(http.StatusForbidden, format, s.caller.Person, own, name)
	}
	return name, nil
}

// create composes a mission, holds it to the policy and the spending caps, and records it. It returns any warnings.
func (g *Gateway) create(
	ctx context.Context, log *journal.Journal, req compose.Request, identity contracts.Digest,
) ([]string, error) {
	if err := g.allowsAnother(ctx, req.By); err != nil {
		return nil, err
	}
	draft, err := g.Composer.Compose(ctx, req)
	if err == nil && g.Ready != nil {
		err = g.Ready(draft.Spec, draft.Checkout)
	}
	if err != nil {
		return nil, unprocessable(err)
	}
	notes, err := g.Policy.tighten(&draft.Spec, req.Submission)
	if err != nil {
		return nil, err
	}
	draft.Request = identity
	if terms, _ := canonical.Marshal(draft.MissionSubmitted); len(terms) > maxTerms {
		const format = "the mission's checks and tasks are over the limit of %d KiB; move them into scripts, or split it"
		return nil, web.Errorf(http.StatusRequestEntityTooLarge, format, maxTerms>>10)
	}

	budget := &draft.Spec.Budget
	wanted := contracts.FundsHeld{By: req.By, Project: req.Project, Mission: log.ID(), USD: budget.USD}
	if budget.USD, err = g.hold(ctx, wanted, req.Budget.USD == nil); err != nil {
		return nil, err
	}
	if budget.USD < wanted.USD {
		const format = "the budget is $%.2f, which is all that is left under this month's spending caps"
		notes = append(notes, fmt.Sprintf(format, budget.USD))
	}
	return append(draft.Warnings, notes...), log.Order(context.WithoutCancel(ctx), g.Signer, draft.MissionSubmitted)
}

// unprocessable blames a request for an error, unless that comes of an outage.
func unprocessable(err error) error {
	if err == nil || errors.Is(err, bus.ErrUnreachable) || errors.Is(err, blob.ErrUnreachable) {
		return err
	}
	return web.Error{Status: http.StatusUnprocessableEntity, Err: err}
}
