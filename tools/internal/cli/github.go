package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/github"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/secret"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/tools/internal/operator"
)

// readIssue takes a request's goal from an issue, if one is named.
func (a *app) readIssue(ctx context.Context, address string, req *operator.Request) error {
	if address == "" {
		return nil
	}
	issue, err := github.ReadIssue(ctx, address, a.env.Get)
	if err != nil {
		return fmt.Errorf("--issue: %w", err)
	}
	req.Goal, req.Issue = issue.Goal(req.Goal), issue.URL
	return nil
}

type pullFlags struct {
	github.Proposal
	remote string
	force  bool
}

func (a *app) prCommand() *cobra.Command {
	var f pullFlags
	const short = "Push a verified mission's branch, and open a GitHub pull request with its evidence"
	cmd := a.missionCommand("pr", short, func(ctx context.Context, id string) error {
		id = a.operator.Files(id).Subject(id)
		s, err := a.operator.State(ctx, id)
		if err != nil {
			return err
		}
		repo, err := a.repository(ctx)
		if err != nil {
			return err
		}
		f.Head, _ = s.Branches()
		switch err := takeable(s, f.force); {
		case err != nil:
			return err
		case f.Head == "" || s.Sealed.Result.Tree == s.Spec.Base.Tree:
			return refusal{fmt.Errorf("mission %s has no change of its own to propose", id)}
		case s.Spec.Uncommitted == "included":
			return refusal{fmt.Errorf("mission %s started from uncommitted changes, which a push would publish; "+
				"use r1 apply, and commit what you mean to", id)}
		}
		r, err := a.report(ctx, s)
		if err == nil {
			r.PullRequest, err = a.propose(ctx, r, s, repo, f)
		}
		if err != nil {
			return err
		}
		return a.tell(r, "%s", r.PullRequest)
	})
	cmd.Long = cmd.Short + ".\nThe token is $GH_TOKEN, $GITHUB_TOKEN or that of gh. Run again, it renews the pull request."
	flags := cmd.Flags()
	flags.StringVar(&f.Base, "base", "",
		"the `branch` to merge into (default: the current one if the remote has it, or else the remote's default)")
	flags.StringVar(&f.Title, "title", "", "its title (default: the goal's first line)")
	flags.StringVar(&f.remote, "remote", "origin", "the remote to push to")
	flags.BoolVar(&f.Draft, "draft", false, "open it as a draft")
	flags.BoolVar(&f.force, "force", false, "propose work that was not verified, as a draft")
	sandboxFlag(cmd, &a.attend.sandbox)
	return cmd
}

// maxPullBody is under GitHub's limit, with room for the last lines.
const maxPullBody = 60_000

func (a *app) propose(
	ctx context.Context, r report, s *mission.State, repo *git.Repository, f pullFlags,
) (url string, err error) {
	host, name, _ := strings.Cut(git.Place(repo.RemoteURL(ctx, f.remote)), "/")
	if name == "" && a.env.Get("GITHUB_API_URL") != "" {
		host, name = "github.com", a.env.Get("GITHUB_REPOSITORY")
	}
	if strings.Count(name, "/") != 1 {
		return "", fmt.Errorf("the remote %s is not a repository on GitHub; name one that is with --remote", f.remote)
	}
	hub := github.At(ctx, "https", host, name, a.env.Get)
	if hub.Token == "" {
		return "", fmt.Errorf("there is no token for %s; run gh auth login, "+
			"or set GITHUB_TOKEN (with GITHUB_API_URL for a host of your own)", host)
	}
	if f.Base, err = baseBranch(ctx, hub, repo, f); err != nil {
		return "", err
	}
	if !repo.Pushed(ctx, s.Spec.Base.Commit) {
		a.warn("the commit that the mission started from has not been pushed, so the pull request holds your commits too")
	}
	offer, err := a.operator.Files(s.ID).Offer(ctx, s, repo)
	if err != nil {
		return "", err
	}
	judged, preface := s, ""
	if uncovered := offer.After.Tree != s.Sealed.Result.Tree; uncovered && f.force {
		r.Status = contracts.NeedsReview
		preface = "This branch has later commits that were not verified. What follows does not cover them.\n\n"
	} else if uncovered {
		if judged, err = a.gateAgain(ctx, s, offer); err != nil {
			return "", err
		}
		preface = "This branch has commits made after mission `" + s.ID + "`, and was verified again with them.\n\n"
	}
	if err := a.operator.Files(s.ID).Push(ctx, s, repo, f.remote, offer.After.Commit); err != nil {
		return "", err
	}
	shown := r
	if judged != s {
		if shown, err = a.report(ctx, judged); err != nil {
			return "", err
		}
		shown.Goal = r.Goal
	}
	evidence, _ := shown.markdown()
	f.Body = preface + secret.Mask(string(evidence))
	if len(f.Body) > maxPullBody { // Each line closes its own code spans.
		f.Body = f.Body[:strings.LastIndex(f.Body[:maxPullBody], "\n")+1] + "\nThe rest is in `r1 status`.\n"
	}
	f.Body += fmt.Sprintf("- receipt `%s`\n", judged.Receipt)
	verified := r.Status == contracts.Verified
	if github.IsIssue(s.Spec.Issue) && verified {
		f.Body += "\nCloses " + s.Spec.Issue + "\n"
	} else if github.IsIssue(s.Spec.Issue) {
		f.Body += "\nFor " + s.Spec.Issue + "\n"
	}
	f.Title = cmp.Or(f.Title, text.Line(text.FirstLine(r.Goal), 120))
	f.Draft = f.Draft || !verified
	pull, err := hub.Propose(ctx, f.Proposal)
	if err != nil {
		return "", fmt.Errorf("the branch %s is pushed, but %w", f.Head, err)
	}
	return pull.URL, nil
}

func baseBranch(ctx context.Context, hub github.Repository, repo *git.Repository, f pullFlags) (string, error) {
	current := repo.CurrentBranch(ctx)
	if f.Base != "" {
		return f.Base, nil
	}
	if there, err := repo.RemoteBranch(ctx, f.remote, current); err != nil || there != "" && current != f.Head {
		return current, err
	}
	return hub.DefaultBranch(ctx)
}
