package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/github"
)

// result is what r1 prints.
type result struct {
	Mission, Receipt, Error string
	Status                  contracts.Status
}

// job is a private clone and R1_HOME. Its programs get neither the token nor the keys as variables.
type job struct {
	r1, clone, home, evidence string
	env                       []string
}

func judge(ctx context.Context, r1 string, repo github.Repository, pull github.Pull) (r result, err error) {
	dir, err := os.MkdirTemp(os.Getenv("RUNNER_TEMP"), "r1-")
	if err != nil {
		return r, err
	}
	j := job{r1: r1, clone: filepath.Join(dir, repo.Name), home: dir + "/.state", evidence: dir + "/r1_evidence"}
	isInput := func(kv string) bool { return strings.HasPrefix(kv, "INPUT_") }
	j.env = append(slices.DeleteFunc(os.Environ(), isInput), "R1_HOME="+j.home)
	defer func() { err = errors.Join(err, disk.Remove(j.home)) }()
	for _, folder := range []string{j.clone, j.home, j.evidence} {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return r, err
		}
	}
	if err := j.installKeys(ctx); err != nil {
		return r, err
	}
	pause := rand.Text() // The runner would obey commands in the output of the change's tests.
	fmt.Fprintf(os.Stderr, "::stop-commands::%s\n", pause)
	defer fmt.Fprintf(os.Stderr, "\n::%s::\n", pause)

	head, err := j.fetch(ctx, repo, pull)
	if err != nil {
		return r, err
	}
	r, err = j.gate(ctx, "verify", "--base=HEAD", "--head="+head, "--goal="+pull.Title)
	if r.Status == contracts.NeedsReview {
		var review *github.Review
		review, err = approval(ctx, repo, pull)
		if review != nil {
			r, err = j.gate(ctx, "approve", r.Mission, "--by=github:"+review.User.Login, "--reason="+review.URL)
		}
	}
	if err != nil {
		return r, err
	}
	return r, j.publish(ctx, r)
}

func (j job) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = j.clone, j.env, os.Stderr
	return cmd
}

func (j job) installKeys(ctx context.Context) error {
	archive, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(os.Getenv("INPUT_KEYS")), ""))
	if err == nil && len(archive) > 0 {
		cmd := j.command(ctx, "tar", "-xz", "-C", j.home, "keys")
		cmd.Stdin = strings.NewReader(string(archive))
		err = cmd.Run()
	}
	if err != nil {
		return fmt.Errorf("the keys input is not the output of `tar -cz -C $R1_HOME keys | base64`: %w", err)
	}
	return nil
}

// fetch checks out the base branch, and returns the pull request merged into it, as objects only.
// Judging from the merge base would let a pull request choose older rules.
func (j job) fetch(ctx context.Context, repo github.Repository, pull github.Pull) (head string, err error) {
	login := base64.StdEncoding.EncodeToString([]byte("x-access-token:" + repo.Token))
	j.env = append(slices.Clip(j.env), "GIT_LFS_SKIP_SMUDGE=1", "GIT_CONFIG_COUNT=3",
		"GIT_CONFIG_KEY_0=user.name", "GIT_CONFIG_VALUE_0=r1",
		"GIT_CONFIG_KEY_1=user.email", "GIT_CONFIG_VALUE_1=r1@localhost",
		"GIT_CONFIG_KEY_2=http.extraHeader", "GIT_CONFIG_VALUE_2=Authorization: Basic "+login)
	git := func(otherwise string, args ...string) string {
		if err != nil {
			return ""
		}
		out, fault := j.command(ctx, "git", args...).Output()
		if fault != nil {
			err = fmt.Errorf("git %s: %w; %s", args[0], fault, otherwise)
		}
		return strings.TrimSpace(string(out))
	}
	const seeLog = "see the log above"
	git(seeLog, "init", "-q")
	git(seeLog, "remote", "add", "origin", os.Getenv("GITHUB_SERVER_URL")+"/"+repo.Name)
	git("check that the token can read the repository", "fetch", "-q", "--no-tags", "origin",
		"refs/heads/"+pull.Base.Branch+":refs/r1/base", fmt.Sprintf("refs/pull/%d/head:refs/r1/head", pull.Number))
	git(seeLog, "checkout", "-q", "--detach", "refs/r1/base")
	head = git("the pull request has been rewritten since",
		"rev-parse", "--verify", "--end-of-options", pull.Head.Commit+"^{commit}")
	if git("it shares no history with its base", "merge-base", "HEAD", head) != git(seeLog, "rev-parse", "HEAD") {
		tree := git("the pull request conflicts with "+pull.Base.Branch, "merge-tree", "--write-tree", "HEAD", head)
		message := fmt.Sprint("Merge pull request ", pull.Number)
		head = git(seeLog, "commit-tree", "-p", "HEAD", "-p", head, "-m", message, tree)
	}
	return head, err
}

func (j job) gate(ctx context.Context, args ...string) (r result, err error) {
	args = append(args, "--json", "--markdown", j.evidence+"/summary.md",
		"--junit", j.evidence+"/junit.xml", "--sarif", j.evidence+"/r1.sarif")
	out, err := j.command(ctx, j.r1, args...).Output()
	if json.Unmarshal(out, &r) != nil || r.Error != "" {
		return r, fmt.Errorf("r1 %s: %s", args[0], cmp.Or(r.Error, fmt.Sprint(err)))
	}
	return r, nil
}

// publish keeps the evidence, and gives the runner the summary and the outputs.
func (j job) publish(ctx context.Context, r result) error {
	trust, keysErr := j.command(ctx, j.r1, "keys", "export").Output()
	summary, summaryErr := os.ReadFile(j.evidence + "/summary.md")
	return errors.Join(keysErr, summaryErr,
		j.command(ctx, j.r1, "receipt", "export", r.Mission, "-o", j.evidence+"/bundle.tar.gz").Run(),
		os.WriteFile(j.evidence+"/trust.json", trust, 0o600), os.Rename(r.Receipt, j.evidence+"/receipt.json"),
		disk.Append(os.Getenv("GITHUB_STEP_SUMMARY"), summary),
		disk.Append(os.Getenv("GITHUB_OUTPUT"), fmt.Appendf(nil, "status=%s\nevidence=%s\n", r.Status, j.evidence)))
}
