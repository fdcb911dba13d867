package host

import (
	"context"
	"fmt"
	"io"
	"sync"

	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/settings"
	"github.com/r1/r1/services/gateway/grants"
	"github.com/r1/r1/services/internal/outside"
)

// connections holds a mission's MCP sessions, which start when an agent first needs them.
type connections struct {
	env   settings.Environ
	names []string

	mu       sync.Mutex
	tools    []outside.Tool
	sessions []io.Closer
}

func (c *connections) open(ctx context.Context, _ mission.Work) ([]outside.Tool, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	servers, err := grants.MCPServers(c.env)
	if err != nil {
		return nil, err
	}
	for _, name := range c.names[len(c.sessions):] {
		server, listed := servers[name]
		if !listed {
			return nil, fmt.Errorf("the mission uses the MCP server %s, which mcp.json no longer lists; put it back", name)
		}
		tools, session, err := server.Connect(ctx, name, c.env.Get("HOME"), c.env.Get)
		if err != nil {
			return nil, err
		}
		c.tools, c.sessions = append(c.tools, tools...), append(c.sessions, session)
	}
	return c.tools, nil
}

func (c *connections) close() {
	for _, session := range c.sessions {
		session.Close()
	}
}
