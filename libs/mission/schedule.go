package mission

import (
	"errors"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
)

// startable returns the tasks that can start beside those that are busy, as many as there are free slots.
func (s *State) startable(busy []Task, free int) (chosen []Task) {
	if free <= 0 {
		return nil
	}
	waiting := slices.DeleteFunc(slices.Clone(s.Tasks), func(t Task) bool {
		return t.Start.Commit != "" || t.Accepted || t.Retry != "" || !s.ready(t)
	})
	if s.Spec.Parallel > 1 { // With one slot no order is faster, so theirs is kept.
		slices.SortStableFunc(waiting, func(a, b Task) int { return b.height - a.height })
	}
	for _, t := range waiting {
		if len(chosen) < free && !slices.ContainsFunc(busy, func(other Task) bool { return overlap(t.Files, other.Files) }) {
			chosen, busy = append(chosen, t), append(busy, t)
		}
	}
	return chosen
}

// measure gives each task the length of the longest chain that waits for it.
func (s *State) measure() {
	followers, heights := map[string][]string{}, map[string]int{}
	for _, t := range s.Tasks {
		for _, id := range t.After {
			followers[id] = append(followers[id], t.ID)
		}
	}
	var height func(id string) int
	height = func(id string) int {
		if heights[id] == 0 {
			heights[id] = 1
			for _, next := range followers[id] {
				heights[id] = max(heights[id], 1+height(next))
			}
		}
		return heights[id]
	}
	for i, t := range s.Tasks {
		s.Tasks[i].height = height(t.ID)
	}
}

// overlap reports whether two lists of files, folders and globs may name the same file.
func overlap(a, b []string) bool {
	fixed := func(glob string) string { return strings.TrimPrefix(glob[:strings.IndexAny(glob+"*", "*?[{")], "./") }
	for _, x := range a {
		for _, y := range b {
			globs := strings.ContainsAny(x, "*?[{") && strings.ContainsAny(y, "*?[{")
			nested := strings.HasPrefix(fixed(x), fixed(y)) || strings.HasPrefix(fixed(y), fixed(x))
			if Covers([]string{x}, fixed(y)) || Covers([]string{y}, fixed(x)) || globs && nested {
				return true
			}
		}
	}
	return false
}

// mayReplan reports whether the planner should look for another way to a task. It gets one try at each, and none at a
// hidden check.
func (s *State) mayReplan(t Task) bool {
	stop := s.Job(Work{Kind: Implement, Task: t.ID}).stop
	givenUp := stop != nil && stop.Status == contracts.Rejected && len(t.Refused) > 0
	failedHidden := func(a Attempt) bool { return a.found(contracts.RuleHiddenCheckFailed) }
	return s.Spec.Models.Planner != nil && givenUp && !t.replanned && !slices.ContainsFunc(t.Refused, failedHidden)
}

// retryID returns the ID of the task that does another over.
func retryID(task string) string { return task + "+again" }

// revise adds the steps to a task, and after them the task itself once more.
func (s *State) revise(id string, p contracts.PlanRevised) {
	t := s.Task(id)
	t.replanned = true
	if len(p.Steps) == 0 {
		return
	}
	again := Task{Task: t.Task, Whole: t.Whole, Redoes: id, replanned: true}
	t.Retry = retryID(id)
	again.ID, again.After = t.Retry, nil
	for _, step := range p.Steps {
		s.Tasks, again.After = append(s.Tasks, Task{Task: step, Step: true, replanned: true}), append(again.After, step.ID)
	}
	s.Tasks = append(s.Tasks, again)
	s.measure()
}

// CheckSteps says what is wrong with the planner's steps.
func (s *State) CheckSteps(steps []contracts.Task) error {
	ids := map[string]bool{}
	for _, t := range s.Tasks {
		for _, c := range t.Checks {
			ids[c.ID] = true
		}
	}
	for _, t := range steps {
		fresh := !slices.ContainsFunc(t.Checks, func(c contracts.Check) bool {
			plannersOwn := c.Origin == contracts.FromPlanner && c.Kind != contracts.CompareCheck
			return ids[c.ID] || !strings.HasPrefix(c.ID, t.ID+":") || !plannersOwn
		})
		if s.Task(t.ID) != nil || !fresh || t.Skill.Name != "" {
			return errors.New("the step " + t.ID + " needs a new ID, and checks of the planner's own")
		}
	}
	return CheckTasks(steps)
}
