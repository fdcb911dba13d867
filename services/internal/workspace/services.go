package workspace

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/sandbox"
	"github.com/r1/r1/libs/text"
)

// ServiceError is the services that did not become ready.
type ServiceError struct{ each []string }

func (e *ServiceError) Error() string {
	return "the service " + strings.Join(e.each, "\nand the service ")
}

// The scripts take a service's command, its probe and its init. A command may put its server in the background and end.
const (
	startService = `mkdir -p "$R1_DATA" || exit
"$0" -c "$1" >"$R1_DATA.log" 2>&1 &
pid=$!
echo $pid >"$R1_DATA.pid"
until "$0" -c "$2" >"$R1_DATA.probe" 2>&1; do
	if [ "$pid" ] && ! kill -0 $pid 2>/dev/null; then wait $pid || exit; pid=; fi
	sleep 0.05
done
: >"$R1_DATA.probe"
"$0" -c "$3" >"$R1_DATA.log" 2>&1`
	showService = `tail -n 15 "$R1_DATA.log"; tail -n 5 "$R1_DATA.probe"`
	stopService = `pid=$(cat "$R1_DATA.pid") && kill $pid && while kill -0 $pid; do sleep 0.02; done`
	// listens is the probe of a service that has none. An image may lack bash, so any other shell asks the kernel.
	listens = `if [ "$BASH_VERSION" ]; then : </dev/tcp/127.0.0.1/$PORT
else cat /proc/net/tcp* | grep -q "$(printf ':%04X 0*:0000 0A' "$PORT")"; fi`

	serviceLimit = time.Minute
)

// serve starts the services of a new session, and adds their variables to its own.
func (w *Workspace) serve(ctx context.Context) error {
	if err := w.takePorts(ctx); err != nil {
		return err
	}
	contained, err := w.contain(ctx)
	if err != nil {
		return err
	}
	faults := map[string]string{}
	for name, c := range contained { // They start together, since one may wait for another.
		faults[name] = c.launch(ctx, w.Inside.Work)
	}
	var down []string
	for i, s := range w.services {
		fault := faults[s.Name]
		if c := contained[s.Name]; c == nil {
			fault, err = w.startOwn(ctx, s, w.port(i, s))
		} else if fault == "" {
			fault, err = w.awaitContained(ctx, c)
		}
		if err != nil {
			return err
		}
		if ctx.Err() != nil { // A service that was interrupted is not at fault.
			return context.Cause(ctx)
		}
		if fault != "" {
			down = append(down, s.Name+" "+w.pool.Blobs.Held.RedactText(strings.TrimSpace(text.Plain(fault))))
		}
	}
	if down != nil {
		return &ServiceError{down}
	}
	return nil
}

func limitOf(s contracts.Service) time.Duration {
	return cmp.Or(time.Duration(s.Seconds*float64(time.Second)), serviceLimit)
}

// awaitContained waits for a service that has an image. Its ready and init then run in the workspace, as any other's.
func (w *Workspace) awaitContained(ctx context.Context, c *contained) (fault string, _ error) {
	if fault := c.await(ctx, limitOf(c.Service)); fault != "" {
		return fault, nil
	}
	started := c.Service
	started.Command, started.Ready = ":", cmp.Or(c.Ready, ":")
	return w.startOwn(ctx, started, published(c.ports[0]))
}

// startOwn starts a service in the workspace's own session. It returns what is wrong with the service, or "".
func (w *Workspace) startOwn(ctx context.Context, s contracts.Service, number int) (fault string, _ error) {
	port, data := fmt.Sprint(number), filepath.Join(w.Inside.Tmp, s.Name+"-"+rand.Text()[:6])
	fill := strings.NewReplacer("$PORT", port, "${PORT}", port, "$R1_DATA", data, "${R1_DATA}", data)
	for _, kv := range s.Env {
		if name, _, _ := strings.Cut(kv, "="); !slices.Contains(w.pool.Spec.Env, name) {
			w.env = append(w.env, fill.Replace(kv))
		}
	}
	session, args := w.session, []string{s.Command, cmp.Or(s.Ready, listens), s.Init}
	env := append(slices.Clip(w.env), "PORT="+port, "R1_DATA="+data)
	run := func(ctx context.Context, script string, limit time.Duration, out io.Writer) (sandbox.Result, error) {
		return session.Run(ctx, sandbox.Command{Script: script, Args: args, Env: env, Timeout: limit, Output: out})
	}
	// With no namespace to go with it, a killed server leaves its shared memory behind.
	if !w.pool.Sandbox.PrivateNetwork() {
		w.stops = append(w.stops, func() { _, _ = run(context.WithoutCancel(ctx), stopService, 2*time.Second, nil) })
	}
	result, err := run(ctx, startService, limitOf(s), nil)
	if err != nil || result.Exit == 0 {
		return "", err
	}
	said, how := text.Capture{Limit: 1000}, fmt.Sprintf("exited %d", result.Exit)
	if result.TimedOut {
		how = fmt.Sprintf("was not ready in %v", limitOf(s))
	}
	_, err = run(ctx, showService, 5*time.Second, &said)
	return how + ": " + strings.TrimSpace(said.String()), err
}

func (w *Workspace) port(i int, s contracts.Service) int {
	if w.pool.Sandbox.PrivateNetwork() || s.Port != 0 && !s.Movable {
		return cmp.Or(s.Port, 20000+i)
	}
	address, _ := net.ResolveTCPAddr("tcp", free("127.0.0.1:0")) // It is a literal.
	return address.Port
}

// takePorts has workspaces that share the host's loopback take turns at the ports that are fixed.
func (w *Workspace) takePorts(ctx context.Context) error {
	dir := filepath.Join(w.pool.Cache, "ports")
	byPort := func(a, b contracts.Service) int { return a.Port - b.Port }
	for _, s := range slices.SortedFunc(slices.Values(w.services), byPort) {
		if s.Port == 0 || s.Movable || w.pool.Sandbox.PrivateNetwork() {
			continue
		}
		lock := flock.New(filepath.Join(dir, fmt.Sprint(s.Port)))
		w.ports = append(w.ports, lock)
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
		if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
			return err
		}
		if address := fmt.Sprint("127.0.0.1:", s.Port); free(address) != address {
			const inUse = "%s needs the port %d, which is in use on this machine; " +
				"stop what has it, leave port out and use $PORT, or use a sandbox with namespaces"
			return &ServiceError{[]string{fmt.Sprintf(inUse, s.Name, s.Port)}}
		}
	}
	return nil
}
