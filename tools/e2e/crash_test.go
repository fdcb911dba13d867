package e2e

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm/scripted"
	"github.com/r1/r1/libs/testenv"
)

// crashStride is how many events lie between the points at which a mission is killed.
func crashStride() int {
	if os.Getenv("R1_CHAOS") != "" {
		return 1
	}
	return 7
}

// The mission is killed as soon as a follower has seen its nth event.
func TestKillAtAnyStepThenResume(t *testing.T) {
	t.Parallel()
	const events = 50
	script := everyRole(turns(bash("echo x >> log"), done, bash("echo y >> log").And(fix), done))
	for n := 1; n <= events; n += crashStride() {
		t.Run(fmt.Sprint("after event ", n), func(t *testing.T) {
			w := newWorld(t, answerProject, script)
			p := w.start("run", "fix it", "--check", "sh check.sh", "--json")
			p.stderr.await(t, "mission")
			watch(w, n, func() { _ = p.Process.Kill() })
			p.wait()
			w.serve(script) // The first server may yet count a request of the dead process.
			recorded := len(logged[contracts.ModelReplied](w, "latest"))

			r := w.ends(contracts.Verified, "resume", "latest", "--json")
			equal(w, "log", w.file(r, "log"), "x\ny\n")
			equal(w, "files", w.changed(r), "answer.txt\nlog")
			const replies = 7
			equal(w, "requests after the kill", len(w.model.Requests()), replies-recorded)
		})
	}
}

func TestKillDuringACommand(t *testing.T) {
	eachSandbox(t, func(t *testing.T, sandbox string) {
		nap := fmt.Sprint("150.", len(sandbox))
		w := newWorld(t, answerProject, turns(bash("echo x >> f; sleep $NAP"), fix, done))
		w.env = append(w.env, "NAP="+nap)
		p := w.start(simple("--sandbox", sandbox, "--env", "NAP")...)
		testenv.Eventually(t, "the command runs", func() bool { return running("sleep " + nap) })
		w.must(p.Process.Kill())
		p.wait()
		w.env = append(w.env, "NAP=0")
		equal(w, "status", w.r1("status", "latest", "--json").Status, contracts.Paused)
		r := w.ends(contracts.Verified, "resume", "latest", "--sandbox", sandbox, "--json")
		equal(w, "f", w.file(r, "f"), "x\n")
		w.contains(w.heard(1), "interrupted")
	})
}

// persistent is turns, but makes a call again when it is told that two faults kept it from being run.
func persistent(replies ...scripted.Reply) scripted.Script {
	return func(r scripted.Request) scripted.Reply {
		return replies[min(r.Turn()-strings.Count(r.Text(), "was interrupted twice"), len(replies)-1)]
	}
}

func TestACallThatIsKilledTwiceIsLeftToTheModel(t *testing.T) {
	w := newWorld(t, answerProject, persistent(bash("echo x >> f; sleep $NAP"), fix, done))
	for i, args := range [][]string{simple("--env", "NAP"), {"resume", "latest"}} {
		nap := fmt.Sprint("151.", i)
		w.env = append(w.env, "NAP="+nap)
		p := w.start(args...)
		testenv.Eventually(t, "the command runs", func() bool { return running("sleep " + nap) })
		w.must(p.Process.Kill())
		p.wait()
	}
	w.env = append(w.env, "NAP=0")
	r := w.ends(contracts.Verified, "resume", "latest", "--json")
	w.contains(w.heard(1), "not run again")
	equal(w, "f", w.file(r, "f"), "x\n")
}

func TestStashesAndBranchesOutliveAKill(t *testing.T) {
	script, asked := hold(3, turns(
		bash("git checkout -qb aside; echo x > log; git add log; git commit -qm Aside; "+
			"git checkout -q work; git branch -m work/fix; git pack-refs --all"),
		fix,
		bash("git stash"),
		bash("git stash pop && git merge -q aside"), done))
	w := newWorld(t, answerProject, script)
	p := w.start(simple()...)
	<-asked
	w.must(p.Process.Kill())
	p.wait()
	r := w.ends(contracts.Verified, "resume", "latest", "--json")
	equal(w, "files", w.changed(r), "answer.txt\nlog")
	w.exits(0, "replay", r.Mission)
}

func TestKillLeavesNoProcess(t *testing.T) {
	eachSandbox(t, func(t *testing.T, sandbox string) {
		marker := "sleep 70" + fmt.Sprint(len(sandbox))
		w := newWorld(t, answerProject, turns(bash("setsid "+marker+" & "+marker)))
		p := w.start(simple("--sandbox", sandbox)...)
		testenv.Eventually(t, "the command runs", func() bool { return running(marker) })
		w.must(p.Process.Kill())
		testenv.Eventually(t, "the command is dead", func() bool { return !running(marker) })
	})
}

func TestCtrlCPauses(t *testing.T) {
	script, asked := hold(1, turns(fix, done))
	w := newWorld(t, answerProject, script)
	p := w.start(simple()...)
	<-asked
	w.contains(w.r1("resume", "latest").stderr, "another r1 is running")
	w.must(p.Process.Signal(os.Interrupt))
	p.ends(contracts.Paused)
	equal(w, "status", w.r1("status", "latest", "--json").Status, contracts.Paused)
	equal(w, "requests while only reading", len(w.model.Requests()), 2)
	w.ends(contracts.Verified, "resume", "latest", "--json")
}

func TestAMissionUnderNohupOutlivesItsTerminal(t *testing.T) {
	script, reached, release := gated(1, turns(fix, done))
	w := newWorld(t, answerProject, script)
	r1 := w.program
	w.program = "nohup"
	p := w.start(append([]string{r1}, simple()...)...)
	<-reached
	w.must(p.Process.Signal(syscall.SIGHUP))
	release()
	p.ends(contracts.Verified)
}

func TestCancelFromAnotherProcess(t *testing.T) {
	script, asked := hold(1, turns(fix, done))
	w := newWorld(t, answerProject, script)
	p := w.start(simple()...)
	<-asked
	follower := w.start("events", "latest", "--follow")
	equal(w, "status", w.r1("status", "latest", "--json").Status, contracts.Running)
	equal(w, "cancel", w.r1("cancel", "latest").exit, 0)
	r := p.ends(contracts.Cancelled)
	equal(w, "kept work", w.file(r, "answer.txt"), "42\n")
	equal(w, "followed", follower.wait().stdout, w.r1("events", "latest").stdout)
	w.ends(contracts.Cancelled, "resume", "latest", "--json")
}

func TestMissionOutlivesTheProcessThatHostsTheBus(t *testing.T) {
	hostAsked, guestAsked, hostGone := make(chan struct{}), make(chan struct{}), make(chan struct{})
	w := newWorld(t, answerProject, func(r scripted.Request) scripted.Reply {
		if strings.Contains(r.System, "host the bus") {
			close(hostAsked)
			<-r.Gone
		} else if r.Turn() == 0 {
			close(guestAsked)
			<-hostGone
		}
		return turns(fix, done)(r)
	})
	host := w.start("run", "host the bus", "--no-plan")
	<-hostAsked
	guest := w.start(simple()...)
	<-guestAsked
	w.must(host.Process.Kill())
	close(hostGone)
	guest.ends(contracts.Verified)
	w.contains(w.r1("list").stdout, "verified", "paused")
}

func TestManyMissionsShareANewHome(t *testing.T) {
	w := newWorld(t, answerProject, turns(fix, done))
	var all []*process
	for range 4 {
		all = append(all, w.start(simple()...))
	}
	w.write(files{"../trust.json": w.r1("keys", "export").stdout})
	for _, p := range all {
		equal(w, "receipt", w.r1("receipt", "verify", p.ends(contracts.Verified).Receipt, "--trust", "../trust.json").exit, 0)
	}
	equal(w, "requests", len(w.model.Requests()), 8)
}
