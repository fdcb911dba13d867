package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/r1/r1/libs/sandbox"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/services/internal/agent"
	"github.com/r1/r1/services/internal/workspace"
)

type bashArgs struct {
	Command string  `json:"command"`
	Seconds float64 `json:"timeout_seconds,omitempty" jsonschema:"default 600"`
}

// Limits on a command.
const (
	commandLimit    = 10 * time.Minute
	maxCommandLimit = time.Hour
	maxRawOutput    = 1 << 20
)

func (a *assignment) bash(ctx context.Context, _ string, args bashArgs) (agent.Output, error) {
	limit := commandLimit
	if args.Seconds > 0 {
		limit = max(time.Millisecond, time.Duration(min(args.Seconds, maxCommandLimit.Seconds())*float64(time.Second)))
	}
	captured := text.Capture{Limit: maxRawOutput}
	command := sandbox.Command{Script: args.Command, Timeout: limit, Output: &captured}
	result, err := a.space.Run(ctx, command)
	if down, ok := errors.AsType[*workspace.ServiceError](err); ok {
		fmt.Fprintf(&captured, "[Going on although %v]\n", down)
		result, err = a.space.Run(ctx, command)
	}
	var ending string
	switch {
	case errors.As(err, new(*sandbox.ExcessError)): // What it wrote may be filling the disk.
		ending = "[Its changes are undone. " + freshWorkspace + "]"
		if err := a.checkOut(ctx, a.State().Task(a.Task).Latest.Tree); err != nil {
			return agent.Output{}, err
		}
	case errors.Is(err, sandbox.ErrBroken):
		ending = "[The command ended the sandbox, and every process in it. The next command gets a new one.]"
	case err != nil:
		return agent.Output{}, err
	case result.TimedOut:
		ending = fmt.Sprintf("[Killed after %v. Run a server or a long job in the background.]", limit)
	case result.Exit != 0:
		ending = fmt.Sprintf("[exit code %d]", result.Exit)
	}
	out := agent.Output{Text: text.Plain(captured.Ends(agent.MaxOutput)), IsError: ending != ""}
	if raw := captured.String(); raw != out.Text {
		out.Raw = raw
	}
	if out.Text != "" && ending != "" && !strings.HasSuffix(out.Text, "\n") {
		out.Text += "\n"
	}
	out.Text = cmp.Or(out.Text+ending, "[no output]")
	return a.withSnapshot(ctx, out)
}
