package e2e

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/testenv"
)

// work describes all that a user could lose: the files, what is staged, and the branch.
func (w *world) work() string {
	return w.exec(
		"sh",
		"-c",
		"find . -path ./.git -prune -o -type f -exec cksum {} + | sort; git ls-files -s; git rev-parse HEAD",
	)
}

func (w *world) hook(name, script string) {
	w.must(os.WriteFile(w.repo+"/.git/hooks/"+name, []byte("#!/bin/sh\n"+script+"\n"), 0o755))
}

func TestUndoKeepsIgnoredAndStagedWork(t *testing.T) {
	w := newWorld(
		t,
		answerProject,
		turns(bash("git rm -q --cached settings.json; echo settings.json > .gitignore").And(fix), done),
	)
	w.commit(files{"settings.json": "shared\n", "notes": "old\n"})
	id := w.ends(contracts.Verified, simple()...).Mission
	w.exits(0, "apply", id)
	w.write(files{"settings.json": "mine\n", "notes": "staged\n"})
	w.git("add", "notes")
	w.write(files{"notes": "working\n"})
	before := w.work()
	w.contains(w.r1("apply", id, "--undo").stderr, "settings.json", "nothing was changed")
	equal(w, "after the refusal", w.work(), before)
	w.exec("mv", "settings.json", "..")
	w.exits(0, "apply", id, "--undo")
	equal(w, "the files", w.disk("answer.txt")+w.disk("notes")+w.git("show", ":notes"), "41\nworking\nstaged")
}

func TestAFullDiskCostsNothingAndCanBeCleared(t *testing.T) {
	small := testenv.OnSmallDisk(t, "24m")
	if small == "" {
		return
	}
	w := newWorld(t, answerProject, turns(bash("seq 200000 >> draft").And(fix), done))
	w.exec("cp", "-a", w.repo, small)
	w.repo = small + "/project"
	w.write(files{"draft": "uncommitted " + rand.Text() + "\n"})
	id := w.ends(contracts.Verified, simple("--include-dirty")...).Mission
	before := w.work()
	testenv.FillDisk(t, small, 800<<10) // There is room for the objects, and not for the files.
	w.contains(w.exits(2, "apply", id).stderr, "space", "nothing was changed")
	equal(w, "after running out of room", w.work(), before)
	testenv.FillDisk(t, small, 8<<20)
	w.exits(0, "apply", id)
	w.exits(0, "apply", id, "--undo")
	equal(w, "after undoing", w.work(), before)

	w.exec("sh", "-c", "rm -r "+w.home+"/receipts; cp -a "+w.home+" "+small)
	w.env = append(w.env, "R1_HOME="+small+"/state")
	for _, args := range [][]string{{"list"}, {"status", id}, {"gc", "--dry-run"}, {"gc"}, {"gc", id}, {"status", id}} {
		testenv.FillDisk(t, small, 0)
		w.exits(0, args...)
	}
	w.contains(w.exits(0, "status", id).stdout, "r1 gc has dropped")
	w.contains(w.exits(0, "ledger", "verify").stdout, "intact")
}

func TestYourCommitsOnTheBranchAreGatedAndDelivered(t *testing.T) {
	w := newWorld(t, answerProject, turns(fix, done))
	var body syncBuffer
	hub := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		var pull struct{ Body string }
		_ = json.NewDecoder(r.Body).Decode(&pull)
		fmt.Fprint(&body, pull.Body)
		fmt.Fprint(out, `{"html_url": "https://github.com/acme/shop/pull/3"}`)
	}))
	defer hub.Close()
	w.env = append(w.env, "GITHUB_TOKEN=dummy-hub-token-1", "GITHUB_API_URL="+hub.URL, "GITHUB_REPOSITORY=acme/shop")
	w.git("clone", "-q", "--bare", ".", "../hub.git")
	w.git("remote", "add", "origin", w.dir+"/hub.git")
	r := w.ends(contracts.Verified, simple()...)

	w.git("checkout", "-q", r.Branch)
	w.commit(files{"answer.txt": "43\n"})
	w.git("checkout", "-q", "main")
	w.contains(w.exits(1, "apply", r.Mission).stderr, "commits of your own", "rejected")

	w.git("checkout", "-q", r.Branch)
	w.git("reset", "-q", "--hard", r.Commit)
	w.write(files{"NOTES.md": "mine\n"})
	w.git("add", ".")
	w.git("commit", "-q", "--amend", "--no-edit")
	w.git("checkout", "-q", "main")
	w.contains(w.exits(0, "apply", r.Mission, "--squash").stdout, "your commits on "+r.Branch, "verified again")
	equal(w, "the files", w.disk("answer.txt")+w.disk("NOTES.md"), "42\nmine\n")
	w.exits(0, "pr", r.Mission)
	equal(w, "what was pushed", w.git("-C", "../hub.git", "rev-parse", r.Branch), w.git("rev-parse", r.Branch))
	w.contains(body.String(), "verified again")
}

func TestASquashGoesThroughYourHooks(t *testing.T) {
	w := newWorld(t, answerProject, turns(bash("echo draft > NOTES.md").And(fix), done))
	id := w.ends(contracts.Verified, simple()...).Mission
	w.write(files{"staged": "mine\n"})
	w.git("add", "staged")
	before := w.work()

	w.hook("pre-commit", "git diff --cached --name-only | xargs echo refusing; exit 1")
	w.contains(
		w.exits(2, "apply", id, "--squash").stderr,
		"refusing NOTES.md answer.txt\n",
		"pre-commit",
		"nothing was changed",
	)
	equal(w, "after a refusal", w.work(), before)
	for _, signal := range []string{"INT", "KILL"} {
		w.hook("pre-commit", "kill -"+signal+" $PPID; test "+signal+" = KILL || exec sleep 60")
		w.r1("apply", id, "--squash")
		w.contains(w.exits(2, "apply", id, "--undo").stderr, "nothing to undo")
		equal(w, "after SIG"+signal, w.work(), before)
	}

	w.hook("pre-commit", "echo tidied >> NOTES.md; git add NOTES.md")
	w.hook("commit-msg", `grep -q '^fix:' "$1" && echo 'Change-Id: I1' >> "$1"`)
	w.hook("post-commit", "echo committed")
	w.contains(w.exits(2, "apply", id, "--squash").stderr, "commit-msg", "--message")
	r := w.exits(0, "apply", id, "--squash", "-m", "fix: the answer")
	w.contains(r.stdout+r.stderr, "what your hooks changed, and verified again", "committed\n")
	w.contains(w.git("log", "-1", "--format=%B"), "fix: the answer", "Change-Id: I1")
	equal(w, "the checkout", w.git("status", "--short")+w.disk("NOTES.md"), "A  stageddraft\ntidied\n")
	w.exits(0, "apply", id, "--undo")
	equal(w, "after undoing", w.work(), before)
}
