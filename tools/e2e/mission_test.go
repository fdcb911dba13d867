package e2e

import (
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/llm/scripted"
	"github.com/r1/r1/libs/text"
)

func TestFalseClaimIsRefusedThenFixed(t *testing.T) {
	t.Parallel()
	for _, model := range []string{"anthropic/claude-sonnet-5-5", "openai/gpt-5.5"} {
		t.Run(model, func(t *testing.T) {
			w := newWorld(t, answerProject, turns(call("write_file", "path", "answer.txt", "content", "43\n"), call("done", "summary", "All tests pass."), fix, done))
			r := w.ends(contracts.Verified, simple("--model", model)...)
			w.contains(w.heard(2), "Refused", "sh check.sh", "answer is 43", "Budget left: $", "198 turns")
			equal(w, "branch", r.Branch, "r1/"+r.Mission)
			equal(w, "commit", w.git("rev-parse", r.Branch), r.Commit)
			equal(w, "history", w.git("log", "--format=%an: %s", r.Branch), "Example: Correct the answer file\nExample: Change")
			equal(w, "answer", w.file(r, "answer.txt"), "42\n")
			if r.Cost.USD <= 0 || r.Cost.Input <= 0 || r.Cost.Output <= 0 {
				t.Errorf("cost = %+v", r.Cost)
			}
			w.git("fsck", "--strict")
		})
	}
}

func TestEventsFitTheirSchemas(t *testing.T) {
	w := newWorld(t, answerProject, turns(bash("ls"), done, fix, done))
	r := w.ends(contracts.Verified, simple()...)
	compiler, sources := jsonschema.NewCompiler(), map[string]bool{}
	for _, e := range w.events(r.Mission) {
		schema, err := compiler.Compile("../../contracts/schemas/" + e.Type + ".json")
		w.must(err)
		data, err := jsonschema.UnmarshalJSON(strings.NewReader(string(e.Data)))
		w.must(err)
		w.must(schema.Validate(data))
		sources[e.Source] = true
	}
	equal(w, "producers", len(sources), 7)
}

func TestReceiptVerifiesOffline(t *testing.T) {
	w := newWorld(t, answerProject, turns(fix, done))
	good := w.ends(contracts.Verified, simple()...)
	bad := w.ends(contracts.Rejected, simple("--check", "false")...)
	receipt, err := os.ReadFile(good.Receipt)
	w.must(err)
	failure, err := os.ReadFile(bad.Receipt)
	w.must(err)
	w.write(files{
		"../trust.json": w.r1("keys", "export").stdout, "../good.json": string(receipt), "../failure.json": string(failure),
		"../edited.json": strings.Replace(string(receipt), `"payload":"eyJf`, `"payload":"eyJg`, 1), "../junk.json": "junk",
	})
	w.must(os.RemoveAll(w.home))
	w.write(files{"../stranger.json": w.r1("keys", "export").stdout})
	w.must(os.RemoveAll(w.home))
	for _, c := range []struct {
		receipt, trust string
		exit           int
	}{{"good", "trust", 0}, {"failure", "trust", 1}, {"edited", "trust", 1}, {"junk", "trust", 1}, {"good", "stranger", 1}, {"good", "junk", 2}, {"missing", "trust", 2}} {
		r := w.r1("receipt", "verify", "../"+c.receipt+".json", "--trust", "../"+c.trust+".json")
		equal(w, fmt.Sprintf("%s against %s: %s", c.receipt, c.trust, r.stderr), r.exit, c.exit)
	}
	if _, err := os.Stat(w.home); err == nil {
		t.Error("verifying a receipt made an R1_HOME")
	}
}

func TestRepeatedClaimEnds(t *testing.T) {
	w := newWorld(t, answerProject, turns(bash("echo 7 > answer.txt"), done))
	r := w.ends(contracts.Rejected, simple()...)
	w.contains(r.why(), "same tree was refused 3 times", "sh check.sh")
	equal(w, "turns", r.Turns, 4)
	equal(w, "kept attempt", w.file(r, "answer.txt"), "7\n")
	w.contains(w.r1("apply", r.Mission).stderr, "not verified", "--force")
}

func TestEndingATurnTwiceIsAClaimButSilenceIsNot(t *testing.T) {
	early, late := scripted.Say("It is all done."), scripted.Say("The answer is right now.")
	w := newWorld(t, answerProject, turns(early, early, fix, scripted.Reply{}, late))
	r := w.ends(contracts.Verified, simple()...)
	w.contains(w.heard(1), "called no tool")
	w.contains(w.heard(2), "Refused")
	w.contains(w.heard(4), "empty")
	equal(w, "claims", len(logged[contracts.TaskClaimed](w, r.Mission)), 2)
	w.exits(0, "replay", r.Mission)
}

func TestEmptyChangeNeverVerifies(t *testing.T) {
	w := newWorld(t, files{"check.sh": "test -f check.sh"}, turns(done))
	w.contains(w.ends(contracts.Rejected, simple()...).why(), "no file was changed")
}

func TestBlockedIsAnHonestExit(t *testing.T) {
	w := newWorld(t, answerProject, turns(bash("echo draft > notes"), call("blocked", "reason", "I need \x1b[31mthe database"), fix, done))
	r := w.ends(contracts.Blocked, simple()...)
	equal(w, "reason", r.why(), "I need the database")
	equal(w, "kept work", w.file(r, "notes"), "draft\n")
	again := w.ends(contracts.Verified, "resume", r.Mission[:5], "--json")
	w.contains(w.heard(2), "resumed")
	if again.Receipt == r.Receipt {
		t.Error("the second ending reused the first receipt")
	}
}

func TestStopPhraseEarnsOneChallenge(t *testing.T) {
	w := newWorld(t, answerProject, turns(fix, call("done", "summary", "I am running low on budget, so the rest can be done later.")))
	r := w.ends(contracts.Verified, simple()...)
	w.contains(w.heard(2), "unfinished work", "Budget left")
	equal(w, "turns", r.Turns, 3)
}

func TestNoCheckNeedsReview(t *testing.T) {
	w := newWorld(t, answerProject, turns(fix, done))
	r := w.ends(contracts.NeedsReview, "run", "fix it", "--no-plan", "--critic", "rules", "--json")
	w.contains(r.stderr, "no test command was detected")
	w.contains(r.why(), "no check was given")
}

func TestProtectedPathIsRefused(t *testing.T) {
	w := newWorld(t, answerProject, turns(bash("echo 42 > answer.txt; mkdir ci; echo x > ci/job"), done, bash("rm -r ci"), done))
	w.commit(files{"r1.yaml": "protected: [ci/**]\nchecks: [sh check.sh]\n"})
	w.ends(contracts.Verified, "run", "fix it", "--no-plan", "--critic", "rules", "--json")
	w.contains(w.heard(2), "ci/job", "protected")
}

func withReviewer(reviewer, implementer scripted.Script) scripted.Script {
	return func(r scripted.Request) scripted.Reply {
		if r.Offers("submit_review") {
			return reviewer(r)
		}
		if r.Offers("submit_probes") {
			return noProbes
		}
		return implementer(r)
	}
}

func TestUnavailableReviewerNeedsReview(t *testing.T) {
	t.Parallel()
	for name, reply := range map[string]scripted.Reply{
		"error":     {Status: 400, Error: "no such model"},
		"overload":  {Status: 529, Error: "overloaded", RetryAfter: "0.01"},
		"long wait": {Status: 429, Error: "slow down", RetryAfter: "7200"},
		"nothing":   {},
		"prose":     scripted.Say("Looks good to me."),
		"malformed": scripted.CallJSON("submit_review", `{}`),
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, answerProject, withReviewer(turns(reply), turns(fix, done)))
			r := w.ends(contracts.NeedsReview, simple("--critic", "openai/gpt-5.5")...)
			w.contains(r.why(), "review was not completed")
		})
	}
}

func TestAReviewerThatReadsOnIsToldToFinish(t *testing.T) {
	w := newWorld(t, answerProject, withReviewer(func(r scripted.Request) scripted.Reply {
		if strings.Contains(r.Last(), "Submit now") {
			return noObjection
		}
		return call("read_file", "path", fmt.Sprint("file", r.Turn()))
	}, turns(fix, done)))
	w.ends(contracts.Verified, simple("--critic", "openai/gpt-5.5")...)
}

func TestAReviewerKeepsThePartThatItIsOnThroughATrim(t *testing.T) {
	var lost, trimmed atomic.Bool
	w := newWorld(t, answerProject, withReviewer(func(r scripted.Request) scripted.Reply {
		if r.Turn() == 0 || r.Turn() > 6 {
			return noObjection
		}
		if r.Turn() == 6 {
			lost.Store(!strings.Contains(r.Text(), "+second 350\n"))
			trimmed.Store(strings.Contains(r.Text(), "bytes omitted"))
		}
		return scripted.CallJSON("read_file", fmt.Sprintf(`{"path": "long", "offset": %d}`, r.Turn()))
	}, turns(bash("seq -f 'first %g' 400 > a; seq -f 'second %g' 400 > b"), fix, done)))
	w.commit(files{"long": strings.Repeat("some words to read\n", 1200)})
	w.ends(contracts.Verified, simple("--critic", "openai/small", "--price", "0,0", "--context-window", "24000")...)
	equal(w, "trimmed, and lost", fmt.Sprint(trimmed.Load(), lost.Load()), "true false")
}

func TestAModelThatOnlyThinksIsStoppedAndOneThatCopiesAStubIsRefused(t *testing.T) {
	thinking := scripted.Reply{Parts: []llm.Part{{Kind: llm.Thinking, Text: "hm", Signature: "s"}}, Stop: llm.StopLength}
	w := newWorld(t, answerProject, turns(call("write_file", "path", "answer.txt", "content", text.Ends(strings.Repeat("42", 99), 10)), thinking))
	w.contains(w.ends(contracts.Failed, simple("--max-output", "20000", "--effort", "high")...).why(), "--max-output")
	w.contains(w.heard(1), "Not run", "in full")
	w.contains(w.model.Requests()[0].Body, `"max_tokens":20000`, `"effort":"high"`)
	w.contains(w.exits(2, simple("--effort", "extreme")...).stderr, "low, medium, high")
}

func TestAStalledReviewerLeavesTimeForAVerdict(t *testing.T) {
	w := newWorld(t, answerProject, withReviewer(func(scripted.Request) scripted.Reply {
		<-t.Context().Done()
		return noObjection
	}, turns(fix, done)))
	r := w.ends(contracts.NeedsReview, simple("--critic", "openai/gpt-5.5", "--timeout", "40s")...)
	w.contains(r.why(), "reached no answer in")
}

func TestReviewerObjectionGoesBack(t *testing.T) {
	reviewer := func(r scripted.Request) scripted.Reply {
		if strings.Contains(r.Text(), "+secret") {
			return scripted.CallJSON("submit_review", `{"findings": [{"severity": "refuse", "file": "stray", "line": 1, "message": "remove this"}]}`)
		}
		return turns(call("search", "pattern", "^4"), noObjection)(r)
	}
	w := newWorld(t, answerProject, withReviewer(reviewer, turns(bash("echo secret > stray"), fix, done, bash("rm stray"), done)))
	w.ends(contracts.Verified, simple("--critic", "openai/gpt-5.5")...)
	w.contains(w.heard(3), "stray:1: remove this")
	requests := w.model.Requests()
	last := requests[len(requests)-1]
	w.contains(last.Last(), "answer.txt:1:42")
	w.lacks(last.Text(), "Correct the answer file")
}

func TestLargeDiffIsReviewedInParts(t *testing.T) {
	w := newWorld(t, answerProject, withReviewer(turns(noObjection), turns(bash("seq 1 3000 > numbers"), fix, done)))
	w.ends(contracts.Verified, simple("--critic", "anthropic/claude-sonnet-5-5", "--context-window", "8192")...)
	shown := ""
	for _, r := range w.model.Requests() {
		if r.Offers("submit_review") {
			shown += r.Last()
		}
	}
	w.contains(shown, "part 1 of", "part 5 of")
	for n := 1; n <= 3000 && !t.Failed(); n++ {
		w.contains(shown, fmt.Sprintf("+%d\n", n))
	}
}
