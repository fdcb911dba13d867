package gateway_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/client"
	"github.com/r1/r1/libs/llm/scripted"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/missionfile"
	"github.com/r1/r1/libs/missions"
	"github.com/r1/r1/libs/receipt/envelope"
	"github.com/r1/r1/libs/testenv"
	"github.com/r1/r1/services/host/hosttest"
)

// These tests hold both implementations of missions.Missions to the same behaviour.

func TestMain(m *testing.M) { hosttest.Main(m) }

type files = map[string]string

var (
	answerProject = files{"answer.txt": "41\n", "check.sh": "grep -qx 42 answer.txt\n"}
	fix           = scripted.Write("answer.txt", "42\n")
	done          = scripted.Done("Correct the answer file")
	fixes         = scripted.Turns(fix, done)
)

const (
	fixAnswer = "goal: make the answer 42\nchecks: [sh check.sh]\n"
	// unchecked ends in need of review.
	unchecked = "goal: make the answer 42\nchecks: []\n"
)

// opener returns a host whose Missions are one of the implementations.
type opener func(scripted.Script) *hosttest.Host

// onBoth runs a test against a Session, and against a Remote in front of the HTTP API.
func onBoth(t *testing.T, test func(open opener)) {
	t.Parallel()
	t.Run("session", func(t *testing.T) {
		t.Parallel()
		test(func(script scripted.Script) *hosttest.Host { return hosttest.New(t, answerProject, script) })
	})
	t.Run("remote", func(t *testing.T) {
		t.Parallel()
		test(func(script scripted.Script) *hosttest.Host {
			return hosttest.New(t, answerProject, script).Serve("gate: {self_approval: true}").Host
		})
	})
}

// refused requires an error with a status, that says something.
func refused(t testing.TB, err error, status int, says string) {
	t.Helper()
	if missions.Status(err) != status || !strings.Contains(err.Error(), says) {
		t.Errorf("got %d and %v, want %d and %q", missions.Status(err), err, status, says)
	}
}

func refusesOrder(h *hosttest.Host, id string, order missions.Order, status int, says string) {
	h.Helper()
	_, err := h.Missions.Order(h.Context(), id, order)
	refused(h, err, status, says)
}

func get(h *hosttest.Host, id string) contracts.Mission {
	h.Helper()
	m, err := h.Missions.Get(h.Context(), id)
	h.Must(err)
	return m
}

func read(h *hosttest.Host, s client.Subscription) (events []client.Event) {
	h.Helper()
	h.Must(h.Missions.Events(h.Context(), s, func(e client.Event) error {
		events = append(events, e)
		return nil
	}))
	return events
}

func TestAMissionIsSubmittedAndReadBack(t *testing.T) {
	onBoth(t, func(open opener) {
		h := open(fixes)
		id := h.Ends(contracts.Verified, fixAnswer).Mission
		m := get(h, id)
		hosttest.Equal(h, "the status", m.Status, contracts.Verified)
		hosttest.Equal(h, "the goal", m.Goal, "make the answer 42")
		hosttest.Equal(h, "the submitter", m.By, hosttest.Operator)
		hosttest.Equal(h, "the base", m.Base, h.Git("rev-parse", "HEAD"))
		hosttest.Equal(h, "the result", h.File(m, "answer.txt"), "42\n")

		receipts, err := missions.AllReceipts(h.Context(), h.Missions)
		h.Must(err)
		hosttest.Equal(h, "receipts", len(receipts), 1)
		trust, err := h.Missions.Trust(h.Context())
		h.Must(err)
		_, err = envelope.Open(h.Blob(receipts[0].Digest), trust)
		h.Must(err)

		var evidence bytes.Buffer
		h.Must(h.Missions.Export(h.Context(), id, &evidence))
		archive, err := gzip.NewReader(&evidence)
		h.Must(err)
		content, err := io.ReadAll(archive)
		h.Must(err)
		h.Contains(string(content), "events.jsonl", string(h.Blob(receipts[0].Digest)))

		info, err := h.Missions.Info(h.Context())
		h.Must(err)
		hosttest.Equal(h, "the caller", info.Caller.Person, hosttest.Operator)
	})
}

func TestABadSubmissionStartsNothing(t *testing.T) {
	onBoth(t, func(open opener) {
		h := open(fixes)
		_, err := h.TrySubmit("checks: [ls]")
		refused(h, err, http.StatusUnprocessableEntity, "there is no goal")
		_, err = h.TrySubmit(fixAnswer, func(s *contracts.Submission) { s.Checks[0].Origin = contracts.FromPolicy })
		refused(h, err, http.StatusUnprocessableEntity, "origin")
		all, err := missions.All(h.Context(), h.Missions, missions.Filter{})
		h.Must(err)
		hosttest.Equal(h, "missions", len(all), 0)
	})
}

func TestWhatAChangeMustShowFollowsFromTheSubmission(t *testing.T) {
	onBoth(t, func(open opener) {
		h := open(nil)
		h.Commit(files{"answer.txt": "42\n"})
		title := h.Git("log", "-1", "--format=%s")
		for _, c := range []struct {
			file, goal string
			aim        contracts.Aim
		}{
			{"{checks: [ls]}", title, contracts.AimNone},
			{"{checks: [ls], goal: Make it 42}", "Make it 42", contracts.AimGoal},
			{"{checks: [ls], refactor: true}", title, contracts.AimRefactor},
			{"{checks: [ls], refactor: true, goal: Tidy it}", "Tidy it", contracts.AimRefactor},
		} {
			spec := h.State(h.Submit(c.file, hosttest.LastCommit)).Spec
			hosttest.Equal(h, "the aim of "+c.file, spec.Aim, c.aim)
			hosttest.Equal(h, "the goal of "+c.file, spec.Goal.Preview, c.goal)
		}
	})
}

func TestAChangeThatIsGatedAgainKeepsEachChecksOrigin(t *testing.T) {
	testenv.Need(t, "make")
	const plan = `{"tasks": [{"id": "a", "goal": "Fix it", "checks": ["sh check.sh"]}]}`
	onBoth(t, func(open opener) {
		h := open(scripted.Turns(scripted.CallJSON("submit_plan", plan)))
		h.Commit(files{"Makefile": "test:\n\ttrue\n"})
		first := h.Ends(contracts.NeedsReview, "goal: Fix it", hosttest.Planned, confirmPlan)
		h.Commit(files{"answer.txt": "42\n"})

		again := h.Submit("checks: [ls]", hosttest.LastCommit, func(s *contracts.Submission) {
			for _, check := range mission.AllChecks(h.State(first.Mission).Contract) {
				s.Checks = append(s.Checks, missionfile.RequestFor(check))
			}
		})
		var origins []string
		for _, check := range h.State(again).Spec.Checks {
			origins = append(origins, check.Command+": "+string(check.Origin))
		}
		hosttest.Equal(h, "origins", strings.Join(origins, ", "), "ls: user, make test: detected, sh check.sh: planner")
	})
}

func confirmPlan(s *contracts.Submission) { s.ConfirmPlan = new(true) }

func TestPauseSteerAndResume(t *testing.T) {
	onBoth(t, func(open opener) {
		script, reached, _ := fixes.Hold("done")
		h := open(script)
		id := h.Submit(fixAnswer)
		ends := h.Start(id)
		<-reached
		hosttest.Equal(h, "at work", get(h, id).Status, contracts.Running)
		refused(h, h.Missions.Export(h.Context(), id, io.Discard), http.StatusConflict, "has not ended")
		for range 2 { // An order that is repeated changes nothing.
			hosttest.Equal(h, "after a pause", h.Order(id, missions.Pause{}).Status, contracts.Paused)
			h.Order(id, missions.Steer{Text: "be brief"})
		}
		ends(contracts.Paused)
		hosttest.Equal(h, "pauses", len(hosttest.Logged[contracts.MissionPaused](h, id)), 1)
		hosttest.Equal(h, "words", len(hosttest.Logged[contracts.AgentSteered](h, id)), 1)
		refusesOrder(h, id, missions.Steer{Text: " "}, http.StatusBadRequest, "text")
		refusesOrder(h, id, missions.Steer{Text: "x", Task: "absent"}, http.StatusConflict, "no open task")

		h.EndsAfter(contracts.Verified, id, missions.Resume{})
		h.Contains(h.Told(), "be brief")
	})
}

func resume(limits contracts.Limits, answer string) missions.Resume {
	return missions.Resume{Resumption: contracts.Resumption{Limits: limits, Answer: answer}}
}

func TestAResumptionBringsAnAnswerOrALargerBudget(t *testing.T) {
	onBoth(t, func(open opener) {
		h := open(scripted.Turns(scripted.Blocked("Which number?"), fix, done))
		id := h.Ends(contracts.Blocked, fixAnswer+"budget: {turns: 2}").Mission
		h.EndsAfter(contracts.OverBudget, id, resume(contracts.Limits{}, "forty-two"))
		h.Contains(h.Model.Heard(1), "forty-two")
		refusesOrder(h, id, missions.Resume{}, http.StatusConflict, "would change nothing")
		refusesOrder(h, id, resume(contracts.Limits{Turns: -1}, ""), http.StatusBadRequest, "budget")
		m := h.EndsAfter(contracts.Verified, id, resume(contracts.Limits{Turns: 9}, ""))
		hosttest.Equal(h, "the limit", m.Budget.Turns, 9)
	})
}

func TestACancelledMissionTakesNoOtherOrder(t *testing.T) {
	onBoth(t, func(open opener) {
		h := open(fixes)
		id := h.Submit(fixAnswer)
		for range 2 {
			hosttest.Equal(h, "the status", h.Order(id, missions.Cancel{}).Status, contracts.Cancelled)
		}
		events := h.State(id).Seq
		for _, order := range []missions.Order{missions.Pause{}, missions.Resume{}, missions.Steer{Text: "go on"}} {
			refusesOrder(h, id, order, http.StatusConflict, "is cancelled")
		}
		refusesOrder(h, id, missions.Approve{}, http.StatusConflict, id)
		hosttest.Equal(h, "events", h.State(id).Seq, events)
	})
}

func TestAPlanIsEditedAndThenApproved(t *testing.T) {
	onBoth(t, func(open opener) {
		h := open(fixes)
		planned := h.Ends(contracts.NeedsReview, fixAnswer, confirmPlan)
		id := planned.Mission
		hosttest.Equal(h, "it awaits its plan", planned.AwaitsPlan, true)
		circular := missions.EditPlan{Tasks: []contracts.TaskRequest{{ID: "a", Goal: "A", After: []string{"a"}}}}
		refusesOrder(h, id, circular, http.StatusUnprocessableEntity, "cycle")

		edited := h.Order(id, missions.EditPlan{Tasks: []contracts.TaskRequest{{ID: "mine", Goal: "Fix it well"}}})
		hosttest.Equal(h, "the task", edited.Tasks[0].Goal, "Fix it well")
		refusesOrder(h, id, missions.Approve{Contract: planned.Contract}, http.StatusConflict, "has been edited")
		hosttest.Equal(h, "requests before approval", len(h.Model.Requests()), 0)
		h.EndsAfter(contracts.Verified, id, missions.Approve{Contract: edited.Contract})
	})
}

// repairs makes the answer 42, and adds a note when that is sent back.
func repairs(r scripted.Request) scripted.Reply {
	if strings.Contains(r.Text(), "add a note") {
		return scripted.Turns(scripted.Bash("touch note"), done)(r)
	}
	return fixes(r)
}

func TestAResultIsRejectedMendedAndApproved(t *testing.T) {
	onBoth(t, func(open opener) {
		h := open(repairs)
		first := h.Ends(contracts.NeedsReview, unchecked)
		id := first.Mission
		h.EndsAfter(contracts.Rejected, id, missions.Reject{Reason: "add a note"})
		refusesOrder(h, id, missions.Approve{}, http.StatusConflict, "only one that needs review")
		second := h.EndsAfter(contracts.NeedsReview, id, missions.Resume{})
		refusesOrder(h, id, missions.Approve{Tree: first.Tree}, http.StatusConflict, "has moved on")
		for range 2 {
			h.EndsAfter(contracts.Verified, id, missions.Approve{Tree: second.Tree, Reason: "read it"})
		}
		hosttest.Equal(h, "decisions", len(get(h, id).Decisions), 2)
		hosttest.Equal(h, "the change", h.Changed(get(h, id)), "answer.txt note")
	})
}

// Only the console offers this order, so a Remote has no route for it.
func TestARetryRejectsAndResumesAtOnce(t *testing.T) {
	onBoth(t, func(open opener) {
		h := open(repairs)
		id := h.Ends(contracts.NeedsReview, unchecked).Mission
		_, err := h.Missions.Order(h.Context(), id, missions.Retry{Reason: "add a note"})
		if _, remote := h.Missions.(missions.Remote); remote {
			h.Contains(fmt.Sprint(err), "only the server's own console")
			hosttest.Equal(h, "decisions", len(get(h, id).Decisions), 0)
			return
		}
		h.Must(err)
		hosttest.Equal(h, "the change", h.Changed(h.Attend(id)), "answer.txt note")
	})
}

func TestListsAreFilteredAndPaged(t *testing.T) {
	onBoth(t, func(open opener) {
		h := open(fixes)
		oldest, middle, newest := h.Submit(fixAnswer), h.Submit(fixAnswer), h.Submit(fixAnswer)
		h.Order(middle, missions.Cancel{})
		for _, c := range []struct {
			filter client.Filter
			want   []string
			next   string
		}{
			{client.Filter{}, []string{newest, middle, oldest}, ""},
			{client.Filter{Limit: 2}, []string{newest, middle}, middle},
			{client.Filter{Limit: 2, After: middle}, []string{oldest}, ""},
			{client.Filter{Status: contracts.Cancelled}, []string{middle}, ""},
			{client.Filter{Prefix: oldest[:10]}, []string{oldest}, ""},
			{client.Filter{By: "DEV", Repository: "project", Limit: 1}, []string{newest}, newest},
			{client.Filter{By: "another"}, nil, ""},
			{client.Filter{Repository: "another"}, nil, ""},
		} {
			page, err := h.Missions.List(h.Context(), missions.Filter{Filter: c.filter})
			h.Must(err)
			var got []string
			for _, m := range page.Missions {
				got = append(got, m.Mission)
			}
			if !slices.Equal(got, c.want) || page.Next != c.next {
				h.Errorf("%+v gives %v and then %q, want %v and then %q", c.filter, got, page.Next, c.want, c.next)
			}
		}
		for says, bad := range map[string]client.Filter{"status must be": {Status: "odd"}, "after must be": {After: "x"}} {
			_, err := h.Missions.List(h.Context(), missions.Filter{Filter: bad})
			refused(h, err, http.StatusBadRequest, says)
		}
		for name, want := range map[string]string{"latest": newest, "r1/" + middle: middle, oldest[:10]: oldest} {
			found, err := missions.Find(h.Context(), h.Missions, name, h.Dir)
			h.Must(err)
			hosttest.Equal(h, name, found, want)
		}
	})
}

func TestEventsComeInOrderAndOnceEach(t *testing.T) {
	onBoth(t, func(open opener) {
		h := open(fixes)
		other := h.Submit(fixAnswer)
		h.Order(other, missions.Cancel{})
		id := h.Submit(fixAnswer)
		ends := h.Start(id)
		followed := read(h, client.Subscription{Mission: id, Follow: true})
		ends(contracts.Verified)

		log, state, err := h.Home.Ledger().Log(h.Context(), id)
		h.Must(err)
		hosttest.Equal(h, "events followed", len(followed), len(log))
		for i, e := range followed {
			hosttest.Equal(h, "the position", e.Position, uint64(i+1))
			hosttest.Equal(h, "the signed bytes", string(e.Raw), string(log[i].Data))
		}
		for _, c := range []struct {
			client.Subscription
			want int
		}{
			{client.Subscription{Mission: id, After: 3}, len(log) - 3},
			{client.Subscription{Mission: id, Types: []string{"verdict"}}, 3},
			{client.Subscription{Mission: id, FromNow: true, Follow: true}, 0},
			{client.Subscription{}, len(log) + h.State(other).Seq},
			{client.Subscription{Types: []string{"mission.sealed"}}, 2},
		} {
			hosttest.Equal(h, fmt.Sprintf("events for %+v", c.Subscription), len(read(h, c.Subscription)), c.want)
		}
		folded, err := missions.Read(h.Context(), h.Missions, id, nil)
		h.Must(err)
		hosttest.Equal(h, "the receipt of the folded log", folded.State().Receipt, state.Receipt)

		errEnough := errors.New("enough")
		stop := func(client.Event) error { return errEnough }
		if err := h.Missions.Events(h.Context(), client.Subscription{Mission: id}, stop); !errors.Is(err, errEnough) {
			h.Errorf("the visitor's error came back as %v", err)
		}
		beyond := client.Subscription{Mission: id, After: uint64(len(log) + 1)}
		refused(h, h.Missions.Events(h.Context(), beyond, stop), http.StatusBadRequest, "ends at")
		misspelt := client.Subscription{Types: []string{"verdikt"}}
		refused(h, h.Missions.Events(h.Context(), misspelt, stop), http.StatusBadRequest, "verdikt")
	})
}

func TestABlobIsReadOnlyThroughAMissionThatNamesIt(t *testing.T) {
	onBoth(t, func(open opener) {
		h := open(fixes)
		goal := strings.Repeat("Make the answer 42. ", 99) + "Please."
		id, other := h.Submit("checks: [ls]\ngoal: "+goal), h.Submit(fixAnswer)
		digest := h.State(id).Spec.Goal.Digest
		content, err := missions.Blobs(h.Missions, id).Get(h.Context(), digest)
		h.Must(err)
		hosttest.Equal(h, "the blob", string(content), goal)

		_, err = h.Missions.Blob(h.Context(), other, digest)
		refused(h, err, http.StatusNotFound, "has no blob")
		_, err = missions.Blobs(h.Missions, other).Get(h.Context(), digest)
		hosttest.Equal(h, "it counts as missing", errors.Is(err, blob.ErrMissing), true)
	})
}

func TestAnUnknownMissionIsNotFound(t *testing.T) {
	onBoth(t, func(open opener) {
		h := open(nil)
		ctx := h.Context()
		for _, id := range []string{"0123456789ab", contracts.TokenLog, "*", "a/b"} {
			notFound := func(err error) { refused(h, err, http.StatusNotFound, "has a mission with the ID") }
			_, err := h.Missions.Get(ctx, id)
			notFound(err)
			_, err = h.Missions.Order(ctx, id, missions.Cancel{})
			notFound(err)
			_, err = h.Missions.Blob(ctx, id, contracts.DigestOf(nil))
			notFound(err)
			notFound(h.Missions.Export(ctx, id, io.Discard))
			notFound(h.Missions.Events(ctx, client.Subscription{Mission: id}, nil))
		}
		_, err := missions.Find(ctx, h.Missions, "latest", "")
		h.Contains(fmt.Sprint(err), "there is no mission yet")
	})
}
