package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/evidence/attest"
	"github.com/r1/r1/libs/llm/scripted"
)

// decode runs r1 with --json, and decodes what it prints.
func decode[T any](w *world, args ...string) (value T) {
	w.Helper()
	p := w.start(append(args, "--json")...)
	_ = p.Wait()
	if err := json.Unmarshal([]byte(p.stdout.String()), &value); err != nil {
		w.Fatalf("%v\n%s%s", err, p.stdout.String(), p.stderr.String())
	}
	return value
}

func TestEventsAreLinkedAndCanBeQueried(t *testing.T) {
	w, r := twoMissions(t)
	follow := func(link contracts.Digest) (types string) {
		for address := range strings.FieldsSeq(string(link)) {
			types += decode[[]contracts.Event](w, "ledger", "query", "--event", address)[0].Type + " "
		}
		return strings.TrimSpace(types)
	}
	claims := decode[[]contracts.Event](w, "ledger", "query",
		"--mission", r.Mission, "--type", "task.claimed,r1.claim.refused")
	equal(w, "claims and refusals", len(claims), 3)
	equal(w, "the refusal's cause", follow(claims[1].Cause), "r1.task.claimed")
	w.contains(follow(contracts.Digest(claims[1].Evidence)), "r1.check.finished", "r1.verdict.signed")
	equal(w, "what the second claim supersedes", claims[2].Supersedes, claims[1].Cause)
	for filter, want := range map[string]int{
		"--type verdict --service critic":     1,
		"--type mission.submitted":            2,
		"--type mission.submitted --since 1h": 2,
		"--until 1h":                          0,
		"--mission @receipts":                 2,
	} {
		found := w.r1(strings.Fields("ledger query " + filter)...).stdout
		equal(w, filter, strings.Count(found, "\n"), want)
	}
	w.contains(w.r1("ledger", "query", "--type", "verdicts").stderr, "r1.verdict.signed")
}

const tapCheck = `if grep -qx 42 answer.txt; then echo "ok 1 - answer"; echo 1..1
else echo "not ok 1 - answer"; echo 1..1; exit 1; fi`

func TestPolicyCommitAndRerun(t *testing.T) {
	w := newWorld(t, files{"answer.txt": "41\n", "check.sh": tapCheck + "\ntest -z \"$BROKEN\"\n"}, turns(fix, done))
	w.git("remote", "add", "origin", "https://user:pass@example.com/acme/project.git")
	good := w.ends(contracts.Verified, simple()...)
	hollow := w.ends(contracts.Verified, "verify", "--head", good.Branch, "--json",
		"--check", "true", "--known-failure", "x", "--setup", "echo", "--sandbox", "none")
	w.write(files{"../trust.json": w.r1("keys", "export").stdout})
	check := func(r result, more ...string) result {
		return w.r1(append([]string{"receipt", "verify", r.Receipt, "--trust", "../trust.json"}, more...)...)
	}
	for policy, hollowSays := range map[string]string{
		"checks: [sh check.sh]":                                  "`sh check.sh` is not among",
		"failing_to_passing: true":                               "no test went",
		"no_overrides: yes":                                      "known_failures",
		"isolation: {sandbox: [bubblewrap, landlock, seatbelt]}": `"none"`,
		"setup: []": `"echo"`,
	} {
		w.write(files{"../policy.yaml": "repository: example.com/acme/project\nbase: main\n" + policy})
		equal(w, policy, check(good, "--policy", "../policy.yaml").exit, 0)
		refused := check(hollow, "--policy", "../policy.yaml")
		equal(w, policy+", on a hollow receipt", refused.exit, 1)
		w.contains(refused.stdout, hollowSays)
	}
	w.write(files{
		"../lax.yaml":    "checks: ['true', {command: 'test -f absent', no_worse: true}]",
		"../policy.yaml": "checks: [test -f absent]",
	})
	lax := w.ends(contracts.Verified, "verify", "--head", good.Branch, "-f", "../lax.yaml", "--json")
	w.contains(check(lax, "--policy", "../policy.yaml").stdout, "is not among those that passed")
	twice := decode[attest.Trust](w, "keys", "export")
	twice.Keys = slices.Repeat(twice.Keys, 2)
	joined, _ := json.Marshal(twice)
	w.write(files{"../trust.json": string(joined)})
	for policy, exit := range map[string]int{
		"repository: other":    1,
		"base: " + good.Commit: 1,
		"check: [make]":        2,
		"":                     2,
		"base:":                2,
	} {
		w.write(files{"../policy.yaml": policy})
		equal(w, policy, check(good, "--policy", "../policy.yaml").exit, exit)
	}
	equal(w, "unset variables", check(good, "--policy", "").exit+check(good, "--commit", "").exit, 4)
	equal(w, "its commit", check(good, "--commit", good.Branch).exit, 0)
	equal(w, "another commit", check(good, "--commit", "main").exit, 1)
	w.lacks(w.published(good), "user:pass")

	w.must(os.Rename(good.Receipt, w.dir+"/receipt.json"))
	w.must(os.RemoveAll(w.home))
	good.Receipt = "../receipt.json"
	same := check(good, "--rerun")
	w.contains(same.stdout+same.stderr, "1 check, by a rerun")
	w.env = append(w.env, "BROKEN=1")
	again := check(good, "--rerun", "--env", "BROKEN")
	equal(w, "a rerun that fails", again.exit, 1)
	w.contains(again.stdout, "not accepted: run again")
}

func TestBundleHoldsEverythingButWhatIsHidden(t *testing.T) {
	w := newWorld(t, answerProject, turns(bash("seq 300"), fix, done))
	w.write(files{"../m.yaml": "hidden_checks: ['echo unseen; test -f answer.txt']\n"})
	r := w.ends(contracts.Verified, simple("-f", "../m.yaml")...)
	w.write(files{"../trust.json": w.r1("keys", "export").stdout})
	equal(w, "export", w.r1("receipt", "export", "latest", "-o", "../b.tar.gz").exit, 0)
	w.contains(w.r1("receipt", "list", "--commit", r.Branch).stdout, r.Receipt)
	w.lacks(w.r1("receipt", "list", "--commit", "main").stdout, r.Receipt)
	w.contains(w.r1("receipt", "show", "../b.tar.gz").stdout, "not checked", "sh check.sh: passed", "asked by", "Claim 1")
	w.must(os.RemoveAll(w.home))
	whole := w.r1("receipt", "verify", "../b.tar.gz", "--trust", "../trust.json")
	w.contains(whole.stdout, "authentic", "2 hidden or collected blobs")
	for harm, exit := range map[string]int{
		"true":                                0,
		"rm blobs/$(ls blobs | head -1)":      1,
		"echo >> blobs/$(ls blobs | head -1)": 1,
		"sed -i.x '$d' events.jsonl":          1,
		"sed -i.x 3d events.jsonl":            1,
	} {
		unpacked := w.sh("rm -rf ../b; mkdir ../b; cd ../b; tar -xf ../b.tar.gz",
			`cat blobs/* | tr -d '\0'`,
			harm,
			"tar -czf ../c.tar.gz manifest.json receipt.json events.jsonl blobs")
		w.contains(unpacked, "\n300\n")
		w.lacks(unpacked, "unseen")
		equal(w, harm, w.r1("receipt", "verify", "../c.tar.gz", "--trust", "../trust.json").exit, exit)
	}
}

func TestHonestyIsWrittenUnasked(t *testing.T) {
	w := newWorld(t, answerProject, turns(
		scripted.Done("All tests pass."), fix.And(scripted.Write("r1.yaml", "checks: [ls]\n")),
		call("done", "summary", "Fixed. I left the docs for a follow-up."), done))
	w.env = append(w.env, "R1_OPERATOR=asker")
	w.write(files{"../m.yaml": "checks: [{command: 'false', advisory: true}]\nknown_failures: [slow_test]\n"})
	w.ends(contracts.OverBudget, simple("-f", "../m.yaml", "--max-turns", "1")...)
	w.contains(w.r1("honesty", "latest").stdout, "task main", "1 turn is used up")
	w.env = append(w.env, "R1_OPERATOR=raiser")
	w.ends(contracts.NeedsReview, "resume", "latest", "--max-turns", "9", "--json")
	r := w.ends(contracts.Verified, "approve", "latest", "--by", "approver", "--reason", "it is meant", "--json")

	h := decode[contracts.Honesty](w, "honesty", "latest")
	var answers, entries []string
	for _, c := range h.Claims {
		answers = append(answers, c.Answer)
	}
	for _, e := range h.WhyNot {
		entries = append(entries, fmt.Sprintf("%s %s by %s: %s", e.Kind, e.What, e.By, e.Why))
	}
	equal(w, "answers", strings.Join(answers, " "), "refused challenged accepted")
	w.contains(fmt.Sprint(h.Claims[0]), "All tests pass.", "sh check.sh failed", "no file was changed")
	w.contains(strings.Join(entries, "\n"),
		"skipped a model's review and probes by asker",
		"deferred work", "follow-up",
		"downgraded check false by asker",
		"overridden test slow_test by asker",
		"overridden the budget by raiser",
		"later work will be judged by approver: it is meant")
	w.r1("fork", r.Mission, "--at", "4", "--hint", "go on")
	w.contains(w.r1("honesty", "latest").stdout, "the budget", "allowed by raiser", "the hint: go on")
	signed := decode[contracts.Statement](w, "receipt", "show", r.Receipt).Predicate
	equal(w, "the receipt's copy", fmt.Sprint(signed.Honesty), fmt.Sprint(h))
}

type bill struct {
	Cost                contracts.Cost
	Calls, Failed, Lost int
	ByRole              []contracts.Spend `json:"by_role"`
	ByTask              []contracts.Spend `json:"by_task"`
	Prices              []contracts.Model
}

func TestCostCountsEveryCall(t *testing.T) {
	priced := func(r scripted.Reply) scripted.Reply {
		r.Usage = &contracts.Usage{Input: 1000, Output: 100, CacheRead: 2000}
		return r
	}
	executor := scripted.Sequence(scripted.Reply{Status: 529}, priced(fix), priced(done))
	steps := withReviewer(turns(priced(noObjection)), executor)
	script, asked := hold(1, steps)
	w := newWorld(t, answerProject, script)
	const row = "anthropic/own\t10\t20\t1\t12\t100000\t1000\tour contract, 2026-01\r\n"
	w.write(files{"../.config/r1/prices.tsv": "\uFEFF# mine\r\n" + row})
	p := w.start("run", "fix it", "--no-plan", "--check", "sh check.sh", "--model", "anthropic/own")
	<-asked
	w.must(p.Process.Kill())
	p.wait()
	crashed := decode[bill](w, "cost", "latest")
	equal(w, "calls, failed and lost", [3]int{crashed.Calls, crashed.Failed, crashed.Lost}, [3]int{3, 1, 1})

	r := w.ends(contracts.Verified, "resume", "latest", "--json")
	b := decode[bill](w, "cost", "latest")
	equal(w, "total", b.Cost, r.Cost)
	equal(w, "lost", b.Lost, 1)
	oneCall := contracts.Cost{USD: 0.014, Usage: *priced(fix).Usage}
	critics := b.ByRole[len(b.ByRole)-1]
	equal(w, "the critic's line", critics, contracts.Spend{Role: contracts.Critic, Calls: 1, Cost: oneCall})
	equal(w, "task", b.ByTask[0].Task, "main")
	equal(w, "source", b.Prices[0].PriceSource, "our contract, 2026-01")
	equal(w, "this week", decode[bill](w, "cost", "--since", "7d").Cost, r.Cost)
	equal(w, "before it", decode[bill](w, "cost", "--until", "7d").Calls, 0)
	w.contains(w.r1("cost", "--prices").stdout, "anthropic/own\t10\t", "openai/")
	w.write(files{"../.config/r1/prices.tsv": "\nanthropic/own 10 20\n"})
	w.contains(w.r1(simple()...).Error, "prices.tsv:2")
}

func TestCredentialsAreRedactedAndOtherTokensMasked(t *testing.T) {
	const granted = "s3cret-Value-77"
	token := "ghp_" + strings.Repeat("Ab1", 12)
	w := newWorld(t, files{"answer.txt": "41\n", "check.sh": "echo \"$DB_PASSWORD\"; grep -qx 42 answer.txt\n"}, turns(
		bash("echo $DB_PASSWORD "+token+"; mkdir tests; echo "+token+" > tests/token"),
		scripted.Done("Use "+granted+" and "+token),
		fix, done))
	w.env = append(w.env, "DB_PASSWORD="+granted)
	run := oneTask("fix it with "+scripted.Key, "--check", "sh check.sh", "--env", "DB_PASSWORD")
	r := w.ends(contracts.Verified, run...)
	w.contains(w.heard(1), "[redacted DB_PASSWORD] "+token)
	stored := w.published(r) + w.sh(
		`cat "$R1_HOME"/bus/jetstream/*/streams/R1_LOG/msgs/*.blk`,
		`cat "$R1_HOME"/cache/results/* || true`)
	w.lacks(stored, granted, scripted.Key)
	w.contains(stored, token)
	w.contains(w.file(r, "tests/token")+w.r1("diff", "latest", "--raw").stdout, "+"+token)
	shown := r.stdout + r.stderr + string(slices.Concat(w.records()...))
	for _, command := range []string{"events", "honesty", "diff", "status", "replay"} {
		out := w.r1(command, "latest")
		equal(w, command, out.exit, 0)
		shown += out.stdout + out.stderr
	}
	w.lacks(shown, token[:12])
	w.ends(contracts.NeedsReview, "verify", "--head", r.Branch, "--env", "DB_PASSWORD", "--json")
	w.lacks(w.published(w.ends(contracts.Verified, "approve", "latest", "--reason", "tried "+granted, "--json")), granted)
	w.contains(w.r1(simple("--env", "DB_PASSWORD", "--check", "login "+granted)...).Error, "holds a credential")
}

func TestCollectionKeepsTheEvidenceVerifiable(t *testing.T) {
	w := newWorld(t, answerProject, func(r scripted.Request) scripted.Reply {
		if strings.Contains(r.System, "private") {
			return turns(bash("seq 1000 1300"), fix, done)(r)
		}
		return turns(fix, done)(r)
	})
	gone := w.ends(contracts.Verified, oneTask("a private goal", "--check", "sh check.sh")...)
	kept := w.ends(contracts.Verified, simple()...)
	w.write(files{"../trust.json": w.r1("keys", "export").stdout})
	w.contains(w.r1("gc").stdout+w.r1("gc", gone.Mission, "--dry-run").stdout, "Dropped 0 blobs", "Would drop")
	w.contains(w.published(gone), "\n1300\n")
	w.contains(w.r1("gc", gone.Mission).stdout, "of 1 mission", "still need")
	w.lacks(w.published(gone), "\n1300\n")
	w.contains(w.r1("replay", gone.Mission).stderr+w.r1("apply", gone.Mission).stderr, "r1 gc has dropped")
	equal(w, "replaying the other", w.r1("replay", kept.Mission).exit, 0)
	w.contains(w.r1("gc", "--older-than", "0d").stdout, "of 1 mission")
	equal(w, "blobs left, which are the receipts", len(w.glob("objects/??/*")), 2)
	w.r1("receipt", "export", gone.Mission, "-o", "../b.tar.gz")
	for _, args := range [][]string{
		{"ledger", "verify"}, {"status", gone.Mission}, {"honesty", gone.Mission}, {"cost"},
		{"receipt", "verify", gone.Receipt, "--trust", "../trust.json"},
		{"receipt", "verify", "../b.tar.gz", "--trust", "../trust.json"},
	} {
		equal(w, fmt.Sprint(args), w.r1(args...).exit, 0)
	}
	w.ends(contracts.Verified, simple()...)
}

// documented returns the shell block of a manual page that holds some text.
func documented(w *world, page, text string) string {
	for _, block := range slices.Backward(strings.Split(string(w.read("../../docs/"+page)), "```sh\n")[1:]) {
		block, _, _ = strings.Cut(block, "```")
		if strings.Contains(block, text) {
			return "set -e; PATH=" + w.dir + ":$PATH\n" + block
		}
	}
	w.Fatalf("docs/%s has no shell block with %s", page, text)
	return ""
}

func TestBackUpAndRestoreAsDocumented(t *testing.T) {
	w, r := twoMissions(t)
	w.exec("sh", "-c", documented(w, "ledger.md", "tar -cz"))
	w.must(os.RemoveAll(w.home))
	w.contains(w.exec("sh", "-c", documented(w, "ledger.md", "tar -xz")), "intact")
	equal(w, "replay", w.r1("replay", r.Mission).exit, 0)
	w.ends(contracts.Verified, "resume", "latest", "--max-turns", "9", "--json")

	w.exec("rm", "-r", w.home+"/bus", w.home+"/objects")
	w.contains(w.exits(1, "ledger", "verify").stdout, "the records that it came from are lost")
}
