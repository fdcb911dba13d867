package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/pack/install"
	"github.com/r1/r1/libs/skill"
	"github.com/r1/r1/libs/skill/invoke"
	"github.com/r1/r1/libs/web/access"
	"github.com/r1/r1/services/host"
	"github.com/r1/r1/tools/internal/mcp"
	"github.com/r1/r1/tools/internal/operator"
)

func (a *app) mcpCommand() *cobra.Command {
	b := &mcpBackend{app: a}
	var listen string
	cmd := command("mcp", 0, "Serve skills, missions and the gate over MCP")
	cmd.PreRunE = notEmpty("listen")
	cmd.Flags().StringVar(&listen, "listen", "",
		"serve HTTP on this `address`, to callers that have $R1_TOKEN (default: standard input and output)")
	b.models.registerOne(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		ctx := cmd.Context()
		a.printed = true
		if err := access.CheckAdmin(a.env.Token()); err != nil && listen != "" {
			return err
		}
		if b.dir, err = os.Getwd(); err != nil {
			return err
		}
		b.root = install.Root(ctx, a.env, b.dir)
		server := mcp.New(ctx, buildVersion(), a.env, b)
		if listen == "" {
			err = server.Stdio(ctx)
		} else {
			err = a.serveMCP(ctx, server, listen)
		}
		if ctx.Err() != nil || errors.Is(err, io.EOF) {
			err = nil
		}
		return err
	}
	return cmd
}

func (a *app) serveMCP(ctx context.Context, server *mcp.Server, address string) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	fmt.Fprintf(a.stderr, "MCP is at http://%s/mcp\n", listener.Addr())
	return server.HTTP(ctx, listener, a.env.Token())
}

// mcpBackend is this machine, as the MCP server sees it.
type mcpBackend struct {
	*app
	models    modelFlags
	dir, root string

	mu      sync.Mutex
	shelves install.Shelves
	skills  *skill.Library
	asked   time.Time
}

// askEvery is how often an idle server asks the registries what has been revoked. It also asks before it uses a pack.
const askEvery = 30 * time.Second

func (b *mcpBackend) Library(ctx context.Context, fresh bool) (*skill.Library, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.skills != nil && (fresh || time.Since(b.asked) > askEvery) {
		b.warn(install.AskRegistries(ctx, b.env, b.shelves)...)
		b.asked = time.Now()
	}
	now, err := install.ListShelves(b.env, b.root, nil)
	if err != nil {
		return nil, err
	}
	if b.skills == nil || !now.Same(b.shelves) {
		b.shelves, b.skills = now, now.Library()
		b.warn(b.skills.Problems()...)
	}
	return b.skills, nil
}

func (b *mcpBackend) Invoke(
	ctx context.Context, call invoke.Call, answers map[string]string, fresh bool,
) (invoke.Report, error) {
	b.mu.Lock()
	home, err := b.open(ctx)
	b.mu.Unlock()
	if err == nil && call.Mission != "" {
		call.Mission, err = operator.Of(home, b.machine()).Find(ctx, call.Mission)
	}
	if err != nil {
		return invoke.Report{}, err
	}
	return home.Invoke(ctx, call, host.OneShot{Dir: b.dir, Model: b.opener(b.models), Answers: answers, Fresh: fresh})
}

func (b *mcpBackend) Operator(ctx context.Context) (*operator.Operator, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	err := b.connect(ctx)
	return b.operator, err
}

func (b *mcpBackend) DefaultModel() contracts.ModelChoice { return b.models.ModelChoice }
