//go:build integration

// Command temporal is the peer in the benchmark of durable steps: an agent's loop as a Temporal workflow.
// A step is two activities, one to ask the model and one to read a file. It sends no history and signs nothing.
//
// Its arguments are the server's address, the number of missions and the number of steps in each.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
)

const queue = "missions"

func main() {
	missions, badMissions := strconv.Atoi(os.Args[2])
	steps, badSteps := strconv.Atoi(os.Args[3])
	if err := errors.Join(badMissions, badSteps, run(context.Background(), os.Args[1], missions, steps)); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, address string, missions, steps int) error {
	c, err := client.Dial(client.Options{HostPort: address, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	defer c.Close()
	w := worker.New(c, queue, worker.Options{MaxConcurrentActivityTaskPollers: 16, MaxConcurrentWorkflowTaskPollers: 16})
	w.RegisterWorkflow(mission)
	w.RegisterActivity(ask)
	w.RegisterActivity(read)
	if err := w.Start(); err != nil {
		return err
	}
	defer w.Stop()
	runs := make([]client.WorkflowRun, missions)
	for i := range runs {
		if runs[i], err = c.ExecuteWorkflow(ctx, client.StartWorkflowOptions{TaskQueue: queue}, mission, steps); err != nil {
			return err
		}
	}
	for _, r := range runs {
		err = errors.Join(err, r.Get(ctx, nil))
	}
	return err
}

func mission(ctx workflow.Context, steps int) error {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{StartToCloseTimeout: 5 * time.Minute})
	for range steps {
		asked := workflow.ExecuteActivity(ctx, ask).Get(ctx, nil)
		if err := errors.Join(asked, workflow.ExecuteActivity(ctx, read).Get(ctx, nil)); err != nil {
			return err
		}
	}
	return nil
}

var model = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 1000}}

func ask(ctx context.Context) (reply string, err error) {
	const body = `{"model": "scripted", "max_tokens": 100, "stream": true, ` +
		`"messages": [{"role": "user", "content": "Go on."}]}`
	url := os.Getenv("ANTHROPIC_BASE_URL") + "/v1/messages"
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	req.Header.Set("X-Api-Key", os.Getenv("ANTHROPIC_API_KEY"))
	resp, err := model.Do(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	stream, err := io.ReadAll(resp.Body)
	if resp.StatusCode != http.StatusOK {
		return "", fmt.Errorf("the model said %s", stream)
	}
	return string(stream[:min(len(stream), 200)]), err
}

func read(context.Context) (string, error) {
	content, err := os.ReadFile("answer.txt")
	return string(content), err
}
