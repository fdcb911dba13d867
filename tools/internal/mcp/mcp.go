// Package mcp offers r1's skills, missions and gate as tools of the Model Context Protocol.
package mcp

import (
	"context"
	"net"
	"net/http"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/skill"
	"github.com/r1/r1/libs/skill/invoke"
	"github.com/r1/r1/libs/web"
	"github.com/r1/r1/libs/web/access"
	"github.com/r1/r1/tools/internal/operator"
)

// Backend does what the tools are asked. It must be safe for concurrent use.
type Backend interface {
	// Library returns the skills now in force, and the same value for as long as they do not change.
	// With fresh, it first asks the registries what has been revoked.
	Library(ctx context.Context, fresh bool) (*skill.Library, error)
	Invoke(ctx context.Context, call invoke.Call, answers map[string]string, fresh bool) (invoke.Report, error)
	// Operator returns the person whom the server works for, and DefaultModel the model for their missions.
	Operator(ctx context.Context) (*operator.Operator, error)
	DefaultModel() contracts.ModelChoice
}

// Server serves a backend.
type Server struct {
	sdk     *sdk.Server
	backend Backend

	mu sync.Mutex
	// library is what the tools and prompts of these names were made from.
	library        *skill.Library
	tools, prompts []string
	// lastStarted is the folder of the last mission that was started here.
	lastStarted string
}

// refreshEvery is how soon a client that only listens hears of a changed skill. Each request looks too.
const refreshEvery = 2 * time.Second

// New returns a server, which watches the library until ctx ends.
func New(ctx context.Context, version string, env []string, backend Backend) *Server {
	self := &sdk.Implementation{Name: "r1", Version: version}
	s := &Server{backend: backend, sdk: sdk.NewServer(self, &sdk.ServerOptions{HasPrompts: true})}
	s.addInvoke()
	s.addMissions()
	s.addAntitrunc(env)
	s.sdk.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
			s.refresh(ctx)
			return next(ctx, method, req)
		}
	})
	s.refresh(ctx)
	go func() {
		for tick := time.Tick(refreshEvery); ctx.Err() == nil; <-tick {
			s.refresh(ctx)
		}
	}()
	return s
}

// Stdio answers on standard input and output until the client hangs up.
func (s *Server) Stdio(ctx context.Context) error { return s.sdk.Run(ctx, &sdk.StdioTransport{}) }

// HTTP answers callers that bear the token, until ctx ends.
func (s *Server) HTTP(ctx context.Context, listener net.Listener, token string) error {
	options := &sdk.StreamableHTTPOptions{SessionTimeout: time.Hour}
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return s.sdk }, options)
	guard := access.Guard{Tokens: &access.Tokens{Admin: token}}
	return web.Listener{Listener: listener}.Serve(ctx, guard.Require(contracts.MayAdminister)(handler), time.Second)
}

// addQuery offers a function that changes nothing as a tool.
func addQuery[In, Out any](s *Server, name, description string, call func(context.Context, In) (Out, error)) {
	tool := &sdk.Tool{Name: name, Description: description, Annotations: readOnly}
	sdk.AddTool(s.sdk, tool, func(ctx context.Context, _ *sdk.CallToolRequest, in In) (*sdk.CallToolResult, Out, error) {
		out, err := call(ctx, in)
		return nil, out, err
	})
}
func answer(text []byte, structured any, failed bool) *sdk.CallToolResult {
	content := []sdk.Content{&sdk.TextContent{Text: string(text)}}
	return &sdk.CallToolResult{Content: content, StructuredContent: structured, IsError: failed}
}

func failure(err error) (*sdk.CallToolResult, error) {
	return answer([]byte(err.Error()), nil, true), nil
}

var readOnly = &sdk.ToolAnnotations{ReadOnlyHint: true}
