package workspace

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/shell"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/clock"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/image"
	"github.com/r1/r1/libs/sandbox"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
)

// contained is a service that runs from an image. It has a sandbox of its own, whose ports appear on the loopback of
// the workspace and of the other such services.
type contained struct {
	contracts.Service
	image   *image.Image
	ports   []contracts.PortMapping
	session *sandbox.Session

	// ended is closed once its program has, after which exit and output may be read.
	ended  chan struct{}
	exit   int
	output text.Capture
}

// scratchFolders are those that servers write to without their images saying so.
var scratchFolders = []string{"/run", "/var/run", "/var/log", "/var/tmp"}

// contain starts the sandboxes of the services that have an image, and joins their ports. It runs nothing in them yet.
func (w *Workspace) contain(ctx context.Context) (map[string]*contained, error) {
	all := map[string]*contained{}
	for _, s := range w.services {
		if s.Image == "" {
			continue
		}
		c, err := w.newContained(ctx, s)
		if err != nil {
			return nil, err
		}
		all[s.Name] = c
	}
	for _, c := range all {
		for _, port := range c.ports {
			dial := func() (net.Conn, error) { return c.session.Dial(port.Target) }
			l, err := w.session.Listen(loopback(published(port)))
			if err != nil {
				const format = "%s cannot have the port %d (%v); give it another under ports"
				return nil, &ServiceError{[]string{fmt.Sprintf(format, c.Name, published(port), err)}}
			}
			w.outlet.Lead(l, dial)
			w.showToOthers(all, port.Target, dial)
		}
	}
	return all, nil
}

// showToOthers lets services reach one of their number at its own port, as they would under Compose.
func (w *Workspace) showToOthers(all map[string]*contained, port int, dial func() (net.Conn, error)) {
	for _, other := range all {
		if slices.ContainsFunc(other.ports, func(own contracts.PortMapping) bool { return own.Target == port }) {
			continue
		}
		if l, err := other.session.Listen(loopback(port)); err == nil { // Of two with one port, the first has it.
			w.outlet.Lead(l, dial)
		}
	}
}

func loopback(port int) string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(port)) }

// published returns where commands reach a port. They cannot have one that needs a privilege.
func published(port contracts.PortMapping) int {
	if port.Published < 1024 {
		return 10000 + port.Published
	}
	return port.Published
}

func (w *Workspace) newContained(ctx context.Context, s contracts.Service) (c *contained, err error) {
	p := w.pool
	c = &contained{Service: s, ended: make(chan struct{}), output: text.Capture{Limit: 2000}}
	if c.image, err = p.image(ctx, s.Image); err != nil {
		return nil, err
	}
	if c.ports = portsOf(s, c.image.Ports); c.ports == nil {
		return nil, &ServiceError{[]string{s.Name + " needs a port, since its image exposes none"}}
	}
	root := filepath.Join(w.spec.Root, "services", s.Name)
	inside := p.Sandbox.Inside(root)
	own := []string{"HOME=" + inside.Home, "R1_DATA=" + inside.Work}
	spec := sandbox.Spec{
		Root:    root,
		Env:     slices.Concat(c.image.Env, own, s.Environment),
		NotRoot: true,
		Image: &sandbox.Image{
			Root:     c.image.Root,
			Writable: slices.Concat(scratchFolders, c.image.Volumes, s.Writable),
			Aliases:  p.serviceNames(),
		},
	}
	if err := disk.Remove(root); err != nil {
		return nil, err
	}
	if c.session, err = p.Sandbox.Start(ctx, spec); err != nil {
		return nil, err
	}
	w.stops = append(w.stops, c.session.Close)
	return c, nil
}

// portsOf returns a service's ports, the main one first.
func portsOf(s contracts.Service, exposed []int) []contracts.PortMapping {
	if s.Port != 0 {
		exposed = []int{s.Port}
	} else if s.Ports != nil {
		exposed = nil
	}
	var ports []contracts.PortMapping
	for _, port := range exposed {
		ports = append(ports, contracts.PortMapping{Published: port, Target: port})
	}
	return append(ports, s.Ports...)
}

// commandLine returns the program and its arguments, by Docker's rules.
func (c *contained) commandLine(data string) ([]string, error) {
	own := []string{fmt.Sprint("PORT=", c.ports[0].Target), "R1_DATA=" + data}
	variables := expand.ListEnviron(slices.Concat(c.image.Env, own, c.Environment)...)
	words := func(command string) ([]string, error) {
		return shell.Fields(command, func(name string) string { return variables.Get(name).String() })
	}
	entrypoint, arguments := c.image.Entrypoint, c.image.Cmd
	var err error
	if c.Entrypoint != "" {
		arguments = nil
		entrypoint, err = words(c.Entrypoint)
	}
	if c.Command != "" && err == nil {
		arguments, err = words(c.Command)
	}
	return slices.Concat(entrypoint, arguments), err
}

// launch starts the service's program. It returns what is wrong with the service, or "".
func (c *contained) launch(ctx context.Context, data string) (fault string) {
	words, err := c.commandLine(data)
	if err != nil {
		return "has a command that is not a plain list of words (" + err.Error() + "); wrap it in sh -c '...'"
	}
	if len(words) == 0 {
		return "needs a command, since its image has none"
	}
	command := sandbox.Command{Program: words[0], Args: words[1:], Dir: cmp.Or(c.image.WorkingDir, "/"), Output: &c.output}
	go func() {
		defer close(c.ended)
		result, err := c.session.Run(context.WithoutCancel(ctx), command) // It lives as long as the workspace's session.
		c.exit = result.Exit
		if err != nil {
			_, _ = io.WriteString(&c.output, "\n"+err.Error())
		}
	}()
	return ""
}

// await waits until the service accepts a connection on its main port. It returns what is wrong with it, or "".
func (c *contained) await(ctx context.Context, limit time.Duration) (fault string) {
	ctx, cancel := clock.WithTimeout(ctx, limit, context.DeadlineExceeded)
	defer cancel()
	for clock.Pause(ctx, 20*time.Millisecond) == nil {
		select {
		case <-c.ended:
			return fmt.Sprintf("exited %d: %s", c.exit, c.lastWords())
		default:
		}
		if conn, err := c.session.Dial(c.ports[0].Target); err == nil {
			conn.Close()
			return ""
		}
	}
	return fmt.Sprintf("did not listen on port %d in %v: %s", c.ports[0].Target, limit, c.lastWords())
}

// lastWords ends the service, and returns its output.
func (c *contained) lastWords() string {
	c.session.Close()
	<-c.ended
	said := c.output.String()
	if readOnly.MatchString(said) {
		said += "\nr1: an image is read-only; list the folders that the service writes to under writable"
	}
	return said
}

var readOnly = lazy.Regexp(`(?i)read-only file system`)
