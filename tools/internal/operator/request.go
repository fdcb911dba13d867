package operator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/llm/hosted"
	"github.com/r1/r1/libs/llm/provider"
	"github.com/r1/r1/libs/missionfile"
	"github.com/r1/r1/libs/missions"
	"github.com/r1/r1/libs/pack"
	"github.com/r1/r1/libs/pack/install"
	"github.com/r1/r1/services/gateway/compose"
	"github.com/r1/r1/services/gateway/grants"
	"github.com/r1/r1/services/host"
)

// Request is a submission as a person gives it, with what it still needs from their machine.
type Request struct {
	contracts.Submission
	// Change is set for a mission that only judges one.
	Change *Change
	// IncludeDirty takes the checkout's files as they are, committed or not.
	IncludeDirty bool
	// File is the absolute path of the mission file, if there is one. RefactorFromFile is true if only that file, and
	// no flag, declares a refactor.
	File             string
	RefactorFromFile bool
	// Typed lists the commands that were typed in the operator's folder, and may be meant to run there.
	Typed []string
	// PlanFile is the path of a plan whose items are to be the tasks.
	PlanFile  string
	SkillDirs []string

	Registry, Sandbox, Notify, Key string

	// keepsFolder is true if the source's folder is an earlier mission's, wherever the operator now stands.
	keepsFolder bool
}

// NotRun marks an error by which work could not start, so that it is not taken for a verdict on the work.
type NotRun struct{ error }

func (e NotRun) Unwrap() error { return e.error }

// Submit submits a request, and returns the mission's ID. If the mission runs here, the caller must then Follow it or
// Detach it.
func (o *Operator) Submit(ctx context.Context, req Request) (id string, err error) {
	if o.Home == nil && (req.Sandbox != "" || req.Registry != "") {
		return "", errors.New("a server uses its own sandbox and its own packs; leave out --sandbox and --registry")
	}
	if err := o.CheckNotices(); err != nil {
		return "", err
	}
	from := missions.Origin{SkillDirs: req.SkillDirs, Key: req.Key, Registry: req.Registry, Pulling: o.Pulling}
	o.applyDefaults(&req)
	if req.Source.URL == "" {
		if from.Repo, err = o.Repository(ctx); err != nil {
			return "", err
		}
	}
	if err := o.complete(ctx, from.Repo, &req); err != nil {
		return "", err
	}
	if o.Home != nil {
		box, err := o.Sandbox(ctx, req.Sandbox)
		if err != nil {
			return "", err
		}
		o.Warn(box.Notes()...)
		from.Isolation = box.Isolation()
	}
	m, err := o.Missions.Submit(ctx, req.Submission, from)
	if err != nil {
		return "", NotRun{err}
	}
	o.Warn(m.Warnings...)
	return m.Mission, o.KeepNotice(m.Mission, req.Notify)
}

// ownAgent is the name of r1's own agent.
const ownAgent = "r1"

// applyDefaults takes from the environment what a request does not say.
func (o *Operator) applyDefaults(req *Request) {
	if o.Home == nil {
		req.Project = cmp.Or(req.Project, o.Env.Get("R1_PROJECT"))
	}
	if req.Change != nil {
		return
	}
	req.Agent = cmp.Or(req.Agent, o.Env.Get("R1_AGENT"))
	if req.Agent == ownAgent {
		req.Agent = ""
	}
	fallbacks := cmp.Or(strings.Join(req.Fallbacks, ","), o.Env.Get("R1_FALLBACKS"))
	req.Fallbacks = strings.FieldsFunc(fallbacks, func(r rune) bool { return r == ',' || r == ' ' })
	if o.Home == nil || req.Agent != "" { // Otherwise it is the gateway's own default.
		req.Model = cmp.Or(req.Model, o.Env.Get("R1_MODEL"))
	}
	if o.Home != nil && req.Agent != "" {
		o.suitToken(req)
	}
}

// suitToken does without a planner and a critic if the one credential for the agent's model is a token, which only the
// agent program can use.
func (o *Operator) suitToken(req *Request) {
	model := cmp.Or(req.Model, llm.Usual[hosted.Provider(req.Agent)])
	if token, _ := provider.Token(llm.Owner(model), o.Env.Get); token == "" || o.Env.Get("ANTHROPIC_API_KEY") != "" {
		return
	}
	if req.Planner == "" && !req.NoPlan && req.Tasks == nil {
		req.NoPlan = true
		o.Warn("your token serves only the agent, so no model plans; name one with --planner")
	}
	if req.Critic == "" {
		req.Critic = llm.ByRule
		o.Warn("your token serves only the agent, so only rules review the change; name a model with --critic")
	}
}

// complete reads into a request's submission all that it needs from this machine. The repository is nil for a URL.
func (o *Operator) complete(ctx context.Context, repo *git.Repository, req *Request) error {
	checkout := ""
	if repo != nil {
		checkout = repo.Root
		if err := o.readCheckout(ctx, repo, req); err != nil {
			return err
		}
	}
	if err := o.bringOutsideFiles(checkout, req); err != nil {
		return err
	}
	if err := readPlanFile(repo, req); err != nil {
		return err
	}
	if o.Home != nil {
		return nil
	}
	return o.keepBackCredentials(checkout, req)
}

func readPlanFile(repo *git.Repository, req *Request) error {
	if req.PlanFile == "" {
		return nil
	}
	content, err := disk.ReadInput(req.PlanFile)
	if err != nil {
		return fmt.Errorf("cannot read the plan: %w", err)
	}
	req.TasksFrom = &contracts.File{Path: "/" + filepath.Base(req.PlanFile), Content: content}
	if repo != nil {
		req.TasksFrom.Path = cmp.Or(repo.Relative(req.PlanFile), req.TasksFrom.Path)
	}
	return nil
}

// readCheckout fills in a request's source, and refuses what would not be what the operator takes it for.
func (o *Operator) readCheckout(ctx context.Context, repo *git.Repository, req *Request) error {
	req.Source.Name = filepath.Base(repo.Root)
	var settings sync.WaitGroup
	defer settings.Wait()
	settings.Go(func() {
		req.Source.Author = repo.Author(ctx)
		req.Source.Remote = repo.Remote(ctx)
		req.Source.Filters = repo.Filters(ctx)
	})
	find := o.findStart
	if req.Change != nil {
		find = o.findChange
	}
	base, err := find(ctx, repo, req)
	if err != nil {
		return err
	}
	req.Source.Base = base.Commit
	tree, err := repo.Tree(ctx, base.Tree)
	if err != nil {
		return err
	}
	if req.Change == nil {
		if err := o.heedUncommittedDefaults(ctx, repo, tree, req); err != nil {
			return err
		}
	}
	if o.Home == nil {
		o.warnOfUnsent(repo, tree, req)
	}
	if err := refuseVisibleHiddenChecks(repo, tree, req); err != nil {
		return err
	}
	if req.keepsFolder {
		return nil
	}
	o.placeTyped(repo, tree, req)
	return o.refuseStrayDefaults(repo, req)
}

// here returns the operator's folder, from the repository's root.
func (o *Operator) here(repo *git.Repository) string {
	return filepath.Dir(repo.Relative(filepath.Join(o.Dir, "x")))
}

// isFile reports whether a path in the repository is the mission file that the operator named.
func (req *Request) isFile(repo *git.Repository, name string) bool {
	return req.File != "" && repo.Relative(req.File) == name
}

// heedUncommittedDefaults keeps a mission off the paths that the operator protects in an r1.yaml that is not yet
// committed. The rest of that file could loosen the gate, so it waits for a commit.
func (o *Operator) heedUncommittedDefaults(
	ctx context.Context, repo *git.Repository, base *git.Tree, req *Request,
) error {
	current, uncommitted, err := compose.CurrentDefaults(ctx, repo.Root, base)
	if err != nil || !uncommitted || req.isFile(repo, current.Path) {
		return err
	}
	f, err := current.Parse()
	if err != nil {
		return err
	}
	req.Protected = slices.Concat(req.Protected, f.Protected)
	o.warnf("%s is not committed as it is now, so only its protected paths apply; commit it for the rest", current.Path)
	return nil
}

// refuseStrayDefaults refuses to start beside an r1.yaml that would be passed over, for lying below the root.
func (o *Operator) refuseStrayDefaults(repo *git.Repository, req *Request) error {
	for folder := o.here(repo); folder != "." && filepath.IsLocal(folder); folder = path.Dir(folder) {
		stray, err := compose.CheckedOutDefaults(filepath.Join(repo.Root, folder))
		if err != nil {
			return err
		}
		name := path.Join(folder, stray.Path)
		if stray.Path != "" && !missionfile.NamesDefaults(name) && !req.isFile(repo, name) {
			return fmt.Errorf("%s would not be read, since r1.yaml belongs at the repository's root; "+
				"move it there, or pass it with -f", name)
		}
	}
	return nil
}

// keepBackCredentials takes out of a request the credentials that this machine knows, which a server's gateway may not.
func (o *Operator) keepBackCredentials(checkout string, req *Request) error {
	held := grants.Held(o.Env, contracts.Spec{Grants: req.Grants}, checkout)
	req.Tasks = slices.Clone(req.Tasks)
	goals := []*string{&req.Goal}
	for i := range req.Tasks {
		goals = append(goals, &req.Tasks[i].Goal)
	}
	found := false
	for _, goal := range goals {
		clean := held.Scrub(*goal)
		found = found || clean != *goal
		*goal = clean
	}
	if found {
		o.Warn(compose.CredentialInGoal)
	}
	if req.TasksFrom != nil {
		req.TasksFrom.Content = held.Redact(req.TasksFrom.Content)
	}
	return refuseHeld(grants.Credentials(o.Env), req.Submission)
}

// warnOfUnsent names what a mission on this machine would have had, and one on a server will not.
func (o *Operator) warnOfUnsent(repo *git.Repository, base *git.Tree, req *Request) {
	for _, name := range git.CheckedOut(repo.Root, base.Files) {
		o.warnf("the submodule %s is not sent to the server, so it will be empty there", name)
	}
	shelves, _ := install.ListShelves(o.Env, repo.Root, nil) // Without them there is nothing to warn of.
	for _, item := range shelves.Packs() {
		wanted := install.Mission{Wanted: req.Packs}.Wants(item)
		if !wanted && !base.Has(repo.Relative(item.Folder.Path(pack.MetaFile))) {
			const format = "the pack %s is not committed, so the server leaves it out; " +
				"if it is published there, pass --pack %[1]s"
			o.warnf(format, item.Name)
		}
	}
}

// Examine returns an exam of the project's commands, as a request would have them on HEAD. The caller must Close it.
func (o *Operator) Examine(ctx context.Context, repo *git.Repository, req Request) (*host.Exam, error) {
	head, err := repo.Resolve(ctx, "HEAD")
	if err != nil {
		return nil, err
	}
	tree, err := repo.Tree(ctx, head.Tree)
	if err != nil {
		return nil, err
	}
	req.Source.Base = head.Commit
	o.placeTyped(repo, tree, &req)
	from := missions.Origin{Repo: repo, Pulling: o.Pulling}
	if box, err := o.Sandbox(ctx, req.Sandbox); err == nil { // Without one, the terms can still be shown.
		from.Isolation = box.Isolation()
	}
	asked := compose.Request{Submission: req.Submission, Origin: from, By: o.Env.Operator()}
	exam, err := o.Home.Examine(ctx, asked, tree)
	if err != nil {
		return nil, err
	}
	exam.Uncommitted, _ = o.uncommitted(ctx, repo) // Without the list there is only less to say.
	return exam, nil
}
