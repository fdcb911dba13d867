package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm/scripted"
	"github.com/r1/r1/libs/testenv"
)

func TestLostSourceIsNamedAndNotVerified(t *testing.T) {
	// The refusal after the second done gives the agent a new workspace, which has none of what was left out.
	w := newWorld(t, answerProject, turns(
		bash(
			`echo edited > lib/code; mkdir tool testdata; touch tool/pyvenv.cfg tool/main.py
			printf '\177ELF' > testdata/a.elf; echo 43 > answer.txt`,
		),
		done,
		done,
		fix,
		done,
	))
	w.exec("sh", "-c", "git init -q ../lib && cd ../lib && echo code > code && git add . && git commit -qm Lib")
	w.git("submodule", "-q", "add", w.dir+"/lib", "lib")
	w.commit(nil)
	w.write(files{"lib/code": "the user's own edit\n"})
	r := w.ends(contracts.NeedsReview, simple()...)
	w.contains(r.stderr, "inside a submodule are not included: lib")
	names := []string{"lib/code", "tool/main.py", "testdata/a.elf"}
	w.contains(w.heard(1), names...)
	w.contains(w.heard(2), "Not submitted", "lib/code")
	w.contains(r.why(), "lacks", "lib/code (inside a submodule)")
	w.contains(r.stdout, append(names, `"left_out"`)...)
	w.contains(w.r1("status", r.Mission).stdout, "left out testdata/a.elf (a compiled file)")
	w.contains(w.shownReceipt(r), names...)
}

func TestAnAgentThatActsOnWhatIsLeftOutIsVerified(t *testing.T) {
	w := newWorld(t, answerProject, turns(
		bash(`mkdir tool; touch tool/pyvenv.cfg; echo notes > tool/NOTES.md; printf '\177ELF' > app`),
		bash("echo x > run.log; git add -f run.log").And(fix), done, bash("rm tool/pyvenv.cfg"), done))
	w.commit(files{".gitignore": "*.log\n"})
	r := w.ends(contracts.Verified, simple()...)
	equal(w, "the file", w.file(r, "tool/NOTES.md"), "notes\n")
	w.contains(w.r1("status", r.Mission).stdout, "left out app (a compiled file)", "left out run.log (ignored)")
}

// holds reports whether any object of the repository has a text.
func (w *world) holds(text string) bool {
	return strings.Contains(w.git("cat-file", "--batch-all-objects", "--batch"), text)
}

func TestNothingUnderGitCryptIsCommittedInPlainText(t *testing.T) {
	testenv.Need(t, "git-crypt")
	script := func() scripted.Script {
		return turns(bash("echo plain-one | tee secrets/new secrets/old a.private").And(fix), done)
	}
	eachSite(t, answerProject, script, func(w *world) {
		w.git("crypt", "init")
		w.write(files{".git/info/attributes": "*.private filter=git-crypt\n"})
		w.commit(files{".gitattributes": "secrets/** filter=git-crypt diff=git-crypt\n", "secrets/old": "plain-two\n"})
		r := w.ends(contracts.NeedsReview, simple()...)
		w.contains(r.why(), "a.private", "secrets/new", "secrets/old")
		w.exits(0, "apply", r.Mission, "--force")
		equal(w, "the files", w.disk("answer.txt")+w.disk("secrets/old"), "42\nplain-two\n")
		equal(w, "plain text in the repository", w.holds("plain-"), false)
	})
}

func TestAFilterThatTheMissionNeverKnewOfStopsDelivery(t *testing.T) {
	w := newWorld(t, answerProject, turns(bash("echo plain-one > token.txt").And(fix), done))
	w.git("config", "filter.mine.clean", "base64")
	w.write(files{".gitattributes": "token.txt filter=mine\n"})
	withoutJSON := slices.DeleteFunc(simple(), func(arg string) bool { return arg == "--json" })
	w.contains(w.exits(2, withoutJSON...).stderr, "token.txt in plain text", "r1 diff")
	w.contains(w.exits(2, "apply", "latest").stderr, "token.txt in plain text")
	equal(w, "plain text in the repository", w.holds("plain-"), false)
}
