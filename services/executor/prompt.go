package executor

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/image"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/services/internal/agent"
)

const nativeIntro = "You are the executor in r1, working unattended in a sandboxed checkout of a git repository.\n" +
	"When you call done, r1 commits your files, runs the checks on a clean copy and has the change reviewed. " +
	"Only that decides whether you are finished."

// brief returns the start of the executor's system prompt.
func (a *assignment) brief(ctx context.Context, intro string) (string, error) {
	s := a.State()
	goal, err := agent.Goal(ctx, a.Job)
	must, keep := s.Checks(s.Gate(a.Task))
	a.toldOfBase = s.BaseFaults()
	return intro + goal + agent.Section("Your sandbox", agent.Bullets(surroundings(s))) + agent.Base(s) +
		agent.Section("What the tests must show", neededEvidence(s.Spec.Aim)) +
		agent.Section("Checks that must pass", agent.CheckList(must)) +
		agent.Section("Tests that must pass", agent.Bullets(a.task.Tests)) +
		agent.Section("Tests of earlier tasks, which must stay as they are", text.Some(s.KeptTests(), 20)) +
		agent.Section("Files that the task names", agent.Bullets(a.task.Files)) +
		agent.Section("Checks that must not get worse", agent.CheckList(keep)) +
		agent.Section("Tests that may go on failing", agent.Bullets(s.Spec.KnownFailures)) +
		agent.Section("Tests whose expectations may change", agent.Bullets(s.Spec.MayChange)) +
		agent.Section("Paths that must not change", agent.Bullets(s.Spec.Protected)), err
}

// newsOfBase returns, once, what was found on the base after the brief was written.
func (a *assignment) newsOfBase(s *mission.State) string {
	faults := s.BaseFaults()
	if faults == nil || slices.Equal(faults, a.toldOfBase) {
		return ""
	}
	a.toldOfBase = faults
	return "The checks have now been run on the files as they were before any change:\n" + agent.Bullets(faults)
}

// neededEvidence says what a mission's tests must show beyond passing.
func neededEvidence(aim contracts.Aim) string {
	const everyLine = "Each changed line of product code must be run by a test that passes."
	switch aim {
	case contracts.AimGoal:
		return "A test or a check must fail without the mission's change and pass with it. " + everyLine
	case contracts.AimRefactor:
		return "The operator has declared a refactor, so behaviour must not change. " + everyLine
	default:
		return ""
	}
}

// surroundings says what the sandbox has and lacks.
func surroundings(s *mission.State) (facts []string) {
	spec, hosts := s.Spec, slices.Clone(s.Spec.Hosts)
	for _, r := range spec.Registries {
		hosts = append(hosts, r.URL+" (r1 adds the token)")
	}
	if !spec.NoPublicRegistries {
		hosts = append(hosts, "the public package registries")
	}
	reachable := cmp.Or(strings.Join(hosts, ", "), "none")
	facts = []string{"You can reach no other host than: " + reachable + ". The checks can reach none of those."}
	if setup := slices.Concat(s.Plan.Setup, spec.Setup.Commands); len(setup) > 0 || spec.Setup.Detected {
		facts = append(facts, "The checks get only the dependencies that the manifests and lock files declare, "+
			"so add one with the project's package manager.")
	}
	for _, a := range s.Amendments {
		facts = append(facts, "The operator has amended the mission: "+strings.Join(a.Changes, "; ")+".")
	}
	if spec.Image != "" {
		facts = append(facts, "You and the checks run in the image "+image.Short(spec.Image)+", whose files are read-only.")
	}
	if spec.Folder != "" {
		facts = append(facts, "The operator started this in "+spec.Folder+". "+
			"Paths and commands still start at the repository's root.")
	}
	for _, service := range spec.Services {
		fact := "The service " + service.Name + " is running, and starts empty for each run of a check."
		if len(service.Env) > 0 {
			fact += " Its variables: " + strings.Join(service.Env, " ")
		}
		facts = append(facts, fact)
	}
	if spec.Files != nil {
		facts = append(facts, "These files are lent to you and to the checks, and are no part of the result: "+
			strings.Join(spec.Files, ", "))
	}
	return facts
}

// opening returns the first message: the task, and what saves the model its first few turns.
func (a *assignment) opening(ctx context.Context) (string, error) {
	s := a.State()
	tree, err := agent.Tree(ctx, a.Job, a.task.Start.Tree)
	if err != nil {
		return "", err
	}
	task := "Achieve the goal of the mission."
	if a.task.Goal != s.Spec.Goal {
		goal, err := a.Blobs.GetText(ctx, a.task.Goal)
		if err != nil {
			return "", err
		}
		task = fmt.Sprintf("Your task is %s. Do only this part of the mission:\n\n%s", a.task.ID, goal)
	}
	var guides []string
	for _, name := range tree.Files.Paths() {
		if path.Base(name) == "AGENTS.md" && name != "AGENTS.md" {
			guides = append(guides, name)
		}
	}
	inBrief := func(note string) bool { return slices.Contains(a.toldOfBase, note) }
	setupNotes := slices.DeleteFunc(slices.Clone(a.setupNotes), inBrief)
	suggestions, err := a.suggestions(ctx)
	return task + suggestions + agent.Section("Work that yours builds on", a.earlier(s)) +
		agent.Section("Files", agent.Outline(tree.Files, "", outlineBytes)) +
		agent.Section("Read these before you work in their folders", text.Some(guides, 20)) +
		agent.Section("Setup", strings.Join(setupNotes, "\n")), err
}

const outlineBytes = 2000

func (a *assignment) earlier(s *mission.State) string {
	var lines []string
	for _, id := range a.task.After {
		lines = append(lines, id+": "+text.Line(s.Task(id).Summary.Preview, 300))
	}
	return agent.Bullets(lines)
}
