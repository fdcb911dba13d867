package operator

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/services/host/hosttest"
)

func TestMain(m *testing.M) { hosttest.Main(m) }

// seat is an operator in a repository, and the warnings that they have had.
type seat struct {
	*hosttest.Host
	operator *Operator
	warnings []string
}

func newSeat(t *testing.T, files map[string]string) *seat {
	s := &seat{Host: hosttest.New(t, files, nil)}
	warn := func(warnings ...string) { s.warnings = append(s.warnings, warnings...) }
	s.operator = Of(s.Home, Machine{Env: s.Home.Env, Dir: s.Dir, Warn: warn, Stopping: t.Context()})
	return s
}

// submit submits a request from a folder, and returns the mission's terms.
func (s *seat) submit(folder string, req Request) contracts.Spec {
	s.Helper()
	s.warnings = nil
	req.NoPlan = true
	id, err := s.operator.In(folder).Submit(s.Context(), req)
	s.Must(err)
	return s.State(id).Spec
}

func (s *seat) warned(of string) bool {
	return slices.ContainsFunc(s.warnings, func(w string) bool { return strings.Contains(w, of) })
}

var lastCommit = &Change{Base: "HEAD~1"}

func TestARepositoryCannotDeclareARefactor(t *testing.T) {
	s := newSeat(t, map[string]string{"r1.yaml": "refactor: true\n"})
	spec := s.submit(".", Request{Submission: contracts.Submission{Goal: "add a"}})
	if spec.Aim != contracts.AimGoal || !s.warned("r1.yaml:1: refactor") {
		t.Errorf("the aim is %s, with the warnings %q", spec.Aim, s.warnings)
	}
	spec = s.submit(".", Request{Submission: contracts.Submission{Goal: "move a", Refactor: true}})
	if spec.Aim != contracts.AimRefactor {
		t.Errorf("the operator's word gave the aim %s", spec.Aim)
	}
}

func TestAChangeCannotDeclareItselfARefactor(t *testing.T) {
	s := newSeat(t, map[string]string{"mission.yaml": "goal: add a\n"})
	s.Commit(map[string]string{"mission.yaml": "goal: add a\nrefactor: true\n"})
	req := Request{
		Submission:       contracts.Submission{Goal: "add a", Refactor: true},
		Change:           lastCommit,
		File:             filepath.Join(s.Dir, "mission.yaml"),
		RefactorFromFile: true,
	}
	_, err := s.operator.Submit(t.Context(), req)
	if err == nil || !strings.Contains(err.Error(), "the change edits mission.yaml") {
		t.Errorf("got %v", err)
	}
	s.Commit(map[string]string{"a.txt": "a\n"})
	if _, err := s.operator.Submit(t.Context(), req); err != nil {
		t.Errorf("a file that the change leaves alone was refused: %v", err)
	}
}

func TestAChangeIsJudgedAgainByTheSameChecksWithTheSameOrigins(t *testing.T) {
	s := newSeat(t, map[string]string{"go.mod": "module m\n", "m_test.go": "package m\n"})
	first := s.State(s.Submit("goal: add a\nhidden_checks: [test -f a.txt]"))
	s.Commit(map[string]string{"a.txt": "a\n"})
	req, err := s.operator.Again(t.Context(), first, *lastCommit)
	s.Must(err)
	again := s.submit(".", req)
	if first.Spec.Checks[0].Origin != contracts.FromR1 || again.Checks[0] != first.Spec.Checks[0] {
		t.Errorf("the detected check %+v became %+v", first.Spec.Checks[0], again.Checks[0])
	}
	if len(again.Checks) != len(first.Spec.Checks) {
		t.Errorf("the checks %v became %v", first.Spec.Checks, again.Checks)
	}
}
