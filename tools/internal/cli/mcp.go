package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/r1/r1/libs/pack/install"
	"github.com/r1/r1/libs/skill"
	"github.com/r1/r1/libs/skill/invoke"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/web/access"
	"github.com/r1/r1/services/host"
	"github.com/r1/r1/tools/internal/mcp"
)

func (a *app) mcpCommand() *cobra.Command {
	b := &mcpBackend{app: a}
	var listen string
	cmd := &cobra.Command{Use: "mcp", Short: "Serve skills, missions and the gate over MCP", Args: exactly(0), PreRunE: notEmpty("listen")}
	cmd.Flags().StringVar(&listen, "listen", "", "serve HTTP on this `address`, to callers that have $R1_TOKEN (default: standard input and output)")
	b.models.registerOne(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		ctx, token := cmd.Context(), a.env.Token()
		a.printed = true
		if err := access.CheckAdmin(token); err != nil && listen != "" {
			return err
		}
		if b.dir, err = os.Getwd(); err != nil {
			return err
		}
		b.root = install.Root(ctx, a.env, b.dir)
		server := mcp.New(ctx, buildVersion(), a.env, b)
		if listen == "" {
			err = server.Stdio(ctx)
		} else if listener, failed := net.Listen("tcp", listen); failed != nil {
			return failed
		} else {
			fmt.Fprintf(a.stderr, "MCP is at http://%s/mcp\n", listener.Addr())
			err = server.HTTP(ctx, listener, token)
		}
		if ctx.Err() != nil || errors.Is(err, io.EOF) {
			err = nil
		}
		return err
	}
	return cmd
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

func (b *mcpBackend) Invoke(ctx context.Context, call invoke.Call, answers map[string]string, fresh bool) (invoke.Report, error) {
	b.mu.Lock()
	home, err := b.open(ctx)
	b.mu.Unlock()
	if err == nil && call.Mission != "" {
		call.Mission, err = home.Find(ctx, call.Mission, b.root)
	}
	if err != nil {
		return invoke.Report{}, err
	}
	return home.Invoke(ctx, call, host.OneShot{Dir: b.dir, Model: b.opener(b.models), Answers: answers, Fresh: fresh})
}

func (b *mcpBackend) Command(ctx context.Context, dir string, args ...string) ([]byte, error) {
	own := []string{args[0], "--server=" + b.serverURL}
	if args[0] == "run" && !slices.ContainsFunc(args[:len(args)-1], func(arg string) bool { return strings.HasPrefix(arg, "--model=") }) {
		for flag, value := range map[string]string{"--model=": b.models.Model, "--price=": b.models.Price} {
			if value != "" {
				own = append(own, flag+value)
			}
		}
	}
	cmd, err := b.self(ctx, append(own, args[1:]...)...)
	if err != nil {
		return nil, err
	}
	var stdout bytes.Buffer
	stderr := text.Capture{Limit: 2000}
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &stdout, &stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	if err := cmd.Run(); stdout.Len() == 0 {
		return nil, fmt.Errorf("r1 %s: %w: %s", args[0], err, stderr.String())
	}
	return stdout.Bytes(), nil
}
