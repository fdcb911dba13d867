package server

import (
	"cmp"
	"context"
	"runtime"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/journal/bus"
	"github.com/r1/r1/libs/sandbox"
	"github.com/r1/r1/services/host"
	"github.com/r1/r1/services/internal/worker"
)

// addWorker prepares this process's replica of a service that works on missions.
func (p *process) addWorker(ctx context.Context, h *host.Home, role contracts.Role) error {
	if p.envs[h] == nil {
		box, err := p.sandbox(ctx, h)
		if err != nil {
			return err
		}
		envs, closeAll, err := h.ServedEnvs(box)
		if err != nil {
			return err
		}
		p.envs[h] = envs
		p.undo = append(p.undo, closeAll)
	}
	p.workers = append(p.workers, &worker.Worker{
		Bus:      h.Bus,
		Queue:    bus.Queue{Role: role},
		Services: []worker.Service{h.Services[role]},
		Join:     p.envs[h].Join,
		Slots:    cmp.Or(p.Slots, slots(role)),
		Drain:    p.Drain,
	})
	return nil
}

// sandbox returns nil if this process's services run no commands.
func (p *process) sandbox(ctx context.Context, h *host.Home) (*sandbox.Sandbox, error) {
	if !p.runs(contracts.Executor) && !p.runs(contracts.Verifier) {
		return nil, nil
	}
	box, err := h.Sandbox(ctx, p.Sandbox)
	if err == nil {
		p.warn(ctx, box.Notes()...)
	}
	return box, err
}

// slots suits a role's work: checks need processors, and the rest mostly waits for a model.
func slots(role contracts.Role) int {
	switch role {
	case contracts.Verifier:
		return max(2, runtime.GOMAXPROCS(0))
	case contracts.Executor:
		return 16
	default:
		return 64
	}
}
