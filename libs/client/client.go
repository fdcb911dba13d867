// Package client talks to an r1 server. The routes are in contracts/openapi.yaml.
//
// Every call can safely be repeated, and a Client repeats it for a while if the server is busy or out of reach.
package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/r1/r1/contracts"
)

// Client is safe for concurrent use.
type Client struct {
	// HTTP makes the requests. It must have no time-out, since event streams stay open.
	HTTP *http.Client
	// Patience is how long a server that has answered before may be away. It is two minutes unless it is changed.
	Patience time.Duration

	url, token string
	answered   atomic.Bool
}

// New returns a client of the server at a URL, which sends a bearer token.
func New(server, token string) (*Client, error) {
	u, err := url.Parse(server)
	isWeb := err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != ""
	if !isWeb || u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return nil, errors.New("a server is an http or https URL such as https://r1.example.com, with the token apart")
	}
	return &Client{
		HTTP:     &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
		Patience: 2 * time.Minute, url: strings.TrimRight(server, "/"), token: strings.TrimSpace(token),
	}, nil
}

// Error is a server's answer that a request failed.
type Error struct {
	Status  int
	Message string

	retryAfter time.Duration
}

func (e *Error) Error() string { return e.Message }

type request struct {
	method, path string
	header       http.Header
	// body returns the body afresh for each try.
	body func() (io.Reader, error)
}

// send makes one try, and returns a response that is a success.
func (c *Client) send(ctx context.Context, r request) (*http.Response, error) {
	var body io.Reader
	if r.body != nil {
		var err error
		if body, err = r.body(); err != nil {
			return nil, final{err}
		}
	}
	req, err := http.NewRequestWithContext(ctx, r.method, c.url+r.path, body)
	if err != nil {
		return nil, final{err}
	}
	if r.header != nil {
		req.Header = r.header.Clone()
	}
	req.Header.Set("Authorization", "Bearer "+c.token)
	resp, err := c.HTTP.Do(req)
	if errors.As(err, new(*tls.CertificateVerificationError)) {
		return nil, final{fmt.Errorf("%w; if your own authority signed it, set SSL_CERT_FILE", err)}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot reach the server: %w", err)
	}
	c.answered.Store(true)
	if resp.StatusCode < http.StatusMultipleChoices {
		return resp, nil
	}
	defer resp.Body.Close()
	var failure contracts.Failure
	_ = json.NewDecoder(io.LimitReader(resp.Body, 1<<20)).Decode(&failure) // A proxy's answer has no message.
	seconds, _ := strconv.Atoi(resp.Header.Get("Retry-After"))
	message := cmp.Or(failure.Error, fmt.Sprintf("%s answered %s; check that it is an r1 server", c.url, resp.Status))
	return nil, &Error{resp.StatusCode, message, time.Duration(seconds) * time.Second}
}

// final is an error that trying again would not mend.
type final struct{ error }

// firstPatience is short, since a server that has never answered is most likely misspelt.
const firstPatience = time.Second

// retry repeats a try until it succeeds, fails for good, or has got nowhere for too long.
func (c *Client) retry(ctx context.Context, try func(progress func()) error) error {
	for since := time.Now(); ; {
		err := try(func() { since = time.Now() })
		wait, patience := min(50*time.Millisecond+time.Since(since)/4, 2*time.Second), c.Patience
		if !c.answered.Load() {
			patience = min(patience, firstPatience)
		}
		if refusal, ok := errors.AsType[*Error](err); ok {
			if refusal.Status != http.StatusTooManyRequests && refusal.Status < http.StatusBadGateway {
				return err
			}
			wait = max(wait, refusal.retryAfter)
		}
		if f, ok := errors.AsType[final](err); ok {
			return f.error
		}
		if err == nil || time.Since(since)+wait > patience {
			return err
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func fetch[T any](ctx context.Context, c *Client, r request) (answer T, err error) {
	err = c.retry(ctx, func(func()) error {
		resp, err := c.send(ctx, r)
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		data, err := io.ReadAll(resp.Body)
		if err == nil && jsonv2.Unmarshal(data, &answer) != nil {
			return final{fmt.Errorf("%s did not answer in JSON; check that it is an r1 server", c.url)}
		}
		return err
	})
	return answer, err
}

func get[T any](ctx context.Context, c *Client, path string) (T, error) {
	return fetch[T](ctx, c, request{method: http.MethodGet, path: path})
}

func post[T any](ctx context.Context, c *Client, path string, value any) (T, error) {
	return exchange[T](ctx, c, http.MethodPost, path, value)
}

func exchange[T any](ctx context.Context, c *Client, method, path string, value any) (answer T, err error) {
	data, err := json.Marshal(value)
	if err != nil {
		return answer, err
	}
	body := func() (io.Reader, error) { return bytes.NewReader(data), nil }
	return fetch[T](ctx, c, request{method, path, http.Header{"Content-Type": {"application/json"}}, body})
}

// open returns a body, which the caller closes.
func (c *Client) open(ctx context.Context, path string) (body io.ReadCloser, err error) {
	err = c.retry(ctx, func(func()) error {
		resp, err := c.send(ctx, request{method: http.MethodGet, path: path}) //nolint:bodyclose // It is returned.
		if err == nil {
			body = resp.Body
		}
		return err
	})
	return body, err
}

// Info describes the server, and who the token stands for.
func (c *Client) Info(ctx context.Context) (contracts.ServerInfo, error) {
	return get[contracts.ServerInfo](ctx, c, "/v1/server")
}

// Keys returns the server's public keys, as a trust file.
func (c *Client) Keys(ctx context.Context) ([]byte, error) {
	return get[json.RawMessage](ctx, c, "/v1/keys")
}

// IssueToken returns a new token, with its secret. If an answer was lost on the way, a token that nobody holds may be
// left in the list.
func (c *Client) IssueToken(ctx context.Context, req contracts.TokenRequest) (contracts.Token, error) {
	return post[contracts.Token](ctx, c, "/v1/tokens", req)
}

// Tokens lists the tokens, without their secrets.
func (c *Client) Tokens(ctx context.Context) ([]contracts.Token, error) {
	return get[[]contracts.Token](ctx, c, "/v1/tokens")
}

// RevokeTokens ends the token with an ID, or all of a person's, and returns them.
func (c *Client) RevokeTokens(ctx context.Context, idOrPerson string) ([]contracts.Token, error) {
	path := "/v1/tokens/" + url.PathEscape(idOrPerson)
	return fetch[[]contracts.Token](ctx, c, request{method: http.MethodDelete, path: path})
}
