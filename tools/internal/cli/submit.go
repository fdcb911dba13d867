package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/client"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/services/host"
)

// submit has the server run a mission, or with a change only judge it, and sees it through.
func (a *app) submit(ctx context.Context, c *contractFlags, req host.Request, change *host.Change) error {
	id, err := a.send(ctx, c, req, change)
	if err != nil {
		return err
	}
	if a.detach {
		return a.detached(ctx, id)
	}
	j, err := a.follow(ctx, id)
	if err != nil {
		return err
	}
	return a.finish(a.lingering(ctx), j.State())
}

// send submits a mission to the server, and returns its ID.
func (a *app) send(ctx context.Context, c *contractFlags, req host.Request, change *host.Change) (string, error) {
	if c.sandbox != "" || c.registry != "" {
		return "", errors.New("a server uses its own sandbox and its own packs; leave out --sandbox and --registry")
	}
	if err := a.connect(ctx); err != nil {
		return "", err
	}
	if _, err := a.server.Info(ctx); err != nil { // A wrong address or token shows before anything is bundled.
		return "", err
	}
	options := client.SubmitOptions{Key: c.key}
	var repo *git.Repository
	var err error
	if c.url == "" {
		if repo, err = a.repository(ctx); err != nil {
			return "", err
		}
	}
	sent, err := host.Prepare(ctx, a.env, repo, req, change)
	if err != nil {
		return "", err
	}
	a.warn(sent.Warnings...)
	if repo == nil {
		sent.Source.URL, sent.Source.Base, _ = strings.Cut(c.url, "#")
	} else {
		bundle, err := os.CreateTemp("", "r1-bundle-")
		if err != nil {
			return "", err
		}
		defer bundle.Close()
		if err := errors.Join(os.Remove(bundle.Name()), repo.Bundle(ctx, bundle, sent.Refs)); err != nil {
			return "", err
		}
		options.Bundle = bundle
	}
	sent.Project, sent.ModelChoice = cmp.Or(c.project, a.env.Get("R1_PROJECT")), c.models.ModelChoice
	if change == nil {
		sent.Model, sent.Fallbacks = cmp.Or(sent.Model, a.env.Get("R1_MODEL")), c.models.fallbacks(a.env.Get)
	}
	m, err := a.server.Submit(ctx, sent.Submission, options)
	if err != nil {
		return "", notRun{err}
	}
	a.warn(m.Warnings...)
	if a.detach && a.notices.command != "" {
		a.warn("nothing here will see the mission end, so --notify does nothing; the server has its own webhook")
	}
	return m.Mission, a.notices.keep(a.env, m.Mission)
}

// follow shows a server's mission from its start, until it is no longer running.
func (a *app) follow(ctx context.Context, id string) (*journal.Journal, error) {
	view := newProgress(a.stderr, a.env)
	stop := view.start()
	j, err := a.site.Read(a.lingering(ctx), id, view.saw)
	return j, a.watch(ctx, j, stop, err)
}

// notRun hides the kind of a server's refusal to start work, so that it does not exit as a refused change does.
type notRun struct{ error }

// rejoin resumes a mission that a server runs, if it needs that, and follows it.
func (a *app) rejoin(ctx context.Context, j *journal.Journal, view *progress, asked contracts.Resumption) error {
	s := j.State()
	budget := asked.Over(s.Budget)
	if !s.Resumable(budget) && s.Status() != contracts.Running {
		return a.decline(ctx, s, asked)
	}
	stop := view.start()
	if s.Resumable(budget) || asked.Answer != "" {
		if err := a.site.Order(ctx, j, contracts.MissionResumed{By: a.env.Operator(), Budget: budget, Answer: asked.Answer}); err != nil {
			stop()
			return notRun{err}
		}
	}
	if a.detach {
		stop()
	} else if err := a.watch(ctx, j, stop, a.notices.keep(a.env, s.ID)); err != nil {
		return err
	}
	return a.finish(a.lingering(ctx), j.State())
}

// watch follows a mission that a server runs, unless getting to it has failed. Ctrl-C pauses
// the mission, as it does one on this machine, and a hang-up leaves it running.
func (a *app) watch(ctx context.Context, j *journal.Journal, stopView func(), err error) error {
	calm := a.lingering(ctx)
	if err == nil {
		err = await(ctx, j, func(s *mission.State) bool { return s.Status() != contracts.Running })
	}
	if j != nil && errors.Is(context.Cause(ctx), errInterrupted) {
		err = a.site.Order(calm, j, contracts.MissionPaused{By: a.env.Operator()})
		if j.Sync(calm) == nil && j.State().Status() != contracts.Running {
			err = nil
		}
	}
	stopView()
	if err != nil {
		return fmt.Errorf("%w; the server goes on with the mission, and r1 attach %s follows it again", err, j.ID())
	}
	return nil
}

// await follows a log until something holds of it.
func await(ctx context.Context, j *journal.Journal, holds func(*mission.State) bool) error {
	following, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() { stop(j.Follow(following)) }()
	_, err := j.Wait(following, holds)
	return err
}
