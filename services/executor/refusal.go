package executor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/phrase"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/services/internal/agent"
	"github.com/r1/r1/services/internal/worker"
)

// handBack gives the gate's reasons to the executor, with the budget that is really left.
func handBack(ctx context.Context, j *worker.Job) error {
	s := j.State()
	judgment := s.Judge(s.Gate(j.Task))
	message, err := explainJudgment(ctx, j, judgment)
	if err != nil {
		return err
	}
	if s.Task(j.Task).Claim.Restored {
		message = slices.Insert(message, 0, wentBack)
	}
	var others []string
	for _, t := range s.Tasks {
		if !t.Accepted && t.ID != j.Task {
			others = append(others, fmt.Sprintf("%s (%s)", t.ID, text.Line(text.FirstLine(t.Goal.Preview), 60)))
		}
	}
	if others != nil {
		message = append(message, "Also open, and not yours to do now: "+text.Some(others, 10)+".")
	}
	message = append(message, budgetLeft(j)+" "+freshWorkspace)
	refusal := contracts.ClaimRefused{Gaps: judgment.Gaps}
	if refusal.Message, err = j.Blobs.PutText(ctx, strings.Join(message, "\n\n")); err != nil {
		return err
	}
	return j.Emit(ctx, refusal)
}

// explainJudgment returns the paragraphs that say why a claim comes back, and what to do next.
func explainJudgment(ctx context.Context, j *worker.Job, judgment mission.Judgment) ([]string, error) {
	t := j.State().Task(j.Task)
	if judgment.Interrupted {
		return []string{mission.Interrupted}, nil
	}
	if judgment.Gaps {
		gaps, err := j.ExplainGaps(ctx, j.State().Gate(t.ID))
		return []string{
			"Not accepted yet: the checks pass, but the tests do not show your work.", gaps,
			"Your next summary replaces the last, so have it describe the whole change.",
		}, err
	}
	reasons, err := j.Explain(ctx, judgment.Findings)
	if judgment.Challenge {
		return []string{
			"Not accepted yet: the checks pass, but there are signs of unfinished work.", reasons,
			"Finish whatever is left and call done again. If nothing is, call done and say so.",
		}, err
	}
	opening := "Refused: the task is not done."
	if len(t.Refused) > 0 {
		fixed, still, added := mission.Compare(t.Refused[len(t.Refused)-1].Findings, judgment.Findings)
		const progress = " Since your last attempt, %d of the reasons are gone, %d remain and %d are new."
		opening += fmt.Sprintf(progress, fixed, still, added)
	}
	return []string{opening, reasons, "Fix this and call done again, or call blocked if it cannot be done."}, err
}

const wentBack = "Your work on the missing tests was set aside, and the files are again as they were before it. " +
	"What follows is about that earlier attempt."

const freshWorkspace = "Your changes are in a fresh checkout. Background processes are gone, " +
	"and so is all that is no part of the result: edits to submodules and to what setup made, " +
	"and new files that are ignored (even if staged) or compiled, unless a ! line in .gitignore names them."

func budgetLeft(j *worker.Job) string {
	s := j.State()
	left := s.Allowance(j.Work)
	turns, timeLeft := text.Count(max(0, left.Turns), "turn"), max(0, j.Journal.TimeLeft()).Round(time.Second)
	return fmt.Sprintf("Budget left: %s, %s and %v.", text.Dollars(left.USD), turns, timeLeft)
}

const noSuchLimit = "Not stopped: only r1 limits this work, and it trims the conversation when that grows long."

// inventedLimit corrects, once, an executor that wants to stop for a limit which it is not near.
func (a *assignment) inventedLimit(reason string) string {
	s := a.State()
	corrected := slices.ContainsFunc(s.Job(a.Work).Thread, func(entry contracts.Payload) bool {
		result, _ := entry.(contracts.ToolFinished)
		advice, _ := entry.(contracts.AgentAdvised)
		return strings.HasPrefix(result.Output.Preview+advice.Text.Preview, noSuchLimit)
	})
	blamesLimit := phrase.Scan(reason).Of(phrase.BudgetExcuse, phrase.ProviderLimit).Flagged() != nil
	if !blamesLimit || corrected || s.Spec.AdvisoryAntitrunc || s.Allowance(a.Work).Turns < 1 {
		return ""
	}
	const format = "%s %s Task %s is still open. " +
		"Go on with it, or call blocked again if something else stands in the way."
	return fmt.Sprintf(format, noSuchLimit, budgetLeft(a.Job), a.Task)
}

// notes waits for the detector to see the latest steps, and returns its open notes if any is new.
func (a *assignment) notes(ctx context.Context) (string, error) {
	watch := mission.Work{Kind: mission.Watch, Task: a.Task}
	s, err := a.Journal.Wait(ctx, func(s *mission.State) bool { return !s.IsDue(watch) })
	if err != nil {
		return "", err
	}
	t := s.Task(a.Task)
	if !t.Untold {
		return a.newsOfBase(s), nil
	}
	var notes []string
	for _, f := range t.Watched.Notes {
		notes = append(notes, mission.Describe(f))
	}
	const opening = "These look like unfinished work, and stay open until they are dealt with:\n"
	return opening + agent.Bullets(notes) + budgetLeft(a.Job), nil
}
