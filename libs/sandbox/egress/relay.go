package egress

import (
	"encoding/base64"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"slices"
	"strings"

	"github.com/r1/r1/libs/secret"
	"github.com/r1/r1/libs/text/lazy"
)

// relay passes on one request, whose URL is whole and allowed.
func (p *Proxy) relay(w http.ResponseWriter, r *http.Request) {
	registry := p.registryFor(r)
	authorization, transport := "", http.RoundTripper(p.transport)
	if registry != nil {
		authorization = registry.authorization(r)
	} else if slices.Contains(p.Redirecting, r.URL.Host) {
		transport = following{&http.Client{Transport: p.transport}}
	}
	(&httputil.ReverseProxy{
		Transport: transport, ErrorLog: log.New(io.Discard, "", 0),
		Rewrite: func(req *httputil.ProxyRequest) {
			req.Out.Host = ""
			if registry != nil {
				req.Out.Header.Set("Authorization", authorization)
				// The answer must be whole and plain, to be redacted.
				for _, name := range []string{"Accept-Encoding", "Range", "Upgrade", "X-Http-Method-Override"} {
					req.Out.Header.Del(name)
				}
			}
		},
		ModifyResponse: func(resp *http.Response) error {
			if registry != nil {
				_, credential, _ := strings.Cut(authorization, " ")
				redact(resp, secret.HoldAll([]string{"token=" + registry.Token, "token=" + credential}))
			}
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			http.Error(w, "r1: "+err.Error(), http.StatusBadGateway)
		},
	}).ServeHTTP(w, r)
}

// climbs matches a path with a ".." in it, however a server may split it.
var climbs = lazy.Regexp(`(^|[/\\;])\.\.($|[/\\;])`)

// registryFor returns the registry with the longest URL that a request reads from. One that would publish or delete
// gets no token.
func (p *Proxy) registryFor(r *http.Request) (found *Registry) {
	fetchesGit := r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/git-upload-pack")
	reads := r.Method == http.MethodGet || r.Method == http.MethodHead || fetchesGit
	if !reads || climbs.MatchString(r.URL.Path) {
		return nil
	}
	for i, registry := range p.Registries {
		under := strings.HasPrefix(r.URL.Path+"/", strings.TrimSuffix(registry.URL.Path, "/")+"/")
		sameServer := registry.URL.Scheme == r.URL.Scheme && Address(registry.URL) == Address(r.URL)
		if under && sameServer && (found == nil || len(registry.URL.Path) > len(found.URL.Path)) {
			found = &p.Registries[i]
		}
	}
	return found
}

// authorization puts the token where the client put the stand-in, or else in the form that the registry's URL suggests.
func (registry *Registry) authorization(r *http.Request) string {
	user, password, _ := r.BasicAuth()
	switch sent := r.Header.Get("Authorization"); {
	case password == StandIn:
		return basic(user, registry.Token)
	case user == StandIn:
		return basic(registry.Token, password)
	case slices.Contains([]string{StandIn, "Bearer " + StandIn, "Basic " + StandIn, "token " + StandIn}, sent):
		return strings.Replace(sent, StandIn, registry.Token, 1)
	case registry.URL.User != nil:
		return basic(registry.URL.User.Username(), registry.Token)
	}
	return "Bearer " + registry.Token
}

func basic(user, password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))
}

// redact keeps a registry from handing its token back, as an error page may.
func redact(resp *http.Response, held secret.Held) {
	resp.Header.Del("Set-Cookie")
	for _, values := range resp.Header {
		for i := range values {
			values[i] = held.RedactText(values[i])
		}
	}
	if resp.Request.Method == http.MethodHead {
		return
	}
	resp.Header.Del("Content-Length")
	from := resp.Body
	read, write := io.Pipe()
	go func() {
		defer from.Close()
		clean := held.Writer(write)
		_, err := io.Copy(clean, from)
		clean.Close()
		write.CloseWithError(err)
	}()
	resp.Body, resp.ContentLength = read, -1
}

// following fetches over HTTPS, and follows redirects.
type following struct{ client *http.Client }

func (f following) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.URL.Scheme, r.RequestURI = "https", ""
	return f.client.Do(r)
}
