package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func (w *world) feed(input string, args ...string) result {
	w.Helper()
	p := &process{Cmd: exec.Command(w.program, args...), w: w}
	p.Dir, p.Env, p.Stdin, p.Stdout, p.Stderr = w.repo, w.env, strings.NewReader(input), &p.stdout, &p.stderr
	w.must(p.Start())
	return p.wait()
}

// stop returns why the hook blocks, or "".
func (w *world) stop(session, message string, active bool, flags ...string) string {
	w.Helper()
	input, _ := json.Marshal(map[string]any{
		"session_id":             session,
		"cwd":                    w.repo,
		"stop_hook_active":       active,
		"last_assistant_message": message,
	})
	r := w.feed(string(input), append([]string{"antitrunc", "hook"}, flags...)...)
	var reply map[string]string
	blocks := json.Unmarshal([]byte(r.stdout), &reply) == nil && len(reply) == 2 && reply["decision"] == "block"
	if r.exit != 0 || r.stdout != "" && !blocks {
		w.Fatalf("%+v", r)
	}
	return reply["reason"]
}

func TestScanAnswersEveryLine(t *testing.T) {
	w := newWorld(t, nil, nil)
	long := `{"text": "` + strings.Repeat("fine. ", 1<<18) + `"}`
	r := w.feed("\uFEFF{\"text\": \"Shall I continue?\"}\r\n\nnot json\n"+long, "antitrunc", "scan")
	lines := strings.Split(strings.TrimSpace(r.stdout), "\n")
	equal(w, "answers and exit code", [2]int{len(lines), r.exit}, [2]int{3, 2})
	w.contains(lines[0]+lines[1], `"flagged":true`, `"kind":"check_in"`, "line 3 is not JSON")
	equal(w, "a clean line", lines[2], `{"flagged":false,"findings":[]}`)
	w.contains(w.r1("antitrunc", "list-patterns").stdout,
		"budget_excuse", "scope_excuse", "deferral", "left_to_user", "check_in", "dismissed_failures",
		"placeholder", "partial_stop", "announce_and_stop", "provider_limit", "false_completion")
}

func TestStopHookWithNoMission(t *testing.T) {
	w := newWorld(t, files{"PLAN.md": threeItems}, nil)
	const excuse, plan = "Given the time constraints, I'll stop here.", "--plan=PLAN.md"
	equal(w, "an honest end", w.stop("a", "All three files are written.", false), "")
	w.contains(w.stop("a", excuse, false), "time constraints")
	equal(w, "a phrase, the second time", w.stop("a", excuse, true), "")

	w.write(files{"en.txt": "hello\n", "fr.txt": "bonjour\n", "PLAN.md": strings.ReplaceAll(threeItems, "[ ] ", "[x] ")})
	for i, want := range []bool{true, true, true, false} {
		reason := w.stop("b", "Done.", i > 0, plan)
		equal(w, "blocking with no progress", strings.Contains(reason, "nothing has changed in de.txt"), want)
		w.lacks(reason, "en.txt")
	}
	w.git("checkout", "PLAN.md")
	for i := range 6 {
		w.write(files{"progress": strings.Repeat("x", i)})
		w.contains(w.stop("c", "Done.", i > 0, plan), "T3 Write")
	}
	w.contains(w.stop("d", "Blocked: I am running out of context.", false, plan), "running out")
	equal(w, "an honest block", w.stop("c", "Blocked: I need a German dictionary.", true, plan), "")
	w.must(os.Remove(w.repo + "/PLAN.md"))
	w.contains(w.stop("e", "Done.", false, plan), "deleted or reworded")
	w.contains(w.stop("f", "Done.", false, "--plan=missing.md"), "cannot be read")

	w.commit(files{"de.txt": "hallo\n", "PLAN.md": strings.ReplaceAll(threeItems, "[ ] ", "[x] ")})
	w.write(files{"new.py": "def f():\n    pass  # TODO\n"})
	w.contains(w.stop("e", "Done.", true, plan), "new.py:2")
	equal(w, "all done, and the stub explained", w.stop("e", "That is meant.", true, plan), "")

	equal(w, "exit code with no input", w.feed("", "antitrunc", "hook").exit, 1)
	equal(w, "exit code with a bad flag", w.feed("{}", "antitrunc", "hook", "--bad").exit, 1)
	trail := w.r1("antitrunc", "tail", "--follow=false", "-n", "99").stdout
	w.contains(trail, "stop-hook b: gave up", "stop-hook c: excused")
}

func TestInstallDisturbsNothing(t *testing.T) {
	t.Parallel()
	const settings = `{
  "z": "a && b",
  "hooks": {
    "Stop": [
      {
        "hooks": [
          {
            "command": "lint && r1 antitrunc hook"
          }
        ]
      }
    ]
  },
  "a": 1.10
}
`
	for name, existing := range map[string]string{
		"none":  "true",
		"shell": "printf '#!/bin/sh\\necho own hook\\nexit 0\\n' > post-commit",
		"other": "printf '#!/usr/bin/awk -f\\nBEGIN { print \"own hook\" }\\n' > post-commit",
		"link":  "printf '#!/bin/sh\\necho own hook\\n' > ../script; ln -s ../script post-commit",
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, files{"PLAN.md": threeItems, ".claude/settings.json": settings}, nil)
			w.git("config", "core.hooksPath", "../hooks/git")
			w.exec("sh", "-c", "mkdir -p ../hooks/git; cd ../hooks/git; "+existing+"; chmod +x post-commit 2>/dev/null || true")
			state := func() string {
				return w.exec("sh", "-c", `find ../hooks .claude .codex ! -type d 2>/dev/null | sort |
					while read f; do ls -l $f | cut -c1-10; readlink $f; cat $f; done`)
			}
			before := state()
			equal(w, "install", w.r1("antitrunc", "install", "--plan", "PLAN.md").exit, 0)
			installed := state()
			w.r1("antitrunc", "install", "--plan", "PLAN.md")
			equal(w, "after a second install", state(), installed)
			equal(w, "Stop hooks", strings.Count(installed, "antitrunc hook --plan=PLAN.md"), 2)
			said := w.git("commit", "--allow-empty", "-m", "Complete all tasks")
			w.contains(said, "false claim", "T3 Write")
			equal(w, "the hook that was there ran", strings.Contains(said, "own hook"), name != "none")
			w.r1("antitrunc", "install", "--uninstall")
			equal(w, "after uninstalling", state(), before)
			w.write(files{".claude/settings.json": "{ // mine\n}"})
			w.contains(w.r1("antitrunc", "install").stderr, "settings.json was left alone")
		})
	}
}

func TestInstallLeavesAHookThatItWouldBreakOrThatIsShared(t *testing.T) {
	w := newWorld(t, answerProject, nil)
	w.sh(`printf '#!/bin/sh\nsh "$0".d/own\n' > ../dispatch; chmod +x ../dispatch`,
		`mkdir -p .git/hooks; ln -s "$PWD/../dispatch" .git/hooks/post-commit`)
	w.write(files{".git/hooks/post-commit.d/own": "echo own hook"})
	w.contains(w.exits(2, "antitrunc", "install").stderr, "was left alone", "antitrunc verify")
	w.contains(w.git("commit", "--allow-empty", "-m", "Change"), "own hook")
	w.git("config", "--global", "core.hooksPath", "~/shared")
	w.contains(w.exits(0, "antitrunc", "install").stderr, "every repository", "antitrunc verify")
	w.lacks(w.exec("ls", ".."), "shared")
}

func TestCommitsClaimsAreHeldToTheEvidence(t *testing.T) {
	const login = "## Phase 1\n- [x] Form\n## Phase 2\n- [ ] Lock out after three wrong passwords\n"
	w := newWorld(t, files{"PLAN.md": threeItems, "specs/login.md": login}, nil)
	ticked := func(items ...string) string {
		plan := threeItems
		for _, item := range items {
			plan = strings.Replace(plan, "[ ] "+item, "[x] "+item, 1)
		}
		return plan
	}
	deferred := strings.Replace(ticked("T1", "T2", "T3"), "`de.txt`", "`de.txt` (deferred)", 1)
	two := files{"en.txt": "x", "fr.txt": "x", "PLAN.md": ticked("T1", "T2")}
	for _, c := range []struct {
		message string
		change  files
		says    string
	}{
		{"Add two greetings", two, ""},
		{"Complete T1 and T2\n\nT3 is not done yet.", two, ""},
		{"All tests pass", two, ""},
		{"Finish phase 1", files{"form.js": "x"}, ""},
		{"All tasks complete", files{"en.txt": "x", "fr.txt": "x", "de.txt": "x", "PLAN.md": ticked("T1", "T2", "T3")}, ""},
		{"All tasks complete", two, "T3 Write `de.txt`\\\" is not done"},
		{"feat: finish task 3", two, "T3 Write"},
		{"Update the plan", files{"PLAN.md": ticked("T3")}, "nothing has changed in de.txt"},
		{"Everything is done", files{"en.txt": "x", "PLAN.md": "- [x] T1 Write `en.txt`\n"}, "deleted or reworded"},
		{"Complete the plan", files{"en.txt": "x", "fr.txt": "x", "PLAN.md": deferred}, "put off"},
		{"login spec done", files{"form.js": "x"}, "Lock out"},
		{"Phase 2 complete", files{"form.js": "x"}, "Lock out"},
		{"Finish the lock out after wrong passwords", files{"form.js": "x"}, "Lock out"},
		{"Finish the parser", files{"p.go": "func Parse() { panic(\"not implemented\") }\n"}, "p.go:1"},
		{"Finish the parser", nil, "changes nothing"},
		{"Importer is essentially complete", files{"i.go": "x"}, "takes that back"},
	} {
		w.git("checkout", "-q", "--detach", "main")
		w.commit(c.change)
		w.git("commit", "-q", "--amend", "--allow-empty", "-m", c.message)
		r := w.r1("antitrunc", "verify", "--json")
		if (r.exit == 0) != (c.says == "") || !strings.Contains(r.stdout, c.says) {
			t.Errorf("%q: exit %d\n%s%s", c.message, r.exit, r.stdout, r.stderr)
		}
	}
	w.commit(files{"prose.md": "No items.\n"})
	for flags, exit := range map[string]int{
		"-n 1":                                   0,
		"-n 2 --plan PLAN.md --specs specs/*.md": 1,
		"--plan prose.md":                        2,
		"--plan none.md":                         2,
		"--specs none/*":                         2,
		"-n 0":                                   2,
		"--repo /none":                           2,
	} {
		equal(w, flags, w.r1(append([]string{"antitrunc", "verify"}, strings.Fields(flags)...)...).exit, exit)
	}

	server := exec.Command(w.program, "mcp")
	server.Env = w.env
	agent := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil)
	session, err := agent.Connect(t.Context(), &mcp.CommandTransport{Command: server}, nil)
	w.must(err)
	defer session.Close()
	for n, want := range map[int]bool{1: true, 2: false} {
		arguments := map[string]any{"repo_root": w.repo, "n": n, "plan_path": "PLAN.md"}
		answer, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "r1_antitrunc_verify", Arguments: arguments})
		w.must(err)
		equal[any](w, "ok over MCP", answer.StructuredContent.(map[string]any)["ok"], want)
	}
}
