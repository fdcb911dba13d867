package host

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/missionfile"
	"github.com/r1/r1/libs/testenv"
)

// project is a repository, and a home from which to compose missions on it.
type project struct {
	testenv.Repo
	home *Home
	repo *git.Repository
}

func newProject(t *testing.T, files map[string]string) project {
	t.Helper()
	p := project{Repo: testenv.NewRepo(t, files)}
	var err error
	p.home, err = OpenAt(p.Env, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.home.Close)
	p.repo, err = git.Open(t.Context(), p.Dir, p.Env)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func (p project) commit(message string, files map[string]string) {
	p.Write(files)
	p.Git("add", "-A")
	p.Git("-c", "user.name=Example", "-c", "user.email=dev@example.com", "commit", "-q", "-m", message)
}

func (p project) run(req Request) *Draft {
	p.Helper()
	req.NoPlan = true
	req.Models.Implementer = &contracts.Model{Name: "openai/scripted"}
	d, err := p.home.Compose(p.Context(), p.repo, req)
	if err != nil {
		p.Fatal(err)
	}
	return d
}

var lastCommit = Change{Base: "HEAD~1"}

func TestAChangeHasTheSameAimHereAndOnAServer(t *testing.T) {
	p := newProject(t, map[string]string{"r1.yaml": "goal: an old goal\n"})
	p.commit("Tidy up", map[string]string{"a.txt": "a\n"})
	for _, c := range []struct {
		given missionfile.File
		aim   contracts.Aim
		title string
	}{
		{missionfile.File{}, contracts.AimNone, "Tidy up"},
		{missionfile.File{Goal: "add a"}, contracts.AimGoal, "add a"},
		{missionfile.File{Refactor: true}, contracts.AimRefactor, "Tidy up"},
		{missionfile.File{Goal: "move a", Refactor: true}, contracts.AimRefactor, "move a"},
	} {
		here, err := p.home.ComposeChange(t.Context(), p.repo, Request{File: c.given}, lastCommit)
		if err != nil {
			t.Fatal(err)
		}
		sent, err := Prepare(t.Context(), p.home.Env, p.repo, Request{File: c.given}, &lastCommit)
		if err != nil {
			t.Fatal(err)
		}
		sent.Project = "shop"
		sent.Source = contracts.Source{Base: "HEAD~1", Change: "HEAD"}
		served, err := p.home.ComposeSubmitted(t.Context(), p.repo, sent.Submission, "dev", Request{})
		if err != nil {
			t.Fatal(err)
		}
		for _, spec := range []contracts.Spec{here.Spec, served.Spec} {
			if spec.Aim != c.aim || spec.Goal.Preview != c.title {
				t.Errorf("project %q: got %s %q, want %s %q", spec.Project, spec.Aim, spec.Goal.Preview, c.aim, c.title)
			}
		}
	}
}

func TestARepositoryCannotDeclareARefactor(t *testing.T) {
	p := newProject(t, map[string]string{"r1.yaml": "refactor: true\n"})
	d := p.run(Request{File: missionfile.File{Goal: "add a"}})
	warned := slices.ContainsFunc(d.Warnings, func(w string) bool { return strings.HasPrefix(w, "r1.yaml:1: refactor") })
	if d.Spec.Aim != contracts.AimGoal || !warned {
		t.Errorf("the aim is %s, with the warnings %q", d.Spec.Aim, d.Warnings)
	}
	if d := p.run(Request{File: missionfile.File{Goal: "move a", Refactor: true}}); d.Spec.Aim != contracts.AimRefactor {
		t.Errorf("the operator's word gave the aim %s", d.Spec.Aim)
	}
}

func TestAChangeCannotDeclareItselfARefactor(t *testing.T) {
	p := newProject(t, map[string]string{"mission.yaml": "goal: add a\n"})
	p.commit("Add a", map[string]string{"mission.yaml": "goal: add a\nrefactor: true\n"})
	req := Request{
		File:             missionfile.File{Goal: "add a", Refactor: true},
		Source:           filepath.Join(p.Dir, "mission.yaml"),
		RefactorFromFile: true,
	}
	_, err := p.home.ComposeChange(t.Context(), p.repo, req, lastCommit)
	if err == nil || !strings.Contains(err.Error(), "the change edits mission.yaml") {
		t.Errorf("got %v", err)
	}
	p.commit("Move a", map[string]string{"a.txt": "a\n"})
	if _, err := p.home.ComposeChange(t.Context(), p.repo, req, lastCommit); err != nil {
		t.Errorf("a file that the change leaves alone was refused: %v", err)
	}
}
