package mcp

import (
	"cmp"
	"context"

	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/phrase"
	"github.com/r1/r1/services/antitrunc/commits"
)

type verifyClaimsArgs struct {
	Repository string `json:"repo_root,omitempty" jsonschema:"a folder in the repository; by default the server's own"`
	Commits    int    `json:"n,omitempty" jsonschema:"how many of the latest commits to check; by default 20"`
	Plan       string `json:"plan_path,omitempty" jsonschema:"the plan, from the repository's root"`
	Specs      string `json:"spec_glob,omitempty" jsonschema:"a glob of specs, from the repository's root"`
}

type scanArgs struct {
	Text string `json:"text"`
}

type scanned struct {
	Flagged  bool           `json:"flagged"`
	Findings phrase.Matches `json:"findings"`
}

func (s *Server) addAntitrunc(env []string) {
	addQuery(s, "r1_antitrunc_verify", "Check what the latest commits claim to have completed against their diffs, "+
		"the plan and the specs. ok is false if a claim is false.",
		func(ctx context.Context, args verifyClaimsArgs) (commits.Report, error) {
			repo, err := git.Open(ctx, cmp.Or(args.Repository, "."), env)
			if err != nil {
				return commits.Report{}, err
			}
			count := cmp.Or(args.Commits, commits.DefaultCommits)
			return commits.Verify(ctx, repo, commits.Options{Commits: count, Plan: args.Plan, Specs: args.Specs})
		})
	addQuery(s, "r1_antitrunc_scan", "Say whether a message shows that its author stopped short of the work.",
		func(_ context.Context, args scanArgs) (scanned, error) {
			found := append(phrase.Matches{}, phrase.Scan(args.Text).Flagged()...)
			return scanned{len(found) > 0, found}, nil
		})
}
