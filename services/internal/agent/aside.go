package agent

import (
	"cmp"
	"context"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/services/internal/worker"
)

// Aside returns a client for a skill's own calls of a model, which the mission pays for and no conversation holds.
func Aside(j *worker.Job, model contracts.Model, skill string) llm.Client {
	return aside{&Agent{Job: j, Model: model}, skill}
}

type aside struct {
	*Agent
	skill string
}

func (a aside) Complete(ctx context.Context, req llm.Request) (llm.Reply, error) {
	client, err := a.Env.Model(a.Job, a.Model.Name)
	if err == nil {
		err = a.reserve(ctx, &req)
	}
	if err != nil {
		return llm.Reply{}, err
	}
	reply, err := a.complete(ctx, client, req)
	return reply, cmp.Or(a.Emit(context.WithoutCancel(ctx), contracts.ModelConsulted{Skill: a.skill, Model: a.Model.Name, Cost: a.cost(reply.Usage)}), err)
}
