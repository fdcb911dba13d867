package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/checklist"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/missionfile"
	"github.com/r1/r1/libs/text"
)

// importPlan makes a task of each open item in a plan. One that has none is left for the planner to read.
func (h *Home) importPlan(ctx context.Context, d *Draft, req Request, f *missionfile.File) error {
	from := *req.Plan
	file := &contracts.PlanFile{Name: filepath.Base(from.Path)}
	if filepath.IsLocal(from.Path) {
		file.Path = from.Path
	}
	path := cmp.Or(file.Path, file.Name)
	p, err := checklist.Parse(path, from.Content)
	f.Tasks = nil
	if req.Prose || errors.Is(err, checklist.ErrProse) && !req.NoPlan && req.Models.Planner != nil {
		return h.importProse(ctx, d, req, file, f)
	}
	if err != nil {
		return err
	}
	for _, item := range p.Items {
		switch {
		case item.Open():
			f.Tasks = append(f.Tasks, task(item))
		case item.Optional:
			file.Optional++
		default:
			file.Ticked++
		}
	}
	if len(f.Tasks) == 0 {
		return errors.New(path + " has no open item; clear the boxes of what is still to do, or check the ticks with r1 antitrunc verify")
	}
	for i := range f.Tasks {
		t := &f.Tasks[i]
		t.After = slices.DeleteFunc(t.After, func(id string) bool {
			return slices.ContainsFunc(p.Items, func(i checklist.Item) bool { return i.ID == id && !i.Open() })
		})
		if p.Ordered && f.Parallel > 1 && i > 0 { // One at a time, they keep their order anyway, and one that fails holds up no other.
			t.After = []string{f.Tasks[i-1].ID}
		}
	}
	if err := mission.CheckTasks(f.Tasks); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if file.Ticked+file.Optional > 0 {
		d.warn("%s: leaving out %s already ticked, and %d optional", file.Name, text.Count(file.Ticked, "item"), file.Optional)
	}
	d.Spec.PlanFile = file
	f.Goal = cmp.Or(f.Goal, strings.TrimSuffix("Complete the items of "+cmp.Or(file.Path, file.Name)+": "+p.Title, ": "))
	return nil
}

func (h *Home) importProse(ctx context.Context, d *Draft, req Request, file *contracts.PlanFile, f *missionfile.File) (err error) {
	content := text.Decode(req.Plan.Content)
	switch planner := req.Models.Planner; {
	case req.NoPlan:
		return errors.New("it takes a planner to find the items in " + file.Name + "; leave out --no-plan")
	case strings.Contains(content, "\x00") || !slices.ContainsFunc(checklist.Sentences(content), func(s checklist.Sentence) bool { return !s.Heading }):
		return errors.New(file.Name + " has no item that r1 recognises, and no text to find one in; write the specification as plain text or Markdown")
	case planner != nil && llm.Tokens(content) > planner.Window/2:
		return fmt.Errorf("%s fills over half of the planner's window of %d tokens; split it, or choose a larger model with --planner", file.Name, planner.Window)
	case !req.Prose:
		d.warn("%s has no item that r1 recognises, so the planner will draw them from its prose", file.Name)
	}
	if file.Path != "" {
		f.Protected = append(slices.Clip(f.Protected), "/"+globEscapes.Replace(file.Path))
	}
	d.Spec.PlanFile, f.Goal = file, cmp.Or(req.Goal, "Build what "+cmp.Or(file.Path, file.Name)+" specifies")
	file.Prose, err = h.Blobs.Put(ctx, []byte(d.scrub(h.Blobs.Held, strings.ToValidUTF8(content, "\uFFFD"))))
	return err
}

var globEscapes = strings.NewReplacer("[", `\[`, "{", `\{`, "*", `\*`, "?", `\?`)

func task(item checklist.Item) contracts.Task {
	goal := strings.TrimSpace(item.Text + "\n\n" + item.Detail)
	if len(item.Group) > 0 {
		goal += "\n\nIt is part of: " + strings.Join(item.Group, " > ")
	}
	return contracts.Task{ID: item.ID, Goal: contracts.Text{Preview: strings.ToValidUTF8(goal, "\uFFFD")}, After: item.After, Files: item.Files}
}
