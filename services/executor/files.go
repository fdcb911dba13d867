package executor

import (
	"context"

	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/services/internal/agent"
	"github.com/r1/r1/services/internal/worker"
)

func (a *assignment) read(path string) (string, error) {
	dir, name, err := a.space.Resolve(path)
	if err != nil {
		return "", err
	}
	defer dir.Close()
	content, err := disk.ReadFile(dir, name, git.MaxRead)
	return string(content), err
}

func (a *assignment) readFile(_ context.Context, _ string, args agent.ReadArgs) (agent.Output, error) {
	content, err := a.read(args.Path)
	if err != nil {
		return agent.Failure("%v", err), nil
	}
	return agent.Page(content, args), nil
}

type writeArgs struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

func (a *assignment) writeFile(ctx context.Context, _ string, args writeArgs) (agent.Output, error) {
	dir, name, err := a.space.Resolve(args.Path)
	if err != nil {
		return agent.Failure("%v", err), nil
	}
	defer dir.Close()
	if err := disk.WriteIn(dir, name, []byte(args.Content)); worker.IsOutage(err) {
		return agent.Output{}, err // The file may be cut short, so the step starts again from the last snapshot.
	} else if err != nil {
		return agent.Failure("%v", err), nil
	}
	if dir.Name() == a.space.Host.Work {
		a.space.Tracker.Wrote(name)
	}
	return a.withSnapshot(ctx, agent.Output{Text: "Wrote " + args.Path + "."})
}

type editArgs struct {
	Path string `json:"path"`
	Old  string `json:"old" jsonschema:"exact text, with enough context to be unique"`
	New  string `json:"new"`
}

func (a *assignment) editFile(ctx context.Context, call string, args editArgs) (agent.Output, error) {
	content, err := a.read(args.Path)
	if err == nil {
		content, err = replace(content, args.Old, args.New)
	}
	if err != nil {
		return agent.Failure("%s was not changed: %v", args.Path, err), nil
	}
	return a.writeFile(ctx, call, writeArgs{args.Path, content})
}
