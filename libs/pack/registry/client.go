package registry

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/pack"
	"github.com/r1/r1/libs/text"
)

// Client talks to one pack-registry service.
type Client struct {
	URL, Token string
	Memory     Memory

	mirror *mirror
}

// CleanURL returns the one spelling of a registry's address.
func CleanURL(address string) (string, error) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || u.RawQuery != "" {
		return "", errors.New("a registry is an http or https URL such as https://packs.example.com, " +
			"with the token in R1_TOKEN")
	}
	return u.Scheme + "://" + strings.ToLower(u.Host) + strings.TrimRight(u.EscapedPath(), "/"), nil
}

// Refusal is the service's clear no.
type Refusal struct {
	Status  int
	Message string
}

func (r *Refusal) Error() string { return r.Message }

var transport = &http.Client{
	Timeout:       15 * time.Minute,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

func (c *Client) do(ctx context.Context, method, path string, body []byte) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, method, c.URL+"/v1/"+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if c.Token != "" {
		req.Header.Set("Authorization", "Bearer "+c.Token)
	}
	if len(body) > 1<<20 { // A refusal then comes before the upload.
		req.Header.Set("Expect", "100-continue")
	}
	resp, err := transport.Do(req)
	if err != nil {
		return nil, fmt.Errorf("cannot reach the registry: %w", err)
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(io.LimitReader(resp.Body, pack.MaxArchive+1))
	var failure contracts.Failure
	switch {
	case err != nil || resp.StatusCode < 300:
		return data, err
	case json.Unmarshal(data, &failure) != nil || failure.Error == "":
		return nil, fmt.Errorf("%s answered %s; check that it is an r1 pack registry", c.URL, resp.Status)
	case resp.StatusCode >= 500 || resp.StatusCode == http.StatusUnauthorized:
		return nil, fmt.Errorf("%s: %s", c.URL, text.Line(failure.Error, 1000))
	}
	return nil, &Refusal{resp.StatusCode, text.Head(text.Plain(failure.Error), 10_000)}
}

func call[T any](ctx context.Context, c *Client, method, path string, body []byte) (answer T, err error) {
	data, err := c.do(ctx, method, path, body)
	if err == nil && json.Unmarshal(data, &answer) != nil {
		err = fmt.Errorf("%s did not answer in JSON; check that it is an r1 pack registry", c.URL)
	}
	return answer, err
}

// Search returns a page of the packs that have every word of a query.
func (c *Client) Search(ctx context.Context, query, after string, limit int) (Page, error) {
	params := url.Values{"q": {query}, "after": {after}, "limit": {fmt.Sprint(limit)}}
	return call[Page](ctx, c, http.MethodGet, "packs?"+params.Encode(), nil)
}

// Detail describes a pack.
func (c *Client) Detail(ctx context.Context, name string) (Detail, error) {
	return call[Detail](ctx, c, http.MethodGet, "packs/"+name, nil)
}

// Publish uploads a pack, and checks that it entered the log.
func (c *Client) Publish(ctx context.Context, p *pack.Pack) (Version, error) {
	archive := p.Archive()
	if len(archive) > pack.MaxArchive {
		return Version{}, fmt.Errorf("%w: its archive is over the limit of %d MiB", pack.ErrInvalid, pack.MaxArchive>>20)
	}
	v, err := call[Version](ctx, c, http.MethodPost, "packs", archive)
	if err == nil {
		err = c.Sync(ctx)
	}
	if err != nil {
		return v, err
	}
	return v, c.mirror.includes(p.Pin(), v.Proof)
}

// Revoke withdraws a version for good.
func (c *Client) Revoke(ctx context.Context, name, version, reason string) (Version, error) {
	body, _ := json.Marshal(Revocation{reason})
	v, err := call[Version](ctx, c, http.MethodPost, "packs/"+name+"/"+version+"/revoke", body)
	if err != nil {
		return v, err
	}
	return v, c.Sync(ctx)
}

// Choose picks a version from the log itself, so that the service can hide neither a version nor a revocation.
func (c *Client) Choose(ctx context.Context, need pack.Need) (pack.Release, error) {
	if c.mirror == nil {
		if err := c.Sync(ctx); err != nil {
			return pack.Release{}, err
		}
	}
	return pack.Choose(c.mirror.Releases[need.Name], need)
}

// Get downloads the pack that meets a need, and holds it to the log. The caller checks its signature.
func (c *Client) Get(ctx context.Context, need pack.Need) (*pack.Pack, error) {
	release, err := c.Choose(ctx, need)
	if err != nil {
		return nil, err
	}
	path := "packs/" + release.Name + "/" + release.Version
	v, err := call[Version](ctx, c, http.MethodGet, path, nil)
	if err == nil {
		err = c.mirror.includes(release.Pack, v.Proof)
	}
	if err != nil {
		return nil, err
	}
	archive, err := c.do(ctx, http.MethodGet, path+"/archive.tar.gz", nil)
	if err != nil {
		return nil, err
	}
	p, err := pack.FromArchive(bytes.NewReader(archive))
	if err == nil && p.Pin() != release.Pack {
		return nil, fmt.Errorf("%w: the registry sent other files than it logged for %s", pack.ErrInvalid, release.Pack)
	}
	return p, err
}
