// Package outside is an MCP client. It offers an agent the tools of the servers that an operator lists, which run
// outside the sandbox.
package outside

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/r1/r1/libs/clock"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
)

// Server is an entry in mcp.json. Its strings may name variables, as ${NAME}.
type Server struct {
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env"`
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers"`
	// Tools, if given, are the only ones to offer.
	Tools []string `json:"tools"`
}

// Servers holds them by name.
type Servers map[string]Server

// Read adds the servers in a file, if it is there.
func (s Servers) Read(path string) error {
	data, err := disk.ReadInput(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	var file struct {
		Servers Servers `json:"mcpServers"`
	}
	if err == nil {
		err = text.UnmarshalJSON(data, &file)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if file.Servers == nil {
		return fmt.Errorf(`%s: expected {"mcpServers": {"NAME": {"command": ...}}}`, path)
	}
	for name, server := range file.Servers {
		s[name] = server
		if (server.Command == "") == (server.URL == "") {
			return fmt.Errorf("%s: the server %s needs either a command or a url", path, name)
		}
	}
	return nil
}

// Variables lists those that the servers use, whose values may be secrets.
func (s Servers) Variables() (names []string) {
	for _, server := range s {
		values := slices.Concat(server.Args, slices.Collect(maps.Values(server.Env)), []string{server.URL})
		for _, value := range slices.AppendSeq(values, maps.Values(server.Headers)) {
			for _, m := range variable().FindAllString(value, -1) {
				names = append(names, m[2:len(m)-1])
			}
		}
	}
	return names
}

func expand(value string, getenv func(string) string) string {
	return variable().ReplaceAllStringFunc(value, func(m string) string { return getenv(m[2 : len(m)-1]) })
}

var variable = lazy.Regexp(`\$\{\w+\}`)

// Tool is a server's tool. Call returns its answer, and whether that is an error.
type Tool struct {
	llm.Tool
	Call func(context.Context, llm.Part) (said string, failed bool)
}

// Limits on a server.
const (
	startLimit = time.Minute
	callLimit  = 10 * time.Minute
)

// Connect starts a server in a folder. It gets only PATH, HOME and its own variables. The caller closes the session.
func (s Server) Connect(
	ctx context.Context, name, dir string, getenv func(string) string,
) (_ []Tool, session *sdk.ClientSession, err error) {
	stderr := &text.Capture{Limit: 1000}
	var transport sdk.Transport = &sdk.StreamableClientTransport{
		Endpoint: expand(s.URL, getenv),
		HTTPClient: &http.Client{
			Transport:     withHeaders{s.Headers, getenv},
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
	if s.Command != "" {
		cmd := exec.Command(expand(s.Command, getenv))
		cmd.Dir, cmd.Stderr, cmd.WaitDelay = dir, stderr, time.Second
		cmd.Env = []string{"PATH=" + getenv("PATH"), "HOME=" + getenv("HOME")}
		for _, arg := range s.Args {
			cmd.Args = append(cmd.Args, expand(arg, getenv))
		}
		for key, value := range s.Env {
			cmd.Env = append(cmd.Env, key+"="+expand(value, getenv))
		}
		transport = &sdk.CommandTransport{Command: cmd}
	}
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	if session, err = sdk.NewClient(&sdk.Implementation{Name: "r1"}, nil).Connect(ctx, transport, nil); err != nil {
		return nil, nil, fmt.Errorf("the MCP server %s did not start (%w); mend it in mcp.json. %s",
			name, err, text.Line(stderr.String(), 500))
	}
	var tools []Tool
	for t, err := range session.Tools(ctx, nil) {
		if err != nil {
			err = fmt.Errorf("the MCP server %s did not list its tools: %w", name, err)
			return nil, nil, errors.Join(err, session.Close())
		}
		if s.Tools == nil || slices.Contains(s.Tools, t.Name) {
			schema, _ := json.Marshal(t.InputSchema) // It came as JSON.
			if t.InputSchema == nil {
				schema = []byte(`{"type":"object"}`)
			}
			offered := llm.Tool{Name: llm.ToolName(Prefix + name + "__" + t.Name), Description: t.Description, Schema: schema}
			tools = append(tools, Tool{offered, caller(session, t.Name)})
		}
	}
	return tools, session, nil
}

// Prefix starts the name of every outside tool.
const Prefix = "mcp__"

func caller(session *sdk.ClientSession, tool string) func(context.Context, llm.Part) (string, bool) {
	return func(ctx context.Context, call llm.Part) (string, bool) {
		ctx, cancel := clock.WithTimeout(ctx, callLimit, context.DeadlineExceeded)
		defer cancel()
		arguments := json.RawMessage(cmp.Or(call.Text, "{}"))
		result, err := session.CallTool(ctx, &sdk.CallToolParams{Name: tool, Arguments: arguments})
		if err != nil {
			return err.Error(), true
		}
		var parts []string
		for _, content := range result.Content {
			switch c := content.(type) {
			case *sdk.TextContent:
				parts = append(parts, c.Text)
			case *sdk.EmbeddedResource:
				parts = append(parts, cmp.Or(c.Resource, &sdk.ResourceContents{}).Text)
			default:
				parts = append(parts, "[content that is not text]")
			}
		}
		if structured, _ := json.Marshal(result.StructuredContent); parts == nil && result.StructuredContent != nil {
			parts = append(parts, string(structured))
		}
		return strings.Join(parts, "\n"), result.IsError
	}
}

type withHeaders struct {
	headers map[string]string
	getenv  func(string) string
}

func (w withHeaders) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	for key, value := range w.headers {
		req.Header.Set(key, expand(value, w.getenv))
	}
	return http.DefaultTransport.RoundTrip(req)
}
