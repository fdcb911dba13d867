// Package egress is a sandbox's only way out: an HTTP proxy that reaches the
// hosts on a list, and adds the tokens of private registries to requests that
// only read. For an HTTPS registry it ends TLS itself, under an authority that
// exists only in memory, so that the project's settings and lock files stay as they are.
package egress

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

// StandIn is what a sandbox has in a token's variable.
const StandIn = "held-by-r1"

// Rules say where a proxy may go.
type Rules struct {
	// Hosts are HOST, for ports 80 and 443, HOST:PORT or *.DOMAIN.
	Hosts      []string
	Registries []Registry
	// Redirecting hosts send downloads on to a store that anyone can write to. They are asked over plain HTTP, which the
	// proxy turns into HTTPS. It follows their redirects itself, so that the store need not be among the Hosts.
	Redirecting []string
	// Authorities are trusted beside the system's, in PEM.
	Authorities []byte
	// Upstream returns the proxy that this machine itself must use for a URL, or nil.
	Upstream func(*url.URL) (*url.URL, error)
}

// Registry is a place that needs a token.
type Registry struct {
	URL   *url.URL
	Token string
}

// Proxy serves any number of Outlets.
type Proxy struct {
	Rules
	transport *http.Transport
	// identity is nil if no registry uses HTTPS.
	identity *identity
}

// New returns a proxy.
func New(r Rules) (p *Proxy, err error) {
	p = &Proxy{Rules: r, transport: &http.Transport{
		Proxy:               func(req *http.Request) (*url.URL, error) { return r.Upstream(req.URL) },
		DialContext:         dialer.DialContext,
		MaxIdleConnsPerHost: 32,
		IdleConnTimeout:     30 * time.Second,
		TLSHandshakeTimeout: 30 * time.Second,
	}}
	var secure []string
	for _, registry := range r.Registries {
		p.Hosts = append(slices.Clip(p.Hosts), Address(registry.URL))
		if registry.URL.Scheme == "https" {
			secure = append(secure, registry.URL.Hostname())
		}
	}
	if secure == nil {
		return p, nil
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil, err
	}
	roots.AppendCertsFromPEM(r.Authorities)
	p.transport.TLSClientConfig = &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
	p.identity, err = newIdentity(secure)
	return p, err
}

var dialer = &net.Dialer{Timeout: 30 * time.Second}

// Close drops idle connections.
func (p *Proxy) Close() { p.transport.CloseIdleConnections() }

// Authority returns the certificate, in PEM, that a sandbox must trust, or nil if there is none.
func (p *Proxy) Authority() []byte {
	if p.identity == nil {
		return nil
	}
	return p.identity.authority
}

// Address returns a URL's HOST:PORT.
func Address(u *url.URL) string {
	port := "80"
	if u.Scheme == "https" {
		port = "443"
	}
	return net.JoinHostPort(strings.ToLower(u.Hostname()), cmp.Or(u.Port(), port))
}

// IsLoopback reports whether HOST:PORT is on this machine.
func IsLoopback(address string) bool {
	host, _, _ := net.SplitHostPort(address)
	return host == "localhost" || net.ParseIP(host).IsLoopback()
}

func (p *Proxy) allows(address string) bool {
	host, port, _ := net.SplitHostPort(address)
	return slices.ContainsFunc(p.Hosts, func(entry string) bool {
		name, only, err := net.SplitHostPort(entry)
		if err != nil {
			name = entry
		}
		named := name == host || strings.HasPrefix(name, "*.") && strings.HasSuffix(host, name[1:])
		return named && (only == port || only == "" && (port == "80" || port == "443"))
	})
}
