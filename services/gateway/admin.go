package gateway

import (
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/web"
	"github.com/r1/r1/libs/web/access"
)

// maxSmallBody limits every JSON body but a submission.
const maxSmallBody = 64 << 10

// param returns a part of the path, unescaped.
func param(r *http.Request, name string) string {
	value := chi.URLParam(r, name)
	if plain, err := url.PathUnescape(value); err == nil && r.URL.RawPath != "" {
		return plain
	}
	return value
}

func (g *Gateway) getServer(r *http.Request) (info contracts.ServerInfo, err error) {
	info = contracts.ServerInfo{
		Version: g.Version, Caller: access.CallerOf(r), Models: g.Policy.allowedModels(), DefaultModel: g.Policy.Models.Default, JaegerURL: g.JaegerURL,
	}
	info.Spending, err = g.allowances(r.Context(), info.Caller)
	return info, err
}

func getContract(w http.ResponseWriter, r *http.Request) error {
	document, err := contracts.Documents.ReadFile(strings.TrimPrefix(r.URL.Path, "/v1/"))
	if err != nil {
		return web.Errorf(http.StatusNotFound, "there is no such document")
	}
	kind := "application/yaml"
	if strings.HasSuffix(r.URL.Path, ".json") {
		kind = "application/schema+json"
	}
	return web.Send(w, kind, func(out io.Writer) error { _, err := out.Write(document); return err })
}

func (g *Gateway) listTokens(r *http.Request) ([]contracts.Token, error) {
	return g.Guard.List(r.Context())
}

func (g *Gateway) issueToken(w http.ResponseWriter, r *http.Request) error {
	var req contracts.TokenRequest
	if err := web.Decode(r.Body, maxSmallBody, &req); err != nil {
		return err
	}
	if err := access.Check(req.Caller); err != nil {
		return web.Error{Status: http.StatusBadRequest, Err: err}
	}
	if !req.Expires.IsZero() && req.Expires.Before(time.Now()) {
		return web.Errorf(http.StatusBadRequest, "the token would have expired already; give a later time, or none")
	}
	token, err := g.Guard.Issue(r.Context(), access.CallerOf(r).Person, req)
	if err != nil {
		return err
	}
	return web.JSON(w, http.StatusCreated, token)
}

func (g *Gateway) revokeTokens(r *http.Request) ([]contracts.Token, error) {
	revoked, err := g.Guard.Revoke(r.Context(), access.CallerOf(r).Person, param(r, "name"))
	if errors.Is(err, access.ErrNoToken) {
		err = web.Error{Status: http.StatusNotFound, Err: err}
	}
	return revoked, err
}
