package compose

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
	"github.com/r1/r1/libs/text"
)

// importPlan makes a task of each open item in a plan. A plan that has none is left for the planner to read.
func (b *builder) importPlan(ctx context.Context) error {
	from := b.asked.TasksFrom
	file := &contracts.PlanFile{Name: filepath.Base(from.Path)}
	if filepath.IsLocal(from.Path) {
		file.Path = from.Path
	}
	b.Spec.PlanFile = file
	path := cmp.Or(file.Path, file.Name)
	plan, err := checklist.Parse(path, from.Content)
	canPlan := !b.asked.NoPlan && b.asked.Models.Planner != nil
	if b.asked.Prose || errors.Is(err, checklist.ErrProse) && canPlan {
		return b.importProse(ctx, file)
	}
	if err != nil {
		return err
	}

	closed := map[string]bool{}
	for _, item := range plan.Items {
		switch {
		case item.Open():
			b.tasks = append(b.tasks, taskFor(item))
			continue
		case item.Optional:
			file.Optional++
		default:
			file.Ticked++
		}
		closed[item.ID] = true
	}
	if len(b.tasks) == 0 {
		return errors.New(path + " has no open item; clear the boxes of what is still to do, " +
			"or check the ticks with r1 antitrunc verify")
	}
	for i := range b.tasks {
		t := &b.tasks[i]
		t.After = slices.DeleteFunc(t.After, func(id string) bool { return closed[id] })
		// Tasks that run one at a time keep their order anyway, and one that fails then holds up no other.
		if plan.Ordered && b.asked.Parallel > 1 && i > 0 {
			t.After = []string{b.tasks[i-1].ID}
		}
	}
	if err := mission.CheckTasks(b.tasks); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if len(closed) > 0 {
		ticked := text.Count(file.Ticked, "item")
		b.warn("%s: leaving out %s already ticked, and %d optional", file.Name, ticked, file.Optional)
	}
	title := strings.TrimSuffix("Complete the items of "+path+": "+plan.Title, ": ")
	b.asked.Goal = cmp.Or(b.asked.Goal, title)
	return nil
}

// importProse stores a specification for the planner to draw items from, and protects it from the executor.
func (b *builder) importProse(ctx context.Context, file *contracts.PlanFile) (err error) {
	content := text.Decode(b.asked.TasksFrom.Content)
	isText := func(s checklist.Sentence) bool { return !s.Heading }
	switch planner := b.asked.Models.Planner; {
	case b.asked.NoPlan:
		return fmt.Errorf("it takes a planner to find the items in %s; leave out --no-plan", file.Name)
	case strings.Contains(content, "\x00") || !slices.ContainsFunc(checklist.Sentences(content), isText):
		return fmt.Errorf("%s has no item that r1 recognises, and no text to find one in; "+
			"write the specification as plain text or Markdown", file.Name)
	case planner != nil && llm.Tokens(content) > planner.Window/2:
		return fmt.Errorf("%s fills over half of the planner's window of %d tokens; "+
			"split it, or choose a larger model with --planner", file.Name, planner.Window)
	case !b.asked.Prose:
		b.warn("%s has no item that r1 recognises, so the planner will draw them from its prose", file.Name)
	}
	if file.Path != "" {
		b.asked.Protected = append(slices.Clip(b.asked.Protected), "/"+globEscapes.Replace(file.Path))
	}
	b.asked.Goal = cmp.Or(b.ownGoal, "Build what "+cmp.Or(file.Path, file.Name)+" specifies")
	file.Prose, err = b.Blobs.Put(ctx, []byte(b.scrub(content)))
	return err
}

var globEscapes = strings.NewReplacer("[", `\[`, "{", `\{`, "*", `\*`, "?", `\?`)

func taskFor(item checklist.Item) contracts.Task {
	goal := strings.TrimSpace(item.Text + "\n\n" + item.Detail)
	if len(item.Group) > 0 {
		goal += "\n\nIt is part of: " + strings.Join(item.Group, " > ")
	}
	return contracts.Task{ID: item.ID, Goal: contracts.Text{Preview: goal}, After: item.After, Files: item.Files}
}
