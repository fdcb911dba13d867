package egress

import (
	"bufio"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
)

func (o *Outlet) tunnel(w http.ResponseWriter, address string) {
	carry, err := o.connect(address, true)
	if err != nil {
		http.Error(w, "r1: "+err.Error(), http.StatusBadGateway)
		return
	}
	conn, read, err := http.NewResponseController(w).Hijack()
	if err == nil {
		_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n") // A failure shows in the first read.
		carry(buffered{conn, read.Reader})
	}
}

// connect returns a function that carries a client's connection to an address, and closes it.
func (o *Outlet) connect(address string, web bool) (func(net.Conn), error) {
	p := o.proxy
	if i := slices.IndexFunc(p.Registries, func(r Registry) bool { return Address(r.URL) == address }); i >= 0 {
		return func(client net.Conn) { o.standIn(client, p.Registries[i].URL) }, nil
	}
	server, err := p.dial(o.life, address, web)
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(o.life, func() { server.Close() })
	return func(client net.Conn) {
		defer stop()
		splice(client, server)
	}, nil
}

// standIn answers for a registry, so that each request can get its token.
func (o *Outlet) standIn(client net.Conn, registry *url.URL) {
	context.AfterFunc(o.life, func() { client.Close() })
	served := client
	if registry.Scheme == "https" {
		served = tls.Server(client, o.proxy.identity.config)
	}
	_ = o.server(func(w http.ResponseWriter, r *http.Request) {
		r.URL.Scheme, r.URL.Host = registry.Scheme, registry.Host
		o.proxy.relay(w, r)
	}).Serve(&single{served, client.LocalAddr()}) // It returns at once, and the connection is served on.
}

// single is a listener with one connection.
type single struct {
	conn net.Conn
	addr net.Addr
}

func (s *single) Accept() (conn net.Conn, err error) {
	conn, s.conn = s.conn, nil
	if conn == nil {
		return nil, net.ErrClosed
	}
	return conn, nil
}

func (s *single) Close() error   { return nil }
func (s *single) Addr() net.Addr { return s.addr }

// buffered is a connection of which some has been read ahead.
type buffered struct {
	net.Conn
	ahead *bufio.Reader
}

func (b buffered) Read(p []byte) (int, error) { return b.ahead.Read(p) }

func splice(client, server net.Conn) {
	defer client.Close()
	defer server.Close()
	go func() {
		_, err := io.Copy(server, client)
		if half, ok := server.(*net.TCPConn); !ok || err != nil || half.CloseWrite() != nil {
			server.Close()
		}
	}()
	_, _ = io.Copy(client, server) // Either side sees the failure for itself.
}

// dial reaches an address. Web traffic goes through this machine's own proxy, if it has one.
func (p *Proxy) dial(ctx context.Context, address string, web bool) (net.Conn, error) {
	via, err := p.Upstream(&url.URL{Scheme: "https", Host: address})
	if !web || via == nil && err == nil {
		return dialer.DialContext(ctx, "tcp", address)
	}
	if err != nil || via.Scheme != "http" && via.Scheme != "https" {
		return nil, fmt.Errorf("cannot reach %s: HTTPS_PROXY must be an http or https URL", address)
	}
	conn, err := dialer.DialContext(ctx, "tcp", Address(via))
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	through := conn
	if via.Scheme == "https" {
		through = tls.Client(conn, &tls.Config{ServerName: via.Hostname(), MinVersion: tls.VersionTLS12})
	}
	req := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if password, _ := via.User.Password(); via.User != nil {
		req.Header.Set("Proxy-Authorization", basic(via.User.Username(), password))
	}
	answer := bufio.NewReader(through)
	_ = req.Write(through)                      // A failure shows in the answer.
	resp, err := http.ReadResponse(answer, req) //nolint:bodyclose // Its body is the tunnel.
	if err == nil && resp.StatusCode != http.StatusOK {
		err = fmt.Errorf("this machine's proxy answers %s for %s", resp.Status, address)
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return buffered{through, answer}, nil
}
