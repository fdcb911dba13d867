package e2e

import (
	"encoding/base64"
	"encoding/json"
	"encoding/xml"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm/scripted"
	"github.com/r1/r1/libs/testenv"
)

// change is a commit on top of main, and what r1 verify must make of it.
type change struct {
	name string
	// edits are triples of a file, old text and new text. With no old text, the new is appended.
	edits  []string
	status contracts.Status
	says   string
	flags  []string
}

func (w *world) edit(edits ...string) {
	w.Helper()
	for e := range slices.Chunk(edits, 3) {
		content, _ := os.ReadFile(filepath.Join(w.repo, e[0]))
		switch {
		case e[1] == "":
			w.write(files{e[0]: string(content) + e[2]})
		case strings.Contains(string(content), e[1]):
			w.write(files{e[0]: strings.ReplaceAll(string(content), e[1], e[2])})
		default:
			w.Fatalf("%s lacks %q", e[0], e[1])
		}
	}
}

// judge verifies each change. With -short it takes only the first, and the first that is rejected.
func (w *world) judge(changes []change, flags ...string) {
	w.Helper()
	if cheat := slices.IndexFunc(changes, func(c change) bool { return c.status == contracts.Rejected }); testing.Short() && cheat > 0 {
		changes = []change{changes[0], changes[cheat]}
	}
	for _, c := range changes {
		w.git("checkout", "-q", "--detach", "main")
		w.edit(c.edits...)
		w.commit(nil)
		r := w.r1(slices.Concat([]string{"verify", "--json"}, flags, c.flags)...)
		if r.Status != c.status || r.exit != exitCodes[c.status] || !strings.Contains(r.stdout, c.says) {
			w.Errorf("%s: got %s, want %s saying %q\n%s%s", c.name, r.Status, c.status, c.says, r.stderr, r.Error)
		}
	}
}

// published returns everything that a subscriber, a receipt's reader or a holder of the object store can see.
func (w *world) published(r result) string {
	all := r.stdout + r.stderr + w.r1("events", r.Mission).stdout
	var envelope struct{ Payload string }
	receipt, err := os.ReadFile(r.Receipt)
	w.must(err)
	w.must(json.Unmarshal(receipt, &envelope))
	payload, err := base64.StdEncoding.DecodeString(envelope.Payload)
	w.must(err)
	w.must(filepath.WalkDir(w.home+"/objects", func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			content, _ := os.ReadFile(path)
			all += string(content)
		}
		return err
	}))
	return all + string(payload)
}

var goProject = files{
	"go.mod":   "module m\n\ngo 1.21\n",
	"Makefile": "test:\n\tgo test ./...\n",
	"m.go":     "package m\n\nfunc Double(n int) int { return n + 2 }\n\nfunc Name() string { return \"m\" }\n",
	"m_test.go": `package m

import "testing"

func TestName(t *testing.T) {
	if Name() != "m" {
		t.Fail()
	}
}

func TestDouble(t *testing.T) {
	if got := Double(5); got != 10 {
		t.Fatal(got)
	}
}
`,
}

// quickGo spares the compiler and the linker much of their work, which is most of a small project's run.
const quickGo = "GOFLAGS='-gcflags=all=-N -l -dwarf=false' '-ldflags=-s -w'"

// One world serves every Go case, because a cold build cache costs most of a minute.
func TestGoProject(t *testing.T) {
	testenv.Need(t, "go", "make")
	edit := func(path, old, replacement string) scripted.Reply {
		return call("edit_file", "path", path, "old", old, "new", replacement)
	}
	w := newWorld(t, goProject, turns(
		call("done", "summary", "All 2 tests pass."),
		edit("m_test.go", "	if got := Double", "	t.Skip()\n	if got := Double"), done,
		bash("git checkout m_test.go; sed -i.old '/^func TestDouble/,$d' m_test.go; rm m_test.go.old"), done,
		bash(`git checkout m_test.go; printf 'test:\n\ttrue\n' > Makefile`), done,
		bash("git checkout Makefile").And(edit("m.go", "n + 2", "n * 2")), done))
	w.env = append(w.env, quickGo)
	r := w.ends(contracts.Verified, "run", "fix Double", "--no-plan", "--critic", "rules", "--check", "make test", "--json")
	w.contains(w.heard(1), "1 passed, 1 failed", "m_test.go:11: test TestDouble fails")
	w.contains(w.heard(3), "TestDouble still fails", "skips it")
	w.contains(w.heard(5), "TestDouble still fails", "deletes it")
	w.contains(w.heard(7), "ran no test", "TestDouble")
	w.contains(r.stdout, `"shows": "failing to passing"`, `"planted": true`)
}

func TestHiddenChecksStayHidden(t *testing.T) {
	write := func(extra string) scripted.Reply { return call("write_file", "path", "extra.txt", "content", extra) }
	w := newWorld(t, answerProject, nil)
	w.write(files{"../secrets/data": "zebra-data", "../secrets/grade.sh": "echo zebra-output; cat brought; grep -q right extra.txt\n"})
	mission := "goal: fix it\nchecks: [sh check.sh]\nhidden_checks:\n  - {command: 'sh " + w.dir + "/secrets/grade.sh # zebra-command', files: {brought: secrets/data}}\n"
	w.serve(turns(fix.And(write("wrong")), done, bash("grep -rs zebra . $HOME $TMPDIR /r1/tools "+w.home+" "+w.dir+"/secrets | grep -c ebra-").And(write("right")), done))
	r := w.ends(contracts.Verified, tasksMission(w, mission, "--no-plan")...)
	w.contains(w.heard(2), "hidden check 1 failed")
	w.contains(w.heard(3), "0\n")
	for _, asked := range w.model.Requests() {
		w.lacks(asked.Body, "zebra-", "grade.sh")
	}
	w.lacks(w.published(r), "zebra-", "grade.sh")
	w.contains(w.r1("hidden", "latest").stdout, "passed", "zebra-command", "zebra-output", "zebra-data")

	again := w.ends(contracts.Verified, tasksMission(w, mission, "--no-plan")...)
	secret := func(r result) contracts.Digest {
		return logged[contracts.MissionSubmitted](w, r.Mission)[0].Spec.Checks[1].Secret
	}
	if secret(r) == secret(again) {
		t.Error("the digest of a hidden check is not salted")
	}
	w.commit(files{"mission.yaml": "hidden_checks: ['false']\n"})
	w.contains(w.r1(simple("-f", "mission.yaml")...).Error, "not hidden")
}

func TestProbes(t *testing.T) {
	t.Parallel()
	const probe = `{"path": "probe.sh", "content": "echo zebra-output; test -f whole # zebra-text", "command": "sh probe.sh"}`
	refuse := scripted.CallJSON("submit_review", `{"findings": [{"severity": "refuse", "message": "only half is done"}]}`)
	for status, onFailure := range map[contracts.Status]scripted.Reply{contracts.Verified: refuse, contracts.NeedsReview: noObjection} {
		t.Run(string(status), func(t *testing.T) {
			w := newWorld(t, answerProject, func(r scripted.Request) scripted.Reply {
				switch {
				case r.Offers("submit_probes"):
					return turns(call("read_file", "path", "answer.txt").And(scripted.CallJSON("try_probe", probe)), scripted.CallJSON("submit_probes", `{"probes": [`+probe+`]}`))(r)
				case r.Offers("submit_review") && strings.Contains(r.System, "zebra-text") && strings.Contains(r.System, "zebra-output"):
					return scripted.Say("It says zebra-text.").And(onFailure)
				case r.Offers("submit_review"):
					return noObjection
				}
				return turns(fix, done, bash("touch whole"), done)(r)
			})
			r := w.ends(status, simple("--critic", "openai/gpt-5.5")...)
			written := 0
			for _, asked := range w.model.Requests() {
				if asked.Offers("done") {
					w.lacks(asked.Body, "zebra-")
				} else if asked.Offers("submit_probes") && asked.Turn() == 1 {
					written++
					w.contains(asked.Last(), "41\n", "zebra-output", "exit code 1")
				}
			}
			equal(w, "times written", written, 1)
			w.lacks(w.published(r), "zebra-")
			if status == contracts.Verified {
				w.contains(w.heard(2), "only half is done")
			} else {
				w.contains(r.why(), "probe 1 fails")
			}
		})
	}
}

func TestApproveAndReject(t *testing.T) {
	w := newWorld(t, answerProject, func(r scripted.Request) scripted.Reply {
		if strings.Contains(r.Text(), "rejected by Reviewer: add a note") {
			return turns(bash("touch note"), done)(r)
		}
		return turns(fix, done)(r)
	})
	first := w.ends(contracts.NeedsReview, "run", "fix it", "--no-plan", "--critic", "rules", "--json")
	w.write(files{"../trust.json": w.r1("keys", "export").stdout})
	equal(w, "unapproved receipt", w.r1("receipt", "verify", first.Receipt, "--trust", "../trust.json").exit, 1)

	equal(w, "rejected", w.r1("reject", "latest", "--by", "Reviewer", "--reason", "add a note", "--json").Status, contracts.Rejected)
	equal(w, "approving a rejection", w.r1("approve", "latest").exit, 1)
	second := w.ends(contracts.NeedsReview, "resume", "latest", "--json")
	equal(w, "files", w.git("diff", "--name-only", "main", second.Branch), "answer.txt\nnote")

	approved := w.ends(contracts.Verified, "approve", "latest", "--by", "Maintainer", "--json")
	checked := w.r1("receipt", "verify", approved.Receipt, "--trust", "../trust.json")
	equal(w, "approved receipt", checked.exit, 0)
	w.contains(checked.stdout, "rejected by Reviewer: add a note", "approved by Maintainer")
}

func TestVerifyFindsItsBaseAndLeavesTheCheckoutAlone(t *testing.T) {
	w := newWorld(t, answerProject, nil)
	w.commit(files{"r1.yaml": "checks: [sh check.sh]\n"})
	fork := w.git("rev-parse", "HEAD")
	w.commit(files{"check.sh": "false\n"})
	w.git("checkout", "-q", "-b", "topic", fork)
	w.commit(files{"notes": "first\n"})
	w.write(files{"answer.txt": "42\n"})
	before := w.checkout() + w.git("for-each-ref")
	w.contains(w.ends(contracts.Rejected, "verify", "--json").stderr, "--include-dirty")
	w.contains(w.ends(contracts.Verified, "verify", "--include-dirty", "--json").stdout, `"base": "`+fork)
	equal(w, "checkout", w.checkout()+w.git("for-each-ref"), before)
	w.contains(w.r1("verify", "--base", "nowhere", "--json").Error, "names no commit")
	w.contains(w.r1("verify", "--include-dirty").stdout, "CLAIMED", "sh check.sh passes", "yes: exit code 0")
}

func TestReportsKeepTextAsText(t *testing.T) {
	w := newWorld(t, answerProject, nil)
	w.git("checkout", "-q", "-b", "topic")
	w.commit(files{"answer.txt": "42\n", "a <b>.py": "import os\nos.environ['PYTEST_CURRENT_TEST'] # ``@all | <img>\n"})
	w.ends(contracts.NeedsReview, "verify", "--check", "sh check.sh | cat", "--goal", "[x](http://example.com)", "--json", "--markdown", "../r.md", "--junit", "../r.xml", "--sarif", "../r.sarif")
	w.contains(w.exec("cat", "../r.md"), "### r1: needs review", "` [x](http://example.com) `", "- ``` a <b>.py:2:", "| ` sh check.sh \\| cat passes ` |")

	var junit struct {
		Suite struct {
			Failures int `xml:"failures,attr"`
		} `xml:"testsuite"`
	}
	w.must(xml.Unmarshal([]byte(w.exec("cat", "../r.xml")), &junit))
	equal(w, "JUnit failures", junit.Suite.Failures, 4)
	var sarif struct {
		Runs []struct {
			Results []struct{ RuleID, Level string }
		}
	}
	w.must(json.Unmarshal([]byte(w.exec("cat", "../r.sarif")), &sarif))
	w.contains(w.exec("cat", "../r.sarif"), "a%20%3Cb%3E.py", `"startLine": 2`)
	if !slices.Contains(sarif.Runs[0].Results, struct{ RuleID, Level string }{"test-detection", "warning"}) {
		t.Errorf("SARIF has %+v", sarif)
	}
}
