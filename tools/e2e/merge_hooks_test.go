package e2e

import (
	"testing"

	"github.com/r1/r1/contracts"
)

func TestAMergesHooksFindWhatGitGivesThem(t *testing.T) {
	w := newWorld(t, answerProject, turns(fix, done))
	id := w.ends(contracts.Verified, simple()...).Mission
	w.commit(files{"later": "mine\n"})
	before := w.work()
	const merging = "git rev-parse -q --verify MERGE_HEAD"

	w.hook("commit-msg", "kill -KILL $PPID")
	w.r1("apply", id, "--force")
	w.contains(w.exits(2, "apply", id, "--undo").stderr, "taken back")
	equal(w, "after a kill", w.work()+w.exec("sh", "-c", merging+" || true"), before)

	w.hook("pre-merge-commit", ". git-sh-setup") // Git's own sample starts so.
	w.hook("commit-msg", merging)
	w.hook("post-merge", "echo merged $1")
	w.contains(w.exits(0, "apply", id, "--force").stderr, "merged 0")
	equal(w, "the merge under way", w.exec("sh", "-c", merging+" || true"), "")
}
