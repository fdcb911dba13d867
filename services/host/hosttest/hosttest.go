// Package hosttest runs every service in a test's own process, on a real bus, repository and sandbox. Only the model is
// scripted. A package that uses it needs a TestMain that calls Main.
package hosttest

import (
	"context"
	"log/slog"
	"os"
	"slices"
	"strings"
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
func LastCommit(s *contracts.Submission) { s.Source.Base, s.Source.Change = "HEAD~1", "HEAD" }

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

// Attend works on a mission until it ends or is paused.
func (h *Host) Attend(id string) contracts.Mission {
	h.Helper()
	s, err := h.Home.Attend(h.Context(), id, h.sandbox(), nil)
	h.Must(err)
	return s.Report()
}

// Ends submits a mission, works on it, and requires a status.
func (h *Host) Ends(status contracts.Status, missionFile string, options ...Option) contracts.Mission {
	h.Helper()
	return h.require(status, h.Attend(h.Submit(missionFile, options...)))
}

// EndsAfter gives a mission an order, works on it if that sets it going, and requires a status.
func (h *Host) EndsAfter(status contracts.Status, id string, order missions.Order) contracts.Mission {
	h.Helper()
	_, err := h.Missions.Order(h.Context(), id, order)
	h.Must(err)
	return h.require(status, h.Attend(id))
}

func (h *Host) require(status contracts.Status, m contracts.Mission) contracts.Mission {
	h.Helper()
	if m.Status != status {
		h.Fatalf("the mission is %s, want %s: %q", m.Status, status, m.Reasons)
	}
	return m
}

// State returns a mission's log, folded.
func (h *Host) State(id string) *mission.State {
	h.Helper()
	_, s, err := h.Home.Ledger().Log(h.Context(), id)
	h.Must(err)
	return s
}

// Logged returns the payloads of one type in a mission's log.
func Logged[P contracts.Payload](h *Host, id string) (found []P) {
	h.Helper()
	log, _, err := h.Home.Ledger().Log(h.Context(), id)
	h.Must(err)
	for _, e := range log {
		if p, ok := e.Payload.(P); ok {
			found = append(found, p)
		}
	}
	return found
}

// Deliver makes an ended mission's branches in the repository, where Git can read them.
func (h *Host) Deliver(m contracts.Mission) {
	h.Helper()
	h.Must(h.Home.Files().Deliver(h.Context(), h.State(m.Mission), h.Dir))
}

// Told returns every system prompt that the model was sent, each with the last message of its request.
func (h *Host) Told() string {
	var told strings.Builder
	for _, r := range h.Model.Requests() {
		told.WriteString(r.System + "\n" + r.Last() + "\n")
	}
	return told.String()
}

// Contains requires a text to hold some others.
func (h *Host) Contains(got string, wanted ...string) {
	h.Helper()
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			h.Errorf("missing %q in:\n%.3000s", want, got)
		}
	}
}

// Lacks requires a text to hold none of some others.
func (h *Host) Lacks(got string, unwanted ...string) {
	h.Helper()
	for _, bad := range unwanted {
		if strings.Contains(got, bad) {
			h.Errorf("unexpected %q in:\n%.3000s", bad, got)
		}
	}
}
