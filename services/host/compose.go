package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/missionfile"
	"github.com/r1/r1/libs/pack/install"
	"github.com/r1/r1/libs/project/detect"
	"github.com/r1/r1/libs/secret"
)

// Request is what an operator asks for.
type Request struct {
	missionfile.File
	Models contracts.Models
	// NoModel says why there are none, which matters only if the mission needs one. NamedModels is true if the operator
	// chose them.
	NoModel              error
	NamedModels          bool
	NoPlan, IncludeDirty bool
	SkillDirs            []string
	// Registry is where missing packs come from, if not from R1_REGISTRY. R1 is this program's version.
	Registry, R1 string
	// Published takes the place of any registry, on a server.
	Published install.Published
	// TasksFrom is the path of a plan whose items are to be the tasks, and Plan is that file once it has been read.
	TasksFrom string
	Plan      *contracts.File
	// Prose has the planner find the plan's items. ConfirmPlan is nil unless the operator has said whether to wait for
	// approval.
	Prose             bool
	ConfirmPlan       *bool
	AdvisoryAntitrunc bool
	// Here is where in the repository the operator stands, Typed holds the commands that were given there, and Folder is
	// the package around it.
	Here, Folder string
	Typed        []string
	// OwnJudges keeps all but the built-in skills and the operator's from the reviewer and the prober.
	OwnJudges bool
	// Issue is the URL that the goal was taken from.
	Issue string
	// Source is the mission file's absolute path, if there is one.
	Source string
	// RefactorFromFile is true if only that file, and no flag, declares a refactor.
	RefactorFromFile bool

	// noGoal is true for a change that came with no goal. Goal then holds a title, which claims nothing.
	noGoal bool
}

// Draft is a mission that is ready to be submitted.
type Draft struct {
	contracts.MissionSubmitted
	// Warnings are what the operator should know before it starts.
	Warnings []string
	// sentSkills is the folder of those that came with a submission.
	sentSkills string
}

func (d *Draft) warn(format string, args ...any) {
	d.Warnings = append(d.Warnings, fmt.Sprintf(format, args...))
}

// Compose turns a request into a mission on the repository's HEAD. It spends nothing.
func (h *Home) Compose(ctx context.Context, repo *git.Repository, req Request) (*Draft, error) {
	d := &Draft{}
	base, err := repo.Resolve(ctx, "HEAD")
	if err != nil {
		return nil, err
	}
	if repo.BlocksResults(ctx) {
		return nil, errors.New("the branch r1 leaves git no room for the result, r1/ID; rename it, as with git branch -m r1 try-r1")
	}
	if base, err = h.withUncommitted(ctx, d, repo, base, req.IncludeDirty); err != nil {
		return nil, err
	}
	if err := d.heedUncommitted(ctx, repo, base, &req); err != nil {
		return nil, err
	}
	return d, h.fill(ctx, d, repo, base, req)
}

// within returns R1_HOME's path inside a repository, or "" if it lies outside.
func (h *Home) within(repo *git.Repository) string {
	if rel, err := filepath.Rel(repo.Root, h.Dir); err == nil && filepath.IsLocal(rel) {
		return rel
	}
	return ""
}

func (h *Home) uncommitted(ctx context.Context, repo *git.Repository) ([]string, error) {
	if h.within(repo) == "." {
		return nil, errors.New("R1_HOME is the repository itself; set it to a folder of its own")
	}
	paths, err := repo.Uncommitted(ctx)
	return slices.DeleteFunc(paths, func(p string) bool { return p == h.within(repo)+"/" }), err
}

// fill completes a draft from the request and the base commit.
func (h *Home) fill(ctx context.Context, d *Draft, repo *git.Repository, base contracts.Snapshot, req Request) error {
	tree, err := repo.Tree(ctx, base.Tree)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	blobs := h.Blobs
	var parts []contracts.Digest
	memo := h.packMemo(cmp.Or(d.Spec.Project, repo.Root))
	exported := sync.OnceValues(func() (stored contracts.Snapshot, err error) {
		stored, parts, err = repo.ExportBase(ctx, blobs, base, memo)
		return stored, err
	})
	defer func() { cancel(); _, _ = exported() }()
	go func() { _, _ = exported() }()
	served := d.Spec.Project != ""
	if !served {
		if err := h.gather(d, repo, tree, &req); err != nil {
			return err
		}
	}
	f, err := h.withDefaults(ctx, d, repo, tree, req.File)
	if err != nil {
		return err
	}
	d.Spec.AdvisoryAntitrunc = req.AdvisoryAntitrunc
	if req.Plan != nil {
		if err := h.importPlan(ctx, d, req, &f); err != nil {
			return err
		}
	}
	d.By, d.Checkout, d.SkillDirs = h.Env.Operator(), repo.Root, req.SkillDirs
	spec := &d.Spec
	spec.Repository, spec.Author, spec.Models, spec.Parallel = filepath.Base(repo.Root), repo.Author(ctx), req.Models, f.Parallel
	spec.Aim = req.aim()
	if !served {
		spec.Filters = repo.Filters(ctx)
	}
	spec.Remote, spec.Folder, spec.Issue = repo.Remote(ctx), req.Folder, req.Issue
	spec.KnownFailures, spec.MayChange, spec.Protected = f.KnownFailures, f.MayChange, f.Protected
	if err := cmp.Or(h.fillSandbox(d, tree, f), h.fillGoals(ctx, d, f, req.NoPlan)); err != nil {
		return err
	}
	spec.Scaffold = detect.Bare(tree.Files) && spec.Change == nil && len(spec.Tasks) != 1
	spec.ConfirmPlan = *cmp.Or(req.ConfirmPlan, new(mission.FromProse(*spec)))
	fillBudget(spec, f.Limits)
	if spec.Tasks == nil && spec.PlanFile == nil && spec.Change == nil {
		spec.Parallel = cmp.Or(spec.Parallel, plannedParallel)
	}
	spec.Parallel = cmp.Or(spec.Parallel, 1)
	if err := d.fillChecks(ctx, repo, tree, f); err != nil {
		return err
	}
	if err := h.noCredentialIn(*spec, d.lender()); err != nil {
		return err
	}
	if err := h.hide(ctx, spec, req.HiddenChecks); err != nil {
		return err
	}
	if err := h.equip(ctx, d, tree, req, f.Packs); err != nil {
		return err
	}
	if err := hire(h.Env, spec, req.Agent); err != nil {
		return err
	}
	if spec.Base, err = exported(); err != nil {
		return err
	}
	spec.BaseParts = parts
	return mission.CheckSpec(*spec)
}

// equip gives a draft its packs, skills and MCP servers. If skills do all the work, it has no model unless one was
// asked for.
func (h *Home) equip(ctx context.Context, d *Draft, base *git.Tree, req Request, packs []string) error {
	if err := h.pinPacks(ctx, d, base, packs, &install.Installer{Env: h.Env, Registry: req.Registry, R1: req.R1, Published: req.Published}); err != nil {
		return err
	}
	library, err := h.missionLibrary(ctx, d.Spec.Packs, base, d.SkillDirs, d.sentSkills)
	if err != nil {
		return err
	}
	asksModel, err := h.freezeCalls(ctx, library, &d.Spec)
	if err != nil {
		return err
	}
	if needed := asksModel || req.NamedModels || mission.NeedsImplementer(d.Spec); needed && req.NoModel != nil {
		return req.NoModel
	} else if !needed && d.Spec.Change == nil {
		d.Spec.Models = contracts.Models{}
	}
	if d.Spec.Models.Implementer != nil {
		servers, err := mcpServers(h.Env)
		d.Spec.MCPServers = slices.Sorted(maps.Keys(servers))
		if err != nil {
			return err
		}
	}
	if err := h.pinSkills(ctx, d, library, base); err != nil || !req.OwnJudges {
		return err
	}
	return h.pinOwnJudges(ctx, d, base)
}

// scrub takes the credentials out of a goal, which the receipt shows whole, and says so.
func (d *Draft) scrub(held secret.Held, goal string) string {
	const warning = "the goal holds what looks like a credential, so that part is hidden from the model and the record; " +
		"if the work needs it, put it in a variable and grant that with --env"
	clean := held.Scrub(goal)
	if clean != goal && !slices.Contains(d.Warnings, warning) {
		d.warn(warning)
	}
	return clean
}

func (h *Home) fillGoals(ctx context.Context, d *Draft, f missionfile.File, noPlan bool) (err error) {
	spec := &d.Spec
	var goals []string
	for _, t := range f.Tasks {
		goals = append(goals, t.Goal.Preview)
		if spec.Change != nil {
			continue // Their checks have joined the mission's.
		}
		t.Checks = numbered(t.ID+":", t.Checks)
		if t.Goal, err = h.Blobs.PutText(ctx, d.scrub(h.Blobs.Held, t.Goal.Preview)); err != nil {
			return err
		}
		spec.Tasks = append(spec.Tasks, t)
	}
	goal := strings.ToValidUTF8(strings.TrimSpace(cmp.Or(f.Goal, strings.Join(goals, "\n"))), "\uFFFD")
	if goal == "" {
		return errors.New(`there is no goal; give one, as in r1 run "fix the failing tests", or a mission file with -f`)
	}
	spec.Goal, err = h.Blobs.PutText(ctx, d.scrub(h.Blobs.Held, goal))
	if noPlan && spec.Tasks == nil {
		spec.Tasks = mission.OneTask(spec.Goal)
	}
	if spec.Tasks != nil && (noPlan || spec.PlanFile == nil) {
		spec.Models.Planner = nil
	}
	return err
}
