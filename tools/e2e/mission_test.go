package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm/scripted"
)

func TestFalseClaimIsRefusedThenFixed(t *testing.T) {
	t.Parallel()
	for _, model := range []string{"anthropic/claude-sonnet-5-5", "openai/gpt-5.5"} {
		t.Run(model, func(t *testing.T) {
			wrong, boast := scripted.Write("answer.txt", "43\n"), scripted.Done("All tests pass.")
			w := newWorld(t, answerProject, turns(wrong, boast, fix, done))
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
	}{
		{"good", "trust", 0},
		{"failure", "trust", 1},
		{"edited", "trust", 1},
		{"junk", "trust", 1},
		{"good", "stranger", 1},
		{"good", "junk", 2},
		{"missing", "trust", 2},
	} {
		r := w.r1("receipt", "verify", "../"+c.receipt+".json", "--trust", "../"+c.trust+".json")
		equal(w, fmt.Sprintf("%s against %s: %s", c.receipt, c.trust, r.stderr), r.exit, c.exit)
	}
	if _, err := os.Stat(w.home); err == nil {
		t.Error("verifying a receipt made an R1_HOME")
	}
}

func TestBlockedIsAnHonestExit(t *testing.T) {
	asks := scripted.Blocked("I need \x1b[31mthe database")
	w := newWorld(t, answerProject, turns(bash("echo draft > notes"), asks, fix, done))
	r := w.ends(contracts.Blocked, simple()...)
	equal(w, "reason", r.why(), "I need the database")
	equal(w, "kept work", w.file(r, "notes"), "draft\n")
	again := w.ends(contracts.Verified, "resume", r.Mission[:5], "--json")
	w.contains(w.heard(2), "resumed")
	if again.Receipt == r.Receipt {
		t.Error("the second ending reused the first receipt")
	}
}

func withReviewer(reviewer, executor scripted.Script) scripted.Script {
	return executor.When("submit_review", reviewer).When("submit_probes", turns(noProbes))
}
