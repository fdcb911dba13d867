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
)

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

func TestHiddenChecksStayHidden(t *testing.T) {
	write := func(extra string) scripted.Reply { return call("write_file", "path", "extra.txt", "content", extra) }
	w := newWorld(t, answerProject, nil)
	secrets := w.dir + "/secrets"
	w.write(files{
		"../secrets/data":     "zebra-data",
		"../secrets/grade.sh": "echo zebra-output; cat brought; grep -q right extra.txt\n",
	})
	mission := "goal: fix it\nchecks: [sh check.sh]\nhidden_checks:\n" +
		"  - {command: 'sh " + secrets + "/grade.sh # zebra-command', files: {brought: secrets/data}}\n"
	search := bash("grep -rs zebra . $HOME $TMPDIR /r1/tools " + w.home + " " + secrets + " | grep -c ebra-")
	w.serve(turns(fix.And(write("wrong")), done, search.And(write("right")), done))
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
	const probe = `{"path": "probe.sh", "command": "sh probe.sh",
		"content": "echo zebra-output; test -f whole # zebra-text"}`
	prober := turns(
		call("read_file", "path", "answer.txt").And(scripted.CallJSON("try_probe", probe)),
		scripted.CallJSON("submit_probes", `{"probes": [`+probe+`]}`))
	refuse := scripted.CallJSON("submit_review", `{"findings": [{"severity": "refuse", "message": "only half is done"}]}`)
	for status, onFailure := range map[contracts.Status]scripted.Reply{
		contracts.Verified:    refuse,
		contracts.NeedsReview: noObjection,
	} {
		t.Run(string(status), func(t *testing.T) {
			w := newWorld(t, answerProject, func(r scripted.Request) scripted.Reply {
				seesFailure := strings.Contains(r.System, "zebra-text") && strings.Contains(r.System, "zebra-output")
				switch {
				case r.Offers("submit_probes"):
					return prober(r)
				case r.Offers("submit_review") && seesFailure:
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
	w.ends(contracts.NeedsReview, "verify", "--check", "sh check.sh | cat", "--goal", "[x](http://example.com)", "--json",
		"--markdown", "../r.md", "--junit", "../r.xml", "--sarif", "../r.sarif")
	w.contains(w.disk("../r.md"),
		"### r1: needs review", "` [x](http://example.com) `", "- ``` a <b>.py:2:", "| ` sh check.sh \\| cat passes ` |")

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
