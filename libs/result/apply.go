package result

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/mission"
)

// Application is a mission's result on its way into a checkout. It is kept in R1_HOME, so that it can be undone.
type Application struct {
	// Before and After are HEAD's. With Loose they are the working files', and the change is made in those alone.
	Before contracts.Snapshot `json:"before"`
	After  contracts.Snapshot `json:"after"`
	Loose  bool               `json:"loose,omitempty"`
	// Gate is the mission that judged After, if the first one's receipt does not cover it.
	Gate   string `json:"gate,omitempty"`
	Done   bool   `json:"done,omitempty"`
	Undone bool   `json:"undone,omitempty"`
	// Own is the tip of the mission's branch, if the user had committed there.
	Own string `json:"own,omitempty"`
	// FastForward is true if no commit has to be made, and Amended if a hook has changed the one that was.
	FastForward bool `json:"-"`
	Amended     bool `json:"-"`

	mission, path string
	repo          *git.Repository
	// commit is the one to make, for which After stands in until then.
	commit *git.NewCommit
	output io.Writer
}

// gateFile is where the mission that judged an application's change is noted.
func (a *Application) gateFile() string {
	return filepath.Join(
		filepath.Dir(a.path),
		fmt.Sprintf("%s-%.16s-%.16s.gate", a.mission, a.Before.Tree, a.After.Tree),
	)
}

// recallGate finds the mission that judged the same change in an earlier try, if one did.
func (a *Application) recallGate() {
	gate, _ := os.ReadFile(a.gateFile()) // Most are first tries.
	a.Gate = string(gate)
}

// Judged notes the mission that was started only to judge the application's change.
func (a *Application) Judged(gate string) error {
	a.Gate = gate
	if err := disk.Write(filepath.Join(filepath.Dir(a.path), gate), []byte(a.mission)); err != nil {
		return err
	}
	return disk.Write(a.gateFile(), []byte(gate))
}

// application returns the current branch's record, or else that of one which it took the result over from.
func (f Files) application(ctx context.Context, id string, repo *git.Repository) *Application {
	short := func(s string) string { return contracts.DigestOf([]byte(s)).Hex()[:16] }
	stem := filepath.Join(f.Dir, "applied", id+"-"+short(repo.Root))
	own := stem + "-" + short(repo.CurrentBranch(ctx)) + ".json"
	others, _ := filepath.Glob(stem + "-*.json")
	for _, path := range append([]string{own}, others...) {
		a := &Application{repo: repo, path: own}
		data, _ := os.ReadFile(path) // Most missions have none yet.
		if json.Unmarshal(data, a) == nil &&
			(path == own || a.Done && !a.Undone && (a.Loose || repo.Contains(ctx, a.After.Commit))) {
			return a
		}
	}
	return &Application{repo: repo, path: own}
}

// Subject returns the mission whose result a mission judged for r1 apply, or else that mission itself.
func (f Files) Subject(id string) string {
	subject, _ := os.ReadFile(filepath.Join(f.Dir, "applied", id)) // Most are their own.
	return cmp.Or(string(subject), id)
}

// ErrApplied means that a checkout has the result already.
var ErrApplied = errors.New("already applied")

// Manner is how the user wants a result committed.
type Manner struct {
	// Squash makes one commit, in the place of a merge.
	Squash bool
	// Message takes the place of r1's own for the commit that it makes. NoVerify is as for git commit.
	Message  string
	NoVerify bool
	// Output gets what the user's hooks print.
	Output io.Writer
}

// Propose makes the commit that would bring a mission's result into the current branch, and moves nothing.
func (f Files) Propose(ctx context.Context, s *mission.State, repo *git.Repository, how Manner) (*Application, error) {
	if err := applicable(ctx, s, repo, how.Squash); err != nil {
		return nil, err
	}
	tip, err := f.tip(ctx, s, repo)
	if err != nil {
		return nil, err
	}
	last, contained := f.application(ctx, s.ID, repo), repo.Contains(ctx, tip.Commit)
	if contained && !last.Undone {
		return nil, ErrApplied
	}
	a := &Application{Loose: s.Spec.Uncommitted == "included", Undone: last.Undone}
	a.mission, a.path, a.repo, a.output = s.ID, last.path, repo, how.Output
	if tip.Commit != s.Sealed.Result.Commit {
		a.Own = tip.Commit
	}
	if a.Before, err = f.current(ctx, repo, a.Loose); err != nil {
		return nil, err
	}
	how.Squash = how.Squash || contained || a.Loose
	if err := f.integrate(ctx, s, a, tip, how); err != nil {
		return nil, err
	}
	if a.After.Tree == a.Before.Tree {
		return nil, ErrApplied
	}
	a.recallGate()
	return a, repo.Unobstructed(ctx, a.move())
}

func applicable(ctx context.Context, s *mission.State, repo *git.Repository, squash bool) error {
	base, loose := s.Spec.Base, s.Spec.Uncommitted == "included"
	switch {
	case s.Spec.Change != nil:
		return fmt.Errorf("mission %s judged a change that already exists, so there is nothing to apply", s.ID)
	case s.Sealed.Result.Tree == base.Tree && repo.Branch(ctx, "r1/"+s.ID) == "":
		return fmt.Errorf("mission %s changed nothing", s.ID)
	case !loose && !repo.Has(ctx, base.Commit):
		return fmt.Errorf("%s lacks the commit that mission %s started from; run this in %s, or fetch %s",
			repo.Root, s.ID, cmp.Or(s.Checkout, "a clone of "+s.Spec.Repository), base.Commit)
	case loose && squash:
		return fmt.Errorf("mission %s started from uncommitted changes, so its result goes to your working files "+
			"and makes no commit; leave out --squash", s.ID)
	case !loose && !squash && !repo.Contains(ctx, base.Commit):
		return fmt.Errorf(
			"this branch lacks %.8s, which mission %s started from, so a merge would bring other commits too; "+
				"change branches, or take its change alone with --squash",
			base.Commit,
			s.ID,
		)
	}
	return nil
}

// current returns HEAD, or with loose a commit of the working files.
func (f Files) current(ctx context.Context, repo *git.Repository, loose bool) (contracts.Snapshot, error) {
	head, err := repo.Resolve(ctx, "HEAD")
	if err != nil || !loose {
		return head, err
	}
	return repo.CommitWorkingTree(ctx, head, repo.Relative(f.Dir))
}

// integrate works out where an application takes the checkout, and the commit that it must make to get there.
func (f Files) integrate(
	ctx context.Context,
	s *mission.State,
	a *Application,
	tip contracts.Snapshot,
	how Manner,
) error {
	repo, head, shared := a.repo, a.Before, s.Spec.Base
	if tip.Tree == shared.Tree {
		return fmt.Errorf("mission %s changed nothing", s.ID)
	}
	fork, err := repo.Resolve(ctx, repo.MergeBase(ctx, head.Commit, tip.Commit))
	rebased := a.Own != "" && !a.Undone && repo.Descends(ctx, fork.Commit, shared.Commit)
	if err == nil && (!how.Squash || rebased) {
		shared = fork
	}
	if shared == head && !how.Squash {
		a.After, a.FastForward = tip, true
		return nil
	}
	c := git.NewCommit{
		Message:  "Merge r1/" + s.ID + "\n",
		Parents:  []string{head.Commit, tip.Commit},
		NoVerify: how.NoVerify,
	}
	byHand := "merge " + tip.Commit
	if how.Squash {
		c.Message, c.Parents = s.SquashMessage(), c.Parents[:1]
		byHand = fmt.Sprintf("cherry-pick %.12s..%.12s", shared.Commit, tip.Commit)
	}
	if how.Message != "" {
		c.Message = strings.TrimSpace(how.Message) + "\n\nR1-Mission: " + s.ID + "\n"
	}
	c.Tree, err = f.combine(ctx, repo, shared, head, tip)
	if conflict, ok := errors.AsType[git.Conflict](err); ok {
		return fmt.Errorf(
			"%w, so nothing was changed; to settle that by hand, run git %s and then r1 verify --base %.12s",
			conflict,
			byHand,
			head.Commit,
		)
	}
	if err != nil {
		return err
	}
	a.commit = &c
	a.After, err = repo.Commit(ctx, c.Tree, c.Message, c.Parents...)
	return err
}

func (f Files) combine(
	ctx context.Context,
	repo *git.Repository,
	shared, ours, theirs contracts.Snapshot,
) (string, error) {
	dir, release, err := f.Scratch()
	if err != nil {
		return "", err
	}
	defer release()
	return repo.Combine(ctx, dir, shared, ours, theirs)
}

func (a *Application) move() git.Move {
	m := git.Move{From: a.Before, To: a.After, FilesOnly: a.Loose, Adopt: a.Amended, Reason: "r1 apply"}
	if a.commit != nil && len(a.commit.Parents) > 1 {
		m.Merges = a.commit.Parents[1]
	}
	return m
}

// landing returns the end of a move to a commit, which also saves the application as it now is.
func (a *Application) landing(commit string) git.Landing {
	data, _ := json.Marshal(a) // It is plain data.
	return git.Landing{Commit: commit, RecordPath: a.path, Record: data}
}

// ErrAmended means that nothing was changed, because a hook rewrote the files. After is now the commit that it made.
// Carrying the application again takes that one.
var ErrAmended = errors.New("a hook changed the files")

// Carry makes the change in the checkout, or makes none. A commit that it makes goes through the user's hooks.
func (a *Application) Carry(ctx context.Context) error {
	m := a.move()
	hooks, err := a.repo.Hooks(ctx, m, a.output)
	if err != nil {
		return err
	}
	m.Land = func(ctx context.Context) (_ git.Landing, err error) {
		made := *a
		if a.commit != nil && !a.Loose && !a.Amended {
			made.After, err = hooks.Commit(ctx, *a.commit)
		}
		made.Done, made.Undone = true, false
		return made.landing(made.After.Commit), err
	}
	err = a.repo.Move(ctx, m)
	if amended, ok := errors.AsType[*git.Amended](err); ok {
		a.After, a.Amended = amended.Snapshot, true
		a.recallGate()
		return ErrAmended
	}
	switch {
	case err != nil || a.Loose:
	case a.commit != nil && len(a.commit.Parents) == 1:
		hooks.Notify(ctx, "post-commit")
	default:
		hooks.Notify(ctx, "post-merge", "0")
	}
	return err
}
