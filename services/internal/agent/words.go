package agent

import (
	"context"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/services/internal/worker"
)

// Tell puts in a job's conversation what operators have said since it last heard, and reports whether there was any.
func Tell(ctx context.Context, j *worker.Job) (bool, error) { return (&Agent{Job: j}).tell(ctx) }

func (a *Agent) tell(ctx context.Context) (bool, error) {
	s := a.State()
	words := s.Unheard(a.Work)
	if words == nil {
		return false, nil
	}
	said := "The operator says:\n" + strings.Join(words, "\n\n")
	text, err := a.putText(ctx, said)
	if err != nil {
		return false, err
	}
	return true, a.Emit(ctx, contracts.AgentAdvised{Text: text, Heard: len(s.Words)})
}

// holdUp answers a final call that was made before the model had heard an operator.
func (a *Agent) holdUp(ctx context.Context, call llm.Part) error {
	answer := contracts.Text{Preview: mission.Interrupted}
	return a.Emit(ctx, contracts.ToolFinished{Call: call.ID, IsError: true, Output: answer})
}
