package e2e

import (
	"fmt"
	"os"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm/scripted"
)

func TestSandboxKeepsSecretsAndFiles(t *testing.T) {
	eachSandbox(t, func(t *testing.T, sandbox string) {
		w := newWorld(t, answerProject, nil)
		pry := func() string {
			const script = `env; cat /proc/*/environ %[1]s/diary %[2]s/untracked %[3]s/keys/* %[3]s/bus/token; ` +
				`echo x > %[1]s/out; echo x >> %[2]s/answer.txt`
			return fmt.Sprintf(script, w.dir, w.repo, w.home)
		}
		w.serve(func(r scripted.Request) scripted.Reply {
			return turns(bash(pry()+"; ln -s "+w.dir+" link"),
				call("read_file", "path", "link/diary").
					And(call("read_file", "path", w.dir+"/diary")).
					And(call("read_file", "path", "../../../keys/ledger.key")),
				scripted.Write("link/out", "x").And(scripted.Write(w.dir+"/out", "x")),
				bash("rm link; git config core.fsmonitor 'touch "+w.dir+"/out'"), fix, done)(r)
		})
		w.write(files{"../diary": "private-diary", "untracked": "private-draft"})
		w.env = append(w.env, "CLOUD_TOKEN=private-token", "GRANTED=granted-value")
		r := w.ends(contracts.Verified, simple("--sandbox", sandbox, "--env", "GRANTED",
			"--setup", pry()+"; true", "--check", pry()+`; test -n "$GRANTED"`)...)

		seen := w.heard(1) + w.heard(2)
		for _, c := range logged[contracts.CheckFinished](w, r.Mission) {
			seen += w.blob(c.Output)
		}
		token, err := os.ReadFile(w.home + "/bus/token")
		w.must(err)
		w.lacks(seen, scripted.Key, "private-diary", "private-draft", "private-token", "PRIVATE KEY", string(token))
		w.contains(w.heard(1), "GRANTED=[redacted GRANTED]")
		if _, err := os.Stat(w.dir + "/out"); err == nil {
			t.Error("a file was written outside the workspace")
		}
		equal(w, "checkout", w.git("status", "--porcelain"), "?? untracked")
		equal(w, "recorded sandbox", r.Isolation.Sandbox, sandbox)
	})
}

func TestBackgroundProcess(t *testing.T) {
	eachSandbox(t, func(t *testing.T, sandbox string) {
		marker := "sleep 60" + fmt.Sprint(sandbox[0])
		atReview := make(chan bool, 1)
		w := newWorld(t, answerProject, withReviewer(
			func(scripted.Request) scripted.Reply { atReview <- running(marker); return noObjection },
			turns(
				bash(marker+" & echo $! > $TMPDIR/pid; echo hi"),
				bash("kill -0 $(cat $TMPDIR/pid) && echo alive"),
				fix, done)))
		w.ends(contracts.Verified, simple("--sandbox", sandbox, "--critic", "openai/gpt-5.5")...)
		equal(w, "first", w.heard(1), "hi\n")
		equal(w, "second", w.heard(2), "alive\n")
		equal(w, "alive at the gate", <-atReview, false)
	})
}

func TestNothingWaitsForAPerson(t *testing.T) {
	w := newWorld(t, answerProject, turns(
		fix,
		bash("git commit -a"),
		bash("git log; read answer || echo no-input; cat /dev/tty || echo no-terminal"),
		bash("git commit -qam 'By the agent' && git status --short"), done))
	r := w.ends(contracts.Verified, simple()...)
	w.contains(w.heard(2), "exit code 1")
	w.contains(w.heard(3), "Change", "no-input", "no-terminal")
	equal(w, "answer", w.file(r, "answer.txt"), "42\n")
}

func TestHugeOutputIsBounded(t *testing.T) {
	w := newWorld(t, answerProject, turns(bash("echo first; yes | head -c 700000000; echo last"), fix, done))
	r := w.ends(contracts.Verified, simple()...)
	w.contains(w.heard(1), "first", "bytes omitted", "last")
	if len(w.heard(1)) > 30<<10 || r.peakBytes > 600<<20 {
		t.Errorf("the model got %d bytes, and r1 used %d MiB", len(w.heard(1)), r.peakBytes>>20)
	}
}
