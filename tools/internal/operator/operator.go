// Package operator is the part of working with missions that happens on a person's own machine, whether they use the
// command line, MCP or the console. It reads their checkout into a submission, attends the missions that run here,
// delivers branches and gives notice of endings. All else goes through missions.Missions.
package operator

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"path/filepath"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob/hidden"
	"github.com/r1/r1/libs/client"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/missions"
	"github.com/r1/r1/libs/result"
	"github.com/r1/r1/libs/settings"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/web/access"
	"github.com/r1/r1/services/host"
)

// Machine is where an operator is.
type Machine struct {
	Env settings.Environ
	// Dir is the folder that they are in.
	Dir  string
	Warn func(warnings ...string)
	// Pulling, if set, hears how much of an image has arrived.
	Pulling func(image string, arrived, total int64)
	// Stopping ends when the process is told to stop.
	Stopping context.Context
}

// Operator is a person at a machine, with the missions that they work with.
type Operator struct {
	Machine
	Missions missions.Missions
	Tokens   Tokens
	// Home is nil if the missions are a server's.
	Home *host.Home

	// stateDir is R1_HOME, where receipts and scratch files go.
	stateDir string
}

// Tokens are a server's bearer tokens, as an administrator manages them.
type Tokens interface {
	IssueToken(context.Context, contracts.TokenRequest) (contracts.Token, error)
	Tokens(context.Context) ([]contracts.Token, error)
	RevokeTokens(ctx context.Context, idOrPerson string) ([]contracts.Token, error)
}

// Of returns the operator of an installation that this process has open.
func Of(home *host.Home, m Machine) *Operator {
	session := home.PersonalGateway().As(access.Administrator(text.Line(m.Env.Operator(), 200)))
	return &Operator{Machine: m, Missions: session, Tokens: session, Home: home, stateDir: home.Dir}
}

// Connect returns the operator who holds R1_TOKEN for a server.
func Connect(server string, m Machine) (*Operator, error) {
	c, err := client.New(server, m.Env.Token())
	if err != nil {
		return nil, fmt.Errorf("--server: %w", err)
	}
	if m.Env.Token() == "" {
		return nil, errors.New("a server needs a token; set R1_TOKEN to one from r1 token issue")
	}
	if m.Env.HomeDir() == "" {
		return nil, errors.New("there is nowhere to keep receipts: set R1_HOME or HOME")
	}
	u, _ := url.Parse(server) // The client has checked it.
	if u.Scheme == "http" && u.Hostname() != "localhost" && !net.ParseIP(u.Hostname()).IsLoopback() {
		m.Warn("your token and your code go to " + u.Host + " unencrypted; use https")
	}
	dir, err := filepath.Abs(m.Env.HomeDir())
	return &Operator{Machine: m, Missions: missions.Remote{Client: c}, Tokens: c, stateDir: dir}, err
}

// In returns the same operator in another folder.
func (o *Operator) In(dir string) *Operator {
	moved := *o
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(o.Dir, dir)
	}
	moved.Dir = dir
	return &moved
}

func (m Machine) warnf(format string, args ...any) { m.Warn(fmt.Sprintf(format, args...)) }

// Repository opens the repository that the operator is in.
func (m Machine) Repository(ctx context.Context) (*git.Repository, error) {
	return git.Open(ctx, m.Dir, m.Env)
}

// LastWords is how long r1 waits for another machine once it has been told to stop.
const LastWords = 2 * time.Second

// Lingering returns a context for tidying up with another machine. It outlasts a signal, but not for long.
func (m Machine) Lingering(ctx context.Context) context.Context {
	lingering, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	context.AfterFunc(m.Stopping, func() {
		time.Sleep(LastWords)
		cancel(context.Cause(m.Stopping))
	})
	return lingering
}

// Find returns the mission that a name means here.
func (o *Operator) Find(ctx context.Context, name string) (string, error) {
	checkout := ""
	if repo, err := o.Repository(ctx); err == nil {
		checkout = repo.Root
	}
	o.WarnOfLoss(ctx)
	return missions.Find(ctx, o.Missions, name, checkout)
}

// WarnOfLoss warns if this machine's log has lost records.
func (o *Operator) WarnOfLoss(ctx context.Context) {
	if o.Home == nil {
		return
	}
	if loss := o.Home.Ledger().Loss(ctx); loss != nil {
		o.warnf("%v, so this may be out of date; see r1 ledger verify", loss)
	}
}

// State returns a mission's log, folded.
func (o *Operator) State(ctx context.Context, id string) (*mission.State, error) {
	j, err := missions.Read(ctx, o.Missions, id, nil)
	return j.State(), err
}

// Log returns every event of a mission, and the state after them.
func (o *Operator) Log(ctx context.Context, id string) (log []journal.Entry, _ *mission.State, _ error) {
	j, err := missions.Read(ctx, o.Missions, id, func(e journal.Entry, _ *mission.State) { log = append(log, e) })
	return log, j.State(), err
}

// Files returns a mission's files, and this machine's place to work on them.
func (o *Operator) Files(id string) result.Files {
	blobs := missions.Blobs(o.Missions, id)
	return result.Files{Dir: o.stateDir, Env: o.Env, Blobs: blobs, Hidden: hidden.Store{Blobs: blobs}}
}

// RunsHere reports whether a mission is one that a process on this machine must attend.
func (o *Operator) RunsHere(s *mission.State) bool { return o.Home != nil && !s.Spec.Served() }

// Stranded reports whether a mission is running by its log, while nothing works on it.
func (o *Operator) Stranded(s *mission.State) bool {
	return s.Status() == contracts.Running && o.RunsHere(s) && !o.Home.Attended(s.ID)
}
