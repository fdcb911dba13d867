package mcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/tools/internal/operator"
	"github.com/r1/r1/tools/internal/terminal"
)

type startArgs struct {
	Goal       string   `json:"goal"`
	Repository string   `json:"repo_root,omitempty" jsonschema:"a folder in the repository; by default the server's own"`
	Checks     []string `json:"checks,omitempty" jsonschema:"commands that must pass; by default the detected ones"`
	NoPlan     bool     `json:"no_plan,omitempty" jsonschema:"make the goal one task"`
	Refactor   bool     `json:"refactor,omitempty" jsonschema:"only if the user said that behaviour should not change"`
	Model      string   `json:"model,omitempty" jsonschema:"PROVIDER/NAME"`
	Critic     string   `json:"critic,omitempty" jsonschema:"PROVIDER/NAME, or rules"`
	Price      string   `json:"price,omitempty" jsonschema:"dollars per million tokens as IN,OUT, if r1 knows no price"`
	USD        *float64 `json:"budget_usd,omitempty"`
}

type missionArgs struct {
	Mission    string `json:"mission_id" jsonschema:"an ID, the start of one, or latest"`
	Repository string `json:"repo_root,omitempty" jsonschema:"a folder in its repository; by default the last one used"`
}

type verifyArgs struct {
	Repository string   `json:"repo_root,omitempty" jsonschema:"a folder in the repository; by default the server's own"`
	Base       string   `json:"base,omitempty" jsonschema:"the revision it would merge into; by default the main branch"`
	Head       string   `json:"head,omitempty" jsonschema:"the revision that holds the change; by default HEAD"`
	Dirty      bool     `json:"include_dirty,omitempty" jsonschema:"judge the files as they are, committed or not"`
	Checks     []string `json:"checks,omitempty" jsonschema:"commands that must pass; by default the detected ones"`
	Goal       string   `json:"goal,omitempty" jsonschema:"what a test must show; without it, only no regression"`
	Refactor   bool     `json:"refactor,omitempty" jsonschema:"only if the user said that behaviour should not change"`
}

// addTool adds a tool that acts in a folder, and answers with the JSON that the command of the same name prints.
func addTool[A any](
	s *Server, tool *sdk.Tool, dir func(A) string, act func(context.Context, *operator.Operator, A) (any, error),
) {
	sdk.AddTool(s.sdk, tool, func(ctx context.Context, _ *sdk.CallToolRequest, args A) (*sdk.CallToolResult, any, error) {
		var value any
		o, failure := s.backend.Operator(ctx)
		if failure == nil {
			value, failure = act(ctx, o.In(dir(args)), args)
		}
		if failure != nil {
			value = contracts.Failure{Error: failure.Error()}
		}
		var out bytes.Buffer
		err := terminal.WriteJSON(&out, value)
		return answer(out.Bytes(), json.RawMessage(out.Bytes()), failure != nil), nil, err
	})
}

func (s *Server) addMissions() {
	addTool(s, &sdk.Tool{
		Name: "r1_mission_start",
		Description: "Start a mission from HEAD, and return its ID at once. " +
			"It runs on in the background, and delivers a branch.",
	}, func(a startArgs) string { return a.Repository }, s.start)
	addTool(s, &sdk.Tool{
		Name:        "r1_mission_status",
		Description: "Say where a mission stands: its status, reasons, branch, receipt and cost.",
		Annotations: readOnly,
	}, s.folderOf, named(status))
	addTool(s, &sdk.Tool{
		Name:        "r1_mission_cancel",
		Description: "End a mission for good, keeping its work on a branch.",
	}, s.folderOf, named(cancel))
	addTool(s, &sdk.Tool{
		Name: "r1_mission_fetch",
		Description: "Make an ended mission's branch in the repository. " +
			"One that ran on a team's server has none until then.",
	}, s.folderOf, named(fetch))
	addTool(s, &sdk.Tool{
		Name: "r1_verify",
		Description: "Put a change through r1's gate, with no model. " +
			"The status is verified, needs_review or rejected, with the reasons.",
	}, func(a verifyArgs) string { return a.Repository }, verify)
}

func (s *Server) folderOf(a missionArgs) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return cmp.Or(a.Repository, s.lastStarted)
}

// named adapts an action on a mission's ID to the name that a caller gives.
func named(
	act func(context.Context, *operator.Operator, string) (any, error),
) func(context.Context, *operator.Operator, missionArgs) (any, error) {
	return func(ctx context.Context, o *operator.Operator, a missionArgs) (any, error) {
		id, err := o.Find(ctx, a.Mission)
		if err != nil {
			return nil, err
		}
		return act(ctx, o, id)
	}
}

func request(goal string, checks []string, refactor bool) (req operator.Request) {
	req.Goal, req.Refactor = goal, refactor
	for _, command := range checks {
		if command != "" {
			req.Checks = append(req.Checks, contracts.CheckRequest{Command: command})
		}
	}
	req.Typed = checks
	return req
}

func (s *Server) start(ctx context.Context, o *operator.Operator, a startArgs) (any, error) {
	req := request(a.Goal, a.Checks, a.Refactor)
	req.NoPlan, req.Budget.USD = a.NoPlan, a.USD
	if a.Model == "" {
		req.ModelChoice = s.backend.DefaultModel()
	}
	req.Model = cmp.Or(a.Model, req.Model)
	req.Price = cmp.Or(a.Price, req.Price)
	req.Critic = a.Critic
	id, err := o.Submit(ctx, req)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	s.lastStarted = a.Repository
	s.mu.Unlock()
	if err := o.Detach(context.WithoutCancel(ctx), id); err != nil {
		return nil, err
	}
	return status(ctx, o, id)
}

func status(ctx context.Context, o *operator.Operator, id string) (any, error) {
	state, err := o.State(ctx, id)
	if err != nil {
		return nil, err
	}
	return o.Report(ctx, state)
}

func cancel(ctx context.Context, o *operator.Operator, id string) (any, error) {
	state, err := o.Cancel(ctx, id)
	if err != nil {
		return nil, err
	}
	return conclude(ctx, o, state)
}

func fetch(ctx context.Context, o *operator.Operator, id string) (any, error) {
	said, err := o.Fetch(ctx, id)
	return struct {
		Result string `json:"result"`
	}{said}, err
}

func verify(ctx context.Context, o *operator.Operator, a verifyArgs) (any, error) {
	req := request(a.Goal, a.Checks, a.Refactor)
	req.Change = &operator.Change{Base: a.Base, Head: a.Head}
	req.IncludeDirty = a.Dirty
	id, err := o.Submit(ctx, req)
	if err != nil {
		return nil, err
	}
	state, err := o.Follow(ctx, id, "", nil)
	if err != nil {
		return nil, err
	}
	return conclude(ctx, o, state)
}

func conclude(ctx context.Context, o *operator.Operator, s *mission.State) (report operator.Report, err error) {
	err = o.Conclude(ctx, s, func(r operator.Report) error {
		report = r
		return nil
	})
	return report, err
}
