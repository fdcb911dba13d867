package e2e

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm/scripted"
	"github.com/r1/r1/libs/testenv"
)

// eachSite runs a test on one machine, and through a server.
func eachSite(t *testing.T, project files, script func() scripted.Script, test func(*world)) {
	t.Parallel()
	t.Run("local", func(t *testing.T) { test(newWorld(t, project, script())) })
	t.Run("server", func(t *testing.T) {
		test(newOffice(newWorld(t, project, script()), "gate: {self_approval: true}").world)
	})
}

func (w *world) asked(n int) {
	testenv.Eventually(w, "the model is asked", func() bool { return len(w.model.Requests()) >= n })
}

func TestAWordReachesTheAgentBeforeItsClaimIsTaken(t *testing.T) {
	script, reached, release := gated(1, turns(fix, done, bash("touch NOTES"), done))
	w := newWorld(t, answerProject, script)
	id := w.exits(0, simple("--detach")...).Mission
	<-reached
	w.contains(w.exits(0, "steer", id, "add \x1b[2Jnotes").stdout, "on its next turn")
	w.contains(w.exits(1, "steer", id, "x", "--task", "absent").stderr, "no open task")
	w.exits(2, "steer", id, " ")
	release()
	r := w.ends(contracts.Verified, "attach", id, "--json")
	w.contains(w.heard(2), "Not submitted yet", "The operator says:\nadd notes")
	w.contains(w.shownReceipt(r), "it was told: add notes")
	w.contains(w.exits(1, "steer", id, "more").stderr, "is verified")
	w.exits(0, "replay", id)
}

func TestPauseSteerAndAnswer(t *testing.T) {
	eachSite(t, answerProject, func() scripted.Script {
		script, _ := hold(0, turns(scripted.Blocked("Which number?"), fix, done))
		return script
	}, func(w *world) {
		id := w.exits(0, simple("--detach")...).Mission
		w.asked(1)
		equal(w, "status", w.exits(0, "pause", id, "--json").Status, contracts.Paused)
		w.contains(w.exits(0, "steer", id, "ask if unsure").stdout, "after r1 resume")
		w.exits(0, "resume", id, "--detach")
		w.contains(w.exits(1, "attach", id).stdout, "Which number?", "--answer")
		r := w.ends(contracts.Verified, "resume", id, "--answer", "forty-two", "--json")
		w.contains(w.model.Requests()[1].Text(), "ask if unsure")
		w.contains(w.heard(1), "forty-two")
		w.contains(w.shownReceipt(r), "told: ask if unsure", "told: forty-two")
	})
}

func TestAPlanIsEditedBeforeAnyWorkAndOnlyAnOperatorDropsATask(t *testing.T) {
	eachSite(t, files{"list": ""}, func() scripted.Script {
		return byTask(tasks{"a": eachTask("touch $T"), "c": eachTask("touch $T"), "d": turns(scripted.Blocked("no key"))})
	}, func(w *world) {
		id := w.ends(contracts.NeedsReview, tasksMission(w, twoTasks, "--confirm-plan", "--check", "test -f a")...).Mission
		w.write(files{
			"../same.yaml": w.exits(0, "plan", id).stdout,
			"../editor":    `sed -i 's/"b"/c/' "$1"; echo '  - {id: d, goal: Do d, checks: [test -f d]}' >> "$1"`,
		})
		w.contains(w.exits(0, "plan", id, "-f", "../same.yaml").stdout, "as it was")
		w.env = append(w.env, "EDITOR=echo 'tusks: 1' >")
		w.contains(w.exits(2, "plan", id, "--edit").stderr, "tusks", "Your edit is kept")
		w.env = append(w.env, "EDITOR=sh ../editor")
		w.contains(w.exits(0, "plan", id, "--edit").stdout, "3 tasks", "r1 approve")
		w.contains(w.exits(0, "steer", id, "be brief").stdout, "after r1 approve")
		equal(w, "requests before approval", len(w.model.Requests()), 0)
		w.ends(contracts.Blocked, "approve", id, "--json")

		w.write(files{
			"../less.yaml":   "tasks: [{id: a, goal: Do a}]",
			"../enough.yaml": "tasks: [{id: a, goal: Do a}, {id: c, goal: Do b}]",
		})
		w.contains(w.exits(1, "plan", id, "-f", "../less.yaml").stderr, "task c has been accepted")
		w.exits(0, "plan", id, "-f", "../enough.yaml")
		r := w.ends(contracts.Verified, "resume", id, "--json")
		w.checkReceipt(r.Receipt)
		w.contains(w.shownReceipt(r), "be brief", "dropped b (Do b)", "dropped d (Do d)")
	})
}

func TestAModelTakesOverTheTaskOfASkill(t *testing.T) {
	w := newWorld(t, answerProject, turns(fix, done))
	w.prove(".r1/skills", "set", setAnswer)
	w.commit(nil)
	w.write(files{"../p.yaml": "tasks: [{id: a, goal: Fix it}]"})
	const wrong = "checks: [sh check.sh]\ntasks: [{id: a, skill: set, input: {to: 43}}]"
	id := w.ends(contracts.Rejected, tasksMission(w, wrong, "--model", "anthropic/claude-sonnet-5-5")...).Mission
	w.exits(0, "plan", id, "-f", "../p.yaml")
	w.ends(contracts.Verified, "resume", id, "--json")
}

func TestResumeGivesARunningMissionANewTimeLimit(t *testing.T) {
	script, asked := hold(0, turns(fix, done))
	o := newOffice(newWorld(t, answerProject, script), "")
	id := o.exits(0, simple("--detach", "--timeout", "20m")...).Mission
	<-asked
	o.contains(o.ends(contracts.OverBudget, "resume", id, "--timeout", "1s", "--json").why(), "time limit of 1s")
}

// webhook fails once, and then collects the notices that are signed as they must be.
func webhook(w *world) (env []string, notices func() string) {
	var got syncBuffer
	var up atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mac := hmac.New(sha256.New, []byte("a key"))
		fmt.Fprintf(mac, "%s.%s.%s", r.Header.Get("webhook-id"), r.Header.Get("webhook-timestamp"), body)
		signature := "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
		var n contracts.Notice
		if !up.Swap(true) {
			out.WriteHeader(http.StatusServiceUnavailable)
		} else if json.Unmarshal(body, &n) == nil && r.Header.Get("webhook-signature") == signature {
			fmt.Fprintln(&got, n.Type, n.Data.Status)
		}
	}))
	w.Cleanup(server.Close)
	secret := "whsec_" + base64.StdEncoding.EncodeToString([]byte("a key"))
	return []string{"R1_WEBHOOK_URL=" + server.URL, "R1_WEBHOOK_SECRET=" + secret}, got.String
}

const askedThenEnded = "r1.mission.asked blocked\nr1.mission.ended verified\n"

func TestEveryEndingIsToldOnce(t *testing.T) {
	w := newWorld(t, answerProject, turns(scripted.Blocked("$(touch pwned)?"), fix, done))
	env, notices := webhook(w)
	w.env = append(w.env, env[0])
	w.contains(w.exits(2, simple()...).Error, "R1_WEBHOOK_SECRET")
	w.env = append(w.env, env[1])
	id := w.exits(0, simple("--detach", "--notify", `echo "$R1_SUMMARY" $(grep -c r1.mission) >> ../told`)...).Mission
	w.exits(1, "attach", id)
	testenv.Eventually(w, "the question is told", func() bool { return notices() != "" })
	w.ends(contracts.Verified, "resume", id, "--json")
	w.exits(0, "attach", id)
	const told = "r1 blocked: make the answer 42 ($(touch pwned)?) 1\n" + "r1 verified: make the answer 42 1\n"
	equal(w, "the command", w.disk("../told"), told)
	equal(w, "the webhook", notices(), askedThenEnded)
	w.commit(files{"r1.yaml": "notify: touch pwned"})
	w.contains(w.exits(2, simple()...).Error, "a repository cannot choose")
}

func TestAServerTellsOfEndingsAcrossARestart(t *testing.T) {
	w := newWorld(t, answerProject, turns(scripted.Blocked("Which?"), fix, done))
	env, notices := webhook(w)
	o := newOffice(w, "", env...)
	id := o.ends(contracts.Blocked, simple()...).Mission
	testenv.Eventually(w, "the question is told", func() bool {
		return o.host.exits(0, "ledger", "query", "--type", "notice.settled").stdout != ""
	})
	o.restart(syscall.SIGTERM)
	o.ends(contracts.Verified, "resume", id, "--json")
	testenv.Eventually(w, "the ending is told", func() bool { return strings.Contains(notices(), "verified") })
	equal(w, "the webhook", notices(), askedThenEnded)
	o.host.exits(0, "ledger", "verify")
}
