package simulation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/journal/bus"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/services/internal/agent"
	"github.com/r1/r1/services/internal/worker"
	ledgers "github.com/r1/r1/services/ledger"
	"github.com/r1/r1/services/planner"
)

func runLedger(p *process) {
	stop, err := ledgers.Start(ledgers.Config{
		Bus:    p,
		Shared: true,
		Blobs:  blob.Store{Backend: objects{p}},
		Head:   objects{p},
		Signer: keys[contracts.Ledger],
		Trust:  trust,
		Alone:  true,
	})
	if err == nil {
		<-p.alive.Done()
		stop()
	}
}

// runReplicas runs a replica of every other service, as a server does.
func runReplicas(p *process) {
	join := p.joiner()
	var replicas sync.WaitGroup
	for _, s := range p.services() {
		replica := &worker.Worker{Bus: p, Queue: bus.Queue{Role: s.Role}, Services: []worker.Service{s}, Join: join, Slots: 4}
		replicas.Go(func() { replica.Run(p.alive) })
	}
	replicas.Wait()
}

// attend runs every service for one mission, as r1 run does. A fault that stalls the work ends the process, and the
// next one stands for r1 resume.
func attend(id string) func(*process) {
	return func(p *process) {
		own := &worker.Worker{Bus: p, Queue: bus.Queue{Mission: id}, Services: p.services(), Join: p.joiner(), Slots: 64}
		own.Stalled = func(error) { p.crash() }
		own.Run(p.alive)
	}
}

func (p *process) joiner() func(context.Context, string) (*worker.Env, func(), error) {
	var mu sync.Mutex
	journals := map[string]*journal.Journal{}
	return func(ctx context.Context, id string) (*worker.Env, func(), error) {
		mu.Lock()
		defer mu.Unlock()
		if journals[id] == nil {
			j, err := journal.Open(ctx, p, id, nil)
			if err != nil {
				return nil, nil, err
			}
			journals[id] = j
			p.follow(j)
		}
		return &worker.Env{
			Blobs:      blob.Store{Backend: objects{p}},
			Keys:       keys,
			Journal:    journals[id],
			Amendments: len(journals[id].State().Amendments),
			BeforeTurn: func(context.Context) error { return nil },
			Outage:     func() error { return nil },
			Model:      func(j *worker.Job, _ string) (llm.Client, error) { return provider{p, j}, nil },
		}, func() {}, nil
	}
}

func (p *process) follow(j *journal.Journal) {
	p.running.Go(func() {
		for ; p.alive.Err() == nil; _ = sleep(p.alive, time.Second) {
			_ = j.Follow(p.alive)
		}
	})
}

type handlers = map[mission.Kind]worker.Handler

func (p *process) services() []worker.Service {
	plans := planner.Service()
	fastForward := plans.Handlers[mission.Merge]
	plans.Handlers[mission.Merge] = func(ctx context.Context, j *worker.Job) error {
		s := j.State()
		if t := s.Task(j.Task); t.Start == s.Head || t.Latest.Tree == t.Start.Tree {
			return fastForward(ctx, j)
		}
		if p.dice("conflict", j.Work).IntN(4) == 0 {
			return j.Emit(ctx, contracts.TaskRebased{Onto: s.Head.Commit, Snapshot: p.change(j)})
		}
		return j.Emit(ctx, contracts.TaskAccepted{Onto: s.Head.Commit, Head: p.change(j)})
	}
	return []worker.Service{
		plans,
		{Role: contracts.Executor, Handlers: handlers{mission.Implement: p.implement}},
		{Role: contracts.Critic, Handlers: handlers{mission.Critique: p.critique}},
		{Role: contracts.Verifier, Handlers: handlers{
			mission.Baseline: p.slowly(func(*worker.Job, *mission.State) contracts.Payload {
				return contracts.BaselineRecorded{}
			}),
			mission.Verify: p.slowly(judge),
			mission.Probe: func(ctx context.Context, j *worker.Job) (err error) {
				if j.State().Probes == nil {
					err = j.Emit(ctx, contracts.ProbesWritten{})
				}
				if err != nil {
					return err
				}
				return j.Emit(ctx, contracts.ProbesRun{})
			},
		}},
		{Role: contracts.Antitrunc, Handlers: handlers{
			mission.Watch: p.slowly(func(j *worker.Job, s *mission.State) contracts.Payload {
				return contracts.StepsWatched{Tree: s.Task(j.Task).Latest.Tree}
			}),
			mission.Screen:  p.slowly(func(*worker.Job, *mission.State) contracts.Payload { return contracts.ClaimScreened{} }),
			mission.Account: p.slowly(judge),
		}},
	}
}

// slowly returns a handler whose answer is old by the time that it is sent, and which sometimes fails.
func (p *process) slowly(answer func(*worker.Job, *mission.State) contracts.Payload) worker.Handler {
	return func(ctx context.Context, j *worker.Job) error {
		payload := answer(j, j.State())
		if err := p.wait(ctx, p.upTo(2*time.Second, p.name, j.Work)); err != nil {
			return err
		}
		if p.fault(0.05, "failed", j.Work) {
			return errors.New("the work failed")
		}
		return j.Emit(ctx, payload)
	}
}

// A tree's name says what each judge will make of it.
var flaws = []string{
	"sound", "sound", "sound", "sound", "sound", "sound", "sound", "unrun1", "unrun2", "unrun3",
	"verifier-refuse", "antitrunc-refuse", "critic-refuse", "critic-review", "verifier-review",
}

func (p *process) change(j *worker.Job) contracts.Snapshot {
	dice := p.dice("change", j.Work)
	tree := fmt.Sprintf("%s-%08x", flaws[dice.IntN(len(flaws))], dice.Uint32())
	return contracts.Snapshot{Commit: "commit-of-" + tree, Tree: tree}
}

func judge(j *worker.Job, s *mission.State) contracts.Payload {
	var findings []contracts.Finding
	for _, result := range []contracts.Result{contracts.Refuse, contracts.Review} {
		if strings.HasPrefix(j.Tree, fmt.Sprint(j.Kind.Role(), "-", result)) {
			findings = append(findings, contracts.Finding{Rule: "flaw", Severity: result, Message: "it is flawed"})
		}
	}
	gate := s.Gate(j.Task)
	if j.Kind != mission.Verify || gate.Scope != contracts.MissionScope {
		return s.NewVerdict(gate, findings)
	}
	unrun := 0
	_, _ = fmt.Sscanf(j.Tree, "unrun%d", &unrun) // Any other tree has no line that is not run.
	if unrun > 0 {
		findings = append(findings, contracts.Finding{Rule: contracts.RuleNotRun, Severity: contracts.Review})
	}
	verdict := s.NewVerdict(gate, findings)
	verdict.Shown = &contracts.Shown{Goal: contracts.GoalShown, Statements: 3, NotRun: make([]contracts.Place, unrun)}
	return verdict
}

func ending(name string, j *worker.Job, last func(call string) contracts.Payload) agent.Tool {
	tool := llm.Tool{Name: name}
	return agent.Ending(agent.RawTool(tool, func(ctx context.Context, call llm.Part) (agent.Output, error) {
		return agent.Output{}, cmp.Or(j.Emit(ctx, last(call.ID)), agent.ErrEnded)
	}))
}

func (p *process) implement(ctx context.Context, j *worker.Job) error {
	if j.State().Task(j.Task).Claim != nil {
		if err := j.Emit(ctx, contracts.ClaimRefused{}); err != nil || !j.State().IsDue(j.Work) {
			return err
		}
	}
	edit := agent.RawTool(llm.Tool{Name: "edit"}, func(ctx context.Context, _ llm.Part) (agent.Output, error) {
		return agent.Output{Snapshot: new(p.change(j))}, p.wait(ctx, p.upTo(5*time.Second, p.name, j.Work))
	})
	edit.Effects = true
	done := ending("done", j, func(call string) contracts.Payload {
		return contracts.TaskClaimed{Call: call, Snapshot: j.State().Task(j.Task).Latest}
	})
	notes := func(ctx context.Context) (string, error) {
		watch := mission.Work{Kind: mission.Watch, Task: j.Task}
		_, err := j.Journal.Wait(ctx, func(s *mission.State) bool { return !s.IsDue(watch) })
		return "", err
	}
	a := agent.Agent{Job: j, Model: *j.State().Spec.Models.Implementer, Tools: []agent.Tool{edit, done}, Notes: notes}
	return a.Run(ctx)
}

func (p *process) critique(ctx context.Context, j *worker.Job) error {
	model := j.State().Spec.Models.Critic
	if model == nil {
		return p.slowly(judge)(ctx, j)
	}
	verdict := ending("verdict", j, func(string) contracts.Payload { return judge(j, j.State()) })
	return (&agent.Agent{Job: j, Model: *model, Tools: []agent.Tool{verdict}}).Run(ctx)
}

// provider bills for every call that it gets, whether or not anyone hears the reply.
type provider struct {
	*process
	job *worker.Job
}

var model = contracts.Model{
	Name:      "simulated/model",
	Window:    100_000,
	MaxOutput: 2000,
	Price:     contracts.Price{Input: 10, Output: 50},
}

func (p provider) Complete(ctx context.Context, req llm.Request) (llm.Reply, error) {
	if err := cmp.Or(p.alive.Err(), context.Cause(ctx)); err != nil {
		return llm.Reply{}, err
	}
	dice := p.dice("model", p.job.Work)
	used := contracts.Usage{Input: req.Tokens()}
	defer p.locked(func() { p.history.Charge(p.job.Journal.ID(), model.Price.Cost(used)) })
	if err := p.wait(ctx, p.upTo(8*time.Second, p.name, p.job.Work)); err != nil {
		return llm.Reply{}, err
	}
	used.Output = 1 + dice.IntN(req.MaxTokens)
	if p.fault(0.1, "model failed", p.job.Work) {
		return llm.Reply{}, &llm.Error{Fault: llm.Transient, Message: "overloaded", Usage: used}
	}
	tool := req.Tools[len(req.Tools)-1] // It tends to claim an edit, and to edit after anything else.
	edited := len(req.Messages) > 1 && req.Messages[len(req.Messages)-2].Parts[0].Name == "edit"
	if edited == (dice.IntN(8) == 0) {
		tool = req.Tools[0]
	}
	call := llm.Part{Kind: llm.Call, ID: fmt.Sprint(dice.Uint64()), Name: tool.Name, Text: "{}"}
	return llm.Reply{Message: llm.Message{FromModel: true, Parts: []llm.Part{call}}, Stop: llm.StopEnd, Usage: used}, nil
}
