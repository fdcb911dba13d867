package provider

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/llm/wire"
)

const (
	anthropicBase = "https://api.anthropic.com"
	openAIBase    = "https://api.openai.com/v1"
)

// endpoint is where Anthropic or OpenAI is, or a server that stands for one of them, and the key for it.
type endpoint struct{ owner, base, key string }

var errNoKey = errors.New("needs a key")

// findEndpoint reads the variables of anthropic or openai. Its result is complete even if a key is missing.
func findEndpoint(owner string, getenv func(string) string) (endpoint, error) {
	prefix := strings.ToUpper(owner)
	base := getenv(prefix + "_BASE_URL")
	e := endpoint{owner, strings.TrimSuffix(base, "/"), strings.TrimSpace(getenv(prefix + "_API_KEY"))}
	if base != "" {
		if u, err := url.Parse(base); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			return e, fmt.Errorf("%s_BASE_URL is not a URL: write it like http://localhost:8080", prefix)
		}
		return e, nil
	}
	e.base = openAIBase
	if owner == "anthropic" {
		e.base = anthropicBase
	}
	if e.key == "" {
		return e, fmt.Errorf("%w: set %s_API_KEY", errNoKey, prefix)
	}
	return e, nil
}

func (e endpoint) url(p wire.Protocol) string {
	path := string(p)
	if e.owner == "openai" { // Its base ends in the version.
		path = strings.TrimPrefix(path, "/v1")
	}
	joined, _ := url.JoinPath(e.base, path) // The base has been parsed.
	return joined
}

// keyOrNone gives a local server a key too, since some want one though they do not check it.
func (e endpoint) keyOrNone() string { return cmp.Or(e.key, "none") }

// route is all that differs between providers: where a request goes, its body, and who vouches for it.
type route struct {
	protocol  wire.Protocol
	url       string
	params    func(llm.Request) any
	authorize func(req *http.Request, body []byte) error
}

// send makes one attempt, and returns the body of the reply.
func (r route) send(ctx context.Context, prompt llm.Request) (io.ReadCloser, error) {
	body, err := json.Marshal(r.params(prompt))
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, r.url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header = http.Header{"Accept": {"application/json"}, "Content-Type": {"application/json"}, "User-Agent": {"r1"}}
	if err := r.authorize(req, body); err != nil {
		return nil, err
	}
	resp, err := post(req)
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(resp.Header.Get("Content-Type"), awsStreamType) {
		return &awsStream{ReadCloser: resp.Body}, nil
	}
	return resp.Body, nil
}

// post sends a request. Any answer but a success is an *apiError.
func post(req *http.Request) (*http.Response, error) {
	resp, err := pooled.Do(req)
	if err != nil || resp.StatusCode < http.StatusMultipleChoices {
		return resp, err
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 64<<10)) // The status says enough.
	return nil, &apiError{resp.StatusCode, resp.Header, string(body)}
}

// pooled keeps a connection for each of many missions, where Go's default keeps two.
var pooled = func() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost = 1024, 1024
	return &http.Client{Transport: transport, CheckRedirect: stayOnHost}
}()

// stayOnHost follows no redirect that would take the key to another host, or off TLS.
func stayOnHost(req *http.Request, via []*http.Request) error {
	from, to := via[0].URL, req.URL
	if len(via) > 10 || to.Host != from.Host || from.Scheme == "https" && to.Scheme != "https" {
		return http.ErrUseLastResponse
	}
	return nil
}
