package compose

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/disk/folder"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/pack/install"
	"github.com/r1/r1/libs/skill"
	"github.com/r1/r1/libs/skill/graph"
	"github.com/r1/r1/libs/skill/invoke"
	"github.com/r1/r1/libs/skill/run"
)

// setSkills gives a draft its packs and skills. If skills do all the work, it has no model unless one was asked for.
func (b *builder) setSkills(ctx context.Context) error {
	if err := b.pinPacks(ctx); err != nil {
		return err
	}
	sent, err := sentSkills(b.asked.Skills)
	if err != nil {
		return err
	}
	library, err := b.library(ctx, b.Spec.Packs, b.base, b.SkillDirs, sent...)
	if err != nil {
		return err
	}
	asksModel, err := b.freezeCalls(ctx, library)
	if err != nil {
		return err
	}
	named := b.asked.Model != "" || cmp.Or(b.asked.Critic, llm.ByRule) != llm.ByRule
	needsModel := asksModel || named || mission.NeedsImplementer(b.Spec)
	if needsModel && b.asked.NoModel != nil {
		return b.asked.NoModel
	}
	if !needsModel && b.Spec.Change == nil {
		b.Spec.Models = contracts.Models{}
	}
	if err := b.pinSkills(ctx, library); err != nil || !b.asked.OwnJudges {
		return err
	}
	return b.pinOwnJudges(ctx)
}

// pinPacks puts in the contract the packs of the mission's libraries, and those that it asks for.
func (b *builder) pinPacks(ctx context.Context) (err error) {
	installer := &install.Installer{
		Env:       b.Env,
		Registry:  b.asked.Registry,
		R1:        b.Version,
		Published: b.Published,
		Warn:      func(warnings ...string) { b.Warnings = append(b.Warnings, warnings...) },
	}
	b.Spec.Packs, err = installer.Pin(ctx, b.Blobs, install.Mission{
		Base:         b.base,
		Checkout:     b.asked.Repo.Root,
		SkillDirs:    b.SkillDirs,
		Wanted:       b.asked.Packs,
		JudgesChange: b.Spec.Change != nil,
	})
	return err
}

const maxSkillFiles = 20_000

// sentSkills returns the folder of the skills that came with a submission, if any did.
func sentSkills(files []contracts.File) ([]folder.Folder, error) {
	if len(files) == 0 {
		return nil, nil
	}
	if len(files) > maxSkillFiles {
		return nil, fmt.Errorf("skills: %d files are over the limit of %d; publish them as a pack", len(files), maxSkillFiles)
	}
	contents := map[string]string{}
	for _, f := range files {
		if !filepath.IsLocal(f.Path) {
			return nil, fmt.Errorf("skills: %.200q is not a relative path", f.Path)
		}
		contents[filepath.Clean(f.Path)] = string(f.Content)
	}
	return []folder.Folder{folder.Of("skills", contents)}, nil
}

// library returns the skills of a contract's packs, of a base commit and of the operator. Those that a submitter sent
// count as the repository's.
func (c Composer) library(
	ctx context.Context, pins []contracts.Pack, base *git.Tree, dirs []string, sent ...folder.Folder,
) (*skill.Library, error) {
	shelves, err := install.NewShelves(c.Env, append(install.Committed(ctx, base), sent...), dirs)
	if err != nil {
		return nil, err
	}
	packs, err := install.Pinned(ctx, c.Blobs, pins, shelves.Trust)
	if err != nil {
		return nil, err
	}
	library := shelves.LibraryWith(packs)
	library.AddGuidance(ctx, base)
	return library, nil
}

// selection is the skills that a mission gets from a library: those for prompts one by one, and the rest as one blob.
type selection struct {
	contracts.SkillsChanged
	prompted []*skill.Skill
	frozen   []byte
}

func (c Composer) choose(
	ctx context.Context, l *skill.Library, spec contracts.Spec, base *git.Tree,
) (s selection, err error) {
	goal, err := c.Blobs.GetText(ctx, spec.Goal)
	if err != nil {
		return s, err
	}
	model := spec.Models.Implementer
	budget := min(skill.DefaultBudget, cmp.Or(model, &contracts.Model{}).Window/8)
	var onDemand []*skill.Skill
	for _, choice := range l.Select(goal, skill.Stack(base.Files.Paths()), budget) {
		if choice.Use == skill.Suggested {
			l.Suggested = append(l.Suggested, choice.Name)
		}
		if choice.Use != skill.InPrompt || choice.Why != "" { // The files beside a selected skill load on demand too.
			onDemand = append(onDemand, choice.Skill)
		}
		if choice.Use == skill.InPrompt {
			s.Skills = append(s.Skills, choice.Pin())
			s.prompted = append(s.prompted, choice.Skill)
		}
	}
	if model != nil {
		s.frozen = l.Freeze(onDemand)
		s.Library = contracts.DigestOf(s.frozen)
	}
	return s, nil
}

func (s selection) store(ctx context.Context, blobs blob.Store) error {
	var writes errgroup.Group
	writes.SetLimit(8)
	if s.frozen != nil {
		writes.Go(func() error {
			_, err := blobs.Write(ctx, bytes.NewReader(s.frozen))
			return err
		})
	}
	for _, prompted := range s.prompted {
		writes.Go(func() error { return prompted.Store(ctx, blobs) })
	}
	return writes.Wait()
}

func (b *builder) pinSkills(ctx context.Context, l *skill.Library) error {
	chosen, err := b.choose(ctx, l, b.Spec, b.base)
	if err != nil {
		return err
	}
	b.Skills, b.Library = chosen.Skills, chosen.Library
	b.Warnings = append(b.Warnings, l.Problems()...)
	return chosen.store(ctx, b.Blobs)
}

// pinOwnJudges replaces the skills of the critic and the verifier with those that no submitter could have written.
func (b *builder) pinOwnJudges(ctx context.Context) error {
	shelves, err := install.NewShelves(b.Env, nil, nil)
	if err != nil {
		return err
	}
	own, err := b.choose(ctx, shelves.Library(), b.Spec, b.base)
	if err != nil {
		return err
	}
	var pins []contracts.Skill
	for i, pin := range slices.Concat(b.Skills, own.Skills) {
		trusted := i >= len(b.Skills)
		pin.Roles = slices.DeleteFunc(slices.Clone(pin.Roles), func(role contracts.Role) bool {
			judges := role == contracts.Critic || role == contracts.Verifier
			return judges != trusted
		})
		same := func(p contracts.Skill) bool { return p.Name == pin.Name && p.Digest == pin.Digest }
		if at := slices.IndexFunc(pins, same); at >= 0 {
			pins[at].Roles = append(pins[at].Roles, pin.Roles...)
		} else if len(pin.Roles) > 0 {
			pins = append(pins, pin)
		}
	}
	b.Skills = pins
	return own.store(ctx, b.Blobs)
}

// freezeCalls proves each skill that a check or a task names, and binds the contract to it. It reports whether any asks
// a model.
func (b *builder) freezeCalls(ctx context.Context, l *skill.Library) (asksModel bool, err error) {
	type use struct {
		call  *contracts.SkillCall
		admit func(*skill.Library, *run.Program) error
	}
	var uses []use
	checkLists := [][]contracts.Check{b.Spec.Checks}
	for i, t := range b.Spec.Tasks {
		uses = append(uses, use{&b.Spec.Tasks[i].Skill, invoke.ForWork})
		checkLists = append(checkLists, t.Checks)
	}
	for _, checks := range checkLists {
		for i := range checks {
			uses = append(uses, use{&checks[i].Skill, invoke.ForCheck})
		}
	}
	for _, u := range uses {
		if u.call.Name == "" {
			continue
		}
		program, err := b.freezeCall(ctx, l, u.call)
		if err != nil {
			return false, err
		}
		if err := u.admit(l, program); err != nil {
			return false, err
		}
		asksModel = asksModel || program.Uses[graph.LLMCall]
	}
	return asksModel, nil
}

func (c Composer) freezeCall(ctx context.Context, l *skill.Library, call *contracts.SkillCall) (*run.Program, error) {
	s, err := l.Find(call.Name)
	if err != nil {
		return nil, fmt.Errorf("%w, and a mission has those of the repository only once they are committed", err)
	}
	program, err := l.Program(ctx, s)
	if err != nil {
		return nil, err
	}
	input, _ := graph.Decode([]byte(call.Input)) // What is not JSON conforms to no type.
	if _, err = program.Inputs.Conform(input, "input", true); err == nil {
		err = s.CheckInput(input)
	}
	if err != nil {
		return nil, fmt.Errorf("the skill %s takes %s: %w", call.Name, program.Inputs, err)
	}
	call.Library, err = c.Blobs.Write(ctx, bytes.NewReader(l.Freeze([]*skill.Skill{s})))
	return program, err
}

// SkillWatcher notices when the operator edits the skills or the constitution of a running mission, or stops trusting
// one of its packs.
type SkillWatcher struct {
	Composer
	// Base returns the mission's base, and Record logs a change.
	Base   func(context.Context) (*git.Tree, error)
	Record func(context.Context, contracts.Payload) error

	mu   sync.Mutex
	last *install.Shelves
}

// Refresh records any change since it was last called.
func (w *SkillWatcher) Refresh(ctx context.Context, j *journal.Journal) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	s := j.State()
	shelves, err := install.NewShelves(w.Env, nil, s.SkillDirs)
	if err != nil || w.last != nil && shelves.Same(*w.last) {
		return err
	}
	base, err := w.Base(ctx)
	if err != nil {
		return err
	}
	library, err := w.library(ctx, s.Spec.Packs, base, s.SkillDirs)
	if err != nil {
		return err
	}
	chosen, err := w.choose(ctx, library, s.Spec, base)
	if err != nil {
		return err
	}
	if chosen.Library != s.Library || !reflect.DeepEqual(chosen.Skills, s.Skills) {
		chosen.By = w.Env.Operator()
		if err := chosen.store(ctx, w.Blobs); err != nil {
			return err
		}
		if err := w.Record(ctx, chosen.SkillsChanged); err != nil {
			return err
		}
	}
	w.last = &shelves
	return nil
}
