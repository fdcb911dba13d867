package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/result"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/tools/internal/operator"
)

type applyFlags struct {
	result.Manner
	force, undo bool
}

func (a *app) applyCommand() *cobra.Command {
	var f applyFlags
	const short = "Bring a verified mission's result into your current branch"
	cmd := a.missionCommand("apply", short, func(ctx context.Context, id string) error {
		return a.applyOrUndo(ctx, a.operator.Files(id).Subject(id), f)
	})
	cmd.Long = short + ". If that has moved since the mission began,\n" +
		"the merged tree goes through the gate first, and your branch changes only if it is verified."
	cmd.Flags().BoolVar(&f.Squash, "squash", false, "make one commit, in the place of a merge")
	cmd.Flags().StringVarP(&f.Message, "message", "m", "", "the `text` of the squashed or the merge commit")
	cmd.Flags().BoolVar(&f.NoVerify, "no-verify", false, "skip your pre-commit and commit-msg hooks")
	cmd.Flags().BoolVar(&f.undo, "undo", false, "take it out again")
	cmd.Flags().BoolVar(&f.force, "force", false, "apply work that was not verified, and do not gate the merged tree")
	sandboxFlag(cmd, &a.attend.sandbox)
	cmd.MarkFlagsMutuallyExclusive("undo", "squash")
	return cmd
}

func (a *app) applyOrUndo(ctx context.Context, id string, f applyFlags) error {
	s, err := a.operator.State(ctx, id)
	if err != nil {
		return err
	}
	repo, err := a.repository(ctx)
	if err != nil {
		return err
	}
	recovered, err := repo.Recover(context.WithoutCancel(ctx))
	if err != nil {
		return err
	}
	if recovered != "" {
		a.warn(recovered)
	}
	var how string
	if f.undo {
		how, err = a.operator.Files(id).Undo(context.WithoutCancel(ctx), id, repo)
	} else {
		how, err = a.apply(ctx, s, repo, f)
	}
	switch {
	case errors.Is(err, result.ErrApplied):
		how = err.Error()
	case disk.IsFull(err):
		return fmt.Errorf("%w; free some space, and try again", err)
	case err != nil:
		return err
	}
	if r, err := a.report(ctx, s); a.json && err == nil {
		r.Applied = how
		return a.printJSON(r)
	}
	a.printf("Mission %s: %s.\n", id, how)
	return nil
}

// takeable returns why a mission's work cannot be applied or proposed, if it cannot.
func takeable(s *mission.State, force bool) error {
	if s.Sealed == nil {
		return refusal{fmt.Errorf("mission %s has not ended; resume it, wait for it or cancel it", s.ID)}
	}
	if s.Status() != contracts.Verified && !force {
		const format = "mission %s is %s, not verified; pass --force to take its work anyway"
		return refusal{fmt.Errorf(format, s.ID, s.Status())}
	}
	return nil
}

func (a *app) apply(ctx context.Context, s *mission.State, repo *git.Repository, f applyFlags) (string, error) {
	if err := takeable(s, f.force); err != nil {
		return "", err
	}
	f.Output = a.stderr
	step, err := a.operator.Files(s.ID).Propose(ctx, s, repo, f.Manner)
	if err != nil {
		return "", err
	}
	for { // The hooks can amend a commit only once.
		covered := step.After.Tree == s.Sealed.Result.Tree
		if !covered && !f.force {
			if _, err := a.gateAgain(ctx, s, step); err != nil {
				return "", err
			}
		}
		if err := step.Carry(ctx); !errors.Is(err, result.ErrAmended) {
			return describeApplied(s, step, f), err
		}
	}
}

func describeApplied(s *mission.State, step *result.Application, f applyFlags) string {
	how := "merged"
	switch {
	case step.Loose:
		how = "applied to your working files, beside the uncommitted changes that it started from"
	case step.FastForward:
		how = "fast-forwarded"
	case f.Squash:
		how = "squashed"
	}
	var more []string
	if step.Own != "" {
		more = append(more, "your commits on r1/"+s.ID)
	}
	if moved := step.Before.Tree != s.Spec.Base.Tree && !step.FastForward; moved && step.Loose {
		how += " and your later ones"
	} else if moved {
		more = append(more, "your later commits")
	}
	if step.Amended {
		more = append(more, "what your hooks changed")
	}
	if more != nil {
		how += " with " + strings.Join(more, " and ")
	}
	switch {
	case step.After.Tree == s.Sealed.Result.Tree:
		return how
	case f.force:
		return how + "; the receipt does not cover the merged tree"
	}
	return how + ", and verified again as mission " + step.Gate
}

// gateAgain returns the mission that has verified a tree which the first one's receipt does not cover.
// A gate on the same tree that a person has since approved will do.
func (a *app) gateAgain(ctx context.Context, s *mission.State, step *result.Application) (*mission.State, error) {
	if step.Gate != "" {
		if gate, err := a.operator.State(ctx, step.Gate); err == nil && gate.Status() == contracts.Verified {
			return gate, nil
		}
	}
	switch {
	case step.Amended:
		fmt.Fprintln(a.stderr, "Your hooks have changed the files, so those go through the gate.")
	case step.Own != "":
		fmt.Fprintf(a.stderr, "You have commits of your own on r1/%s, so the tree with them goes through the gate.\n", s.ID)
	default:
		fmt.Fprintln(a.stderr, "Your branch has moved, so the merged tree goes through the gate.")
	}
	gate, err := a.judgeAgain(ctx, s, operator.Change{Base: step.Before.Commit, Head: step.After.Commit})
	if err != nil {
		return nil, err
	}
	if err := step.Judged(gate.ID); err != nil {
		return nil, err
	}
	why := text.Some(gate.Report().Reasons, 3)
	switch gate.Status() {
	case contracts.Verified:
		return gate, nil
	case contracts.NeedsReview:
		return nil, undecided{fmt.Errorf("the merged tree needs review (%s), so nothing was changed; "+
			"run r1 approve %s, and then this again", why, gate.ID)}
	case contracts.Failed:
		return nil, fmt.Errorf("the gate could not judge the merged tree (%s), so nothing was changed; "+
			"mend that, and try again", why)
	default:
		return nil, refusal{fmt.Errorf("the merged tree is %s (%s), so nothing was changed; see r1 status %s, "+
			"and run the mission again from here or pass --force", gate.Status(), why, gate.ID)}
	}
}

// judgeAgain holds a change to a mission's contract, as a mission of its own.
func (a *app) judgeAgain(ctx context.Context, s *mission.State, change operator.Change) (*mission.State, error) {
	req, err := a.operator.Again(ctx, s, change)
	if err != nil {
		return nil, err
	}
	req.Sandbox = a.attend.sandbox
	id, err := a.operator.Submit(ctx, req)
	if err != nil {
		return nil, err
	}
	return a.follow(ctx, id, 0)
}
