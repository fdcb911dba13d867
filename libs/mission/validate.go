package mission

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/r1/r1/contracts"
)

// MaxTasks limits a plan.
const MaxTasks = 500

// ValidID reports whether a task may have an ID.
func ValidID(id string) bool {
	plain := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }
	odd := func(r rune) bool { return !plain(r) && !strings.ContainsRune("._-", r) }
	return utf8.RuneCountInString(id) <= 64 && strings.IndexFunc(id, plain) == 0 && !strings.ContainsFunc(id, odd)
}

// CheckSpec says what is wrong with a submission.
func CheckSpec(spec contracts.Spec) error {
	return errors.Join(
		require(spec.Goal.Preview != "", "the goal is empty"),
		require(spec.Base.Commit != "" && spec.Base.Tree != "", "the base is missing"),
		require(spec.Parallel >= 1, "at least one task must be allowed to run"),
		require(spec.Change == nil || spec.Models.Implementer == nil, "a mission that judges a change has no executor"),
		require(spec.Models.Implementer != nil || !NeedsImplementer(spec),
			"a mission needs a model to do the work, a change to judge, or a skill for every task"),
		require(spec.Change != nil || spec.Tasks != nil || spec.Models.Planner != nil, "a mission needs tasks or a planner"),
		require(spec.Agent == nil || spec.Models.Implementer != nil, "an agent needs a model"),
		checkAim(spec),
		checkBudget(spec.Budget),
		CheckTasks(spec.Tasks),
	)
}

// checkAim allows an empty aim, since the logs of format 1 are admitted again when they are audited or replayed.
func checkAim(spec contracts.Spec) error {
	switch spec.Aim {
	case "", contracts.AimGoal, contracts.AimRefactor:
		return nil
	case contracts.AimNone:
		return require(spec.Change != nil, "only a change that is handed in can go without a goal")
	}
	return fmt.Errorf("the aim %.40q is not known to this r1; upgrade it", spec.Aim)
}

// NeedsImplementer reports whether some of a mission's work is for a model.
func NeedsImplementer(spec contracts.Spec) bool {
	hasNoSkill := func(t contracts.Task) bool { return t.Skill.Name == "" }
	return spec.Change == nil && (spec.Tasks == nil || slices.ContainsFunc(spec.Tasks, hasNoSkill))
}

func checkBudget(b contracts.Budget) error {
	const maxMinutes = 366 * 24 * 60
	return require(b.USD >= 0 && !math.IsInf(b.USD, 0) && b.Minutes > 0 && b.Minutes <= maxMinutes && b.Turns > 0,
		"a budget needs finite money, a positive number of turns, and a time of up to a year")
}

// Planned reports whether a model is to draft the tasks, or add checks to a plan's items.
func Planned(spec contracts.Spec) bool {
	return spec.Change == nil && (spec.Tasks == nil || spec.PlanFile != nil && spec.Models.Planner != nil)
}

// FromProse reports whether the tasks are items that a model finds in a specification.
func FromProse(spec contracts.Spec) bool { return spec.PlanFile != nil && spec.PlanFile.Prose != "" }

// checkSetup says why a plan may not have the setup that it has, whether a planner or an operator wrote it.
func checkSetup(spec contracts.Spec, plan contracts.Plan) error {
	switch {
	case plan.Setup == nil:
		return nil
	case spec.Setup.Fixed:
		return errors.New("the server's policy has checks that a setup could sway, and no gate.own_setup; leave it out")
	}
	const advice = "only a new project with no setup of the operator's takes one from the plan; leave it out"
	return require(spec.Scaffold && spec.Setup.Detected, advice)
}

// CheckPlan says what is wrong with a plan. A plan keeps the operator's tasks
// as they are, and cannot pass off its checks as anyone else's.
func CheckPlan(spec contracts.Spec, plan contracts.Plan) error {
	if !Planned(spec) {
		same := reflect.DeepEqual(plan, contracts.Plan{Tasks: spec.Tasks})
		return require(same, "the plan differs from the operator's tasks")
	}
	errs := []error{require(len(plan.Tasks) > 0, "the plan has no tasks"), CheckTasks(plan.Tasks),
		checkSetup(spec, plan)}
	if spec.Tasks != nil {
		errs = append(errs, require(slices.EqualFunc(spec.Tasks, plan.Tasks, func(item, t contracts.Task) bool {
			t.Checks = nil // A plan's items bring none.
			return reflect.DeepEqual(item, t)
		}), "the plan differs from the operator's items in more than checks"))
	}
	seen := map[string]bool{}
	for i, c := range AllChecks(contracts.Contract{Spec: spec, Plan: plan}) {
		errs = append(errs,
			require(i < len(spec.Checks) || c.Origin == contracts.FromPlanner,
				"check "+c.ID+" does not name the planner as its origin"),
			require(i < len(spec.Checks) || c.Kind != contracts.CompareCheck, "only an operator adds a comparison"),
			require(!seen[c.ID], "two checks have the ID "+c.ID))
		seen[c.ID] = true
	}
	return errors.Join(errs...)
}

// TaskError is a fault in the task at Index.
type TaskError struct {
	Index   int
	Message string
}

func (e *TaskError) Error() string { return e.Message }

// CheckTasks returns the TaskFaults as one error.
func CheckTasks(tasks []contracts.Task) error {
	var errs []error
	for _, fault := range TaskFaults(tasks) {
		errs = append(errs, fault)
	}
	return errors.Join(errs...)
}

// TaskFaults lists bad or repeated IDs, empty goals, unknown dependencies and cycles.
func TaskFaults(tasks []contracts.Task) (faults []*TaskError) {
	fault := func(i int, format string, args ...any) {
		faults = append(faults, &TaskError{i, fmt.Sprintf(format, args...)})
	}
	if len(tasks) > MaxTasks {
		fault(MaxTasks, "%d tasks are more than the limit of %d; split the mission", len(tasks), MaxTasks)
		return faults
	}
	index := map[string]int{}
	for i, t := range tasks {
		if _, dup := index[t.ID]; dup {
			fault(i, "two tasks have the ID %q", t.ID)
		}
		index[t.ID] = i
		if !ValidID(t.ID) {
			fault(i, "task ID %q: use 1 to 64 letters, digits, dots, dashes and underscores", t.ID)
		}
		if strings.TrimSpace(t.Goal.Preview) == "" {
			fault(i, "task %q has no goal", t.ID)
		}
	}
	for i, t := range tasks {
		for _, id := range t.After {
			if _, ok := index[id]; !ok {
				fault(i, "task %q comes after %q, which is not a task", t.ID, id)
			}
		}
	}
	if faults == nil {
		if loop := cycle(tasks, index); loop != nil {
			fault(index[loop[0]], "tasks wait for each other in a cycle: %s", strings.Join(loop, " after "))
		}
	}
	return faults
}

func cycle(tasks []contracts.Task, index map[string]int) []string {
	cleared := map[string]bool{}
	var visit func(path []string, id string) []string
	visit = func(path []string, id string) []string {
		if i := slices.Index(path, id); i >= 0 {
			return append(path[i:], id)
		}
		if !cleared[id] {
			for _, next := range tasks[index[id]].After {
				if loop := visit(append(path, id), next); loop != nil {
					return loop
				}
			}
			cleared[id] = true
		}
		return nil
	}
	for _, t := range tasks {
		if loop := visit(nil, t.ID); loop != nil {
			return loop
		}
	}
	return nil
}

// OneTask returns the plan that makes the whole goal a single task.
func OneTask(goal contracts.Text) []contracts.Task { return []contracts.Task{{ID: "main", Goal: goal}} }

// EachModel lists every model that a mission may ask.
func EachModel(m *contracts.Models) (all []*contracts.Model) {
	for i := range m.Fallbacks {
		all = append(all, &m.Fallbacks[i])
	}
	all = append([]*contracts.Model{m.Implementer, m.Planner, m.Critic}, all...)
	return slices.DeleteFunc(all, func(m *contracts.Model) bool { return m == nil })
}

// HasImages reports whether a mission's sandbox, or any of its services, has an image.
func HasImages(spec contracts.Spec) bool {
	return spec.Image != "" || slices.ContainsFunc(spec.Services, func(s contracts.Service) bool { return s.Image != "" })
}
