package provider

import (
	"bytes"
	"context"
	"errors"
	"fmt"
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
	e, err := findEndpoint(llm.Owner(model), getenv)
	c := newClient(model, e)
	header, credential := "Authorization", "Bearer "+e.keyOrNone()
	if token, variable := Token(e.owner, getenv); token != "" && takesToken {
		c.key, c.credentials, credential = token, variable, "Bearer "+token
		if errors.Is(err, errNoKey) {
			err = nil
		}
	} else if e.owner == "anthropic" {
		header, credential = "X-Api-Key", e.keyOrNone()
	}
	up := wire.Upstream{KeyVariable: c.credentials}
	if err != nil {
		return up, fmt.Errorf("%s: %w", model, err)
	}
	up.Send = func(ctx context.Context, p wire.Protocol, given http.Header, body []byte) (*http.Response, error) {
		req, err := http.NewRequestWithContext(ctx, http.MethodPost, e.url(p), bytes.NewReader(body))
		if err != nil {
			return nil, c.classify(err)
		}
		for _, name := range passedHeaders {
			req.Header[name] = given[name]
		}
		req.Header.Set("Content-Type", "application/json")
		req.Header.Set(header, credential)
		return c.forward(req)
	}
	return up, nil
}

// passedHeaders say what a program is and what it speaks.
var passedHeaders = []string{
	"Accept", "User-Agent", "Anthropic-Version", "Anthropic-Beta", "X-App", "Openai-Beta", "Originator", "Session_id",
}

// forward sends another program's request. A failure keeps the provider's words if that program can act on them.
func (c *client) forward(req *http.Request) (*http.Response, error) {
	resp, err := post(req)
	if err == nil {
		return resp, nil
	}
	failure := c.classify(err)
	if api, ok := errors.AsType[*apiError](err); ok {
		malformed := api.status == http.StatusBadRequest && !noCreditText.MatchString(api.body)
		if malformed || failure.Fault == llm.Overflow {
			failure.Objection = []byte(api.body)
		}
	}
	return nil, failure
}
