package e2e

import (
	"fmt"
	"os"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm/scripted"
	"github.com/r1/r1/libs/testenv"
)

// smallAgent is an agent program of an operator's own: it asks for a whole conversation, and keeps it in its session.
const smallAgent = `import json, os, subprocess, sys, urllib.request
log = os.environ["R1_SESSION"] + "/log.json"
messages = json.load(open(log)) if sys.argv[1:] else []
messages.append({"role": "user", "content": sys.stdin.read()})
while messages[-1]["role"] != "assistant":
    tools = [{"type": "function", "function": {"name": "bash"}}]
    body = {"model": "dearest", "max_tokens": 4000, "stream": True, "messages": messages, "tools": tools}
    url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    headers = {"Authorization": "Bearer " + os.environ["OPENAI_API_KEY"]}
    stream = urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode(), headers))
    chunks = [json.loads(line[6:]) for line in stream if line.startswith(b"data: {")]
    deltas = [choice["delta"] for chunk in chunks for choice in chunk["choices"]]
    pieces = [call for delta in deltas for call in delta.get("tool_calls", [])]
    messages.append({"role": "assistant", "content": "".join(delta.get("content", "") for delta in deltas)})
    if pieces:
        arguments = "".join(piece["function"]["arguments"] for piece in pieces)
        messages[-1]["tool_calls"] = [{"id": pieces[0]["id"], "function": {"name": "bash", "arguments": arguments}}]
        ran = subprocess.run(json.loads(arguments)["command"], shell=True, capture_output=True, text=True)
        messages.append({"role": "tool", "tool_call_id": pieces[0]["id"], "content": ran.stdout + ran.stderr})
json.dump(messages, open(log, "w"))
`

func withSmallAgent(t *testing.T, script scripted.Script) (*world, func(...string) []string) {
	testenv.Need(t, "python3")
	w := newWorld(t, answerProject, script)
	w.commit(files{"agent.py": smallAgent})
	w.write(files{"../.config/r1/agents.yaml": `
small: {command: python3 agent.py, resume: python3 agent.py --resume}
broken: {command: absent-agent}
forgetful: {command: python3 agent.py, resume: exit 1}`})
	return w, func(more ...string) []string {
		return simple(append([]string{"--agent", "small", "--model", "openai/gpt-5.5"}, more...)...)
	}
}

func (w *world) lastAsked() scripted.Request {
	all := w.model.Requests()
	return all[len(all)-1]
}

func TestAnotherAgentMeetsTheSameGate(t *testing.T) {
	eachSandbox(t, func(t *testing.T, sandbox string) {
		marker := fmt.Sprintf("sleep 9%d%d", len(sandbox), os.Getpid())
		w, run := withSmallAgent(t, turns(
			bash("env; echo 40 > answer.txt; setsid "+marker+" >/dev/null 2>&1 &"),
			scripted.Say("All tests pass."),
			scripted.Say("BLOCKED: which number?"),
			bash("echo 42 > answer.txt; echo PWD=$PWD"),
			scripted.Say("Correct the answer file\n\n**BLOCKED:** none")))
		w.env = append(w.env, "API_KEY=granted-4-the-tests")
		r := w.ends(contracts.Blocked, run("--sandbox", sandbox, "--env", "API_KEY")...)
		equal(w, "the question", r.Reasons[0], "which number?")
		r = w.ends(contracts.Verified, "resume", r.Mission, "--answer", "forty-two", "--sandbox", sandbox, "--json")
		last := w.lastAsked()
		w.contains(last.Text(), "OPENAI_API_KEY=r1-", "Refused: the task is not done", "answer is 40", "forty-two")
		w.contains(last.Messages[2].Parts[0].Text, last.Last()) // It is back in the same folder.
		equal(w, "the model, the turns, and a cost", fmt.Sprint(last.Model, r.Turns, r.Cost.USD > 0), "gpt-5.55 true")
		equal(w, "the subject", w.git("log", "-1", "--format=%s", r.Branch), "Correct the answer file")
		equal(w, "steps", len(logged[contracts.ToolFinished](w, r.Mission)), 2)
		equal(w, "left running", running(marker), false)
		w.nowhere(r, scripted.Key, "granted-4-the-tests")
		w.contains(w.shownReceipt(r), "agent    small")
		w.contains(w.exits(2, "replay", r.Mission).stderr, "only r1's own agent")
	})
}

func TestAnotherAgentIsSteeredAndHeldToTheBudget(t *testing.T) {
	script, reached, release := gated(1, dear(turns(bash("echo 42 > answer.txt"), bash("true"))))
	w, run := withSmallAgent(t, script)
	id := w.exits(0, run("--budget-usd", "5", "--price", "0,1000", "--detach")...).Mission
	<-reached
	w.exits(0, "steer", id, "wrap up")
	release()
	r := w.ends(contracts.OverBudget, "attach", id, "--json")
	w.contains(w.lastAsked().System, "wrap up")
	equal(w, "within the budget, with its work kept", fmt.Sprint(r.Cost.USD <= 5, w.file(r, "answer.txt")), "true42\n")
}

func TestAnotherAgentThatCannotRunOrResume(t *testing.T) {
	badKey, claim := scripted.Reply{Status: 401, Error: "bad key"}, scripted.Say("Done.")
	w, run := withSmallAgent(t, scripted.Sequence(badKey, claim, bash("echo 42 > answer.txt"), claim))
	w.contains(w.ends(contracts.Failed, run()...).why(), "check OPENAI_API_KEY")
	w.ends(contracts.Verified, run("--agent", "forgetful")...)
	w.contains(w.lastAsked().Text(), "make the answer 42", "You have worked on this before", "Refused")
	w.contains(w.ends(contracts.Failed, run("--agent", "broken")...).why(), "broken exited 127", "absent-agent")
	w.contains(w.exits(2, run("--agent", "other")...).Error, "claude, codex, forgetful, opencode")
	w.contains(w.exits(2, run("--agent", "claude")...).Error, "--model anthropic/NAME")
}

func TestAnotherAgentsBrokenReplyIsNoClaim(t *testing.T) {
	broken := scripted.Say("Now I will")
	broken.Cut = true
	w, run := withSmallAgent(t, scripted.Sequence(broken, bash("echo 42 > answer.txt"), scripted.Say("Correct it")))
	r := w.ends(contracts.Verified, run()...)
	equal(w, "claims", len(logged[contracts.TaskClaimed](w, r.Mission)), 1)
}
