// Command action is the GitHub Action. It finds the pull request that an event
// is about, has r1 judge it, and reports the result as a commit status.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"slices"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/github"
	"github.com/r1/r1/libs/text"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: action PATH-TO-R1")
	}
	if err := run(context.Background(), os.Args[1]); err != nil {
		log.Fatal("r1: ", text.Line(err.Error(), 2000))
	}
}

func run(ctx context.Context, r1 string) error {
	repo := github.Repository{API: os.Getenv("GITHUB_API_URL"), Name: os.Getenv("GITHUB_REPOSITORY")}
	repo.Token = os.Getenv("INPUT_TOKEN")
	pulls, err := concerned(ctx, repo)
	for _, pull := range pulls {
		err = errors.Join(err, attend(ctx, r1, repo, pull))
	}
	return err
}

// concerned returns the pull requests that the workflow's event is about.
func concerned(ctx context.Context, repo github.Repository) ([]github.Pull, error) {
	var event struct {
		Pull github.Pull `json:"pull_request"`
		Run  struct {
			Branch string                      `json:"head_branch"`
			From   struct{ Owner github.User } `json:"head_repository"`
		} `json:"workflow_run"`
	}
	data, err := os.ReadFile(os.Getenv("GITHUB_EVENT_PATH"))
	if err = errors.Join(err, json.Unmarshal(data, &event)); err != nil {
		return nil, fmt.Errorf("read the workflow's event: %w", err)
	}
	switch name := os.Getenv("GITHUB_EVENT_NAME"); name {
	case "pull_request_target":
		return []github.Pull{event.Pull}, nil
	case "workflow_run": // The event lists no pull request that comes from a fork.
		return repo.OpenPulls(ctx, event.Run.From.Owner.Login+":"+event.Run.Branch)
	default:
		return nil, fmt.Errorf("on the event %s a pull request can edit its own workflow; "+
			"use pull_request_target and workflow_run", name)
	}
}

// attend judges one pull request. Only a fault fails the job: the verdict is in the status, which a later review can
// replace.
func attend(ctx context.Context, r1 string, repo github.Repository, pull github.Pull) error {
	report := func(state, description string) error {
		// A status belongs to a commit, so one earned against a lax branch must not count for another.
		return repo.SetStatus(ctx, pull.Head.Commit, github.Status{
			Context: "r1/" + pull.Base.Branch, State: state, Description: description,
			URL: os.Getenv("GITHUB_SERVER_URL") + "/" + repo.Name + "/actions/runs/" + os.Getenv("GITHUB_RUN_ID"),
		})
	}
	if err := report("pending", "The gate is running"); err != nil {
		return err
	}
	r, err := judge(ctx, r1, repo, pull)
	switch {
	case err != nil:
		return errors.Join(err, report("error", "The gate could not run; see the log"))
	case r.Status == contracts.Verified:
		return report("success", "Verified")
	case r.Status == contracts.NeedsReview:
		return report("pending", "Needs a maintainer's approval of this commit")
	}
	return report("failure", "Not verified; see the summary")
}

// approval returns a maintainer's standing approval of exactly the head commit, unless one asks for changes.
func approval(ctx context.Context, repo github.Repository, pull github.Pull) (found *github.Review, err error) {
	reviews, err := repo.Reviews(ctx, pull.Number)
	if err != nil {
		return nil, err
	}
	seen := map[github.User]bool{pull.User: true, {}: true}
	for _, r := range slices.Backward(reviews) {
		if seen[r.User] || r.State == "COMMENTED" || r.State == "PENDING" {
			continue
		}
		seen[r.User] = true
		switch maintainer, err := repo.CanWrite(ctx, r.User); {
		case err != nil || maintainer && r.State == "CHANGES_REQUESTED":
			return nil, err
		case maintainer && r.State == "APPROVED" && r.Commit == pull.Head.Commit:
			found = &r
		}
	}
	return found, nil
}
