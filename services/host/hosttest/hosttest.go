// Package hosttest runs every service in a test's own process, on a real bus, repository and sandbox. Only the model is
// scripted. A package that uses it needs a TestMain that calls Main.
package hosttest

import (
	"context"
	"log/slog"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/llm/scripted"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/missionfile"
	"github.com/r1/r1/libs/missions"
	"github.com/r1/r1/libs/project/shim"
	"github.com/r1/r1/libs/sandbox"
	"github.com/r1/r1/libs/testenv"
	"github.com/r1/r1/libs/web/access"
	"github.com/r1/r1/services/host"
)

// Main runs a package's tests. The test binary also serves as the sandbox's supervisor and as the runners' shims.
func Main(m *testing.M) {
	shim.Main()
	os.Setenv("DOCKER_CONFIG", "/nonexistent") // No test may find the developer's own registry credentials.
	slog.SetDefault(slog.New(slog.DiscardHandler))
	os.Exit(m.Run())
}

// Host is an installation, a repository and a scripted model.
type Host struct {
	testenv.Repo
	// Home.Services may be changed before a mission runs, to replace a service.
	Home *host.Home
	// Missions acts as an administrator named Operator.
	Missions missions.Missions
	Model    *scripted.Server

	// startWorkers is set if the missions are a server's.
	startWorkers func()
}

// Operator is the person who gives a Host's orders.
const Operator = "dev"

// New returns a host whose repository has one commit of some files. The variables are added to its environment.
func New(t *testing.T, files map[string]string, script scripted.Script, variables ...string) *Host {
	t.Helper()
	h := &Host{Repo: testenv.NewRepo(t, files), Model: scripted.Start(script)}
	t.Cleanup(h.Model.Close)
	state := t.TempDir()
	t.Cleanup(func() { h.Must(disk.Remove(state)) }) // Module caches are read-only.
	own := []string{"R1_HOME=" + state, "R1_OPERATOR=" + Operator, "HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH")}

	var err error
	h.Home, err = host.Open(slices.Concat(h.Env, own, h.Model.Env(), variables))
	h.Must(err)
	t.Cleanup(h.Home.Close)
	h.Missions = h.Home.PersonalGateway().As(access.Administrator(Operator))
	return h
}

// Must ends the test if there is an error.
func (h *Host) Must(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

// Commit writes files, and commits all that has changed.
func (h *Host) Commit(files map[string]string) {
	h.Helper()
	h.Write(files)
	h.Git("add", "-A")
	h.Git("-c", "user.name=Example", "-c", "user.email=dev@example.com", "commit", "-q", "--allow-empty", "-m", "Change")
}

// Option changes a submission in a way that a mission file cannot.
type Option func(*contracts.Submission)

// Planned has a model plan the mission. Without it, a goal is one task.
func Planned(s *contracts.Submission) { s.NoPlan = false }

// Reviewed has a model review the change. Without it, only rules do.
func Reviewed(s *contracts.Submission) { s.Critic = "" }

// LastCommit makes a mission that only judges the repository's last commit, as r1 verify does.
func LastCommit(s *contracts.Submission) {
	s.Source.Base, s.Source.Change = "HEAD~1", "HEAD"
	s.NoPlan = false
}

// TrySubmit submits a mission file, with the scripted model, on HEAD.
func (h *Host) TrySubmit(missionFile string, options ...Option) (contracts.Mission, error) {
	h.Helper()
	file, err := missionfile.Parse("mission.yaml", []byte(missionFile))
	h.Must(err)
	s := file.Submission
	s.Source = contracts.Source{Base: "HEAD", Name: "project"}
	s.NoPlan = true
	s.ModelChoice = contracts.ModelChoice{Model: llm.Usual["anthropic"], Critic: llm.ByRule}
	for _, option := range options {
		option(&s)
	}
	s.Source.Base = h.Git("rev-parse", s.Source.Base)
	if s.Source.Change != "" {
		s.Source.Change = h.Git("rev-parse", s.Source.Change)
	}
	repo, err := git.Open(h.Context(), h.Dir, h.Home.Env)
	h.Must(err)
	return h.Missions.Submit(h.Context(), s, missions.Origin{Repo: repo, Isolation: h.sandbox().Isolation()})
}

// Submit is TrySubmit for a mission that must be accepted. It returns the mission's ID.
func (h *Host) Submit(missionFile string, options ...Option) string {
	h.Helper()
	m, err := h.TrySubmit(missionFile, options...)
	h.Must(err)
	return m.Mission
}

var chooseSandbox = sync.OnceValues(func() (*sandbox.Sandbox, error) {
	return sandbox.Choose(context.Background(), "auto")
})

func (h *Host) sandbox() *sandbox.Sandbox {
	box, err := chooseSandbox()
	if err != nil {
		testenv.Missing(h, "a working sandbox")
	}
	return box
}

// TryAttend works on a mission until it ends or is paused, or until a fault holds it up.
func (h *Host) TryAttend(id string) (*mission.State, error) {
	if h.startWorkers == nil {
		return h.Home.Attend(h.Context(), id, h.sandbox(), nil)
	}
	h.startWorkers()
	j, err := h.Home.Ledger().Read(h.Context(), id, nil)
	if err != nil {
		return nil, err
	}
	err = j.Await(h.Context(), func(s *mission.State) bool { return s.Status() != contracts.Running })
	return j.State(), err
}

// Attend is TryAttend where there must be no fault.
func (h *Host) Attend(id string) contracts.Mission {
	h.Helper()
	s, err := h.TryAttend(id)
	h.Must(err)
	return s.Report()
}

// Start attends a mission in the background. The function that it returns waits for the end, and requires a status.
func (h *Host) Start(id string) (ends func(contracts.Status) contracts.Mission) {
	var s *mission.State
	var err error
	var attending sync.WaitGroup
	attending.Go(func() { s, err = h.TryAttend(id) })
	h.Cleanup(attending.Wait)
	return func(status contracts.Status) contracts.Mission {
		h.Helper()
		attending.Wait()
		h.Must(err)
		return h.require(status, s.Report())
	}
}

// Ends submits a mission, works on it, and requires a status.
func (h *Host) Ends(status contracts.Status, missionFile string, options ...Option) contracts.Mission {
	h.Helper()
	return h.require(status, h.Attend(h.Submit(missionFile, options...)))
}

// EndsAfter gives a mission an order, works on it if that sets it going, and requires a status.
func (h *Host) EndsAfter(status contracts.Status, id string, order missions.Order) contracts.Mission {
	h.Helper()
	h.Order(id, order)
	return h.require(status, h.Attend(id))
}

// Order gives a mission an order that must be accepted.
func (h *Host) Order(id string, order missions.Order) contracts.Mission {
	h.Helper()
	m, err := h.Missions.Order(h.Context(), id, order)
	h.Must(err)
	return m
}

func (h *Host) require(status contracts.Status, m contracts.Mission) contracts.Mission {
	h.Helper()
	if m.Status != status {
		h.Fatalf("the mission is %s, want %s: %q", m.Status, status, m.Reasons)
	}
	return m
}
