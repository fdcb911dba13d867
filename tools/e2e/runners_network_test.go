//go:build integration

package e2e

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
)

// useProxy has r1 reach every host through a handler.
func (w *world) useProxy(handler http.HandlerFunc) {
	proxy := httptest.NewServer(handler)
	w.Cleanup(proxy.Close)
	w.env = append(w.env, "HTTPS_PROXY="+proxy.URL, "HTTP_PROXY="+proxy.URL)
}

// goOffline puts every registry out of reach.
func (w *world) goOffline() {
	w.useProxy(func(reply http.ResponseWriter, _ *http.Request) { reply.WriteHeader(http.StatusBadGateway) })
}

// tunnelTo is a proxy that leads to one server, whatever it is asked for.
func tunnelTo(server *httptest.Server) http.HandlerFunc {
	return func(reply http.ResponseWriter, _ *http.Request) {
		far, err := net.Dial("tcp", server.Listener.Addr().String())
		if err != nil {
			return
		}
		defer far.Close()
		near, _, err := http.NewResponseController(reply).Hijack()
		if err != nil {
			return
		}
		defer near.Close()
		_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() {
			_, _ = io.Copy(far, near)
			far.Close()
		}()
		_, _ = io.Copy(near, far)
	}
}

func TestRealRunnersTrustACompanysAuthority(t *testing.T) {
	if testing.Short() {
		t.Skip("make corpus runs this")
	}
	const registry = "https://example.com"
	for program, project := range map[string]files{
		"bundle": {"Gemfile": "source '" + registry + "'\ngem 'a'\n", "spec/a_spec.rb": ""},
		"composer": {"phpunit.xml": "<phpunit/>", "composer.json": `{"require": {"a/a": "*"},
			"repositories": [{"type": "composer", "url": "` + registry + `"}, {"packagist.org": false}]}`},
		"gradle": {"src/test/java/A.java": "class A {}", "build.gradle": `plugins { id 'java' }
			repositories { maven { url = '` + registry + `' } }
			dependencies { testImplementation 'a:a:1' }`},
	} {
		t.Run(program, func(t *testing.T) {
			var asked atomic.Bool
			server := httptest.NewTLSServer(http.HandlerFunc(func(reply http.ResponseWriter, _ *http.Request) {
				asked.Store(true)
				reply.WriteHeader(http.StatusNotFound)
			}))
			defer server.Close()
			w := realWorld(t, project, program)
			w.useProxy(tunnelTo(server))
			w.write(files{"../authority.pem": pemOf("CERTIFICATE", server.Certificate().Raw)})
			w.env = append(w.env, "NODE_EXTRA_CA_CERTS="+w.dir+"/authority.pem")
			w.commit(files{"notes.txt": "a"})
			if r := w.r1(lastCommit("--allow-host", "example.com")...); !asked.Load() {
				t.Errorf("no request got through:\n%s%s", r.stdout, r.stderr)
			}
		})
	}
}
