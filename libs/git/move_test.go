package git

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/r1/r1/libs/testenv"
)

// moving is a checkout, and a move that its branch has not made yet.
type moving struct {
	testenv.Repo
	repo   *Repository
	move   Move
	record string
}

// everyChange edits, adds and deletes files, turns a file and a link into folders and a folder into a file, and
// stops tracking a file.
const everyChange = `echo new > edited; echo new > added; mkdir -p deep/er; echo new > deep/er/added
	git rm -q gone/file
	rm file link; mkdir file link; echo new > file/in; echo new > link/in; rm -r folder; echo new > folder
	git rm -q --cached settings; echo settings >> .gitignore; chmod +x script`

func newMoving(t *testing.T, dir string) *moving {
	m := &moving{record: filepath.Join(t.TempDir(), "record"), Repo: testenv.NewRepo(t, map[string]string{
		"edited":     "old\n",
		"gone/file":  "old\n",
		"file":       "old\n",
		"folder/in":  "old\n",
		"settings":   "old\n",
		"script":     "",
		"other":      "old\n",
		".gitignore": "*.log\n",
	})}
	m.sh(
		"git config user.name A; git config user.email a@example.com; ln -s gone link; git add -A; git commit -qm Link",
	)
	m.sh(
		"git checkout -qb result; " + everyChange + "; git add -A; git commit -qm Result; rm settings; " +
			"git checkout -q -",
	)
	if dir != "" {
		m.sh("cp -a . " + dir)
		m.Dir = dir
	}
	var err error
	m.repo, err = Open(t.Context(), m.Dir, m.Env)
	m.check(err)
	m.aim("result")
	return m
}

func (m *moving) aim(revision string) {
	from, err := m.repo.Resolve(m.Context(), "HEAD")
	m.check(err)
	to, err := m.repo.Resolve(m.Context(), revision)
	m.check(err)
	m.move = Move{From: from, To: to, Reason: "test", Land: func(context.Context) (Landing, error) {
		return Landing{Commit: to.Commit, RecordPath: m.record, Record: []byte("made")}, nil
	}}
}

func (m *moving) check(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

func (m *moving) sh(script string) string {
	m.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = m.Dir, append([]string{"GIT_OPTIONAL_LOCKS=0"}, m.Env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		m.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// state describes the files, the index, the branch, and anything that a move has left lying about.
func (m *moving) state() string {
	return m.sh(
		`find . -path ./.git -prune -o -type f -exec cksum {} + -o -print | sort; git ls-files -sv; git rev-parse HEAD
		ls .git | grep -e r1- -e lock || true`,
	)
}

func (m *moving) expect(what, got, want string) {
	m.Helper()
	if got != want {
		m.Errorf("%s:\n%s\nwant:\n%s", what, got, want)
	}
}

func TestAMoveThereAndBackKeepsUnrelatedWork(t *testing.T) {
	t.Parallel()
	m := newMoving(t, "")
	m.sh(
		"echo staged > other; echo staged > fresh; git add other fresh; echo working > other; echo x > " +
			"gone/a.log; chmod 600 edited",
	)
	before := m.state()
	m.check(m.repo.Move(t.Context(), m.move))
	m.expect("status", m.sh("git status --short; git diff-files --name-only"), "A  fresh\nMM other\nother\n")
	m.expect(
		"files",
		m.sh("cat edited link/in folder gone/a.log "+m.record+"; find edited -perm 600"),
		"new\nnew\nnew\nx\nmadeedited\n",
	)
	m.aim("HEAD~1")
	m.check(m.repo.Move(t.Context(), m.move))
	m.expect("after going back", m.state(), before)
}

func TestAMoveLosesNothingThatNoCommitHolds(t *testing.T) {
	t.Parallel()
	for script, obstacle := range map[string]string{
		"echo mine > edited": "edited",
		"echo mine > edited; git add edited; echo old > edited":                                   "edited",
		"git update-index --assume-unchanged edited; echo mine > edited":                          "edited",
		"git update-index --skip-worktree settings; echo mine > settings":                         "settings",
		"echo added > .git/ignored; git config core.excludesFile .git/ignored; echo mine > added": "added",
		"echo mine > folder/a.log": "folder/a.log",
		"echo mine > deep":         "deep",
		"ln -s gone deep":          "deep",
		"mkdir added; echo mine > added/a; git add added; rm -r added": "added/a",
		"echo mine > deep; git add deep; rm deep":                      "deep",
	} {
		m := newMoving(t, "")
		m.sh(script)
		before := m.state()
		found, _ := errors.AsType[Obstructed](m.repo.Move(t.Context(), m.move))
		m.expect(script, strings.Join(found, " ")+"\n"+m.state(), obstacle+"\n"+before)
	}
}

func TestAMoveOnAFullDiskIsAllOrNothing(t *testing.T) {
	dir := testenv.OnSmallDisk(t, "4m")
	if dir == "" {
		return
	}
	for _, filesOnly := range []bool{false, true} {
		m := newMoving(t, dir+"/checkout")
		m.record, m.move.FilesOnly = dir+"/record", filesOnly
		before, failures := m.state(), 0
		for free := int64(0); ; free += 4096 {
			testenv.FillDisk(t, dir, free)
			err := m.repo.Move(t.Context(), m.move)
			if err == nil {
				break
			}
			failures++
			_, recorded := os.Stat(m.record)
			m.expect(err.Error(), m.state(), before)
			if recorded == nil || free > 1<<20 {
				t.Fatalf("with %d bytes free: %v; the record: %v", free, err, recorded)
			}
		}
		if failures < 10 {
			t.Errorf("only %d moves ran out of room", failures)
		}
		m.expect("in the end", m.sh("cat edited link/in folder "+m.record), "new\nnew\nnew\nmade")
		m.sh("rm -r " + dir + "/*")
	}
}

// kill takes a move as far as a point, and drops it there as a killed process would.
func (m *moving) kill(upTo func(*swap) error) {
	s, err := m.repo.openSwap(m.Context())
	m.check(err)
	defer s.close()
	m.check(s.prepare(m.Context(), m.move))
	m.check(upTo(s))
}

func TestAKilledMoveIsTakenBackOrFinished(t *testing.T) {
	t.Parallel()
	m := newMoving(t, "")
	before := m.state()
	for steps, all := 0, 1; steps <= all; steps++ {
		m.kill(func(s *swap) error {
			all, s.Steps = len(s.Steps), s.Steps[:steps]
			return s.exchange()
		})
		did, err := m.repo.Recover(t.Context())
		m.check(err)
		m.expect(did, m.state(), before)
	}
	m.kill(func(s *swap) error { return s.perform(t.Context(), m.move) })
	did, err := m.repo.Recover(t.Context())
	m.check(err)
	m.expect(
		did,
		m.sh("git status --short; git log -1 --format=%s; ls .git/*.lock 2>/dev/null || cat "+m.record),
		"Result\nmade",
	)
}

func TestRecoveryLeavesWhatWasEditedSince(t *testing.T) {
	t.Parallel()
	m := newMoving(t, "")
	m.kill((*swap).exchange)
	m.sh("echo mine > edited; echo mine > settings")
	_, err := m.repo.Recover(t.Context())
	m.check(err)
	m.expect(
		"files",
		m.sh("git status --short; cat edited settings .git/r1-apply-kept-*/edited"),
		" M edited\n M settings\nmine\nmine\nold\n",
	)
}

func TestAMoveLeavesASparseCheckoutSparse(t *testing.T) {
	t.Parallel()
	m := newMoving(t, "")
	m.sh("git sparse-checkout set --no-cone '/*' '!/edited'")
	m.check(m.repo.Move(t.Context(), m.move))
	m.expect("status", m.sh("git status --short; git ls-files -t edited; test ! -e edited"), "S edited\n")
}

func TestAMoveWorksInALinkedWorkTreeAndUnderNewAttributes(t *testing.T) {
	t.Parallel()
	m := newMoving(t, "")
	linked := t.TempDir() + "/linked"
	m.sh(
		"git worktree add -q --detach " + linked + "; git checkout -q result; echo 'added eol=crlf' > " +
			".gitattributes; git add .; git commit -qm Lines",
	)
	var err error
	m.Dir = linked
	m.repo, err = Open(t.Context(), linked, m.Env)
	m.check(err)
	m.aim("result")
	m.check(m.repo.Move(t.Context(), m.move))
	m.expect("files", m.sh("git status --short --ignored; cat added"), "new\r\n")
}

func TestHooksThatAChangeRewritesAreNotRun(t *testing.T) {
	t.Parallel()
	m := newMoving(t, "")
	m.sh("chmod +x edited; git commit -qam Hook; ln -s ../../edited .git/hooks/pre-commit")
	m.aim("result")
	hooks, err := m.repo.Hooks(t.Context(), m.move, io.Discard)
	m.check(err)
	c := NewCommit{Tree: m.move.To.Tree, Message: "Squash\n", Parents: []string{m.move.From.Commit}}
	if _, err := hooks.Commit(
		t.Context(),
		c,
	); err == nil ||
		!strings.Contains(err.Error(), "rewrites your commit hooks (edited)") {
		t.Errorf("got %v", err)
	}
}
