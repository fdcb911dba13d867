package host

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/disk/folder"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/pack/install"
	"github.com/r1/r1/libs/skill"
	"github.com/r1/r1/libs/skill/graph"
	"github.com/r1/r1/libs/skill/invoke"
	"github.com/r1/r1/libs/skill/run"
	"github.com/r1/r1/services/internal/workspace"
)

// missionLibrary returns the skills of a contract's packs, a base commit and the operator. Those that a submitter sent
// count as the repository's.
func (h *Home) missionLibrary(ctx context.Context, pins []contracts.Pack, base *git.Tree, dirs []string, sent ...string) (*skill.Library, error) {
	repository := install.Committed(ctx, base)
	for _, dir := range sent {
		if dir != "" {
			repository = append(repository, folder.Disk(dir, skill.Depth))
		}
	}
	shelves, err := install.NewShelves(h.Env, repository, dirs)
	if err != nil {
		return nil, err
	}
	packs, err := install.Pinned(ctx, h.Blobs, pins, shelves.Trust)
	library := shelves.LibraryWith(packs)
	library.AddGuidance(ctx, base)
	return library, err
}

// selection is a mission's skills: those for prompts one by one, and the rest as a library.
type selection struct {
	contracts.SkillsChanged
	prompted []*skill.Skill
	frozen   []byte
}

func (h *Home) choose(ctx context.Context, l *skill.Library, spec contracts.Spec, base *git.Tree) (s selection, err error) {
	goal, err := h.Blobs.GetText(ctx, spec.Goal)
	budget := min(skill.DefaultBudget, cmp.Or(spec.Models.Implementer, &contracts.Model{}).Window/8)
	var onDemand []*skill.Skill
	for _, c := range l.Select(goal, skill.Stack(base.Files.Paths()), budget) {
		if c.Use == skill.Suggested {
			l.Suggested = append(l.Suggested, c.Name)
		}
		if c.Use != skill.InPrompt || c.Why != "" { // The files beside a selected skill are loaded on demand too.
			onDemand = append(onDemand, c.Skill)
		}
		if c.Use == skill.InPrompt {
			s.Skills, s.prompted = append(s.Skills, c.Pin()), append(s.prompted, c.Skill)
		}
	}
	s.By = h.Env.Operator()
	if spec.Models.Implementer != nil {
		s.frozen = l.Freeze(onDemand)
		s.Library = contracts.DigestOf(s.frozen)
	}
	return s, err
}

func (s selection) store(ctx context.Context, blobs blob.Store) error {
	var writes errgroup.Group
	writes.SetLimit(8)
	if s.frozen != nil {
		writes.Go(func() error { _, err := blobs.Write(ctx, bytes.NewReader(s.frozen)); return err })
	}
	for _, prompted := range s.prompted {
		writes.Go(func() error { return prompted.Store(ctx, blobs) })
	}
	return writes.Wait()
}

// pinSkills gives a draft its skills.
func (h *Home) pinSkills(ctx context.Context, d *Draft, l *skill.Library, base *git.Tree) error {
	chosen, err := h.choose(ctx, l, d.Spec, base)
	d.Skills, d.Library, d.Warnings = chosen.Skills, chosen.Library, append(d.Warnings, l.Problems()...)
	return cmp.Or(err, chosen.store(ctx, h.Blobs))
}

// pinOwnJudges replaces a draft's skills for the reviewer and the prober with those that no submitter could have
// written.
func (h *Home) pinOwnJudges(ctx context.Context, d *Draft, base *git.Tree) error {
	shelves, err := install.NewShelves(h.Env, nil, nil)
	if err != nil {
		return err
	}
	own, err := h.choose(ctx, shelves.Library(), d.Spec, base)
	judges := func(role contracts.Role) bool { return role == contracts.Critic || role == contracts.Verifier }
	var pins []contracts.Skill
	for i, pin := range slices.Concat(d.Skills, own.Skills) {
		trusted := i >= len(d.Skills)
		pin.Roles = slices.DeleteFunc(slices.Clone(pin.Roles), func(role contracts.Role) bool { return judges(role) != trusted })
		if at := slices.IndexFunc(pins, func(p contracts.Skill) bool { return p.Name == pin.Name && p.Digest == pin.Digest }); at >= 0 {
			pins[at].Roles = append(pins[at].Roles, pin.Roles...)
		} else if len(pin.Roles) > 0 {
			pins = append(pins, pin)
		}
	}
	d.Skills = pins
	return cmp.Or(err, own.store(ctx, h.Blobs))
}

// freezeCalls proves each skill that a check or a task names, and binds the contract to it. It reports whether any asks
// a model.
func (h *Home) freezeCalls(ctx context.Context, l *skill.Library, spec *contracts.Spec) (asksModel bool, err error) {
	freeze := func(call *contracts.SkillCall, admit func(*skill.Library, *run.Program) error) {
		if call.Name == "" || err != nil {
			return
		}
		var program *run.Program
		program, err = h.freezeCall(ctx, l, call)
		if err == nil {
			asksModel, err = asksModel || program.Uses[graph.LLMCall], admit(l, program)
		}
	}
	all := [][]contracts.Check{spec.Checks}
	for i := range spec.Tasks {
		all = append(all, spec.Tasks[i].Checks)
		freeze(&spec.Tasks[i].Skill, invoke.ForWork)
	}
	for _, checks := range all {
		for i := range checks {
			freeze(&checks[i].Skill, invoke.ForCheck)
		}
	}
	return asksModel, err
}

func (h *Home) freezeCall(ctx context.Context, l *skill.Library, call *contracts.SkillCall) (*run.Program, error) {
	s, err := l.Find(call.Name)
	if err != nil {
		return nil, fmt.Errorf("%w, and a mission has those of the repository only once they are committed", err)
	}
	program, err := l.Program(ctx, s)
	if err != nil {
		return nil, err
	}
	input, _ := graph.Decode([]byte(call.Input))
	if _, err := program.Inputs.Conform(input, "input", true); cmp.Or(err, s.CheckInput(input)) != nil {
		return nil, fmt.Errorf("the skill %s takes %s: %w", call.Name, program.Inputs, cmp.Or(err, s.CheckInput(input)))
	}
	call.Library, err = h.Blobs.Write(ctx, bytes.NewReader(l.Freeze([]*skill.Skill{s})))
	return program, err
}

// skillRefresher returns a function that logs any edit to the operator's skills or constitution, and any pack that is
// no longer trusted.
func (h *Home) skillRefresher(j *journal.Journal, pool *workspace.Pool) func(context.Context) error {
	s := j.State()
	var mu sync.Mutex
	var last *install.Shelves
	return func(ctx context.Context) error {
		mu.Lock()
		defer mu.Unlock()
		now, err := install.NewShelves(h.Env, nil, s.SkillDirs)
		if err != nil || h.outer != nil || last != nil && now.Same(*last) {
			return err
		}
		base, err := pool.Base(ctx)
		if err != nil {
			return err
		}
		library, err := h.missionLibrary(ctx, s.Spec.Packs, base, s.SkillDirs)
		if err != nil {
			return err
		}
		chosen, err := h.choose(ctx, library, s.Spec, base)
		if was := j.State(); err == nil && (chosen.Library != was.Library || !reflect.DeepEqual(chosen.Skills, was.Skills)) {
			err = chosen.store(ctx, h.Blobs)
			if err == nil {
				err = h.Order(ctx, j, chosen.SkillsChanged)
			}
		}
		if err == nil {
			last = &now
		}
		return err
	}
}
