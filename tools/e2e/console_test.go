//go:build integration

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm/scripted"
	"github.com/r1/r1/libs/testenv"
	"github.com/r1/r1/services/host"
)

// ui starts r1 ui, and returns its link.
func (w *world) ui() string {
	p := w.start("ui")
	testenv.Eventually(w, "the link is printed", func() bool { return strings.HasSuffix(p.stdout.String(), "\n") })
	return strings.Fields(p.stdout.String())[1]
}

var calendarProject = files{
	"dates.py": "def is_leap(year):\n    return year % 4 == 0\n",
	"test_dates.py": `import unittest

import dates


class Dates(unittest.TestCase):
    def test_century(self):
        self.assertFalse(dates.is_leap(1900))

    def test_ordinary(self):
        self.assertTrue(dates.is_leap(2024))
`,
}

const calendarMission = `goal: Fix leap years, and add month lengths and week numbers
checks: [python3 -m unittest]
tasks:
  - {id: leap, goal: Apply the century rule, checks: [python3 -m unittest -k century]}
  - {id: months, goal: Add days_in_month, after: [leap], checks: [python3 -c "import months"]}
  - {id: weeks, goal: Add ISO week numbers, after: [leap], checks: [python3 -c "import weeks"]}
  - {id: readme, goal: Describe the new functions, after: [months, weeks], checks: [test -f README.md]}
`

func TestRealConsoleFollowsAMissionToItsApproval(t *testing.T) {
	testenv.Need(t, "python3")
	write := func(path, content, summary string) scripted.Script {
		return turns(scripted.Write(path, content), scripted.Done(summary))
	}
	readme, reached, release := gated(1, write("README.md", "# Dates\n", "Describe the functions"))
	const (
		centuryRule = "year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)"
		months      = "import calendar\n\n\ndef days_in_month(year, month):\n    return calendar.monthrange(year, month)[1]\n"
	)
	work := byTask(tasks{
		"leap": turns(
			scripted.Say("I'll start with the failing test.").
				And(bash("python3 -m unittest; echo '# Calendar rules.' >> dates.py")),
			scripted.Done("Fixed it. All tests pass."),
			call("edit_file", "path", "dates.py", "old", "year % 4 == 0", "new", centuryRule),
			scripted.Done("Apply the century rule")),
		"months": write("months.py", months, "Add days_in_month"),
		"weeks":  write("weeks.py", "def week(day):\n    return day.isocalendar().week\n", "Add week numbers"),
		"readme": readme,
	})
	w := newWorld(t, calendarProject, func(r scripted.Request) scripted.Reply {
		if r.Offers("submit_review") && strings.Contains(r.Text(), "# Dates") && strings.Contains(r.Text(), "isocalendar") {
			return scripted.CallJSON("submit_review", `{"findings": [
				{"severity": "review", "file": "weeks.py", "line": 2, "message": "No test covers the first week of a year."}]}`)
		}
		return work(r)
	})
	w.env = append(w.env, "R1_OPERATOR=dev")
	w.write(files{"../mission.yaml": calendarMission})
	b := newBrowser(w)
	b.open(w.ui())
	b.shows("No mission yet")
	w.lacks(b.eval("location.href"), "token")

	id := w.exits(0, "run", "-f", "../mission.yaml", "--parallel", "2", "--detach", "--json").Mission
	b.shows("Fix leap years")
	b.press("running")
	b.shows("3 of 4", "weeks")
	<-reached
	b.look("running")
	b.enter("Tell the agent", "Keep it short")
	b.press("Steer")
	b.shows("Sent.")
	release()
	b.shows("needs review", "No test covers the first week")
	w.contains(w.model.Requests()[len(w.model.Requests())-1].Text(), "Keep it short")
	b.look("overview")
	for _, tab := range [][2]string{
		{"Timeline", "goes back to the executor"},
		{"Transcript", "I'll start with"},
		{"Diff", "year % 400"},
		{"Tests", "test_century"},
		{"Findings", "weeks.py"},
		{"Plan", "Save plan"},
	} {
		b.press(tab[0])
		b.shows(tab[1])
		b.look(strings.ToLower(tab[0]))
	}

	b.press("Review")
	b.shows("Read the diff")
	b.look("review")
	b.enter("Your reason", "Weeks come from the standard library")
	b.press("Approve")
	b.shows("Nothing is waiting")
	r := w.ends(contracts.Verified, "attach", id, "--json")
	w.contains(w.shownReceipt(r), "Weeks come from the standard library", "Keep it short")
	w.pack(0, "seed")
	b.press("Packs")
	b.shows("ledger-ops", "ledger_audit_query_runtime")
	b.look("packs")
	b.press("Missions")
	b.shows("verified")
	b.look("missions")
	b.press("verified")
	b.shows("r1 apply " + id)
	b.look("verified")
	b.press("Receipt")
	b.shows("checked its signatures", r.Tree[:12])
	b.look("receipt")

	background := func() string { return b.eval("getComputedStyle(document.body).backgroundColor") }
	light := background()
	b.press("Switch between")
	equal(w, "the dark theme differs", background() != light, true)
	b.resize(375, 740)
	for _, tab := range [][2]string{
		{"Overview", "Evidence"},
		{"Diff", "year % 400"},
		{"Timeline", "goes back"},
		{"Transcript", "I'll start with"},
		{"Tests", "test_century"},
		{"Receipt", "checked its signatures"},
		{"Missions", "Any status"},
	} {
		b.press(tab[0])
		b.shows(tab[1])
		b.look("phone-" + strings.ToLower(tab[0]))
	}
}

const markup = `</script><img src=x onerror="window.ran=1"><a href="javascript:window.ran=1">x</a>`

func TestRealConsoleSendsAMissionBackAndRejectsIt(t *testing.T) {
	w := newWorld(t, answerProject, byTask(tasks{"a": turns(fix, done), "repair": turns(bash("echo 42 > second"), done)}))
	run := tasksMission(w, "goal: Fix it\ntasks: [{id: a, goal: Fix it}]", "--confirm-plan")
	id := w.ends(contracts.NeedsReview, run...).Mission
	b := newBrowser(w)
	b.open(w.ui())
	b.shows("Fix it")
	b.press("needs review")
	b.shows("Approve plan")
	b.press("Plan")
	b.shows("Save plan")
	b.eval(`{
		const plan = document.querySelector("textarea.code");
		plan.value = plan.value.replace("Fix it", "Fix it gently");
	}`)
	b.press("Save plan")
	testenv.Eventually(t, "the plan is saved", func() bool {
		edited := len(logged[contracts.PlanEdited](w, id)) == 1
		return edited && w.r1("status", id, "--json").Status == contracts.NeedsReview && !running("__attend "+id)
	})
	w.ends(contracts.NeedsReview, "approve", id, "--json")
	w.contains(w.model.Requests()[0].Body, "Fix it gently")

	b.press("Review")
	b.shows("Read the diff", "Steer and retry")
	b.enter("Your reason", "Keep a second copy")
	b.press("Steer and retry")
	testenv.Eventually(t, "it is resumed", func() bool { return len(logged[contracts.TaskClaimed](w, id)) > 1 })
	r := w.ends(contracts.NeedsReview, "attach", id, "--json")
	w.contains(w.model.Requests()[2].Body, "Keep a second copy")
	testenv.Eventually(t, "its process ends", func() bool { return !running("__attend " + id) })
	b.press("Missions")
	b.shows("Any status")
	b.press("Review")
	b.shows("why an earlier result was rejected", "Reject")
	time.Sleep(time.Second) // The page ignores a press that follows a change sooner than a person could have read it.
	b.press("Reject")
	b.shows("Nothing is waiting")
	equal(w, "what was rejected", w.ends(contracts.Rejected, "attach", id, "--json").Tree, r.Tree)
}

func TestRealConsoleKeepsTextAsTextAndObeysNoOtherOrigin(t *testing.T) {
	writesMarkup := scripted.Say(markup).And(scripted.Write("<img src=x>.txt", markup))
	o := newOffice(newWorld(t, answerProject, turns(writesMarkup, scripted.Blocked(markup), fix, done)), "")
	id := o.ends(contracts.Blocked, oneTask(markup, "--check", "sh check.sh")...).Mission
	b := newBrowser(o.world)
	inert := func() {
		for _, tab := range []string{"Overview", "Timeline", "Transcript", "Diff", "Findings", "Plan", "Receipt"} {
			b.press(tab)
			testenv.Eventually(t, tab+" loads", func() bool { return !strings.Contains(b.pageText(), "Loading…") })
			b.shows(markup)
			made := b.eval(`[window.ran, document.querySelectorAll("img, a[href^=java]").length]`)
			equal(o.world, "elements from text in "+tab, made, ",0")
		}
	}
	b.open(o.url + "/#/missions/" + id)
	b.shows("Sign in")
	b.keys("wrong\r")
	b.shows("not accepted")
	b.keys(adminToken + "\r")
	b.shows("Resume")
	inert()

	other := httptest.NewServer(answers("<!doctype html>Elsewhere"))
	defer other.Close()
	b.open(other.URL)
	cancel := fmt.Sprintf("%s/v1/missions/%s/cancel", o.url, id)
	equal(o.world, "requests from another origin", b.eval(fmt.Sprintf(`Promise.allSettled([
		fetch(%[1]q, {method: "POST", mode: "no-cors", credentials: "include"}),
		fetch(%[1]q, {method: "POST", headers: {Authorization: "Bearer %[2]s"}}),
		fetch(%[3]q),
	]).then((all) => all.slice(1).map((r) => r.status))`, cancel, adminToken, o.url+"/v1/missions")), "rejected,rejected")
	equal(o.world, "status", o.r1("status", id, "--json").Status, contracts.Blocked)
	_, header, _ := o.request(http.MethodGet, "/", "", "")
	o.contains(header.Get("Content-Security-Policy"), "frame-ancestors 'none'")

	b.open(o.url + "/#/review")
	b.shows("Resume")
	b.enter("Answer the agent", "forty-two")
	b.press("Resume")
	b.shows("Nothing is waiting")
	o.ends(contracts.Verified, "attach", id, "--json")
	o.contains(o.heard(2), "forty-two")

	o.exits(0, "report", id, "-o", "../report.html")
	o.must(o.server.Process.Kill())
	b.open("file://" + o.dir + "/report.html")
	b.shows("Mission report", "verified")
	inert()
}

func TestRealConsoleShowsTenThousandEvents(t *testing.T) {
	w := newWorld(t, nil, nil)
	home, err := host.Open(w.env)
	w.must(err)
	defer home.Close()
	next := growing(w, home)
	for range 10_000 {
		next()
	}
	b := newBrowser(w)
	b.open(w.ui())
	b.shows("grow")
	b.press("paused")
	b.shows("3,333 of")
	for _, tab := range [][2]string{{"Timeline", "step 3332"}, {"Transcript", "Show earlier"}} {
		b.press(tab[0])
		b.shows("Show earlier", tab[1])
		b.press("Show earlier")
		equal(w, "a page's worth of elements in "+tab[0], b.eval(`document.querySelectorAll("*").length < 3000`), "true")
	}
	b.press("Timeline")
	b.enter("Filter the timeline", "step 17 ")
	b.shows("1 line")
}
