// Package remote makes a server's missions look like this machine's: their logs are folded here, and their blobs
// fetched as they are needed.
package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/blob/hidden"
	"github.com/r1/r1/libs/client"
	"github.com/r1/r1/libs/evidence/attest"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/journal/bus"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/result"
	"github.com/r1/r1/libs/text"
)

// Server is a server as the command line uses it.
type Server struct {
	*client.Client
	// Dir and Env are those of this machine, where receipts and branches are delivered.
	Dir string
	Env []string
}

// Find returns the mission that an ID, a unique prefix, a branch name or "latest" means.
// The latest is the caller's own on the named repository, or their own on any, or anyone's.
func (s Server) Find(ctx context.Context, name, repository string) (string, error) {
	if name == "latest" {
		return s.latest(ctx, repository)
	}
	prefix := strings.TrimPrefix(name, "r1/")
	page, err := s.Missions(ctx, client.Filter{Prefix: prefix, Limit: 6})
	var ids []string
	for _, m := range page.Missions {
		ids = append(ids, m.Mission)
	}
	switch {
	case err != nil:
		return "", err
	case len(ids) == 0 || prefix == "":
		return "", fmt.Errorf("none of your projects on the server has a mission with the ID %q; r1 list shows them all", name)
	case len(ids) > 1:
		return "", fmt.Errorf("%q could be %s; give more of the ID", name, text.Some(ids, 5))
	}
	return ids[0], nil
}

func (s Server) latest(ctx context.Context, repository string) (string, error) {
	info, err := s.Info(ctx)
	for _, f := range []client.Filter{{By: info.Caller.Person, Repository: repository}, {By: info.Caller.Person}, {Repository: repository}, {}} {
		var page contracts.MissionPage
		f.Limit = 1
		if err == nil {
			page, err = s.Missions(ctx, f)
		}
		if err != nil {
			return "", err
		}
		if len(page.Missions) > 0 {
			return page.Missions[0].Mission, nil
		}
	}
	return "", errors.New("there is no mission yet; start one with r1 run")
}

const longestPage = 50_000

// All returns every mission that the token may see, the newest first.
func (s Server) All(ctx context.Context, f client.Filter) ([]contracts.MissionSummary, error) {
	all := []contracts.MissionSummary{}
	for f.Limit = longestPage; ; {
		page, err := s.Missions(ctx, f)
		all, f.After = append(all, page.Missions...), page.Next
		if err != nil || page.Next == "" {
			return all, err
		}
	}
}

// AllReceipts returns every receipt that the token may see, the newest first.
func (s Server) AllReceipts(ctx context.Context) (all []contracts.ReceiptSummary, err error) {
	for f := (client.Filter{Limit: longestPage}); ; {
		page, err := s.Receipts(ctx, f)
		all, f.After = append(all, page.Receipts...), page.Next
		if err != nil || page.Next == "" {
			return all, err
		}
	}
}

// Export writes a mission's evidence.
func (s Server) Export(ctx context.Context, out io.Writer, id string) error {
	evidence, err := s.Evidence(ctx, id)
	if err != nil {
		return err
	}
	defer evidence.Close()
	_, err = io.Copy(out, evidence)
	return err
}

// Read returns a mission's log. Saw is as for journal.Open.
func (s Server) Read(ctx context.Context, id string, saw func(journal.Entry, *mission.State)) (*journal.Journal, error) {
	return journal.Open(ctx, logs{s.Client}, id, saw)
}

type logs struct{ *client.Client }

func (l logs) subscribe(ctx context.Context, s client.Subscription, visit func(bus.Record) error) error {
	return l.Events(ctx, s, func(e client.Event) error { return visit(bus.Record{Data: e.Raw, Position: e.Position}) })
}

func (l logs) Read(ctx context.Context, id string, after uint64, visit func(bus.Record) error) error {
	return l.subscribe(ctx, client.Subscription{Mission: id, After: after}, visit)
}

func (l logs) Follow(ctx context.Context, id string, at func() uint64, visit func(bus.Record) error) error {
	if err := l.subscribe(ctx, client.Subscription{Mission: id, After: at(), Follow: true}, visit); err != nil {
		return err
	}
	<-ctx.Done() // The mission has ended.
	return context.Cause(ctx)
}

// Order has the server append an operator's event, in the name of the token's holder.
func (s Server) Order(ctx context.Context, j *journal.Journal, order contracts.Payload) (err error) {
	switch p := order.(type) {
	case contracts.MissionPaused:
		_, err = s.Pause(ctx, j.ID())
	case contracts.MissionCancelled:
		_, err = s.Cancel(ctx, j.ID())
	case contracts.MissionResumed:
		_, err = s.Answer(ctx, j.ID(), contracts.Resumption{Limits: contracts.Limits{USD: &p.Budget.USD, Minutes: p.Budget.Minutes, Turns: p.Budget.Turns}, Answer: p.Answer})
	case contracts.AgentSteered:
		_, err = s.Steer(ctx, j.ID(), contracts.Steering{Text: p.Text, Task: p.Task})
	case contracts.ReviewDecided:
		decide := s.Reject
		if p.Approved {
			decide = s.Approve
		}
		_, err = decide(ctx, j.ID(), contracts.Decision{Reason: p.Reason, Tree: p.Tree, Contract: p.Contract})
	default:
		err = fmt.Errorf("a server does not take %s", order.EventType())
	}
	if err != nil {
		return err
	}
	return j.Sync(ctx)
}

// Files returns a mission's files.
func (s Server) Files(id string) result.Files {
	store := blob.Store{Backend: blobs{s.Client, id}}
	return result.Files{Dir: s.Dir, Env: s.Env, Blobs: store, Hidden: hidden.Store{Blobs: store}}
}

type blobs struct {
	*client.Client
	mission string
}

func (blobs) Write(context.Context, io.Reader) (contracts.Digest, error) {
	return "", errors.New("a server's blobs can only be read")
}

func (b blobs) Open(ctx context.Context, d contracts.Digest) (io.ReadCloser, error) {
	body, err := b.Blob(ctx, b.mission, d)
	if refusal, ok := errors.AsType[*client.Error](err); ok && refusal.Status == http.StatusNotFound {
		return nil, fmt.Errorf("blob %s %w", d, blob.ErrMissing)
	}
	if err != nil {
		return nil, err
	}
	return blob.Checked(body, d), nil
}

// PublicKeys returns the server's.
func (s Server) PublicKeys(ctx context.Context) (attest.Trust, error) {
	data, err := s.Keys(ctx)
	if err != nil {
		return attest.Trust{}, err
	}
	return attest.ParseTrust(data)
}
