package egress

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// Outlet is the proxy as one sandbox has it. Closing it ends every connection.
type Outlet struct {
	proxy    *Proxy
	Password string

	life  context.Context
	Close func()

	mu      sync.Mutex
	refused []string
}

// User goes with an Outlet's password.
const User = "r1"

// Open returns a new outlet.
func (p *Proxy) Open() *Outlet {
	o := &Outlet{proxy: p, Password: rand.Text()}
	o.life, o.Close = context.WithCancel(context.Background())
	return o
}

// Serve takes over a listener, and answers there as an HTTP proxy.
func (o *Outlet) Serve(l net.Listener) {
	server := o.server(o.answer)
	context.AfterFunc(o.life, func() { server.Close(); l.Close() })
	go server.Serve(l) //nolint:errcheck // It ends when the outlet closes.
}

func (o *Outlet) server(h http.HandlerFunc) *http.Server {
	return &http.Server{
		Handler:           h,
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          log.New(io.Discard, "", 0),
		BaseContext:       func(net.Listener) context.Context { return o.life },
	}
}

// Forward takes over a listener, and leads each connection to one address, which need not be on the list.
func (o *Outlet) Forward(l net.Listener, address string) {
	o.accept(l, func() (func(net.Conn), error) { return o.connect(address, false) })
}

// Lead is Forward for a server that is reached in some other way than by its address.
func (o *Outlet) Lead(l net.Listener, dial func() (net.Conn, error)) {
	o.accept(l, func() (func(net.Conn), error) {
		server, err := dial()
		return func(client net.Conn) { splice(client, server) }, err
	})
}

// accept gives each connection to the function that connect returns.
func (o *Outlet) accept(l net.Listener, connect func() (carry func(net.Conn), _ error)) {
	context.AfterFunc(o.life, func() { l.Close() })
	go func() {
		for {
			conn, err := l.Accept()
			if err != nil {
				return
			}
			go func() {
				if carry, err := connect(); err == nil {
					carry(conn)
				} else {
					conn.Close()
				}
			}()
		}
	}()
}

func (o *Outlet) answer(w http.ResponseWriter, r *http.Request) {
	want := basic(User, o.Password)
	address := Address(r.URL)
	switch {
	case subtle.ConstantTimeCompare([]byte(r.Header.Get("Proxy-Authorization")), []byte(want)) != 1:
		w.Header().Set("Proxy-Authenticate", `Basic realm="r1"`)
		http.Error(w, "r1: use the password in $HTTPS_PROXY", http.StatusProxyAuthRequired)
	case !o.proxy.allows(address):
		http.Error(w, o.refuse(address), http.StatusForbidden)
	case r.Method == http.MethodConnect:
		o.tunnel(w, address)
	default:
		o.proxy.relay(w, r)
	}
}

const maxRefused = 10

func (o *Outlet) refuse(address string) string {
	host := fmt.Sprintf("%.200s", strings.TrimSuffix(strings.TrimSuffix(address, ":443"), ":80"))
	said := fmt.Sprintf("r1: %s is not among the allowed hosts; "+
		"the operator can allow it with --allow-host %[1]s, or under hosts in the mission file", host)
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.refused) < maxRefused && !slices.Contains(o.refused, said) {
		o.refused = append(o.refused, said)
	}
	return said
}

// Refusals returns what was refused since the last call. Most programs do not show a proxy's reason.
func (o *Outlet) Refusals() (said []string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	said, o.refused = o.refused, nil
	return said
}
