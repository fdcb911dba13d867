package host

import (
	"context"
	"fmt"
	"io"
	"sync"

	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/settings"
	"github.com/r1/r1/services/executor/outside"
)

// mcpServers returns the servers that the operator lists. A repository cannot list any.
func mcpServers(e settings.Environ) (outside.Servers, error) {
	servers := outside.Servers{}
	files, err := e.SettingsFiles("mcp.json")
	if err != nil {
		return nil, err
	}
	for _, path := range files {
		if err := servers.Read(path); err != nil {
			return nil, err
		}
	}
	return servers, nil
}

// connections holds a mission's MCP sessions, which start when an agent first needs them.
type connections struct {
	home  *Home
	names []string

	mu       sync.Mutex
	tools    []outside.Tool
	sessions []io.Closer
}

func (c *connections) open(ctx context.Context, _ mission.Work) ([]outside.Tool, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	servers, err := mcpServers(c.home.Env)
	if err != nil {
		return nil, err
	}
	for _, name := range c.names[len(c.sessions):] {
		server, listed := servers[name]
		if !listed {
			return nil, fmt.Errorf("the mission uses the MCP server %s, which mcp.json no longer lists; put it back", name)
		}
		tools, session, err := server.Connect(ctx, name, c.home.Env.Get("HOME"), c.home.Env.Get)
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
