package provider

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/llm/wire"
)

// Token returns a bearer token that only another agent program can use, and the variable that it is in.
func Token(provider string, getenv func(string) string) (token, variable string) {
	for _, variable := range []string{"ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"} {
		token = strings.TrimSpace(getenv(variable))
		if token != "" && provider == "anthropic" {
			return token, variable
		}
	}
	return "", ""
}

// Forward returns how another program's requests reach a model, with the credential that r1 holds. A token wins over a
// key, if that program takes one.
func Forward(model string, takesToken bool, getenv func(string) string) (wire.Upstream, error) {
	owner := llm.Owner(model)
	up := wire.Upstream{KeyVariable: strings.ToUpper(owner) + "_API_KEY"}
	e, err := findEndpoint(owner, getenv)
	header, prefix := "Authorization", "Bearer "
	if token, variable := Token(owner, getenv); token != "" && takesToken {
		e.Key, up.KeyVariable = token, variable
		if e.Base == "" {
			e.Base, err = anthropicBase, nil
		}
	} else if owner == "anthropic" {
		header, prefix = "X-Api-Key", ""
	}
	if err != nil {
		return up, fmt.Errorf("%s: %w", model, err)
	}
	c := &client{model: model, key: e.Key, credentials: up.KeyVariable, address: strings.ToUpper(owner) + "_BASE_URL"}
	up.Send = func(ctx context.Context, p wire.Protocol, given http.Header, body []byte) (*http.Response, error) {
		path := string(p)
		if owner == "openai" { // Its base ends in the version.
			path = strings.TrimPrefix(path, "/v1")
		}
		req, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimSuffix(e.Base, "/")+path, bytes.NewReader(body))
		if err != nil {
			return nil, c.classify(err)
		}
		for _, name := range passedHeaders {
			req.Header[name] = given[name]
		}
		req.Header.Set("Content-Type", "application/json")
		req.Header.Set(header, prefix+cmp.Or(e.Key, "none"))
		return c.forward(req)
	}
	return up, nil
}

// passedHeaders say what a program is and what it speaks.
var passedHeaders = []string{"Accept", "User-Agent", "Anthropic-Version", "Anthropic-Beta", "X-App", "Openai-Beta", "Originator", "Session_id"}

// forwarder follows no redirect, which would take the key along.
var forwarder = http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

func (c *client) forward(req *http.Request) (*http.Response, error) {
	resp, err := forwarder.Do(req)
	if err != nil {
		return nil, c.classify(err)
	}
	if resp.StatusCode == http.StatusOK {
		return resp, nil
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 64<<10)) // The status says enough.
	failure := c.classify(&apiError{resp.StatusCode, resp.Header, string(body)})
	if failure.Fault == llm.Overflow || resp.StatusCode == http.StatusBadRequest && !noCreditText.Match(body) {
		failure.Objection = body
	}
	return nil, failure
}
