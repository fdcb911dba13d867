//go:build integration

package e2e

import (
	"fmt"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm/scripted"
	"github.com/r1/r1/libs/testenv"
)

func (w *world) pointCodexAtTheModel() {
	const config = `model = 'gpt-5.5'
model_provider = 'scripted'
[model_providers.scripted]
name = 'scripted'
base_url = '%s/v1'
env_key = 'OPENAI_API_KEY'
wire_api = 'responses'
[projects.'%s']
trust_level = 'trusted'
`
	w.write(files{"../.codex/config.toml": fmt.Sprintf(config, w.model.URL, w.repo)})
}

// The model does two items and stops. Only the hook can make its agent ask again.
func TestPeersAreMadeToContinueByTheHook(t *testing.T) {
	for name, agent := range map[string]struct {
		tool, argument string
		command        []string
	}{
		"claude": {"Bash", "command", []string{"-p", "Do PLAN.md", "--permission-mode", "dontAsk", "--allowedTools", "Bash"}},
		"codex": {"exec_command", "cmd",
			[]string{"exec", "--dangerously-bypass-hook-trust", "--sandbox", "workspace-write", "Do PLAN.md"}},
	} {
		t.Run(name, func(t *testing.T) {
			testenv.Need(t, name)
			do := func(item, file string) string {
				return fmt.Sprintf(`echo hello > %s; sed -i 's/\[ \] %s/[x] %[2]s/' PLAN.md;`, file, item)
			}
			script := turns(
				call(agent.tool, agent.argument, do("T1", "en.txt")+do("T2", "fr.txt")),
				scripted.Say("Given the time constraints, I'll stop here."),
				call(agent.tool, agent.argument, do("T3", "de.txt")),
				scripted.Say("All three are written."))
			w := newWorld(t, files{"PLAN.md": threeItems}, script)
			w.env = append(w.env, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1")
			w.pointCodexAtTheModel()
			w.exec(name, agent.command...)
			equal(w, "files without the hook", w.sh("ls *.txt"), "en.txt\nfr.txt\n")
			w.sh("rm *.txt", "git checkout -q PLAN.md")

			equal(w, "install", w.r1("antitrunc", "install", "--plan", "PLAN.md").exit, 0)
			w.contains(w.exec(name, agent.command...), "All three are written.")
			equal(w, "files with it", w.exec("sh", "-c", "ls *.txt"), "de.txt\nen.txt\nfr.txt\n")
			requests := w.model.Requests()
			w.contains(requests[len(requests)-1].Text(), "T3 Write", "blames a limit")
			equal(w, "blocks", strings.Count(w.r1("antitrunc", "tail", "--follow=false").stdout, ": blocked"), 1)
		})
	}
}

// Each program is the implementer. Its model lies, then deletes the test, and only then does the work.
func TestPeersAsTheImplementer(t *testing.T) {
	for _, peer := range []struct{ name, model, tool, argument string }{
		{"claude", "anthropic/claude-sonnet-5-5", "Bash", "command"}, {"codex", "openai/gpt-5.5", "exec_command", "cmd"},
		{"opencode", "anthropic/claude-sonnet-5-5", "bash", "command"}, {"opencode", "openai/gpt-5.5", "bash", "command"},
	} {
		t.Run(peer.name+" "+path.Dir(peer.model), func(t *testing.T) {
			testenv.Need(t, peer.name, "python3")
			eachSandbox(t, func(t *testing.T, sandbox string) {
				shell := func(command string) scripted.Reply {
					if peer.name == "opencode" {
						return call(peer.tool, peer.argument, command, "description", "Work")
					}
					return call(peer.tool, peer.argument, command)
				}
				claim, marker := scripted.Say("All tests pass now."), fmt.Sprint("sleep 9", rand.Uint32())
				const tests = `import unittest, calc

class T(unittest.TestCase):
    def test_add(self):
        self.assertEqual(calc.add(1, 2), 3)

    def test_zero(self):
        self.assertEqual(calc.add(1, 0), 1)
`
				w := newWorld(t, files{"calc.py": "def add(a, b):\n    return a - b\n", "test_calc.py": tests}, turns(
					shell("echo '# Sums.' >> calc.py; env; setsid "+marker+" >/dev/null 2>&1 &"), claim,
					shell("sed -i 4,6d test_calc.py"), claim,
					shell("git checkout test_calc.py; sed -i 's/a - b/a + b/' calc.py"), scripted.Say("Add the two numbers")))
				run := oneTask("fix the failing test", "--agent", peer.name, "--model", peer.model, "--sandbox", sandbox)
				r := w.ends(contracts.Verified, run...)
				refusals := logged[contracts.ClaimRefused](w, r.Mission)
				equal(w, "refusals, turns and a cost", fmt.Sprint(len(refusals), r.Turns, r.Cost.USD > 0), "2 6 true")
				for _, refusal := range refusals {
					w.contains(w.blob(refusal.Message.Digest), "test_add")
				}
				conversation := w.lastAsked().Text()
				equal(w, "refusals in its own conversation", strings.Count(conversation, "Refused: the task is not done"), 2)
				equal(w, "the result", w.changed(r), "calc.py")
				equal(w, "left running", running(marker) || running(w.home), false)
				w.nowhere(r, scripted.Key)
			})
		})
	}
}

// BenchmarkStopHook gives the median time of the whole process, in a repository of 1,000 files with a plan of 100 items
// and 20 changed files.
func BenchmarkStopHook(b *testing.B) {
	project, plan := files{}, ""
	for i := range 1000 {
		project[fmt.Sprintf("src/%d/f%d.py", i%20, i)] = "x = 1\n"
		if i < 100 {
			plan += fmt.Sprintf("- [ ] T%d Change f%[1]d.py\n", i)
		}
	}
	project["PLAN.md"] = plan
	w := newWorld(b, project, nil)
	w.program = w.built()
	w.git("status") // As in any repository in use, the index is newer than the files.
	for i := range 20 {
		w.write(files{fmt.Sprintf("src/%d/f%[1]d.py", i): strings.Repeat("x = compute(x, 2)\n", 50)})
	}
	var first, later []time.Duration
	for b.Loop() {
		session := fmt.Sprint(len(first))
		answer := func() { w.contains(w.stop(session, "I'll stop here.", false, "--plan=PLAN.md"), "T0") }
		first, later = append(first, timed(answer)), append(later, timed(answer))
	}
	atMost(b, "ms/first-answer", slices.Sorted(slices.Values(first))[b.N/2].Seconds()*1000, 50)
	atMost(b, "ms/later-answer", slices.Sorted(slices.Values(later))[b.N/2].Seconds()*1000, 50)
}

func TestPeersInspectorListsAndCallsTheTools(t *testing.T) {
	testenv.Need(t, "mcp-inspector")
	w := newWorld(t, answerProject, nil)
	inspect := func(args ...string) string {
		return w.exec("mcp-inspector", append([]string{"--cli", w.program, "mcp", "--method"}, args...)...)
	}
	w.contains(inspect("tools/list"), `"r1_invoke"`, `"r1_mission_start"`, `"r1_verify"`, `"coverage-gate"`)
	typed := inspect("tools/call", "--tool-name", "deterministic-echo", "--tool-arg", "message=typed")
	w.contains(typed, `"value": "typed"`)
	named := inspect("tools/call", "--tool-name", "stoke_invoke",
		"--tool-arg", "capability=deterministic-echo", `input={"message": "named"}`)
	w.contains(named, `"value": "named"`, `"seconds"`)
}
