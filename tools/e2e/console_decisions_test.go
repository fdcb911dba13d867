//go:build integration

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm/scripted"
	"github.com/r1/r1/libs/testenv"
)

// point is a place in the window.
type point struct{ x, y float64 }

// place returns the middle of the control with a label, in the card or row that has a text, once it takes clicks.
func (b *browser) place(within, label string) (p point) {
	b.Helper()
	script := fmt.Sprintf(`{
		const area = [...document.querySelectorAll("main, .card, li")].findLast((e) => e.innerText.includes(%q));
		const control = [...area?.querySelectorAll("button, a") ?? []].find((e) => e.innerText.includes(%q));
		const box = control && !control.ariaDisabled && control.getBoundingClientRect();
		box ? (box.x + box.width / 2) + " " + (box.y + box.height / 2) : "";
	}`, within, label)
	testenv.Eventually(b, label+" is there", func() bool {
		_, err := fmt.Sscan(b.eval(script), &p.x, &p.y)
		return err == nil
	})
	return p
}

func (b *browser) hover(p point) { b.do(chromedp.MouseEvent("mouseMoved", p.x, p.y)) }

func (b *browser) click(p point) { b.do(chromedp.MouseClickXY(p.x, p.y)) }

func (b *browser) ctrlEnter() {
	b.do(chromedp.KeyEvent(kb.Enter, chromedp.KeyModifiers(chromedp.ModifierCtrl)))
}

// drops waits until the page no longer has a text.
func (b *browser) drops(text string) {
	b.Helper()
	testenv.Eventually(b, text+" goes", func() bool {
		return !strings.Contains(b.eval("document.body.innerText"), text)
	})
}

func (b *browser) answered() { b.drops("Sending…") }

// typed returns what the page's boxes hold.
func (b *browser) typed() string {
	return b.eval(`[...document.querySelectorAll("textarea, input")]
		.filter((e) => e.checkVisibility()).map((e) => e.value)`)
}

// reload loads the page afresh.
func (b *browser) reload() {
	here := b.eval("location.href")
	b.do(chromedp.Navigate("about:blank"))
	b.open(here)
}

// awaitingPlan starts a mission that stops for its plan to be approved.
func awaitingPlan(w *world, goal string) string {
	yaml := fmt.Sprintf("goal: %s\ntasks: [{id: a, goal: Fix it}]", goal)
	return w.ends(contracts.NeedsReview, tasksMission(w, yaml, "--confirm-plan")...).Mission
}

// hurry edits a mission's plan from the command line.
func hurry(w *world, id string) {
	w.env = append(w.env, "VISUAL=sed -i s/Fix.it/Hurry/")
	w.r1("plan", id, "--edit")
}

func decisions(w *world, id string) int { return len(logged[contracts.ReviewDecided](w, id)) }

func TestRealConsoleMovesNothingUnderThePointer(t *testing.T) {
	w := newWorld(t, answerProject, turns(fix, done))
	first, second := awaitingPlan(w, "First"), awaitingPlan(w, "Second")
	b := newBrowser(w)
	b.open(w.ui())
	row := b.place("Second", "Second")
	b.hover(row)
	third := awaitingPlan(w, "Third")
	testenv.Eventually(t, "three wait", func() bool {
		return b.eval(`document.querySelector(".count")?.innerText`) == "3"
	})
	equal(w, "the row's place after another arrived", b.place("Second", "Second"), row)
	b.hover(point{1, 1})
	b.shows("Third")

	b.press("Review")
	button := b.place("Second", "Reject")
	b.hover(button)
	w.exits(0, "cancel", third)
	fourth := awaitingPlan(w, "Fourth")
	b.shows("Fourth")
	b.look("queue")
	equal(w, "the button's place after one card left and one arrived", b.place("Second", "Reject"), button)
	b.click(button)
	b.shows("You rejected it")
	b.click(button)
	b.press("Clear finished")
	w.lacks(b.eval("document.body.innerText"), "Second", "Third")

	// The same button now stands for another plan.
	button = b.place("Fourth", "Approve plan")
	b.hover(button)
	hurry(w, fourth)
	b.shows("new plan")
	equal(w, "the place of the new plan's button", b.place("Fourth", "Approve plan"), button)
	b.click(button)
	b.shows("under your pointer")
	equal(w, "decisions", fmt.Sprint(decisions(w, first), decisions(w, second), decisions(w, fourth)), "0 1 0")
}

func TestRealConsoleApprovesOnlyThePlanThatWasSaved(t *testing.T) {
	w := newWorld(t, answerProject, turns(fix, done))
	id := awaitingPlan(w, "Fix the answer")
	b := newBrowser(w)
	b.open(w.ui())
	b.press("needs review")
	b.enter("Your reason", "No, remove the stub first")
	b.ctrlEnter()
	b.answered()
	equal(w, "decisions after Ctrl-Enter", decisions(w, id), 0)
	b.shows("Nothing was sent")

	b.press("Plan")
	b.shows("Save plan")
	b.reach("The plan")
	b.eval(`{ const e = document.activeElement, at = e.value.indexOf("Fix it") + 6; e.setSelectionRange(at, at) }`)
	b.keys(" gently")
	b.press("Review")
	b.shows("Read the plan")
	b.reload()
	b.press("Approve plan")
	b.shows("not saved")
	equal(w, "decisions with edits unsaved", decisions(w, id), 0)

	hurry(w, id)
	b.shows("new plan")
	b.press("Read the plan")
	b.shows("Someone changed the plan", "Hurry")
	b.look("plan-overtaken")
	w.contains(b.typed(), "Fix it gently", "No, remove the stub first")
	b.press("Replace theirs")
	b.shows("Saved.", "Save plan")
	b.click(b.place("Reject", "Approve plan"))
	w.asked(1)
	w.contains(w.model.Requests()[0].Body, "Fix it gently")
}

func TestRealConsoleKeepsWhatWasTyped(t *testing.T) {
	script, reached, release := gated(0, turns(fix, done))
	w := newWorld(t, answerProject, script)
	id := w.exits(0, tasksMission(w, unproven, "--detach")...).Mission
	defer release()
	<-reached
	b := newBrowser(w)
	b.open(w.ui())
	b.press("running")
	b.enter("Tell the agent", "Keep the API")
	b.press("Pause")
	b.shows("Resume")
	equal(w, "the box after a pause", b.typed(), "Keep the API")
	b.shows("Resume sends it")
	b.reach("Tell the agent")
	b.ctrlEnter()
	b.shows("Nothing was sent")
	b.look("paused")
	b.reload()
	b.press("Resume")
	b.shows("waiting for", "Steer", "Pause")
	testenv.Eventually(t, "the words are sent", func() bool { return b.typed() == "" })
	equal(w, "what the agent is told", logged[contracts.MissionResumed](w, id)[0].Answer, "Keep the API")

	// The work ends while a steer is being written, and the pointer rests on Steer.
	b.enter("Tell the agent", "Do not ship this")
	b.hover(b.place("Pause", "Steer"))
	release()
	b.shows("needs review", "since you began to write")
	b.look("changed")
	b.ctrlEnter()
	b.press("Approve")
	b.shows("Look again")
	equal(w, "the box after the work has ended", b.typed(), "Do not ship this")
	equal(w, "decisions", decisions(w, id), 0)
	w.exits(0, "cancel", id)
	b.shows("was not sent")
	equal(w, "the box after the mission has ended", b.typed(), "Do not ship this")
}

// stalling is a proxy that never answers a request whose address has a text.
type stalling struct {
	url  string
	on   atomic.Value
	held atomic.Int32
}

func newStalling(w *world, to string) *stalling {
	target, err := url.Parse(to)
	w.must(err)
	s, proxy := &stalling{}, httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorHandler = func(out http.ResponseWriter, _ *http.Request, _ error) {
		out.WriteHeader(http.StatusBadGateway)
	}
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if on, _ := s.on.Load().(string); on != "" && strings.Contains(r.URL.String(), on) {
			s.held.Add(1)
			<-r.Context().Done()
			return
		}
		proxy.ServeHTTP(out, r)
	}))
	w.Cleanup(server.Close)
	s.url = server.URL
	return s
}

const unproven = "goal: Fix it\ntasks: [{id: a, goal: Fix it}]"

func TestRealConsoleRetriesWhollyOrNotAtAll(t *testing.T) {
	other, reached, release := gated(0, turns(done))
	o := newOffice(newWorld(t, answerProject, func(r scripted.Request) scripted.Reply {
		switch {
		case strings.Contains(r.Text(), "Keep a second copy"):
			return turns(bash("echo 42 > copy.txt"), done)(r)
		case strings.Contains(r.Text(), "Hold the only place"):
			return other(r)
		}
		return turns(fix, done)(r)
	}), "limits: {running: 1}")
	id := o.ends(contracts.NeedsReview, tasksMission(o.world, unproven)...).Mission
	busy := o.exits(0, "run", "Hold the only place", "--no-plan", "--critic", "rules", "--detach", "--json").Mission
	defer release()
	<-reached
	b := newBrowser(o.world)
	b.open(o.url + "/#/review")
	b.shows("Sign in")
	b.keys(o.token("reviewer", "read,approve", "*") + "\r")
	b.enter("Your reason", "Keep a second copy")
	b.press("Steer and retry")
	b.answered()
	equal(o.world, "decisions after a refused retry", decisions(o.world, id), 0)
	o.exits(0, "cancel", busy)
	b.press("Read the diff")
	b.shows("+42", "was not rejected", "at once")
	b.look("retry-refused")

	b.press("Steer and retry")
	b.shows("needs review", "copy.txt", "Approve")
	status, _, body := o.request(http.MethodPost, "/v1/missions/"+id+"/reject", adminToken, "{}",
		"R1-Console-Stage", "running")
	equal(o.world, "the answer to an order for an earlier stage", status, http.StatusConflict)
	o.contains(body, "has moved on")
	equal(o.world, "decisions", decisions(o.world, id), 1)
}

func TestRealConsoleSaysWhenItIsStaleAndRecovers(t *testing.T) {
	script, reached, release := gated(0, turns(fix, done))
	o := newOffice(newWorld(t, answerProject, script), "")
	id := o.exits(0, tasksMission(o.world, unproven, "--detach")...).Mission
	defer release()
	<-reached
	proxy := newStalling(o.world, o.url)
	b := newBrowser(o.world)
	b.open(proxy.url + "/#/missions/" + id)
	b.eval(`if (typeof timeouts === "object") { timeouts.slow = 300; timeouts.read = 1000; idle.visible = 500 }`)
	proxy.on.Store("/v1/events")
	b.keys(adminToken + "\r")
	b.shows("Pause")
	testenv.Eventually(t, "the stream hangs", func() bool { return proxy.held.Load() > 0 })
	proxy.on.Store("/console/missions/")
	b.shows("may be out of date")
	b.look("stale")

	// Only the diff hangs now, and the rest of the page goes on.
	proxy.on.Store("/diff")
	b.press("Diff")
	release()
	b.shows("needs review", "Loading…", "may be out of date")
	proxy.on.Store("")
	b.shows("+42")
	b.drops("out of date")

	// The stream of events has hung from the start.
	o.exits(0, "cancel", id)
	b.shows("cancelled")
}

func TestRealConsoleStartsWorkWhileTheLastProcessGivesItsNotice(t *testing.T) {
	w := newWorld(t, answerProject, turns(fix, done))
	notice := fmt.Sprintf("test -e %[1]s/told || { touch %[1]s/told; sleep 2; }", w.dir)
	b := newBrowser(w)
	b.open(w.ui())
	b.press("Review")
	w.exits(0, tasksMission(w, unproven, "--confirm-plan", "--detach", "--notify", notice)...)
	b.press("Approve plan")
	b.shows("Read the diff")
}

func TestRealConsoleKeepsLimitsAndTellsOfAnOrderThatFailedElsewhere(t *testing.T) {
	w := newWorld(t, answerProject, turns(fix, done))
	id := w.ends(contracts.OverBudget, simple("--max-turns", "1")...).Mission
	b := newBrowser(w)
	b.open(w.ui())
	b.press("Review")
	b.shows("Turns")
	turnsField := `{ const e = document.querySelectorAll(".limits input")[1]; e.focus(); e.select() }`
	b.eval(turnsField)
	b.keys("9e")
	b.press("Resume")
	b.shows("Turns needs a whole number")

	// The refusal of unchanged limits arrives after the person has left the page.
	b.eval(turnsField)
	b.keys("1")
	b.eval(`document.querySelector(".buttons button").click(); location.hash = "#/packs"`)
	b.shows("No pack yet", id, "would change nothing")
	b.press("Review")
	b.shows("Turns")
	b.eval(turnsField)
	b.keys("9")
	b.reload()
	b.press("Resume")
	b.shows("verified")
	equal(w, "the new limit", logged[contracts.MissionResumed](w, id)[0].Budget.Turns, 9)
}
