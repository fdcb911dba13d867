package workspace

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/ecosystems"
	"github.com/r1/r1/libs/project/toolchain"
	"github.com/r1/r1/libs/sandbox/egress"
	"github.com/r1/r1/libs/text"
)

func (p *Pool) rules() egress.Rules {
	public := ecosystems.All().Registries
	r := egress.Rules{Hosts: slices.Clone(p.Spec.Hosts), Redirecting: public.Redirecting, Upstream: p.Upstream}
	for _, registry := range p.Spec.Registries {
		if u, err := url.Parse(registry.URL); err == nil {
			token := strings.TrimSpace(p.Grants.Tokens[registry.Token])
			r.Registries = append(r.Registries, egress.Registry{URL: u, Token: token})
		}
	}
	if r.Registries != nil {
		r.Authorities = p.Host.Authorities()
	}
	if !p.Spec.NoPublicRegistries {
		r.Hosts = append(r.Hosts, public.Hosts...)
		for _, mirror := range p.Host.Mirrors() {
			r.Hosts = append(r.Hosts, egress.Address(mirror))
		}
	}
	return r
}

// forward is an address inside a sandbox that leads to an endpoint outside.
type forward struct{ inside, outside string }

// forwards gives each endpoint an address. One on this machine keeps its own, and any other gets its host's on
// loopback, with the same port if it can.
func (p *Pool) forwards() (forwards []forward) {
	private, addresses := p.Sandbox.PrivateNetwork(), map[string]string{}
	for _, endpoint := range p.Spec.Endpoints {
		host, port, _ := net.SplitHostPort(endpoint)
		number, _ := strconv.Atoi(port)
		if addresses[host] == "" && private {
			addresses[host] = fmt.Sprint("127.0.1.", len(addresses)+1)
		} else if addresses[host] == "" {
			addresses[host] = fmt.Sprintf("127.%d.%d.%d", 1+rand.N(254), rand.N(256), 1+rand.N(254))
		}
		inside := fmt.Sprint(addresses[host], ":", number)
		switch {
		case egress.IsLoopback(endpoint) && !private:
			continue
		case egress.IsLoopback(endpoint) && number >= 1024:
			inside = endpoint
		case private && number < 1024:
			inside = fmt.Sprint(addresses[host], ":", 10000+number)
		case !private:
			inside = free(inside)
		}
		forwards = append(forwards, forward{inside, endpoint})
	}
	return forwards
}

// free returns an address if nothing listens there, and else any that is free on the host's loopback.
func free(address string) string {
	l, err := net.Listen("tcp", address)
	if err != nil {
		if l, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
			return address
		}
	}
	defer l.Close()
	return l.Addr().String()
}

// impliedBy gives the schemes whose URLs need not name a port.
var impliedBy = map[string]string{"80": "http|ws", "443": "https|wss"}

// readdress makes a granted value name each endpoint as the sandbox reaches it.
func readdress(value string, forwards []forward) string {
	after := func(lead, host, to string) {
		pattern := regexp.MustCompile(`(` + lead + `)` + regexp.QuoteMeta(host) + `($|[^\w.:@-])`)
		value = pattern.ReplaceAllString(value, "${1}"+to+"${2}")
	}
	for _, d := range forwards {
		value = text.ReplaceWhole(value, d.outside, d.inside, "")
		if host, port, _ := net.SplitHostPort(d.outside); impliedBy[port] != "" {
			after(`\b(?:`+impliedBy[port]+`)://(?:[^/\s@]*@)?`, host, d.inside)
		}
	}
	for _, d := range forwards {
		host, port, _ := net.SplitHostPort(d.outside)
		switch to, kept := strings.CutSuffix(d.inside, ":"+port); {
		case !kept || egress.IsLoopback(d.outside):
		case strings.Contains(host, "."):
			value = text.ReplaceWhole(value, host, to, "")
		default: // A word such as postgres is a user and a database too.
			after(`://(?:[^/\s@]*@)?|(?i:host|server|addr)\w*["']? *[=:] *["']?`, host, to)
		}
	}
	return value
}

// lendVariables returns the granted variables, and a stand-in for each token, which a project's settings may need.
func (w *Workspace) lendVariables() (env []string) {
	for _, r := range w.pool.Spec.Registries {
		env = append(env, r.Token+"="+egress.StandIn)
	}
	for _, kv := range w.pool.Grants.Env {
		env = append(env, readdress(kv, w.forwards))
	}
	return env
}

// lendFiles writes the granted files, in the place of anything that a tree has there, and lists them.
func (w *Workspace) lendFiles(now *git.Tree) (lent []string, err error) {
	for _, f := range w.pool.Grants.Files {
		if !blocked(now, f.Path) {
			lent = append(lent, f.Path)
			err = errors.Join(err, w.Put(f.Path, []byte(readdress(string(f.Content), w.forwards)), 0o600))
		}
	}
	return lent, err
}

// connect opens a new session's ways out, and returns the variables that lead to them.
func (w *Workspace) connect() ([]string, error) {
	p := w.pool
	w.outlet = p.proxy.Open()
	var direct []string
	for _, d := range w.forwards {
		l, err := w.session.Listen(d.inside)
		if err != nil {
			return nil, fmt.Errorf("the endpoint %s: %w", d.outside, err)
		}
		w.outlet.Forward(l, d.outside)
		direct = append(direct, l.Addr().(*net.TCPAddr).IP.String())
	}
	if !w.mode.Network {
		return nil, nil
	}
	for _, host := range p.proxy.Hosts { // Programs use no proxy for loopback.
		if egress.IsLoopback(host) && p.Sandbox.PrivateNetwork() {
			if l, err := w.session.Listen(host); err == nil {
				w.outlet.Forward(l, host)
			}
		}
	}
	l, err := w.session.Listen("127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	w.outlet.Serve(l)
	isLocal := func(r egress.Registry) bool { return egress.IsLoopback(egress.Address(r.URL)) }
	user := url.UserPassword(egress.User, w.outlet.Password)
	proxy := project.Proxy{
		URL:          &url.URL{Scheme: "http", User: user, Host: l.Addr().String()},
		EvenLoopback: !p.Sandbox.PrivateNetwork() && slices.ContainsFunc(p.proxy.Registries, isLocal),
	}
	env, err := toolchain.UseProxy(w.Host, w.Inside, proxy, direct)
	// A small image has no certificates of its own.
	lacksAuthorities := p.Spec.Image != "" && !slices.ContainsFunc(toolchain.SystemBundles, w.Host.Has)
	if p.proxy.Authority() == nil && !p.Host.HasOwnAuthority() && !lacksAuthorities || err != nil {
		return env, err
	}
	trust, err := toolchain.Trust(w.Host, w.Inside, slices.Concat(p.Host.Authorities(), p.proxy.Authority()))
	return append(env, trust...), err
}
