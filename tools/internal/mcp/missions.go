package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"sync/atomic"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

type startArgs struct {
	Goal       string   `json:"goal"`
	Repository string   `json:"repo_root,omitempty" jsonschema:"a folder in the repository; by default the server's own"`
	Checks     []string `json:"checks,omitempty" jsonschema:"commands that must pass; by default the detected test command"`
	NoPlan     bool     `json:"no_plan,omitempty" jsonschema:"make the goal one task"`
	Refactor   bool     `json:"refactor,omitempty" jsonschema:"only if the user said that behaviour should not change"`
	Model      string   `json:"model,omitempty" jsonschema:"PROVIDER/NAME"`
	Critic     string   `json:"critic,omitempty" jsonschema:"PROVIDER/NAME, or rules"`
	Price      string   `json:"price,omitempty" jsonschema:"dollars per million tokens as IN,OUT, for a model with no known price"`
	USD        *float64 `json:"budget_usd,omitempty"`
}

type missionArgs struct {
	Mission    string `json:"mission_id" jsonschema:"an ID, the start of one, or latest"`
	Repository string `json:"repo_root,omitempty" jsonschema:"a folder in its repository; by default that of the last mission started here"`
}

type verifyArgs struct {
	Repository string   `json:"repo_root,omitempty" jsonschema:"a folder in the repository; by default the server's own"`
	Base       string   `json:"base,omitempty" jsonschema:"the revision that the change is headed for; by default the main branch"`
	Head       string   `json:"head,omitempty" jsonschema:"the revision that holds the change; by default HEAD"`
	Dirty      bool     `json:"include_dirty,omitempty" jsonschema:"judge the files as they are, committed or not"`
	Checks     []string `json:"checks,omitempty" jsonschema:"commands that must pass; by default the detected test command"`
	Goal       string   `json:"goal,omitempty" jsonschema:"what a test must show; without it, only no regression"`
	Refactor   bool     `json:"refactor,omitempty" jsonschema:"only if the user said that behaviour should not change"`
}

// line is a command line. Each value is joined to its flag, so none can be read as another.
type line []string

func with[T comparable](l line, flag string, values ...T) line {
	for _, v := range values {
		if v != *new(T) {
			l = append(l, fmt.Sprintf("--%s=%v", flag, v))
		}
	}
	return l
}

func addCommand[A any](s *Server, tool *sdk.Tool, build func(A) (dir string, args line)) {
	sdk.AddTool(s.sdk, tool, func(ctx context.Context, _ *sdk.CallToolRequest, given A) (*sdk.CallToolResult, any, error) {
		dir, args := build(given)
		out, err := s.backend.Command(ctx, dir, args...)
		var outcome struct{ Error string }
		if err == nil {
			err = json.Unmarshal(out, &outcome)
		}
		return answer(out, json.RawMessage(out), outcome.Error != ""), nil, err
	})
}

func (s *Server) addMissions() {
	var lastStarted atomic.Value
	on := func(command string) func(missionArgs) (string, line) {
		return func(a missionArgs) (string, line) {
			dir, _ := lastStarted.Load().(string)
			return cmp.Or(a.Repository, dir), line{command, "--json", "--", a.Mission}
		}
	}
	addCommand(s, &sdk.Tool{Name: "r1_mission_start", Description: "Start a mission from HEAD, and return its ID at once. It runs on in the background, and delivers a branch."},
		func(a startArgs) (string, line) {
			l := with(with(line{"run", "--json", "--detach"}, "check", a.Checks...), "no-plan", a.NoPlan)
			l = with(l, "refactor", a.Refactor)
			l = with(with(with(l, "model", a.Model), "critic", a.Critic), "price", a.Price)
			if a.USD != nil {
				l = append(l, fmt.Sprint("--budget-usd=", *a.USD))
			}
			if info, err := os.Stat(cmp.Or(a.Repository, ".")); err == nil && info.IsDir() {
				lastStarted.Store(a.Repository)
			}
			return a.Repository, append(l, "--", a.Goal)
		})
	addCommand(s, &sdk.Tool{Name: "r1_mission_status", Annotations: readOnly, Description: "Say where a mission stands: its status, reasons, branch, receipt and cost."}, on("status"))
	addCommand(s, &sdk.Tool{Name: "r1_mission_cancel", Description: "End a mission for good, keeping its work on a branch."}, on("cancel"))
	addCommand(s, &sdk.Tool{Name: "r1_mission_fetch", Description: "Make an ended mission's branch in the repository. One that ran on a team's server has none until then."}, on("fetch"))
	addCommand(s, &sdk.Tool{Name: "r1_verify", Description: "Put a change through r1's gate, with no model. The status is verified, needs_review or rejected, with the reasons."},
		func(a verifyArgs) (string, line) {
			l := with(with(with(line{"verify", "--json"}, "base", a.Base), "head", a.Head), "goal", a.Goal)
			l = with(l, "refactor", a.Refactor)
			return a.Repository, with(with(l, "check", a.Checks...), "include-dirty", a.Dirty)
		})
}
