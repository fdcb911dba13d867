package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm/scripted"
	"github.com/r1/r1/libs/testenv"
)

// mcpClient is the official SDK's, connected to r1 mcp.
type mcpClient struct {
	*world
	*mcp.ClientSession
}

func (w *world) connect(transport mcp.Transport, flags ...string) mcpClient {
	if transport == nil {
		server := exec.Command(w.program, append([]string{"mcp"}, flags...)...)
		server.Dir, server.Env = w.repo, w.env
		transport = &mcp.CommandTransport{Command: server}
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(w.Context(), transport, nil)
	w.must(err)
	w.Cleanup(func() { session.Close() })
	return mcpClient{w, session}
}

// call returns the whole result, as JSON.
func (c mcpClient) call(tool, arguments string) string {
	c.Helper()
	answer, err := c.CallTool(c.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	c.must(err)
	encoded, _ := json.Marshal(answer)
	return string(encoded)
}

func (c mcpClient) tools() string {
	list, err := c.ListTools(c.Context(), nil)
	c.must(err)
	encoded, _ := json.Marshal(list)
	return string(encoded)
}

func TestSkillsOverMCP(t *testing.T) {
	w := newWorld(t, files{".r1/skills/style/SKILL.md": markdownSkill("style", "Naming", "Name things plainly.\n")}, nil)
	c := w.connect(nil)
	w.contains(c.tools(), `"name":"stoke_invoke"`, `"name":"release-notes"`, `"name":"style"`, `"required":["message"]`)
	echoed := c.call("r1_invoke", `{"capability": "deterministic-echo", "input": {"message": "hi"}}`)
	w.contains(echoed, `"output":{"value":"hi"}`, `"seconds":`, `"usd":0`)
	w.contains(c.call("deterministic-echo", `{"message": 1}`), `"isError":true`, "inputs.message")
	w.contains(c.call("stoke_invoke", `{"capability": "style"}`), "Name things plainly.")
	w.contains(c.call("r1_invoke", `{"capability": "nothing"}`), `"isError":true`)
	w.contains(c.call("r1_skills_search", `{"query": "naming"}`), `"name":"style"`)
	scanned := c.call("r1_antitrunc_scan", `{"text": "Due to time constraints, I skipped the remaining tests."}`)
	w.contains(scanned, `"flagged":true`)
	runs := c.call("r1_invoke", `{"capability": "r1:skill_execution_audit_log", "input": {"only_deterministic": true}}`)
	w.contains(runs, `"matched_count":2`)
	w.contains(c.call("metrics_collection_runtime", `{"prefix": "events."}`), `"value":4`)
	prompt, err := c.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: "style"})
	w.must(err)
	w.contains(prompt.Messages[0].Content.(*mcp.TextContent).Text, "Name things plainly.")

	path := w.prove(".r1/skills", "shout", shout)
	w.contains(c.call("shout", `{"s": "a"}`), `"structuredContent":{"value":"A"}`)
	w.write(files{path: graph("shout", shout+"\nauthors = []")})
	w.lacks(c.tools(), `"name":"shout"`)
}

func TestMissionsOverMCP(t *testing.T) {
	w := newWorld(t, answerProject, func(r scripted.Request) scripted.Reply {
		if regexp.MustCompile("wait for ever").MatchString(r.System) {
			<-r.Gone
		}
		return turns(fix, done)(r)
	})
	c := w.connect(nil, "--model", "anthropic/own", "--price", "1,1")
	start := func(goal string, more ...string) string {
		const format = `{%s "goal": %q, "checks": ["sh check.sh"], "no_plan": true, "critic": "rules"}`
		answer := c.call("r1_mission_start", fmt.Sprintf(format, strings.Join(more, ""), goal))
		return `{"mission_id": "` + regexp.MustCompile(`"mission":"(\w+)"`).FindStringSubmatch(answer)[1] + `"}`
	}
	id := start("--make the answer 42")
	testenv.Eventually(t, "the mission is delivered", func() bool { return w.git("branch", "--list", "r1/*") != "" })
	w.contains(c.call("r1_mission_status", id), `"status":"verified"`)
	verdict := c.call("r1_verify", `{"base": "main", "head": "r1/`+id[16:28]+`", "checks": ["sh check.sh"]}`)
	w.contains(verdict, `"status":"verified"`)
	w.contains(w.model.Requests()[0].Body, `"model":"own"`)
	w.git("branch", "-D", "r1/"+id[16:28])
	c.call("r1_mission_fetch", id)
	w.contains(w.git("branch"), id[16:28])

	w.git("clone", "-q", ".", "../other")
	waiting := start("wait for ever", `"repo_root": "../other",`)[16:28]
	w.contains(c.call("r1_mission_cancel", `{"mission_id": "latest"}`), `"status":"cancelled"`, waiting)
	w.contains(c.call("r1_mission_status", `{"mission_id": "zzz"}`), `"isError":true`)
	worker := "__attend " + waiting
	testenv.Eventually(t, "the background process ends", func() bool { return !running(worker) })
}

func TestAnAgentCallsTheOperatorsMCPServers(t *testing.T) {
	w := newWorld(t, answerProject, turns(
		call("mcp__near__deterministic-echo", "message", "by stdio"),
		call("mcp__far__deterministic-echo", "message", "by HTTP"),
		fix, done))
	w.contains(w.exits(2, "mcp", "--listen", "127.0.0.1:0").stderr, "R1_TOKEN")
	own := w.env
	w.env = append(w.env, "R1_TOKEN=a-token-for-this-test\r\n", "R1_HOME="+w.dir+"/far")
	server, url := w.start("mcp", "--listen", "127.0.0.1:0"), ""
	w.env = slices.Concat(own, []string{"FAR_TOKEN=a-token-for-this-test"})
	testenv.Eventually(t, "it listens", func() bool {
		url = regexp.MustCompile(`http://\S+`).FindString(server.stderr.String())
		return url != ""
	})
	refused, err := http.Post(url, "application/json", nil)
	w.must(err)
	refused.Body.Close()
	equal(w, "with no token", refused.StatusCode, http.StatusUnauthorized)

	const servers = `{"mcpServers": {
		"far": {"url": %q, "headers": {"Authorization": "Bearer ${FAR_TOKEN}"}, "tools": ["deterministic-echo"]},
		"near": {"command": %q, "args": ["mcp"], "env": {"R1_HOME": %q}, "tools": ["deterministic-echo"]}}}`
	w.write(files{"../state/mcp.json": fmt.Sprintf(servers, url, w.program, w.dir+"/near")})
	r := w.ends(contracts.Verified, simple()...)
	w.contains(w.heard(1)+w.heard(2), "by stdio", "by HTTP")
	equal(w, "a tool that was not listed", w.model.Requests()[0].Offers("mcp__far__r1_invoke"), false)
	w.contains(w.shownReceipt(r), "far, outside the sandbox")
	w.must(server.Process.Kill())
	w.exits(0, "replay", r.Mission)
	w.contains(w.ends(contracts.Failed, simple()...).why(), "the MCP server far did not start")
}
