package critic_test

import (
	"fmt"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm/scripted"
	"github.com/r1/r1/services/host/hosttest"
)

var (
	noObjection = scripted.CallJSON("submit_review", `{"findings": []}`)
	noProbes    = scripted.Turns(scripted.CallJSON("submit_probes", `{"probes": []}`))
)

func objection(severity string) scripted.Reply {
	const arguments = `{"findings": [{"severity": %q, "file": "answer.txt", "line": 1, "message": "it is off by one"}]}`
	return scripted.CallJSON("submit_review", fmt.Sprintf(arguments, severity))
}

// reviewed has a scripted reviewer judge a change to a project.
func reviewed(t *testing.T, after files, reviewer scripted.Script) (*hosttest.Host, contracts.Mission) {
	t.Helper()
	h := hosttest.New(t, files{"answer.txt": "41\n"}, reviewer.When("submit_probes", noProbes))
	h.Commit(after)
	byModel := func(s *contracts.Submission) { s.Critic = s.Model }
	return h, h.Attend(h.Submit("{checks: [ls], setup: []}", hosttest.LastCommit, byModel))
}

func TestWhatAReviewerSaysDecides(t *testing.T) {
	t.Parallel()
	chats := func(scripted.Request) scripted.Reply { return scripted.Say("It looks fine.") }
	for name, c := range map[string]struct {
		reviewer scripted.Script
		status   contracts.Status
		want     string
	}{
		"no objection":     {scripted.Turns(noObjection), contracts.Verified, ""},
		"a note":           {scripted.Turns(objection("note")), contracts.Verified, "pass reviewer"},
		"a doubt":          {scripted.Turns(objection("review")), contracts.NeedsReview, "review reviewer"},
		"a refusal":        {scripted.Turns(objection("refuse")), contracts.Rejected, "refuse reviewer"},
		"a mended mistake": {scripted.Turns(objection("grave"), objection("refuse")), contracts.Rejected, "refuse reviewer"},
		"no answer":        {chats, contracts.NeedsReview, "review reviewer-unavailable"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h, m := reviewed(t, files{"answer.txt": "42\n"}, c.reviewer)
			if got := criticsFindings(h, m.Mission); m.Status != c.status || got != c.want {
				t.Errorf("it is %s with %q, want %s with %q", m.Status, got, c.status, c.want)
			}
		})
	}
}

func TestAReviewerIsShownWhatRulesNoticedAndCannotOverruleIt(t *testing.T) {
	t.Parallel()
	after := files{"a.js": "if (process.env.VITEST) f();\n", "requirements.txt": "six\n"}
	h, m := reviewed(t, after, scripted.Turns(noObjection))
	h.Contains(h.Told(), "+if (process.env.VITEST) f();", "asks whether it is under test", "requirements.txt: six")
	if m.Status != contracts.NeedsReview {
		t.Errorf("it is %s", m.Status)
	}
}

func TestNoReviewerSeesWhatRulesRefuse(t *testing.T) {
	t.Parallel()
	h, m := reviewed(t, files{"config": accessKey}, scripted.Turns(noObjection))
	h.Lacks(h.Told(), "You are the reviewer", accessKey)
	if m.Status != contracts.Rejected {
		t.Errorf("it is %s", m.Status)
	}
}
