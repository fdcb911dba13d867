package host

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/skill"
	"github.com/r1/r1/libs/skill/author"
	"github.com/r1/r1/libs/text"
)

// DraftDir returns where a skill waits for a person. No library looks there.
func (h *Home) DraftDir(name string) string { return h.path("drafts", filepath.Base("/"+name)) }

// LogDraft records a drafting as a use of the skill that guided it, with its cost.
func (h *Home) LogDraft(
	ctx context.Context, guide *skill.Skill, wanted string, d author.Draft, failure error, took time.Duration,
) (err error) {
	e := contracts.SkillInvoked{
		By: h.Env.Operator(), Skill: guide.Skill, InputBytes: len(wanted),
		Effects: d.Attempts, Cost: d.Cost, Seconds: took.Seconds(),
	}
	if failure != nil {
		e.Error = text.Head(h.Blobs.Held.RedactText(failure.Error()), 1500)
	}
	if e.Input, err = h.Blobs.PutText(ctx, wanted); err != nil {
		return err
	}
	if e.Output, err = h.Blobs.PutText(ctx, string(d.Source)); err != nil {
		return err
	}
	if err := guide.Store(ctx, h.Blobs); err != nil {
		return err
	}
	return h.logSkill(ctx, e)
}

// Register moves a draft into the operator's library, and records who accepted it. A skill that was there is set aside
// among the drafts.
func (h *Home) Register(ctx context.Context, draft *skill.Skill) (path string, err error) {
	dir := h.path("skills", draft.Name)
	if err := draft.Store(ctx, h.Blobs); err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return "", err
	}
	accepted := contracts.SkillAccepted{By: h.Env.Operator(), Skill: draft.Skill}
	accepted.Skill.Origin, accepted.Skill.Roles = skill.Operator, []contracts.Role{}
	if err := h.Ledger().Note(ctx, accepted); err != nil {
		return "", err
	}
	err = os.Rename(dir, h.DraftDir(draft.Name+".replaced-"+journal.RandomID(3)))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return "", err
	}
	return filepath.Join(dir, draft.IR), os.Rename(filepath.Dir(draft.Path), dir)
}
