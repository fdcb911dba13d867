package egress

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
)

func TestAllows(t *testing.T) {
	p := &Proxy{Rules: Rules{Hosts: []string{"a.example", "*.b.example", "c.example:8443", "[::1]:4873"}}}
	for address, want := range map[string]bool{
		"a.example:443": true, "a.example:80": true, "a.example:22": false, "xa.example:443": false,
		"a.example.c.example:443": false,
		"x.b.example:443":         true, "b.example:443": false, "xb.example:443": false, "c.example:8443": true,
		"c.example:443": false, "[::1]:4873": true, ":80": false,
	} {
		if p.allows(address) != want {
			t.Errorf("%s: want %v", address, want)
		}
	}
}

func TestTheTokenTakesTheFormThatTheClientOrTheURLAsksFor(t *testing.T) {
	for _, c := range [][3]string{
		{"https://r.example", "", "Bearer secret"}, {"https://r.example", "Bearer mine", "Bearer secret"},
		{"https://r.example", StandIn, "secret"},
		{"https://me@r.example", "", "Basic bWU6c2VjcmV0"},
		{"https://r.example", "Basic bWU6aGVsZC1ieS1yMQ==", "Basic bWU6c2VjcmV0"},
	} {
		u, _ := url.Parse(c[0])
		got := (&Registry{u, "secret"}).authorization(&http.Request{Header: http.Header{"Authorization": {c[1]}}})
		if got != c[2] {
			t.Errorf("%q: got %s", c, got)
		}
	}
}

func open(t *testing.T, r Rules) (*Outlet, *url.URL) {
	p, err := New(r)
	l, notListening := net.Listen("tcp", "127.0.0.1:0")
	if err != nil || notListening != nil {
		t.Fatal(err, notListening)
	}
	o := p.Open()
	t.Cleanup(o.Close)
	o.Serve(l)
	return o, &url.URL{Scheme: "http", User: url.UserPassword(User, o.Password), Host: l.Addr().String()}
}

func TestItGoesThroughTheMachinesOwnProxy(t *testing.T) {
	server := httptest.NewTLSServer(
		http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok") }),
	)
	defer server.Close()
	hosts := []string{server.Listener.Addr().String()}
	for _, corporateHosts := range [][]string{hosts, nil} {
		corporate, via := open(t,
			Rules{Hosts: corporateHosts, Upstream: func(*url.URL) (*url.URL, error) { return nil, nil }})
		_, address := open(t, Rules{Hosts: hosts, Upstream: func(*url.URL) (*url.URL, error) { return via, nil }})
		transport := server.Client().Transport.(*http.Transport).Clone()
		transport.Proxy = http.ProxyURL(address)
		req, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL, nil)
		resp, err := transport.RoundTrip(req)
		if err == nil {
			resp.Body.Close()
		}
		refused := strings.Join(corporate.Refusals(), "")
		if (err == nil) != (corporateHosts != nil) || (refused == "") != (err == nil) {
			t.Errorf("allowing %v: %v, %s", corporateHosts, err, refused)
		}
	}
}
