package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/r1/r1/libs/checklist"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/services/antitrunc/hook"
	"github.com/r1/r1/tools/internal/terminal"
)

// record adds to the hooks' audit trail, on a best effort.
func (a *app) record(e hook.Entry) {
	if home := a.env.HomeDir(); home != "" {
		if err := hook.TrailIn(home).Append(e); err != nil {
			a.warn("the audit trail was not written: " + err.Error())
		}
	}
}

// hookCommand never exits 2, which an agent takes for an order to go on.
func (a *app) hookCommand() *cobra.Command {
	var planPath string
	const short = "Answer a Stop hook of Claude Code or Codex, whose JSON is on standard input"
	cmd := &cobra.Command{Use: "hook", Short: short}
	cmd.Flags().StringVar(&planPath, "plan", "", "also hold the agent to this plan's `file`")
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return refusal{terminal.FlagError(cmd, err)} })
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var in hook.Input
		a.printed = true
		if err := json.NewDecoder(io.LimitReader(cmd.InOrStdin(), 64<<20)).Decode(&in); err != nil || len(args) > 0 {
			return refusal{errors.New("the hook takes no argument, and the agent's JSON on standard input; " +
				"r1 antitrunc install sets it up")}
		}
		home := a.env.HomeDir()
		if home == "" {
			home = filepath.Join(os.TempDir(), fmt.Sprint("r1-", os.Getuid()))
		}
		stop := hook.Hook{State: filepath.Join(home, "hooks", "sessions"), Plan: planPath, Env: a.env}
		answer, err := stop.Answer(cmd.Context(), in)
		if err != nil {
			a.warn(err.Error())
		} else if answer.Decision != hook.Allowed {
			session := text.Line(in.Session, 100)
			a.record(hook.Entry{Source: "stop-hook", Subject: session, Decision: answer.Decision, Reasons: answer.Reasons})
		}
		if answer.Decision != hook.Blocked {
			return nil
		}
		return json.NewEncoder(a.stdout).Encode(struct { // Codex ignores a reply with any other key.
			Decision string `json:"decision"`
			Reason   string `json:"reason"`
		}{"block", answer.Message()})
	}
	return cmd
}

func (a *app) installCommand() *cobra.Command {
	var planPath string
	var remove bool
	const short = "Add a post-commit hook, and Stop hooks for Claude Code and Codex, to this repository"
	cmd := command("install", 0, short)
	cmd.Flags().StringVar(&planPath, "plan", "", "hold agents and commits to this plan's `file`")
	cmd.Flags().BoolVar(&remove, "uninstall", false, "take the hooks out again")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		repo, err := a.repository(cmd.Context())
		if err != nil {
			return err
		}
		var stop, postCommit string
		if !remove {
			if stop, postCommit, err = hookCommands(repo, planPath); err != nil {
				return err
			}
		}
		dir, err := repo.HooksDir(cmd.Context())
		if err != nil {
			return err
		}
		var errs []error
		var done []string
		note := func(path string, err error) {
			errs = append(errs, err)
			if err == nil {
				done = append(done, strings.TrimPrefix(path, repo.Root+"/"))
			}
		}
		if !repo.SharesHooks(cmd.Context()) {
			note(hook.InstallPostCommit(dir, postCommit))
		} else if !remove {
			a.warn(fmt.Sprintf("there is no post-commit hook, since core.hooksPath gives every repository those in %s; "+
				"to check commits in all, have the one there run: %s", dir, postCommit))
		}
		for _, name := range []string{".claude/settings.json", ".codex/hooks.json"} {
			note(name, hook.InstallStop(filepath.Join(repo.Root, name), stop))
		}
		said := "The hooks are in " + strings.Join(done, ", ") + ".\n" +
			"Codex skips a hook until you trust it: start it here, and use /hooks."
		if remove {
			said = "r1's hooks are out of " + strings.Join(done, ", ") + "."
		}
		if err := errors.Join(errs...); err != nil {
			return errors.Join(err, errors.New(said))
		}
		return a.say(said)
	}
	return cmd
}

// hookCommands returns the shell commands of the two kinds of hook. They name r1 plainly
// where PATH finds this very program, so that the settings can be committed.
func hookCommands(repo *git.Repository, planPath string) (stop, postCommit string, err error) {
	self, err := os.Executable()
	if err != nil {
		return "", "", err
	}
	if filepath.IsAbs(os.Args[0]) { // A link that was called by name outlives an upgrade.
		self = os.Args[0]
	}
	found, _ := exec.LookPath("r1")
	onPath, _ := os.Stat(found)
	if this, _ := os.Stat(self); os.SameFile(onPath, this) {
		self = "r1"
	}
	flag := ""
	if planPath != "" {
		data, err := disk.ReadInput(planPath)
		if err == nil {
			_, err = checklist.Parse(planPath, data)
		}
		if err != nil {
			return "", "", fmt.Errorf("--plan: %w", err)
		}
		flag = repo.Relative(planPath)
		if flag == "" {
			flag, _ = filepath.Abs(planPath)
		}
		flag = " " + text.Word("--plan="+flag)
	}
	if strings.Contains(self+flag, "\n") {
		return "", "", errors.New("a hook cannot name a path with a line break; rename it")
	}
	self = text.Word(self)
	return self + " antitrunc hook" + flag, self + " antitrunc verify -n 1 --post-commit" + flag, nil
}
